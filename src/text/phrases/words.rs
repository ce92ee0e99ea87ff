//! Cuts text into the units that may repeat: words, and the starts of lines in JSON.
//!
//! A repeat never starts or ends inside a word, on either side. So an encoding's length can confirm
//! a guess at a whole word, but never at a part of one, such as a code in the path of a link. Two
//! parts are exempt. One is a random UUID, which nobody can find by trying, alone or with the UUIDs
//! and the host name that follow it. The other is the whole claims that start a JWT, which count as
//! values of their own wherever the JWT stands.

use super::class::{self, ALPHANUMERIC, ENDS_LINE, IN_WORD};
use crate::pack::uuid;
use crate::text::randomness::is_random_uuid;
use crate::text::token::parse_uuid;

/// Shorter words are cheaper to spell than to point at, and too easy to guess.
pub(super) const MIN_WORD: usize = 4;

/// These bound what is scanned from each UUID of a long word.
const MAX_JOINS: usize = 4;
const MAX_JOIN_LEN: usize = 80;

/// The length of the word that `text` starts with, given that of its first `run` of word
/// characters. A URL's scheme, which nearly every link shares, is joined to what follows it.
#[inline(always)]
pub(super) fn word_len(text: &[u8], run: usize) -> usize {
    match &text[run..] {
        [b':', rest @ ..] if rest.starts_with(b"//") => run + 1 + class::run(rest, IN_WORD),
        _ => run,
    }
}

/// Whether the UUID at `at` may repeat without the rest of its word.
#[inline]
pub(super) fn uuid_may_repeat(text: &[u8], at: usize) -> bool {
    let end = at + uuid::CHARACTERS;
    let is_edge = |at: usize| !text.get(at).is_some_and(|&byte| class::is(byte, ALPHANUMERIC));
    is_edge(at.wrapping_sub(1))
        && is_edge(end)
        && text[at..].first_chunk().is_some_and(is_random_uuid)
}

/// The length of the UUID that starts the rest of a `word`, with the random UUIDs and the one host
/// name that are joined to it. Token caches build their keys so.
pub(super) fn joined_ids_len(word: &[u8]) -> usize {
    let is_id = |at: usize| {
        word.get(at..at + uuid::CHARACTERS).and_then(parse_uuid).is_some()
            && uuid_may_repeat(word, at)
    };
    let (mut len, mut has_host) = (uuid::CHARACTERS, false);
    for _ in 0..MAX_JOINS {
        let mut ends = len + 1..=word.len().min(len + MAX_JOIN_LEN);
        let Some(end) = ends.find(|&at| at == word.len() || word[at - 1] < b'0' && is_id(at))
        else {
            break;
        };
        match &word[len..end] {
            [_] if end < word.len() => {}
            join if !has_host && is_host_name(join) => has_host = true,
            _ => break,
        }
        len = word.len().min(end + uuid::CHARACTERS);
    }
    len
}

/// With no digit or capital, it holds no code and no token.
fn is_host_name(text: &[u8]) -> bool {
    text.iter().all(|byte| matches!(byte, b'a'..=b'z' | b'.' | b'-'))
        && text.windows(3).any(|three| matches!(three, [b'a'..=b'z', b'.', b'a'..=b'z']))
}

/// Only in JSON do indentation and the punctuation of a key end a repeat. There each key and each
/// value can be confirmed alone, as it can when the JSON is stored as its values.
#[inline(always)]
pub(super) fn looks_like_json(text: &[u8]) -> bool {
    matches!(text.trim_ascii_end(), [b'{', .., b'}'] | [b'[', .., b']'])
}

/// If `text` starts with a line break and indentation, their length, and their length together
/// with the JSON key that follows, if one does.
#[inline(never)]
pub(super) fn line_start_lens(text: &[u8]) -> Option<(usize, usize)> {
    let ending = text.iter().take(3).take_while(|&&byte| class::is(byte, ENDS_LINE)).count();
    let line = text[ending..].strip_prefix(b"\n")?;
    let blanks = line.iter().position(|byte| !is_blank(byte)).filter(|&blanks| blanks > 0)?;
    let indented = ending + 1 + blanks;
    let key = key_len(&text[indented..]);
    Some((indented + key.min(1), indented + key))
}

/// The length of the JSON key that `text` starts with, up to its value, or else of a lone quote.
#[inline]
fn key_len(text: &[u8]) -> usize {
    let [b'"', key @ ..] = text else { return 0 };
    let name = class::run(key, IN_WORD);
    match key_ending_len(&key[name..]) {
        0 => 1,
        ending => 1 + name + ending,
    }
}

/// The length of the punctuation between a JSON key and its value, if `text` starts with it.
#[inline]
fn key_ending_len(text: &[u8]) -> usize {
    match text {
        [b'"', b':', b' ', b'"', ..] => 4,
        [b'"', b':', b' ' | b'"', ..] => 3,
        [b'"', b':', ..] => 2,
        _ => 0,
    }
}

/// How much of the `shared` start of two texts to repeat, of which the `first` bytes are a unit. It
/// ends with both texts, after a word of `MIN_WORD` bytes, or `in_json` where a value begins. Were
/// delimiters and shorter words to extend it, a secret with punctuation could be guessed a
/// character at a time.
#[inline(never)]
pub(super) fn whole_units(
    source: &[u8],
    target: &[u8],
    first: usize,
    shared: usize,
    in_json: bool,
) -> usize {
    if shared == source.len() && shared == target.len() {
        return shared;
    }
    let class_at = |text: &[u8], at: usize| text.get(at).map_or(0, |&byte| class::of(byte));
    let (mut end, mut next) = (shared, class_at(source, shared) | class_at(target, shared));
    while end >= first + MIN_WORD && !ends_unit(target, end, next, in_json) {
        end -= 1;
        next = class::of(target[end]);
    }
    if end < first + MIN_WORD {
        end = first;
    }
    match target[end - 1] {
        _ if !in_json => end,
        b' ' | b'\t' => end + key_len(&target[end..shared]),
        _ => end + key_ending_len(&target[end..shared]),
    }
}

/// Whether a word or a line's indentation ends at `end`, before a character of the class `next`.
/// Each unit that is looked up has such an end, so no text is compared over and over in vain.
#[inline(always)]
fn ends_unit(text: &[u8], end: usize, next: u8, in_json: bool) -> bool {
    if is_blank(&text[end - 1]) {
        let is_indentation = || text[..end].iter().rfind(|it| !is_blank(it)) == Some(&b'\n');
        return in_json && !text.get(end).is_some_and(is_blank) && is_indentation();
    }
    next & IN_WORD == 0 && text[end - MIN_WORD..end].iter().all(|&byte| class::is(byte, IN_WORD))
}

#[inline(always)]
fn is_blank(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

/// The length of the delimiters and short words that follow the last word of `source` and of
/// `target`, if they are the same. A part of them could be guessed a character at a time.
#[inline(always)]
pub(super) fn shared_gap(source: &[u8], target: &[u8]) -> usize {
    const MAX_GAP: usize = 24;
    // The space between two words costs too little to look further.
    if matches!(*target, [.., letter, b' '] if class::is(letter, IN_WORD)) {
        return 0;
    }
    let (mut in_word, mut differs) = (0, false);
    for (len, (&ours, &theirs)) in (1..=MAX_GAP).zip(source.iter().rev().zip(target.iter().rev())) {
        in_word = if class::of(ours) & class::of(theirs) & IN_WORD != 0 { in_word + 1 } else { 0 };
        differs |= ours != theirs;
        match in_word {
            MIN_WORD => return len - MIN_WORD,
            0 if differs => break,
            _ => {}
        }
    }
    0
}
