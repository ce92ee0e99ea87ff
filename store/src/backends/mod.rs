//! The back ends that come with the store, and choosing one by its URL.

#[cfg(any(feature = "mongodb", feature = "postgres", feature = "sqlite"))]
mod batching;
pub(crate) mod memory;
#[cfg(feature = "mongodb")]
pub(crate) mod mongodb;
#[cfg(feature = "redis")]
pub(crate) mod redis;
#[cfg(any(feature = "postgres", feature = "sqlite"))]
pub(crate) mod sql;

use std::sync::Arc;

use crate::backend::Backend;
use crate::error::{Error, Result};

pub(crate) async fn connect(url: &str) -> Result<Arc<dyn Backend>> {
    let url = url.trim();
    Ok(match url.split([':', '+', '?']).next().unwrap_or_default() {
        "memory" => Arc::new(memory::Memory::from_url(url)?),
        #[cfg(feature = "redis")]
        "redis" | "valkey" | "unix" => Arc::new(redis::Redis::connect(url).await?),
        #[cfg(feature = "redis-tls")]
        "rediss" | "valkeys" => Arc::new(redis::Redis::connect(url).await?),
        #[cfg(feature = "mongodb")]
        "mongodb" => Arc::new(mongodb::MongoDb::connect(url).await?),
        #[cfg(feature = "postgres")]
        "postgres" | "postgresql" => Arc::new(sql::Sql::connect(url).await?),
        #[cfg(feature = "sqlite")]
        "sqlite" => Arc::new(sql::Sql::connect(url).await?),
        scheme => return Err(unsupported(scheme)),
    })
}

/// Quotes nothing, since a URL without a scheme may start with a password.
fn unsupported(scheme: &str) -> Error {
    let needs = |feature| format!("this URL needs sesspack-store's cargo feature `{feature}`");
    Error::Config(match scheme {
        "redis" | "valkey" | "unix" => needs("redis"),
        "rediss" | "valkeys" => needs("redis-tls"),
        "mongodb" => needs("mongodb"),
        "postgres" | "postgresql" => needs("postgres"),
        "sqlite" => needs("sqlite"),
        "cookie" => "sessions in cookies need no `Store`: use `web::Storage::connect`".into(),
        _ => "the URL must be `memory`, or start with `sqlite://`, `postgres://`, `redis://`, \
              `rediss://` or `mongodb://`"
            .into(),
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
