//! Cuts text into the units that may repeat: words, and the starts of indented lines.
//!
//! A repeat never starts or ends inside a unit, on either side. So an encoding's length can confirm
//! a guess at a whole word, but never at a part of one.

use super::class::{self, ALPHANUMERIC, ENDS_LINE, IN_WORD, PLAIN_IN_WORD};
use crate::pack::uuid;
use crate::text::{jwt, token};

/// Shorter words are cheaper to spell than to point at, and too easy to guess.
pub(super) const MIN_WORD: usize = 4;
/// A longer run before a `=` may be a token with its padding.
const MAX_PARAMETER_NAME: usize = 15;
const FIRST_HYPHEN: usize = 8;

/// The length of the word that `text` starts with. A word is a run of token characters, in which a
/// UUID is a word by itself. If the run `is_whole`, and not the rest of one, then so is a leading
/// `name=` and the header of a JWT. A URL is one word up to its last `/`.
///
/// A caller that knows the length of the run, and that it has no `=`, passes that as `plain_run`.
#[inline(always)]
pub(super) fn word_len(text: &[u8], is_whole: bool, plain_run: Option<usize>) -> usize {
    let len = match plain_run {
        Some(len @ ..uuid::CHARACTERS) if !text.starts_with(jwt::START) => len,
        _ => cut_word_len(text, is_whole),
    };
    text[len..].strip_prefix(b"://").and_then(folder_len).map_or(len, |folder| len + 3 + folder)
}

#[inline(never)]
fn cut_word_len(text: &[u8], is_whole: bool) -> usize {
    if is_uuid_at(text, 0) {
        return uuid::CHARACTERS;
    }
    let mut len = class::run(text, PLAIN_IN_WORD);
    while let Some(&mark) = text.get(len) {
        match mark {
            b'-' if len > FIRST_HYPHEN && is_uuid_at(text, len - FIRST_HYPHEN) => {
                return len - FIRST_HYPHEN;
            }
            b'=' if is_whole
                && (1..=MAX_PARAMETER_NAME).contains(&len)
                && text[len - 1] != b'='
                && text.get(len + 1) != Some(&b'=') =>
            {
                return len + 1;
            }
            b'.' if is_whole && text.starts_with(jwt::START) => return len + 1,
            b'-' | b'=' | b'.' => len += 1 + class::run(&text[len + 1..], PLAIN_IN_WORD),
            _ => break,
        }
    }
    len
}

/// The length of the host name that `text` starts with and of the path after it, up to its last `/`
/// before any UUID.
#[inline(never)]
fn folder_len(text: &[u8]) -> Option<usize> {
    let run = &text[..cut_word_len(text, false)];
    let host = &run[..run.iter().position(|&byte| byte == b'/')?];
    run.iter().rposition(|&byte| byte == b'/').filter(|_| host.contains(&b'.')).map(|last| last + 1)
}

/// If `word` is a URL with a path, the length of its scheme and host.
#[inline]
pub(super) fn origin_len(word: &[u8]) -> Option<usize> {
    let path = word.strip_suffix(b"/")?;
    let host = path.iter().position(|&byte| byte == b':')? + b"://".len();
    Some(host + path.get(host..)?.iter().position(|&byte| byte == b'/')? + 1)
}

/// Whether a UUID starts at `at`, with no letter or digit on either side.
#[inline(always)]
fn is_uuid_at(text: &[u8], at: usize) -> bool {
    let is_edge = |at: usize| !text.get(at).is_some_and(|&byte| class::is(byte, ALPHANUMERIC));
    text[at..].first_chunk::<{ uuid::CHARACTERS }>().is_some_and(|uuid| {
        uuid[FIRST_HYPHEN] == b'-'
            && token::has_form_of_uuid(uuid)
            && is_edge(at.wrapping_sub(1))
            && is_edge(at + uuid::CHARACTERS)
    })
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
/// ends with both texts, after a word of `MIN_WORD` bytes, or after indentation. Were delimiters and
/// shorter words to extend it, a secret with punctuation could be guessed a character at a time.
#[inline(always)]
pub(super) fn whole_units(source: &[u8], target: &[u8], first: usize, shared: usize) -> usize {
    if shared == source.len() && shared == target.len() {
        shared
    } else if shared < first + MIN_WORD && target.get(first) == Some(&b' ') {
        // Most words of a sentence repeat alone.
        first
    } else {
        last_unit_end(source, target, first, shared)
    }
}

#[inline(never)]
fn last_unit_end(source: &[u8], target: &[u8], first: usize, shared: usize) -> usize {
    let class_at = |text: &[u8], at: usize| text.get(at).map_or(0, |&byte| class::of(byte));
    let (mut end, mut next) = (shared, class_at(source, shared) | class_at(target, shared));
    while end >= first + MIN_WORD && !ends_unit(target, end, next) {
        end -= 1;
        next = class::of(target[end]);
    }
    if end < first + MIN_WORD {
        end = first;
    }
    if target.starts_with(jwt::START) && target[end - 1] == b'.' {
        return end + jwt::whole_claims_len(&target[end..shared]);
    }
    match target[end - 1] {
        b'/' if end == first && target[..end].contains(&b':') => {
            let path = &target[end..shared][..class::run(&target[end..shared], IN_WORD)];
            end + path.iter().rposition(|&byte| byte == b'/').map_or(0, |last| last + 1)
        }
        b' ' | b'\t' => end + key_len(&target[end..shared]),
        _ => end + key_ending_len(&target[end..shared]),
    }
}

/// Whether a word or a line's indentation ends at `end`, before a character of the class `next`.
/// Each unit that is looked up has such an end, so no text is compared over and over in vain.
#[inline(always)]
fn ends_unit(text: &[u8], end: usize, next: u8) -> bool {
    if is_blank(&text[end - 1]) {
        let is_indentation = || text[..end].iter().rfind(|it| !is_blank(it)) == Some(&b'\n');
        !text.get(end).is_some_and(is_blank) && is_indentation()
    } else if next & IN_WORD == 0 {
        text[..end].iter().rev().take(MIN_WORD).all(|&byte| class::is(byte, IN_WORD))
    } else {
        next & ALPHANUMERIC == 0
            && end.checked_sub(uuid::CHARACTERS).is_some_and(|at| is_uuid_at(text, at))
    }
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
