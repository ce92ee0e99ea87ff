//! A large record as pieces of the one before it, so that a small change sends few bytes.

use std::ops::Range;

use memchr::memmem;

/// A record up to this size is sent whole, which costs a server less than joining pieces.
pub(crate) const ALWAYS_WHOLE: usize = 1600;

/// The shortest run that is worth copying, and the length by which a run is searched for.
const ANCHOR: usize = 32;

/// Past this many searches of the old record, finding more runs costs more than it saves.
const MAX_SEARCHES: usize = 48;

/// New bytes, and then a run that the server copies from the old record. Either may be empty.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Piece {
    /// A range of the new record.
    pub(crate) send: Range<usize>,
    /// A range of the old record.
    pub(crate) copy: Range<usize>,
}

/// The pieces that make up `new`. `None` if it is better sent whole, as a sealed record is.
pub(crate) fn splice(old: &[u8], new: &[u8]) -> Option<Vec<Piece>> {
    if new.len() <= ALWAYS_WHOLE {
        return None;
    }
    let (mut pieces, mut done, mut old_done) = (Vec::new(), 0, 0);
    // How far past `done` to look for the next run. It doubles after each miss.
    let mut skip = 0;
    for _ in 0..MAX_SEARCHES {
        let at = done + skip;
        let Some(anchor) = new.get(at..at + ANCHOR) else { break };
        let Some(found) = find(old, anchor, old_done, skip) else {
            skip = (skip * 2).max(ANCHOR / 2);
            continue;
        };
        let before = new[done..at].iter().rev().zip(old[..found].iter().rev());
        let back = before.take_while(|(ours, theirs)| ours == theirs).count();
        let forward = common_prefix(&new[at..], &old[found..]);
        pieces.push(Piece { send: done..at - back, copy: found - back..found + forward });
        (done, old_done, skip) = (at + forward, found + forward, 0);
    }
    if done < new.len() {
        pieces.push(Piece { send: done..new.len(), copy: 0..0 });
    }
    let sent: usize = pieces.iter().map(|piece| piece.send.len() + ANCHOR).sum();
    (sent < new.len() * 3 / 4).then_some(pieces)
}

/// Where `anchor` is in `old`. In a record of like entries it is in many places, so this prefers
/// the one that a change of the same length would leave it in.
fn find(old: &[u8], anchor: &[u8], from: usize, skip: usize) -> Option<usize> {
    if old.get(from + skip..).is_some_and(|rest| rest.starts_with(anchor)) {
        return Some(from + skip);
    }
    let onward = memmem::find(&old[from..], anchor).map(|offset| from + offset);
    onward.or_else(|| memmem::find(&old[..(from + ANCHOR).min(old.len())], anchor))
}

fn common_prefix(one: &[u8], other: &[u8]) -> usize {
    const BLOCK: usize = 256;
    let blocks = one.chunks_exact(BLOCK).zip(other.chunks_exact(BLOCK));
    let start = blocks.take_while(|(ours, theirs)| ours == theirs).count() * BLOCK;
    let rest = one[start..].iter().zip(&other[start..]);
    start + rest.take_while(|(ours, theirs)| ours == theirs).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_edits_anywhere_send_little_and_rebuild_the_record() {
        for seed in 0..300 {
            let mut random = fastrand::Rng::with_seed(seed);
            let alphabet = random.choice([0, 3, 255]).unwrap();
            let old: Vec<u8> = (0..20_000).map(|_| random.u8(..=alphabet)).collect();
            let mut new = old.clone();
            for _ in 0..random.u8(1..4) {
                let at = random.choice([0, random.clone().usize(..new.len()), new.len()]).unwrap();
                let end = (at + random.usize(..40)).min(new.len());
                new.splice(at..end, (0..random.u8(..40)).map(|_| random.u8(..)));
            }
            let pieces = splice(&old, &new).expect("most of it is the same");
            let parts = pieces.iter().flat_map(|it| [&new[it.send.clone()], &old[it.copy.clone()]]);
            assert_eq!(parts.collect::<Vec<_>>().concat(), new, "seed {seed}");
            assert!(pieces.iter().map(|it| it.send.len()).sum::<usize>() < 400, "seed {seed}");
        }
    }

    #[test]
    fn an_unrelated_record_is_sent_whole() {
        let mut random = fastrand::Rng::with_seed(0);
        let [old, new] = [(); 2].map(|()| (0..9000).map(|_| random.u8(..)).collect::<Vec<_>>());
        assert_eq!(splice(&old, &new), None);
        assert_eq!(splice(&[], &new), None);
    }
}
