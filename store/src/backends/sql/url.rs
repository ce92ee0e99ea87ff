//! The options in a URL that both databases have. No error quotes a value, which may be a secret.

use std::borrow::Cow;
use std::num::{NonZeroU16, NonZeroU32};
use std::str::FromStr;
use std::time::Duration;

use percent_encoding::percent_decode_str;

use super::options::SqlOptions;
use crate::error::{Error, Result};

const DEFAULT_CONNECTIONS: u32 = 10;

pub(super) struct Url<'a> {
    /// All that comes before the options.
    pub(super) address: &'a str,
    pub(super) options: SqlOptions,
    pub(super) max_connections: u32,
    /// The options that are left to the database, still percent-encoded.
    pub(super) others: Vec<(&'a str, &'a str)>,
}

impl<'a> Url<'a> {
    /// `is_known` tells the database's own options from mistakes.
    pub(super) fn parse(url: &'a str, is_known: impl Fn(&str) -> bool) -> Result<Self> {
        let (address, query) = url.split_once('?').unwrap_or((url, ""));
        let (mut options, mut max_connections) = (SqlOptions::new(), DEFAULT_CONNECTIONS);
        let mut others = Vec::new();
        for option in query.split('&').filter(|option| !option.is_empty()) {
            let (name, value) = option.split_once('=').unwrap_or((option, ""));
            match name {
                "table" => options = options.with_table(decode(value)?),
                "schema" => options = options.with_schema(decode(value)?),
                "max_connections" => {
                    max_connections = parse::<NonZeroU16>(name, value)?.get().into()
                }
                "sweep_seconds" => {
                    let seconds = NonZeroU32::new(parse(name, value)?);
                    options.sweep_interval = seconds.map(|it| Duration::from_secs(it.get().into()));
                }
                #[cfg(feature = "postgres")]
                "prepared_statements" => options.prepared_statements = Some(parse(name, value)?),
                _ if is_known(name) => others.push((name, value)),
                // What looks like an option may be the rest of a password.
                _ if query.contains('@') || query.contains("password=") => {
                    let advice = "the URL has an unknown option, or a `?` or `&` to percent-encode";
                    return Err(Error::Config(advice.into()));
                }
                _ => {
                    let ours = "`table`, `schema`, `max_connections` and `sweep_seconds`";
                    let advice = format!(
                        "the URL's option `{name}` is unknown: the store's own include {ours}"
                    );
                    return Err(Error::Config(advice));
                }
            }
        }
        options.check()?;
        Ok(Self { address, options, max_connections, others })
    }
}

pub(super) fn decode(text: &str) -> Result<Cow<'_, str>> {
    percent_decode_str(text).decode_utf8().map_err(|_| Error::Config("the URL is not UTF-8".into()))
}

fn parse<T: FromStr>(name: &str, value: &str) -> Result<T> {
    value.parse().map_err(|_| Error::Config(format!("the URL's option `{name}` has a wrong value")))
}
