//! Sealing, for stored records and cookies alike.
//!
//! The cipher is XAES-256-GCM. Its nonces are random and 24 bytes long, so one key may seal any
//! number of writes.

use std::fmt;
use std::sync::Arc;

use sesspack::ErrorKind;
use xaes_256_gcm::Xaes256Gcm;
use xaes_256_gcm::aead::{AeadInOut, KeyInit};

use super::handle::digest;
use crate::error::{Error, Result};

const NONCE: usize = 24;
const TAG: usize = 16;

/// The bytes that sealing adds.
pub(super) const SEAL_LEN: usize = NONCE + TAG;

/// The keys that encrypt and authenticate sessions. The first one seals, and all of them open.
///
/// ```
/// use sesspack_store::{Config, KeyRing};
///
/// let (new, old) = (KeyRing::generate_key()?, KeyRing::generate_key()?);
/// let config = Config::new().with_keys(KeyRing::from_hex([new, old])?);
/// # Ok::<(), sesspack_store::Error>(())
/// ```
#[derive(Clone)]
pub struct KeyRing(Arc<[Key]>);

struct Key {
    id: u32,
    cipher: Xaes256Gcm,
}

impl KeyRing {
    /// A ring of keys that are 32 random bytes each. It fails if there is none.
    pub fn new(keys: impl IntoIterator<Item = [u8; 32]>) -> Result<Self> {
        let key = |bytes: [u8; 32]| Key {
            id: u32::from_be_bytes(digest("sesspack key\0", &bytes)),
            cipher: Xaes256Gcm::new(&bytes.into()),
        };
        let keys: Arc<[Key]> = keys.into_iter().map(key).collect();
        if keys.is_empty() {
            return Err(Error::Config("a key ring needs a key".into()));
        }
        Ok(Self(keys))
    }

    /// A ring of keys that are 64 hex digits each. White space around a key is ignored.
    pub fn from_hex(keys: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let parse = |(index, key): (usize, &str)| {
            const_hex::decode_to_array(key.trim()).map_err(|_| {
                let number = index + 1;
                Error::Config(format!(
                    "key {number} is not 64 hex digits: `sesspack key` makes one"
                ))
            })
        };
        let keys = keys.into_iter().enumerate().map(|(index, key)| parse((index, key.as_ref())));
        Self::new(keys.collect::<Result<Vec<_>>>()?)
    }

    /// A new random key, as 64 hex digits.
    pub fn generate_key() -> Result<String> {
        random::<32>().map(const_hex::encode)
    }

    /// The id of the key that seals.
    pub(crate) fn current_id(&self) -> u32 {
        self.0[0].id
    }

    /// Appends a nonce, then what `write` appends in encrypted form, then the tag. `context` must
    /// be the same when the bytes are opened.
    pub(crate) fn seal(
        &self,
        context: &[u8],
        out: &mut Vec<u8>,
        write: impl FnOnce(&mut Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        let nonce = random::<NONCE>()?;
        out.extend(nonce);
        let start = out.len();
        write(out)?;
        let plain = &mut out[start..];
        let tag = self.0[0].cipher.encrypt_inout_detached(&nonce.into(), context, plain.into());
        out.extend(tag.map_err(|_| Error::Usage("the session is too large to seal"))?);
        Ok(())
    }

    pub(super) fn contains(&self, id: u32) -> bool {
        self.0.iter().any(|key| key.id == id)
    }

    /// The plain bytes, and the id of the key that opened them. With no `id`, every key is tried.
    pub(crate) fn open(
        &self,
        id: Option<u32>,
        context: &[u8],
        sealed: &[u8],
    ) -> Option<(Vec<u8>, u32)> {
        let (nonce, rest) = sealed.split_first_chunk::<NONCE>()?;
        let (encrypted, tag) = rest.split_last_chunk::<TAG>()?;
        self.0.iter().filter(|key| id.is_none_or(|id| id == key.id)).find_map(|key| {
            let mut plain = encrypted.to_vec();
            let buffer = plain.as_mut_slice().into();
            key.cipher.decrypt_inout_detached(nonce.into(), context, buffer, tag.into()).ok()?;
            Some((plain, key.id))
        })
    }
}

fn random<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(|_| Error::Codec(ErrorKind::NoRandomness.into()))?;
    Ok(bytes)
}

impl fmt::Debug for KeyRing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ids: Vec<String> = self.0.iter().map(|key| format!("{:08x}", key.id)).collect();
        f.debug_struct("KeyRing").field("ids", &ids).finish()
    }
}
