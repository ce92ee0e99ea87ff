//! Words, shapes and a text code that writer and reader share, so that neither is stored.

pub(crate) mod built_in;
pub(crate) mod code;
pub(crate) mod content;
pub(crate) mod packed_words;
pub(crate) mod phrases;
pub(crate) mod shapes;
mod table;
mod words;

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, OnceLock};

use self::code::Code;
use self::content::{Constant, Content, Field};
use self::packed_words::PackedWords;
use self::phrases::{Buckets, Candidate, Phrases, index_phrases};
use self::shapes::Shapes;
use self::table::Table;
use self::words::WordIndex;
pub use crate::error::DictionaryId;
use crate::error::{ErrorKind, Result};
use crate::scan::{Span, first_eight, hash, quoted};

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

struct Tables {
    id: DictionaryId,
    serial: u64,
    /// The body of its file. Empty for the built-in dictionary.
    body: Vec<u8>,
    /// Every span here points into this.
    text: Table<str>,
    words: Table<[Span]>,
    own_words: usize,
    word_index: WordIndex,
    packed_words: OnceLock<PackedWords>,
    phrase_buckets: Table<Buckets>,
    phrase_candidates: Table<[Candidate]>,
    shapes: Shapes,
    own_shapes: usize,
    code: Table<Code>,
}

impl Dictionary {
    /// The dictionary that is part of the format.
    #[inline]
    pub fn built_in() -> &'static Dictionary {
        static BUILT_IN: LazyLock<Dictionary> = LazyLock::new(|| {
            let (text, words) = (built_in::TEXT, &built_in::WORDS);
            let mut word_index = WordIndex::with_capacity(words.len());
            words.iter().for_each(|&word| _ = word_index.add(word, text));
            let shapes = Shapes::new(text, built_in::shapes());
            Dictionary(Arc::new(Tables {
                id: DictionaryId::BUILT_IN,
                serial: 0,
                body: Vec::new(),
                text: Table::BuiltIn(text),
                words: Table::BuiltIn(words),
                own_words: words.len(),
                word_index,
                packed_words: OnceLock::new(),
                phrase_buckets: Table::BuiltIn(&built_in::PHRASES.0),
                phrase_candidates: Table::BuiltIn(&built_in::PHRASES.1),
                own_shapes: shapes.len(),
                shapes,
                code: Table::BuiltIn(&built_in::CODE),
            }))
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
        (0..self.0.own_shapes).filter_map(|index| self.0.shapes.get(index)).map(|(shape, _)| {
            let fields = self.0.shapes.fields(shape).iter().map(|field| self.describe(field));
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
        let code = Code::new(&content.lengths)
            .ok_or(ErrorKind::Malformed("code lengths are not a complete code"))?;

        // Starting from the built-in text keeps its spans valid.
        let mut text = built_in::TEXT.to_owned();
        let mut append = |part: &String| Span::append(part, &mut text);
        let mut words: Vec<Span> = content.words.iter().map(&mut append).collect();
        let mut shapes: Vec<Vec<Field<Span>>> = (content.shapes.iter())
            .map(|shape| shape.iter().map(|field| field.map(&mut append)).collect())
            .collect();
        shapes.extend(built_in::shapes().map(Vec::from_iter));

        let mut word_index = WordIndex::with_capacity(words.len() + built_in::WORDS.len());
        if !words.iter().all(|&word| word_index.add(word, &text)) {
            return Err(ErrorKind::Malformed("a word is repeated").into());
        }
        // A built-in word that it also has itself is left out, so that each has one index.
        words.extend(built_in::WORDS.iter().filter(|&&word| word_index.add(word, &text)));
        let mut candidates = vec![Candidate::UNUSED; words.len()];
        let buckets = index_phrases(text.as_bytes(), &words, &code, &mut candidates);
        static SERIALS: AtomicU64 = AtomicU64::new(1);
        Ok(Self(Arc::new(Tables {
            id,
            serial: SERIALS.fetch_add(1, Ordering::Relaxed),
            body,
            shapes: Shapes::new(&text, shapes),
            own_shapes: content.shapes.len(),
            text: Table::Trained(text.into()),
            words: Table::Trained(words.into()),
            own_words: content.words.len(),
            word_index,
            packed_words: OnceLock::new(),
            phrase_buckets: Table::Trained(buckets.into()),
            phrase_candidates: Table::Trained(candidates.into()),
            code: Table::Trained(code.into()),
        })))
    }

    /// Unlike its id, no other dictionary in the process has this number.
    #[inline]
    pub(crate) fn serial(&self) -> u64 {
        self.0.serial
    }

    #[inline]
    pub(crate) fn longest_word(&self) -> usize {
        self.0.word_index.longest()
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
        self.0.word_index.find(word, hash, self.text())
    }

    #[inline]
    pub(crate) fn packed_words(&self) -> &PackedWords {
        let words = self.0.words.iter().map(|word| word.of(self.text()));
        self.0.packed_words.get_or_init(|| PackedWords::new(words))
    }

    #[inline]
    pub(crate) fn phrases(&self) -> Phrases<'_> {
        let Tables { phrase_buckets, phrase_candidates, text, .. } = &*self.0;
        Phrases { buckets: phrase_buckets, candidates: phrase_candidates, text: text.as_bytes() }
    }

    /// Whether training found that tokens start as `text` does, for long enough to pay for a phrase.
    #[inline(always)]
    pub(crate) fn has_token_prefix(&self, text: &[u8]) -> bool {
        const WORTH_A_PHRASE: u16 = 8;
        self.id() != DictionaryId::BUILT_IN
            && self.phrases().longest(first_eight(text), text, 0..text.len()).len >= WORTH_A_PHRASE
    }

    #[inline(always)]
    pub(crate) fn shape_table(&self) -> &Shapes {
        &self.0.shapes
    }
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
