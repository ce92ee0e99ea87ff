//! Opening the stores that the command line names.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use sesspack::Codec;
use sesspack_store::{Config, KeyRing, Store};

use super::secrets;
use crate::dictionary;
use crate::store_args::{Destination, Source};

/// No visitor waits for these operations, and an operator may be far from the server.
const DEADLINE: Duration = Duration::from_secs(15);

/// What a store is opened with.
struct Settings {
    url: String,
    keys: Option<KeyRing>,
    codec: Codec,
}

pub async fn open(source: &Source) -> Result<Store> {
    Settings::of(source)?.connect_to_existing().await
}

/// The source of a copy, and its destination.
pub async fn open_both(source: &Source, destination: &Destination) -> Result<(Store, Store)> {
    let from = Settings::of(source)?;
    let Destination { to, to_file, to_key_file } = destination;
    let url = secrets::url(to.as_deref(), to_file.as_deref(), "SESSPACK_TO_STORE")?
        .context("name the destination with --to, --to-file or SESSPACK_TO_STORE")?;
    ensure!(url != from.url, "the destination is the source; `sesspack upgrade` works in place");
    let keys = secrets::keys(&[], to_key_file.as_deref(), "SESSPACK_TO_KEYS")?;
    let to = Settings { url, keys: keys.or(from.keys.clone()), codec: from.codec.clone() };
    let from = from.connect_to_existing().await.context("the source")?;
    Ok((from, to.connect().await.context("the destination")?))
}

impl Settings {
    fn of(source: &Source) -> Result<Self> {
        let Source { store, store_file, key, key_file, dictionaries } = source;
        Ok(Self {
            url: secrets::url(store.as_deref(), store_file.as_deref(), "SESSPACK_STORE")?
                .context("name the store with --store, --store-file or SESSPACK_STORE")?,
            keys: secrets::keys(key, key_file.as_deref(), "SESSPACK_KEYS")?,
            codec: dictionary::codec(&dictionaries.paths)?,
        })
    }

    /// Opening a mistyped path would make an empty database, and report no sessions.
    async fn connect_to_existing(self) -> Result<Store> {
        if let Some(rest) = self.url.trim().strip_prefix("sqlite:") {
            let rest = rest.strip_prefix("//").unwrap_or(rest);
            let path = percent_encoding::percent_decode_str(rest.split('?').next().unwrap_or(rest));
            ensure!(Path::new(&*path.decode_utf8_lossy()).exists(), "the SQLite file is missing");
        }
        self.connect().await
    }

    async fn connect(self) -> Result<Store> {
        ensure!(
            !matches!(self.url.trim().split('?').next(), Some("memory" | "cookie")),
            "sessions in an application's memory or in cookies are out of this command's reach"
        );
        let config = Config::new().with_codec(self.codec).with_deadline(DEADLINE);
        Ok(Store::connect(&self.url, self.keys.into_iter().fold(config, Config::with_keys)).await?)
    }
}
