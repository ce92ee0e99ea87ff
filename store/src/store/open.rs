//! Opening a store, from a URL or a back end.

use std::sync::Arc;

use super::{Inner, Store};
use crate::backend::{Backend, Memory};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::flow::Budget;

impl Store {
    /// Opens the back end that `url` names, and checks that it answers.
    ///
    /// | URL | Feature |
    /// |---|---|
    /// | `memory`, `memory?max_bytes=268435456` | |
    /// | `redis://[user:password@]host[:port][,host...][/db][?prefix=s:]`, a server or a cluster | `redis` |
    /// | `redis+sentinel://[user:password@]host[:port][,host...]/name[/db]` | `redis` |
    /// | `rediss://...`, `rediss+sentinel://...` | `redis-tls` |
    /// | `mongodb://...`, `mongodb+srv://...` | `mongodb` |
    pub async fn connect(url: &str, config: Config) -> Result<Self> {
        config.check()?;
        let url = url.trim();
        let backend: Arc<dyn Backend> = match url.split([':', '+', '?']).next().unwrap_or_default()
        {
            "memory" => Arc::new(Memory::from_url(url)?),
            #[cfg(feature = "redis")]
            "redis" | "valkey" => Arc::new(crate::redis::Redis::connect(url, &config).await?),
            #[cfg(feature = "redis-tls")]
            "rediss" | "valkeys" => Arc::new(crate::redis::Redis::connect(url, &config).await?),
            #[cfg(feature = "mongodb")]
            "mongodb" => Arc::new(crate::mongo::Mongo::connect(url, &config).await?),
            scheme => return Err(unsupported(scheme)),
        };
        Ok(Self::over(backend, config))
    }

    /// A store in this process's memory, of at most 256 MiB. Fails if a setting is wrong.
    pub fn memory(config: Config) -> Result<Self> {
        Self::new(Memory::default(), config)
    }

    /// A store over any back end. Fails if a setting is wrong.
    pub fn new(backend: impl Backend, config: Config) -> Result<Self> {
        config.check()?;
        Ok(Self::over(Arc::new(backend), config))
    }

    /// Another store of the same sessions, as a node with other settings would open.
    #[cfg(feature = "conformance")]
    pub(crate) fn with_config(&self, config: Config) -> Self {
        Self::over(Arc::clone(&self.0.backend), config)
    }

    fn over(backend: Arc<dyn Backend>, config: Config) -> Self {
        let (budget, (turns, counters)) = (Budget::new(config.bytes_in_flight), Default::default());
        Self(Arc::new(Inner { backend, config, budget, turns, counters }))
    }
}

/// Quotes nothing, since a URL without a scheme may start with a password.
fn unsupported(scheme: &str) -> Error {
    let needs = |feature| format!("this URL needs sesspack-store's cargo feature `{feature}`");
    Error::Config(match scheme {
        "redis" | "valkey" => needs("redis"),
        "rediss" | "valkeys" => needs("redis-tls"),
        "mongodb" => needs("mongodb"),
        _ => "the URL must be `memory`, `redis://...`, `rediss://...` or `mongodb://...`".into(),
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_scheme_that_is_not_built_in_names_its_feature() {
        for (scheme, feature) in
            [("valkey", "`redis`"), ("rediss", "`redis-tls`"), ("mongodb", "`mongodb`")]
        {
            assert!(super::unsupported(scheme).to_string().ends_with(feature));
        }
    }
}
