//! Runs the crate and the plain decoder side by side. Every call panics if they disagree.

use sesspack::{Access, Category, Codec, Creation, Dictionary, Limits, SessionId};
use sha2::{Digest, Sha256};

use crate::plain::{self, hex, whole};
use crate::real::{self, LATEST_ACCESS};

/// What both decoders read, in the notation of `docs/format.md`, or how the crate refused it.
pub type Verdict = Result<String, Category>;

#[derive(Default)]
pub struct Both {
    pub codec: Codec,
    trained: Vec<plain::Dictionary>,
}

/// A dictionary file around `body`.
pub fn dictionary_file(body: &[u8]) -> Vec<u8> {
    [b"sesspack\x01", &Sha256::digest(body)[..16], body].concat()
}

fn agree<T: ToString>(
    bytes: &[u8],
    real: sesspack::Result<T>,
    plain: impl FnOnce() -> plain::Result<T>,
) -> Verdict {
    let real = real.map(|read| read.to_string());
    // Limits are no part of the format, so there is nothing to compare past one.
    if !real.as_ref().is_err_and(|error| error.category() == Category::Limit) {
        let plain = plain().map(|read| read.to_string());
        assert!(real.as_ref().ok() == plain.as_ref().ok(), "{}\n{real:?}\n{plain:?}", hex(bytes));
    }
    real.map_err(|error| error.category())
}

impl Both {
    /// With limits so low that no input is slow.
    pub fn frugal() -> Self {
        let limits = Limits { decoded_bytes: 64 << 10, ..Limits::default() };
        Self { codec: Codec::new().with_limits(limits), trained: Vec::new() }
    }

    /// Reads with this dictionary too from now on, and writes with it.
    pub fn load(&mut self, file: &[u8]) -> Verdict {
        let describe = |id: u32, words: Vec<&str>, shapes: usize| match id {
            0 => "built-in".to_owned(),
            _ => format!("{id:08X}: words {words:?}, shapes {shapes}"),
        };
        let real = Dictionary::from_bytes(file).map(|real| {
            assert_eq!(real.to_bytes(), file);
            self.codec = self.codec.clone().with_dictionary(real.clone());
            describe(real.id().into(), real.words().collect(), real.shapes().count())
        });
        agree(file, real, || {
            let plain = plain::Dictionary::from_file(file)?;
            let words = plain.words[..plain.own.0].iter().map(String::as_str).collect();
            let description = describe(plain.id, words, plain.own.1);
            self.trained.push(plain);
            Ok(description)
        })
    }

    pub fn id(&self, bytes: &[u8]) -> Verdict {
        let text = SessionId::from_bytes(bytes).map(|id| id.to_string());
        let text = agree(bytes, text, || whole(bytes, plain::id))?;
        assert_eq!(text.parse::<SessionId>().unwrap().as_bytes(), bytes);
        Ok(text)
    }

    pub fn creation(&self, bytes: &[u8]) -> Verdict {
        let real = Creation::from_bytes(bytes).inspect(|read| assert_eq!(*read.to_bytes(), *bytes));
        agree(bytes, real.map(real::creation), || whole(bytes, plain::creation))
    }

    pub fn access(&self, bytes: &[u8]) -> Verdict {
        let real = Access::from_bytes(bytes).inspect(|read| assert_eq!(*read.to_bytes(), *bytes));
        agree(bytes, real.map(real::access), || {
            whole(bytes, |input| Ok(input.varint()?.min(LATEST_ACCESS)))
        })
    }

    pub fn value(&self, bytes: &[u8]) -> Verdict {
        agree(bytes, self.codec.from_slice(bytes).map(real::value), || {
            whole(bytes, |input| plain::lone_value(input, &self.trained))
        })
    }

    /// Asserts that both decoders read back what the crate writes, and gives the bytes.
    pub fn round_trip(&self, value: &sesspack::Value) -> sesspack::Result<Vec<u8>> {
        let bytes = self.codec.to_vec(value)?;
        assert_eq!(self.value(&bytes), Ok(real::value(value.clone()).to_string()));
        Ok(bytes)
    }

    /// A value's bytes, as they stand alone under the dictionary that was loaded last.
    pub fn prefixed(&self, value: &[u8]) -> Vec<u8> {
        match u32::from(self.codec.dictionary().id()) {
            0 => value.to_vec(),
            id => [&[0xFF], &id.to_be_bytes()[..], value].concat(),
        }
    }

    pub fn map(&self, bytes: &[u8]) -> Verdict {
        let real = self.codec.attributes_from_bytes(bytes.to_vec());
        agree(bytes, real.map(|read| real::map(&read)), || self.plain_map(bytes))
    }

    pub fn plain_map(&self, bytes: &[u8]) -> plain::Result<plain::Map> {
        whole(bytes, |input| plain::map(input, &self.trained))
    }

    pub fn patch(&self, bytes: &[u8]) -> Verdict {
        let real = self.codec.patch_from_bytes(bytes.to_vec());
        agree(bytes, real.map(|read| real::patch(&read)), || self.plain_patch(bytes))
    }

    fn plain_patch(&self, bytes: &[u8]) -> plain::Result<plain::Patch> {
        whole(bytes, |input| plain::patch(input, &self.trained))
    }

    pub fn apply(&self, patch: &[u8], map: &[u8]) -> Verdict {
        let real = self.codec.patch_from_bytes(patch.to_vec());
        let real = real.and_then(|patch| patch.apply(map.to_vec()));
        agree(&[patch, map].concat(), real.map(|bytes| self.plain_map(&bytes).unwrap()), || {
            plain::apply(self.plain_patch(patch)?, self.plain_map(map)?)
        })
    }

    pub fn session(&self, bytes: &[u8]) -> Verdict {
        let real = self.codec.session_from_bytes(bytes.to_vec());
        agree(bytes, real.map(|read| real::session(&read)), || {
            let session = whole(bytes, |input| plain::session(input, &self.trained))?;
            Ok(plain::Session { access: session.access.min(LATEST_ACCESS), ..session })
        })
    }
}
