//! Redis URLs. No error quotes one, since it may hold a password.

use std::fmt;
use std::path::PathBuf;

use percent_encoding::percent_decode_str;

use crate::error::{Error, Result};

const SERVER_PORT: u16 = 6379;
const SENTINEL_PORT: u16 = 26379;

/// Where a server listens.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Address {
    Tcp { host: String, port: u16 },
    Unix(String),
}

/// Empty for none.
#[derive(Clone)]
pub(super) struct Login {
    pub(super) user: String,
    pub(super) password: String,
    pub(super) database: u16,
}

pub(super) struct Url {
    pub(super) hosts: Vec<Address>,
    pub(super) login: Login,
    pub(super) sentinel: Option<Sentinel>,
    #[cfg_attr(not(feature = "redis-tls"), allow(dead_code))]
    pub(super) tls: Option<TlsFiles>,
    pub(super) prefix: String,
}

pub(super) struct Sentinel {
    /// The name under which the sentinels watch the primary.
    pub(super) service: String,
    pub(super) login: Login,
}

#[derive(Default, PartialEq)]
pub(super) struct TlsFiles {
    pub(super) authority: Option<PathBuf>,
    pub(super) certificate: Option<PathBuf>,
    pub(super) key: Option<PathBuf>,
}

impl Url {
    pub(super) fn parse(url: &str) -> Result<Self> {
        let (scheme, rest) = url.split_once("://").ok_or_else(|| invalid("it has no `://`"))?;
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
        let (credentials, hosts) = authority.rsplit_once('@').unwrap_or(("", authority));
        let (mut user, mut password) = credentials.split_once(':').unwrap_or((credentials, ""));
        let (protocol, topology) = scheme.split_once('+').unwrap_or((scheme, ""));
        let is_socket = protocol == "unix" || topology == "unix";
        let (service, mut database, port) = match topology {
            _ if is_socket => (None, "", SERVER_PORT),
            "" | "cluster" => (None, path, SERVER_PORT),
            "sentinel" => match path.split_once('/').unwrap_or((path, "")) {
                ("", _) => return Err(invalid("the primary's name must follow the sentinels")),
                (service, database) => (Some(decode(service)?), database, SENTINEL_PORT),
            },
            _ => {
                return Err(invalid(
                    "only `+sentinel`, `+cluster` or `+unix` may follow the scheme",
                ));
            }
        };

        let mut prefix = String::from("s:");
        let mut files = TlsFiles::default();
        let (mut sentinel_user, mut sentinel_password) = ("", "");
        for option in query.split('&').filter(|option| !option.is_empty()) {
            match option.split_once('=') {
                Some(("prefix", value)) => prefix = decode(value)?,
                Some(("ca_file", value)) => files.authority = Some(decode(value)?.into()),
                Some(("cert_file", value)) => files.certificate = Some(decode(value)?.into()),
                Some(("key_file", value)) => files.key = Some(decode(value)?.into()),
                Some(("sentinel_username", value)) => sentinel_user = value,
                Some(("sentinel_password", value)) => sentinel_password = value,
                // It changes nothing that the store asks for, and other clients may share the URL.
                Some(("protocol", "2" | "3" | "resp2" | "resp3")) => {}
                Some(("db", value)) if is_socket => database = value,
                Some(("user", value)) if is_socket => user = value,
                Some(("pass", value)) if is_socket => password = value,
                _ => {
                    return Err(invalid(
                        "its options are prefix, ca_file, cert_file, key_file, sentinel_username, \
                         sentinel_password and protocol, and for a socket db, user and pass",
                    ));
                }
            }
        }
        if prefix.contains('{') {
            return Err(invalid("a `{` in the prefix would put every session in one cluster slot"));
        }
        let has_tls = matches!(protocol, "rediss" | "valkeys");
        if !has_tls && files != TlsFiles::default() {
            return Err(invalid("certificates need the scheme `rediss`"));
        }
        let database: u16 = match database {
            "" => 0,
            number => number.parse().map_err(|_| invalid("the database must be a number"))?,
        };
        let hosts = match is_socket {
            true if has_tls => return Err(invalid("a socket has no TLS")),
            true if !hosts.is_empty() || path.is_empty() => {
                return Err(invalid(
                    "a socket's path must be absolute, as in unix:///run/redis.sock",
                ));
            }
            true => vec![Address::Unix(format!("/{}", decode(path)?))],
            false => hosts.split(',').map(|host| parse_host(host, port)).collect::<Result<_>>()?,
        };
        let sentinel_login = login(sentinel_user, sentinel_password, 0)?;
        Ok(Self {
            hosts,
            login: login(user, password, database)?,
            sentinel: service.map(|service| Sentinel { service, login: sentinel_login }),
            tls: has_tls.then_some(files),
            prefix,
        })
    }
}

impl Address {
    pub(super) fn host(&self) -> &str {
        match self {
            Self::Tcp { host, .. } => host,
            Self::Unix(_) => "localhost",
        }
    }

    /// An address that this server gave for another. No host means its own.
    pub(super) fn neighbour(&self, host: &str, port: u16) -> Self {
        Self::Tcp { host: if host.is_empty() { self.host() } else { host }.to_owned(), port }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tcp { host, port } => write!(f, "{host}:{port}"),
            Self::Unix(path) => f.write_str(path),
        }
    }
}

fn parse_host(text: &str, default_port: u16) -> Result<Address> {
    let (host, port) = match text.rsplit_once(':') {
        Some((host, port)) if !text.ends_with(']') => {
            (host, port.parse().map_err(|_| invalid("a port must be a number below 65536"))?)
        }
        _ => (text, default_port),
    };
    match host.trim_matches(['[', ']']) {
        "" => Err(invalid("a host is missing")),
        host => Ok(Address::Tcp { host: host.to_owned(), port }),
    }
}

fn login(user: &str, password: &str, database: u16) -> Result<Login> {
    Ok(Login { user: decode(user)?, password: decode(password)?, database })
}

fn decode(text: &str) -> Result<String> {
    let decoded = percent_decode_str(text).decode_utf8();
    Ok(decoded.map_err(|_| invalid("a percent escape is not UTF-8"))?.into_owned())
}

fn invalid(reason: &str) -> Error {
    Error::Config(format!("invalid Redis URL: {reason}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_part_is_read() {
        let url = Url::parse("rediss+sentinel://app:p%2Fw@a,[::1]:7,[::2]/main/3?prefix=x%3A");
        let url = url.unwrap();
        let hosts: Vec<_> = url.hosts.iter().map(ToString::to_string).collect();
        assert_eq!(hosts, ["a:26379", "::1:7", "::2:26379"]);
        assert_eq!((&*url.login.user, &*url.login.password), ("app", "p/w"));
        assert_eq!((url.login.database, url.prefix.as_str(), url.tls.is_some()), (3, "x:", true));
        assert_eq!(url.sentinel.unwrap().service, "main");
    }

    #[test]
    fn a_bad_url_is_refused_and_not_quoted() {
        for url in [
            "redis:hunter2",
            "redis://",
            "redis://:hunter2@host:99999",
            "redis://user:hunter2/x@host",
            "redis://host/hunter2",
            "redis://host?password=hunter2",
            "redis://host?prefix={hunter2}",
            "redis://host?ca_file=hunter2",
            "redis+sentinel://:hunter2@host",
            "redis+hunter2://host",
            "redis://host?protocol=hunter2",
            "unix://hunter2/redis.sock",
        ] {
            let Err(error) = Url::parse(url) else { panic!("{url} was accepted") };
            assert!(!format!("{error} {error:?}").contains("hunter2"), "{url}");
        }
    }
}
