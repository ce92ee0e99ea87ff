//! Reads the built-in dictionary from its three source files, which are part of the format.
//!
//! The compiler builds the large tables. The source is its own text, so no word is copied.

use super::code::{CONTEXTS, Code, Lengths, SYMBOLS};
use super::content::{Constant, Field};
use super::phrases::{Buckets, Candidate, index_phrases};
use crate::scan::Span;

const WORD_LINES: &str = include_str!("built_in/words.txt");
const CODE_LINES: &[u8] = include_bytes!("built_in/code.txt");
const WORD_COUNT: usize = 3319;

/// The lines of the words, and then those of the shapes.
pub(super) static TEXT: &str =
    concat!(include_str!("built_in/words.txt"), include_str!("built_in/shapes.txt"));

pub(super) static WORDS: [Span; WORD_COUNT] = {
    let (mut words, mut at) = ([Span::new(0, 0); _], 0);
    const_for!(0..WORD_COUNT, |index| {
        let line = next_line(TEXT.as_bytes(), &mut at).expect("a line for each word");
        words[index] = match line.slice(TEXT.as_bytes()) {
            [b'"', .., b'"'] => Span::new(line.start() + 1, line.end() - 1),
            _ => line,
        };
    });
    assert!(next_line(WORD_LINES.as_bytes(), &mut at).is_none(), "a word for each line");
    words
};

pub(crate) static LENGTHS: Lengths = {
    let (mut lengths, mut at) = ([[0; SYMBOLS]; CONTEXTS], 0);
    const_for!(0..CONTEXTS, |context| {
        let line = next_line(CODE_LINES, &mut at).expect("a line for each context");
        let mut symbol = 0;
        const_for!(line.range(), |at| {
            if let Some(length) = (CODE_LINES[at] as char).to_digit(16) {
                lengths[context][symbol] = length as u8;
                symbol += 1;
            }
        });
    });
    lengths
};

pub(super) static CODE: Code = Code::new(&LENGTHS).expect("a complete code");

pub(super) static PHRASES: (Buckets, [Candidate; WORD_COUNT]) = {
    let mut candidates = [Candidate::UNUSED; _];
    (index_phrases(TEXT.as_bytes(), &WORDS, &CODE, &mut candidates), candidates)
};

/// The fields of each shape.
pub(super) fn shapes() -> impl Iterator<Item = impl Iterator<Item = Field<Span>>> {
    let mut at = WORD_LINES.len();
    let place = |part: &&str| {
        let start = part.as_ptr().addr() - TEXT.as_ptr().addr();
        Span::new(start, start + part.len())
    };
    std::iter::from_fn(move || next_line(TEXT.as_bytes(), &mut at))
        .map(move |line| line.of(TEXT).split(' ').map(move |source| field(source).map(place)))
}

/// The first line from `at` on that is neither empty nor a comment. It moves `at` past that line.
const fn next_line(source: &[u8], at: &mut usize) -> Option<Span> {
    while *at < source.len() {
        let (start, mut end) = (*at, *at);
        while end < source.len() && !matches!(source[end], b'\r' | b'\n') {
            end += 1;
        }
        *at = end + 1;
        let line = Span::new(start, end);
        if !matches!(line.slice(source), [] | [b'#', b' ', ..]) {
            return Some(line);
        }
    }
    None
}

fn field(source: &str) -> Field<&str> {
    match source.split_once('=') {
        None => Field { key: source, constant: None },
        Some((key, value)) => Field { key, constant: Some(constant(value)) },
    }
}

fn constant(source: &str) -> Constant<&str> {
    match source {
        "null" => Constant::Null,
        "true" | "false" => Constant::Bool(source == "true"),
        "[]" => Constant::EmptyList,
        _ if source.starts_with('"') => Constant::String(&source[1..source.len() - 1]),
        _ => Constant::Unsigned(source.parse().expect("the golden tests read every constant")),
    }
}
