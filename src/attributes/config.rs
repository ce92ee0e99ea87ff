//! The limits and the dictionary that a map or a patch is read with.

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::dictionary::{Dictionary, DictionaryId};
use crate::error::{ErrorKind, Result};
use crate::limits::Limits;
use crate::limits::budget::Budget;
use crate::value::{self, Encoder};

/// A codec's settings, and which of its dictionaries is in use.
#[derive(Clone, Default)]
pub(crate) struct Config {
    /// `None` for the defaults, so that they cost no reference count.
    settings: Option<Arc<Settings>>,
    /// An index into the trained dictionaries, or `None` for the built-in one.
    selected: Option<u32>,
}

#[derive(Clone, Default)]
struct Settings {
    limits: Limits,
    guess_protection: bool,
    trained: Vec<Trained>,
    writing: Option<u32>,
}

#[derive(Clone)]
struct Trained {
    dictionary: Dictionary,
    /// Another dictionary came with the same id, so the id no longer says which one is meant.
    ambiguous: bool,
}

impl Config {
    pub(crate) const DEFAULT: Self = Self { settings: None, selected: None };

    pub(crate) fn set_limits(&mut self, limits: Limits) {
        self.settings_mut().limits = limits.clamped();
    }

    pub(crate) fn protect_from_guesses(&mut self) {
        self.settings_mut().guess_protection = true;
    }

    #[inline]
    pub(crate) fn has_guess_protection(&self) -> bool {
        self.settings.as_ref().is_some_and(|settings| settings.guess_protection)
    }

    pub(crate) fn write_with(&mut self, dictionary: Dictionary) {
        self.selected = self.learn(dictionary);
        self.settings_mut().writing = self.selected;
    }

    /// Makes `dictionary` readable, and returns its index unless it is the built-in one.
    pub(crate) fn learn(&mut self, dictionary: Dictionary) -> Option<u32> {
        if dictionary.id() == DictionaryId::BUILT_IN {
            return None;
        }
        let index = self.index_of(dictionary.id());
        let trained = &mut self.settings_mut().trained;
        if let Some(index) = index {
            let known = &mut trained[index as usize];
            known.ambiguous |= known.dictionary != dictionary;
            return Some(index);
        }
        trained.push(Trained { dictionary, ambiguous: false });
        Some(trained.len() as u32 - 1)
    }

    /// The same settings, on the dictionary that stored bytes name.
    #[inline]
    pub(crate) fn reading(&self, id: DictionaryId) -> Result<Self> {
        let selected = match id {
            DictionaryId::BUILT_IN => None,
            _ => Some(self.index_of(id).ok_or(ErrorKind::MissingDictionary(id))?),
        };
        let config = Self { settings: self.settings.clone(), selected };
        config.check_unambiguous()?;
        Ok(config)
    }

    /// The same settings, on the dictionary for new maps.
    pub(crate) fn writing(&self) -> Self {
        let selected = self.settings.as_ref().and_then(|settings| settings.writing);
        Self { settings: self.settings.clone(), selected }
    }

    #[inline]
    pub(crate) fn limits(&self) -> &Limits {
        self.settings.as_ref().map_or(&Limits::DEFAULT, |settings| &settings.limits)
    }

    #[inline]
    pub(crate) fn dictionary(&self) -> &Dictionary {
        match self.current() {
            Some(trained) => &trained.dictionary,
            None => Dictionary::built_in(),
        }
    }

    #[inline]
    pub(crate) fn dictionary_id(&self) -> DictionaryId {
        self.current().map_or(DictionaryId::BUILT_IN, |trained| trained.dictionary.id())
    }

    pub(crate) fn trained_ids(&self) -> impl Iterator<Item = DictionaryId> {
        self.trained().iter().map(|trained| trained.dictionary.id())
    }

    #[inline]
    pub(crate) fn check_unambiguous(&self) -> Result<()> {
        match self.current() {
            Some(Trained { dictionary, ambiguous: true }) => {
                Err(ErrorKind::AmbiguousDictionary(dictionary.id()).into())
            }
            _ => Ok(()),
        }
    }

    /// Checks that bytes written under the dictionary `id` belong in a map with this config.
    pub(crate) fn check_accepts(&self, id: DictionaryId) -> Result<()> {
        match self.dictionary_id() {
            map if map == id => Ok(()),
            map => Err(ErrorKind::DictionaryMismatch { map, change: id }.into()),
        }
    }

    /// Whether bytes mean the same in both configs. Equal ids prove that only within one codec.
    pub(crate) fn shares_dictionary(&self, other: &Self) -> bool {
        self.dictionary() == other.dictionary()
    }

    #[inline]
    pub(crate) fn encode<T: Serialize + ?Sized, R>(
        &self,
        value: &T,
        then: impl FnOnce(&[u8]) -> Result<R>,
    ) -> Result<R> {
        self.check_unambiguous()?;
        let encoder = Encoder {
            dictionary: self.dictionary(),
            limits: self.limits(),
            guess_protection: self.has_guess_protection(),
        };
        value::encode(value, encoder, None, then)
    }

    /// A full budget, for one value or for a whole map.
    #[inline]
    pub(crate) fn budget(&self) -> Budget {
        Budget::new(self.limits())
    }

    #[inline]
    pub(crate) fn decode<T: DeserializeOwned>(&self, bytes: &[u8]) -> Result<T> {
        self.decode_within(bytes, &mut self.budget())
    }

    #[inline(always)]
    pub(crate) fn decode_within<T: DeserializeOwned>(
        &self,
        bytes: &[u8],
        budget: &mut Budget,
    ) -> Result<T> {
        value::decode(bytes, self.dictionary(), budget)
    }

    #[inline]
    fn current(&self) -> Option<&Trained> {
        self.trained().get(self.selected? as usize)
    }

    #[inline]
    fn trained(&self) -> &[Trained] {
        self.settings.as_ref().map_or(&[], |settings| &settings.trained)
    }

    fn index_of(&self, id: DictionaryId) -> Option<u32> {
        self.trained_ids().position(|known| known == id).map(|index| index as u32)
    }

    fn settings_mut(&mut self) -> &mut Settings {
        Arc::make_mut(self.settings.get_or_insert_default())
    }
}

#[cfg(test)]
mod tests {
    use crate::dictionary::built_in;
    use crate::dictionary::content::Content;
    use crate::{Codec, Dictionary, ErrorKind};

    /// Public calls take an id from a hash, so they cannot make two dictionaries share one.
    fn with_id_seven(word: &str) -> Dictionary {
        let lengths = built_in::LENGTHS;
        let content = Content { words: vec![word.to_owned()], shapes: Vec::new(), lengths };
        Dictionary::extending_built_in(7.into(), word.into(), &content).unwrap()
    }

    #[test]
    fn two_dictionaries_with_one_id_are_never_mixed_up() {
        let [one, other] = ["first word", "second word"].map(|word| {
            let mut attributes = Codec::new().with_dictionary(with_id_seven(word)).attributes();
            attributes.insert(word, word).unwrap();
            attributes
        });
        assert_eq!(one.to_bytes(), other.to_bytes());
        assert_ne!(one, other);

        let both = Codec::new()
            .with_dictionary(with_id_seven("first word"))
            .also_reading(with_id_seven("second word"));
        let errors = [
            one.clone().apply(&other.patch()).unwrap_err(),
            both.attributes_from_bytes(one.to_bytes()).unwrap_err(),
            both.attributes().insert("name", &1).unwrap_err(),
            both.attributes().insert_bytes("name", &[1]).unwrap_err(),
            both.to_vec(&1).unwrap_err(),
        ];
        for error in errors {
            assert_eq!(error.kind(), &ErrorKind::AmbiguousDictionary(7.into()));
        }
    }
}
