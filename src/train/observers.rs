//! What each pass over the samples counts.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::quality::FixedState;

use super::tally::{Count, Tally};
use super::times::{is_time, times_in};
use crate::dictionary::code::{CONTEXTS, Context, SYMBOLS};
use crate::dictionary::content::Field;
use crate::dictionary::{Dictionary, MAX_WORD_LEN};
use crate::text::phrases::SymbolObserver;
use crate::value::Observer;

/// A shorter phrase would cost more than its characters.
const MIN_PHRASE: usize = 3;
/// The starts of a token that are counted. Later passes add to those that are shared.
const TOKEN_PREFIXES: [usize; 6] = [5, 8, 16, 32, 64, 128];
const MAX_FIELDS: usize = 64;
/// A value is worth fixing in a shape when one in this many of the shape's objects has it.
const COMMON: usize = 10;

pub(super) type Shape = Vec<Field<String>>;

pub(super) trait Pass: Observer {
    /// A sample of `owner` begins.
    fn begin<'a>(&mut self, owner: usize, names: impl Iterator<Item = &'a str>);
}

/// Whole strings, and the values that objects have under each key.
#[derive(Default)]
pub(super) struct Survey {
    owner: usize,
    pub(super) strings: Tally<String>,
    /// By fingerprint: each list of keys, and each value under a key of one.
    pub(super) fields: Tally<u64>,
}

/// The fingerprint of an object's keys, unless they could be no shape.
fn keys_fingerprint(fields: &[Field<&str>]) -> Option<u64> {
    let keys = || fields.iter().map(|field| field.key);
    let is_fit = fields.len() <= MAX_FIELDS && keys().all(|key| times_in(key).next().is_none());
    is_fit.then(|| FixedState::default().hash_one(keys().collect::<Vec<&str>>()))
}

fn fingerprint(keys: u64, field: &Field<&str>) -> u64 {
    FixedState::default().hash_one((keys, field))
}

impl Pass for Survey {
    fn begin<'a>(&mut self, owner: usize, names: impl Iterator<Item = &'a str>) {
        self.owner = owner;
        names.for_each(|name| self.string(name));
    }
}

impl SymbolObserver for Survey {}

impl Observer for Survey {
    fn string(&mut self, text: &str) {
        if (1..=MAX_WORD_LEN).contains(&text.len()) && times_in(text).next().is_none() {
            self.strings.add(text, self.owner);
        }
    }

    fn object(&mut self, fields: &[Field<&str>]) {
        let Some(keys) = keys_fingerprint(fields) else { return };
        self.fields.add(&keys, self.owner);
        for field in
            fields.iter().filter(|field| field.constant.is_some_and(|value| !is_time(value)))
        {
            self.fields.add(&fingerprint(keys, field), self.owner);
        }
    }
}

/// Each object as two shapes: with its common values, and with only those that never vary.
pub(super) struct Shapes<'a> {
    pub(super) owner: usize,
    pub(super) fields: &'a Tally<u64>,
    pub(super) min_owners: usize,
    pub(super) shapes: Tally<Shape>,
}

impl Pass for Shapes<'_> {
    fn begin<'a>(&mut self, owner: usize, _: impl Iterator<Item = &'a str>) {
        self.owner = owner;
    }
}

impl SymbolObserver for Shapes<'_> {}

impl Observer for Shapes<'_> {
    fn object(&mut self, fields: &[Field<&str>]) {
        let Some(keys) = keys_fingerprint(fields) else { return };
        let objects = self.fields.get(&keys);
        if objects.owners < self.min_owners {
            return;
        }
        let shape = |least_uses: usize| -> Shape {
            let settle = |field: &Field<&str>| {
                let count = self.fields.get(&fingerprint(keys, field));
                let is_fixed = count.owners >= self.min_owners && count.uses >= least_uses;
                let constant = field.constant.filter(|_| is_fixed);
                Field { constant, ..*field }.map(|&text| text.to_owned())
            };
            fields.iter().map(settle).collect()
        };
        let (specific, general) = (shape(objects.uses / COMMON), shape(objects.uses));
        if specific != general {
            self.shapes.add(&specific, self.owner);
        }
        self.shapes.add(&general, self.owner);
    }
}

/// The pieces that text was written in, alone and joined to the piece before. Joining them pass
/// after pass grows the longest phrases that samples share.
#[derive(Default)]
pub(super) struct Pieces {
    owner: usize,
    /// The last piece of the present string.
    previous: Option<Range<usize>>,
    /// The dates and times in that string, in order.
    times: Vec<Range<usize>>,
    pub(super) pieces: Tally<String>,
}

impl Pass for Pieces {
    fn begin<'a>(&mut self, owner: usize, _: impl Iterator<Item = &'a str>) {
        self.owner = owner;
    }
}

fn continues_piece(before: u8, byte: u8) -> bool {
    matches!(
        (before, byte),
        (b'a'..=b'z' | b'A'..=b'Z', b'a'..=b'z') | (b'A'..=b'Z', b'A'..=b'Z') | (b'0'..=b'9', b'0'..=b'9') | (0x80.., 0x80..0xe0)
    )
}

impl SymbolObserver for Pieces {
    /// Cuts them where the encoder looks for phrases.
    fn characters(&mut self, text: &[u8], range: Range<usize>) {
        let mut start = range.start;
        for piece in text[range].chunk_by(|&before, &byte| continues_piece(before, byte)) {
            self.segment(text, start..start + piece.len());
            start += piece.len();
        }
    }

    /// Tokens may share their start, which names an issuer or a key.
    fn token(&mut self, text: &[u8], range: Range<usize>) {
        for len in TOKEN_PREFIXES.into_iter().take_while(|&len| len < range.len()) {
            self.count(text, range.start..range.start + len);
        }
    }

    fn segment(&mut self, text: &[u8], range: Range<usize>) {
        if self.count(text, range.clone()) {
            self.previous = Some(range);
        }
    }
}

impl Pieces {
    /// Counts a piece alone and joined to the one before, and says whether it could be kept.
    fn count(&mut self, text: &[u8], range: Range<usize>) -> bool {
        let next_time = self.times.get(self.times.partition_point(|time| time.end <= range.start));
        if next_time.is_some_and(|time| time.start < range.end) {
            return false;
        }
        let adjoining = self.previous.as_ref().filter(|last| last.end == range.start);
        for start in adjoining.map(|last| last.start).into_iter().chain([range.start]) {
            if (MIN_PHRASE..=MAX_WORD_LEN).contains(&(range.end - start))
                && let Ok(piece) = str::from_utf8(&text[start..range.end])
            {
                self.pieces.add(piece, self.owner);
            }
        }
        true
    }
}

impl Observer for Pieces {
    fn string(&mut self, text: &str) {
        self.previous = None;
        self.times = times_in(text).collect();
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct WordUse {
    pub(super) all: Count,
    pub(super) as_value: usize,
    pub(super) as_name: usize,
}

/// How much use a dictionary's words, shapes and symbols get.
pub(super) struct Usage<'a> {
    owner: usize,
    dictionary: &'a Dictionary,
    pub(super) words: foldhash::HashMap<usize, WordUse>,
    pub(super) shapes: Tally<usize>,
    pub(super) symbols: Box<[[u64; SYMBOLS]; CONTEXTS]>,
}

impl<'a> Usage<'a> {
    pub(super) fn new(dictionary: &'a Dictionary) -> Self {
        let symbols = Box::new([[0; SYMBOLS]; CONTEXTS]);
        Self { owner: 0, dictionary, words: Default::default(), shapes: Tally::default(), symbols }
    }

    fn count(&mut self, index: usize) -> &mut WordUse {
        let word = self.words.entry(index).or_default();
        word.all.add(self.owner);
        word
    }
}

impl Pass for Usage<'_> {
    fn begin<'a>(&mut self, owner: usize, names: impl Iterator<Item = &'a str>) {
        self.owner = owner;
        for index in names.filter_map(|name| self.dictionary.find_word(name)) {
            self.count(index).as_name += 1;
        }
    }
}

impl SymbolObserver for Usage<'_> {
    fn symbol(&mut self, context: Context, symbol: u8) {
        self.symbols[context.index()][usize::from(symbol)] += 1;
    }

    fn phrase(&mut self, index: usize) {
        self.count(index);
    }
}

impl Observer for Usage<'_> {
    fn word(&mut self, index: usize) {
        self.count(index).as_value += 1;
    }

    fn shape(&mut self, index: usize) {
        self.shapes.add(&index, self.owner);
    }
}
