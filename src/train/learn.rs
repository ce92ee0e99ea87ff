//! The passes of one training: whole strings, shapes, phrases, their order, and the text code.

use std::cmp::Reverse;
use std::ops::Range;

use super::code_lengths;
use super::observers::{Pass, Pieces, Shape, Shapes, Survey, Usage};
use super::samples::Sample;
use super::tally::{Count, MIN_OWNERS, Tally};
use crate::dictionary::code::{CONTEXTS, SYMBOLS};
use crate::dictionary::content::{Constant, Content, Field};
use crate::dictionary::{Dictionary, MAX_OWN_SHAPES, MAX_OWN_WORDS, built_in};
use crate::error::Result;
use crate::wire::tags::NEAR_WORDS;

/// Each can double a phrase's length.
const PHRASE_PASSES: usize = 9;
const USAGE_PASSES: usize = 2;
const CODE_PASSES: usize = 2;
pub(super) const PASSES: usize = 2 + PHRASE_PASSES + USAGE_PASSES + CODE_PASSES;

/// A file's header, its code lengths, and the tags around its three parts.
const FIXED_BYTES: usize = 40 + CONTEXTS * SYMBOLS / 2;
/// The attribute names that take one byte.
const NEAR_NAMES: usize = 96;

/// Something that could go into the dictionary.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Candidate {
    Shape(Shape),
    Word(String),
}

impl Candidate {
    /// No less than it adds to the file.
    fn bytes(&self) -> usize {
        let field = |field: &Field<String>| match &field.constant {
            None => 4 + field.key.len(),
            Some(Constant::String(text)) => 9 + field.key.len() + text.len(),
            Some(_) => 13 + field.key.len(),
        };
        match self {
            Self::Shape(fields) => 2 + fields.iter().map(field).sum::<usize>(),
            Self::Word(word) => 3 + word.len(),
        }
    }
}

struct Learner<'a> {
    samples: &'a [Sample],
    min_owners: usize,
    /// The bytes that words and shapes may take in the file.
    room: usize,
    content: Content<String>,
    step: &'a mut dyn FnMut(),
}

pub(super) fn learn(
    samples: &[Sample],
    max_bytes: usize,
    step: &mut dyn FnMut(),
) -> Result<Dictionary> {
    let content = Content { words: Vec::new(), shapes: Vec::new(), lengths: built_in::LENGTHS };
    // Among many samples, three that agree may be chance, or one visitor.
    let min_owners = MIN_OWNERS.max(samples.len() / 400);
    let room = max_bytes - FIXED_BYTES;
    let mut learner = Learner { samples, min_owners, room, content, step };
    let strings_and_shapes = learner.strings_and_shapes()?;
    learner.keep(strings_and_shapes.clone());
    for _ in 0..PHRASE_PASSES {
        let pieces = learner.pass(&learner.dictionary()?, Pieces::default())?.pieces;
        let phrases =
            pieces.shared_by(min_owners).map(|(text, count)| (Candidate::Word(text), count));
        learner.keep(strings_and_shapes.iter().cloned().chain(phrases).collect());
    }
    for _ in 0..USAGE_PASSES {
        learner.keep_what_is_used()?;
    }
    for _ in 0..CODE_PASSES {
        let dictionary = learner.dictionary()?;
        let symbols = learner.pass(&dictionary, Usage::new(&dictionary))?.symbols;
        learner.content.lengths = code_lengths::fit(&symbols, &built_in::LENGTHS);
    }
    learner.dictionary()
}

impl Learner<'_> {
    fn dictionary(&self) -> Result<Dictionary> {
        Dictionary::from_content(&self.content)
    }

    fn pass<P: Pass>(&mut self, dictionary: &Dictionary, mut pass: P) -> Result<P> {
        for sample in self.samples {
            pass.begin(sample.owner, sample.names());
            sample.encode(dictionary, &mut pass)?;
        }
        (self.step)();
        Ok(pass)
    }

    fn strings_and_shapes(&mut self) -> Result<Vec<(Candidate, Count)>> {
        let min_owners = self.min_owners;
        let Survey { strings, fields, .. } =
            self.pass(Dictionary::built_in(), Survey::default())?;
        let shapes = Shapes { owner: 0, fields: &fields, min_owners, shapes: Tally::default() };
        let shapes = self.pass(Dictionary::built_in(), shapes)?.shapes.shared_by(min_owners);
        let strings =
            strings.shared_by(min_owners).map(|(text, count)| (Candidate::Word(text), count));
        Ok(strings.chain(shapes.map(|(shape, count)| (Candidate::Shape(shape), count))).collect())
    }

    /// Fills the room with the most used entries. Each saves about its own size at each use, so
    /// those save the most for the room that they take.
    fn keep(&mut self, mut entries: Vec<(Candidate, Count)>) {
        entries.sort_unstable_by(|(a, a_count), (b, b_count)| {
            a.cmp(b).then(b_count.uses.cmp(&a_count.uses))
        });
        entries.dedup_by(|(a, _), (b, _)| a == b);
        entries.sort_by_key(|(_, count)| Reverse(count.uses));
        let Content { words, shapes, .. } = &mut self.content;
        words.clear();
        shapes.clear();
        let mut room = self.room;
        for (entry, _) in entries {
            let Some(left) = room.checked_sub(entry.bytes()) else { continue };
            match entry {
                Candidate::Word(word) if words.len() < MAX_OWN_WORDS => words.push(word),
                Candidate::Shape(shape) if shapes.len() < MAX_OWN_SHAPES => shapes.push(shape),
                _ => continue,
            }
            room = left;
        }
    }

    /// Drops what the encoder does not use, and takes in the built-in entries that it does, since
    /// the front of the dictionary is cheaper to refer to.
    fn keep_what_is_used(&mut self) -> Result<()> {
        let dictionary = self.dictionary()?;
        let usage = self.pass(&dictionary, Usage::new(&dictionary))?;
        let words = usage.words.iter().filter(|(_, word)| word.all.owners >= self.min_owners);
        let words = words.filter_map(|(&index, word)| {
            Some((Candidate::Word(dictionary.word(index)?.into()), word.all))
        });
        let shapes = usage.shapes.shared_by(self.min_owners).filter_map(|(index, count)| {
            let fields =
                dictionary.shape_table().fields(dictionary.shape_table().get(index)?.0).iter();
            let owned = fields.map(|field| field.map(|span| span.of(dictionary.text()).to_owned()));
            Some((Candidate::Shape(owned.collect()), count))
        });
        self.keep(words.chain(shapes).collect());
        let use_of =
            |word: &str| dictionary.find_word(word).and_then(|index| usage.words.get(&index));
        let words = &mut self.content.words;
        bring_forward(words, 0..NEAR_WORDS, |word| use_of(word).map_or(0, |word| word.as_value));
        bring_forward(words, NEAR_WORDS..NEAR_NAMES, |word| {
            use_of(word).map_or(0, |word| word.as_name)
        });
        Ok(())
    }
}

/// Moves the words with the highest `score` into `places`, and leaves the rest in their order.
fn bring_forward(words: &mut [String], places: Range<usize>, score: impl Fn(&str) -> usize) {
    let Some(words) = words.get_mut(places.start..) else { return };
    let mut scores: Vec<usize> = words.iter().map(|word| score(word)).collect();
    scores.sort_unstable_by_key(|&score| Reverse(score));
    let bar = scores.get(places.len()).copied().unwrap_or(0);
    words.sort_by_cached_key(|word| score(word) <= bar);
}
