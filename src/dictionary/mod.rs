//! Words, shapes and a text code that writer and reader share, so that neither is stored.

pub(crate) mod built_in;
pub(crate) mod code;
pub(crate) mod content;
pub(crate) mod packed_words;
pub(crate) mod phrases;
pub(crate) mod shapes;

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, OnceLock};

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use self::code::Code;
use self::content::{Constant, Content, Field};
use self::packed_words::PackedWords;
use self::phrases::{PhraseIndex, Phrases};
use self::shapes::{Shape, ShapeIndex};
pub use crate::error::DictionaryId;
use crate::error::{ErrorKind, Result};
use crate::scan::{Span, first_eight, hash, quoted, same_bytes};

/// With the built-in words after them, these keep every index within 13 bits.
pub(crate) const MAX_OWN_WORDS: usize = 4096;
pub(crate) const MAX_OWN_SHAPES: usize = 1024;
pub(crate) const MAX_WORD_LEN: usize = 1024;

/// The words and object shapes that sessions have in common. Cheap to clone.
///
/// The built-in dictionary is the default. A [`Trainer`](crate::Trainer) makes one that extends it
/// with an application's own text, and a [`Codec`](crate::Codec) puts that to use.
///
/// ```
/// let dictionary = sesspack::Dictionary::built_in();
/// assert!(dictionary.words().any(|word| word == "access_token"));
/// ```
#[derive(Clone)]
pub struct Dictionary(Arc<Tables>);

/// A word's place and its index, in eight bytes.
#[derive(Clone, Copy)]
struct Word {
    start: u32,
    len: u16,
    index: u16,
}

impl Word {
    fn new(span: Span, index: usize) -> Self {
        Self { start: span.start() as u32, len: span.len() as u16, index: index as u16 }
    }

    /// Out of line, since most lookups end before they have anything to compare.
    #[inline(never)]
    fn is(&self, word: &[u8], text: &str) -> bool {
        same_bytes(self.bytes_of(text), word)
    }

    #[inline]
    fn bytes_of(self, text: &str) -> &[u8] {
        &text.as_bytes()[self.start as usize..][..self.len.into()]
    }
}

struct Tables {
    id: DictionaryId,
    serial: u64,
    /// The body of its file. Empty for the built-in dictionary.
    body: Vec<u8>,
    /// Every span here points into this.
    text: String,
    words: Vec<Span>,
    own_words: usize,
    longest_word: usize,
    word_index: HashTable<Word>,
    packed_words: OnceLock<PackedWords>,
    phrases: PhraseIndex,
    fields: Vec<Field<Span>>,
    /// Ranges of `fields`.
    shapes: Vec<Span>,
    /// For each shape, the bytes of its keys.
    key_lens: Vec<usize>,
    own_shapes: usize,
    shape_index: ShapeIndex,
    code: Box<Code>,
}

impl Dictionary {
    /// The dictionary that is part of the format.
    #[inline]
    pub fn built_in() -> &'static Dictionary {
        static BUILT_IN: LazyLock<Dictionary> = LazyLock::new(|| {
            Dictionary::index(DictionaryId::BUILT_IN, Vec::new(), &built_in::content(), None)
                .expect("the golden tests load the built-in dictionary")
        });
        &BUILT_IN
    }

    /// The name under which stored bytes refer to it.
    #[inline]
    pub fn id(&self) -> DictionaryId {
        self.0.id
    }

    /// The names, strings and phrases that it holds, without those that it inherits.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.0.words[..self.0.own_words].iter().map(|word| word.of(self.text()))
    }

    /// The object shapes that it holds, written like `{"path": "/", "expires"}`.
    pub fn shapes(&self) -> impl Iterator<Item = String> {
        self.0.shapes[..self.0.own_shapes].iter().map(|&shape| {
            let fields = self.fields(shape).iter().map(|field| self.describe(field));
            format!("{{{}}}", fields.collect::<Vec<String>>().join(", "))
        })
    }

    fn describe(&self, field: &Field<Span>) -> String {
        let Field { key, constant } = field.map(|span| quoted(span.of(self.text())));
        match constant {
            None => key,
            Some(Constant::Null) => format!("{key}: null"),
            Some(Constant::Bool(value)) => format!("{key}: {value}"),
            Some(Constant::Unsigned(value)) => format!("{key}: {value}"),
            Some(Constant::String(value)) => format!("{key}: {value}"),
            Some(Constant::EmptyList) => format!("{key}: []"),
            Some(Constant::EmptyMap) => format!("{key}: {{}}"),
        }
    }

    /// A dictionary of `content`, followed by the built-in words and shapes.
    pub(crate) fn extending_built_in(
        id: DictionaryId,
        body: Vec<u8>,
        content: &Content<String>,
    ) -> Result<Self> {
        let sound = content.words.len() <= MAX_OWN_WORDS
            && content.shapes.len() <= MAX_OWN_SHAPES
            && content.words.iter().all(|word| (1..=MAX_WORD_LEN).contains(&word.len()))
            && content.shapes.iter().all(|shape| !shape.is_empty());
        if !sound {
            return Err(ErrorKind::Malformed("a word or a shape is out of bounds").into());
        }
        Self::index(id, body, content, Some(Self::built_in()))
    }

    fn index<Text: AsRef<str>>(
        id: DictionaryId,
        body: Vec<u8>,
        content: &Content<Text>,
        base: Option<&Self>,
    ) -> Result<Self> {
        // Starting from the base's text keeps its spans valid.
        let mut text = base.map_or_else(String::new, |base| base.text().to_owned());
        let mut append = |part: &Text| Span::append(part.as_ref(), &mut text);
        let mut spans: Vec<Span> = content.words.iter().map(&mut append).collect();
        let mut fields = base.map_or_else(Vec::new, |base| base.0.fields.clone());
        let mut shapes = Vec::new();
        for shape in &content.shapes {
            shapes.push(Span::new(fields.len(), fields.len() + shape.len()));
            fields.extend(shape.iter().map(|field| field.map(&mut append)));
        }
        if let Some(base) = base {
            spans.extend(&base.0.words);
            shapes.extend(&base.0.shapes);
        }
        let (own_words, own_shapes) = (content.words.len(), content.shapes.len());
        let (words, word_index) = index_words(&text, &spans, own_words)?;
        let shape_index = ShapeIndex::new(&text, &fields, &shapes);
        let key_len = |shape: &Span| fields[shape.range()].iter().map(|it| it.key.len()).sum();
        let key_lens = shapes.iter().map(key_len).collect();
        let code = Code::new(&content.lengths)?;
        let phrases = PhraseIndex::new(&text, &words, &code);
        static SERIALS: AtomicU64 = AtomicU64::new(0);
        Ok(Self(Arc::new(Tables {
            id,
            serial: SERIALS.fetch_add(1, Ordering::Relaxed),
            longest_word: words.iter().map(|word| word.len()).max().unwrap_or(0),
            body,
            text,
            words,
            own_words,
            word_index,
            packed_words: OnceLock::new(),
            phrases,
            fields,
            shapes,
            key_lens,
            own_shapes,
            shape_index,
            code,
        })))
    }

    /// Unlike its id, no other dictionary in the process has this number.
    #[inline]
    pub(crate) fn serial(&self) -> u64 {
        self.0.serial
    }

    #[inline]
    pub(crate) fn longest_word(&self) -> usize {
        self.0.longest_word
    }

    pub(crate) fn body(&self) -> &[u8] {
        &self.0.body
    }

    #[inline]
    pub(crate) fn text(&self) -> &str {
        &self.0.text
    }

    #[inline]
    pub(crate) fn code(&self) -> &Code {
        &self.0.code
    }

    #[inline]
    pub(crate) fn word_span(&self, index: usize) -> Option<Span> {
        self.0.words.get(index).copied()
    }

    #[inline]
    pub(crate) fn word(&self, index: usize) -> Option<&str> {
        self.word_span(index).map(|span| span.of(self.text()))
    }

    #[inline]
    pub(crate) fn find_word(&self, word: &str) -> Option<usize> {
        self.find_hashed_word(word.as_bytes(), hash(word.as_bytes()))
    }

    #[inline(always)]
    pub(crate) fn find_hashed_word(&self, word: &[u8], hash: u64) -> Option<usize> {
        self.0.word_index.find(hash, |known| known.is(word, self.text())).map(|it| it.index.into())
    }

    #[inline]
    pub(crate) fn packed_words(&self) -> &PackedWords {
        let words = self.0.words.iter().map(|word| word.of(self.text()));
        self.0.packed_words.get_or_init(|| PackedWords::new(words))
    }

    #[inline]
    pub(crate) fn phrases(&self) -> Phrases<'_> {
        self.0.phrases.over(self.text(), &self.0.words)
    }

    /// Whether training found that tokens start as `text` does, for long enough to pay for a phrase.
    #[inline(always)]
    pub(crate) fn has_token_prefix(&self, text: &[u8]) -> bool {
        const WORTH_A_PHRASE: u16 = 8;
        self.id() != DictionaryId::BUILT_IN
            && self.phrases().longest(first_eight(text), text, 0..text.len()).len >= WORTH_A_PHRASE
    }

    /// A shape, as a range for [`Self::fields`], and the bytes of its keys.
    #[inline]
    pub(crate) fn shape(&self, index: usize) -> Option<(Span, usize)> {
        Some((*self.0.shapes.get(index)?, *self.0.key_lens.get(index)?))
    }

    #[inline]
    pub(crate) fn fields(&self, shape: Span) -> &[Field<Span>] {
        &self.0.fields[shape.range()]
    }

    #[inline(always)]
    pub(crate) fn field(&self, index: usize) -> &Field<Span> {
        &self.0.fields[index]
    }

    /// The shapes that have `keys`, as a range for [`Self::shapes_in`].
    #[inline]
    pub(crate) fn shapes_with_keys(&self, keys: &[u8], hash: u64) -> Span {
        self.0.shape_index.with_keys(keys, hash)
    }

    #[inline]
    pub(crate) fn shapes_in(&self, range: Span) -> &[Shape] {
        &self.0.shape_index.shapes[range.range()]
    }
}

/// Leaves out the inherited words that the dictionary also has itself, so each has one index.
fn index_words(text: &str, spans: &[Span], own: usize) -> Result<(Vec<Span>, HashTable<Word>)> {
    let mut words: Vec<Span> = Vec::with_capacity(spans.len());
    // Most strings are no word, and a roomy table says so after one probe.
    let mut table = HashTable::with_capacity(2 * spans.len());
    for (position, &span) in spans.iter().enumerate() {
        let word = span.bytes_of(text);
        let at = |known: &Word| known.bytes_of(text);
        match table.entry(hash(word), |known| at(known) == word, |known| hash(at(known))) {
            Entry::Vacant(entry) => {
                entry.insert(Word::new(span, words.len()));
                words.push(span);
            }
            Entry::Occupied(_) if position < own => {
                return Err(ErrorKind::Malformed("a word is repeated").into());
            }
            Entry::Occupied(_) => {}
        }
    }
    Ok((words, table))
}

impl PartialEq for Dictionary {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.0.body == other.0.body
    }
}

impl Eq for Dictionary {}

impl fmt::Debug for Dictionary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Dictionary").field("id", &self.id()).finish_non_exhaustive()
    }
}
