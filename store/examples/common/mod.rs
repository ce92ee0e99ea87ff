//! What the four example servers share: their flags, their page, and the figures that it shows.

mod controls;

use std::error::Error;
use std::net::TcpListener;
use std::process::ExitCode;
use std::time::Duration;

pub use controls::Delay;
use futures_util::{Stream, StreamExt, stream};
use serde::Serialize;
use serde_json::{Map, Value};
use sesspack::Attributes;
use sesspack_store::web::{Session, Storage};
use sesspack_store::{Clock, Config, KeyRing};

pub const PAGE: &str = include_str!("page.html");
pub const LOGO: &str = r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 8 8"><path d="M1 2h6v1H1zm0 2h3v1H1z" fill="#1a7f5a"/></svg>"##;
pub const LOGO_HEADERS: [(&str, &str); 2] =
    [("content-type", "image/svg+xml"), ("cache-control", "public, max-age=3600")];

/// The largest request body, in bytes.
pub const BODY_LIMIT: usize = 8 << 20;

/// The idle timeout of a session that is remembered.
pub const MONTH: Duration = Duration::from_hours(30 * 24);

const USAGE: &str = "\
Options:
  --store URL             memory (the default), sqlite://PATH, postgres://..., redis://...,
                          mongodb://... or cookie, which here may take 7,000 bytes
  --key HEX               64 hex digits that seal the records or the cookie; if it is repeated,
                          the first seals and all open
  --listen ADDR           127.0.0.1:3000 by default
  --idle-timeout SECONDS  1800 by default
  --lifetime SECONDS      none by default
  --controls              reads `release NAME` and `advance SECONDS` from standard input

Routes (after loading the session, one waits with ?delay_ms=N, or until `release NAME` with ?hold=NAME):
  GET    /                  a page with a login and a cart
  GET    /logo.svg          an image that shared caches may keep
  GET    /session           the attributes, as a JSON object
  PUT    /session/{name}    sets one from a JSON body
  DELETE /session/{name}    takes one, as a one-time token
  POST   /count             adds 1 to the attribute `count`, atomically
  POST   /login/{user}      logs that user in, and sets the attribute `user`
  POST   /remember          gives this session 30 days
  POST   /rotate            changes the id
  DELETE /session           logs out
  GET    /devices           the user's sessions
  DELETE /devices/{handle}  ends one of them
  DELETE /devices           ends all the others
  GET    /events            an event stream that closes when the session ends, and does not keep it alive
  GET    /size              the attributes' bytes, packed and as JSON";

/// What a server starts from. The idle timeout is in the storage's settings too.
pub struct Setup {
    pub storage: Storage,
    pub listener: TcpListener,
    #[allow(dead_code, reason = "only tower-sessions needs to be told again")]
    pub idle_timeout: time::Duration,
}

/// Reads the flags, opens the store and the port, and runs `serve`.
pub async fn run(serve: impl AsyncFnOnce(Setup) -> Result<(), Box<dyn Error>>) -> ExitCode {
    if std::env::args_os().any(|argument| argument == "--help" || argument == "-h") {
        println!("{USAGE}");
        return ExitCode::SUCCESS;
    }
    tracing_subscriber::fmt().with_writer(std::io::stderr).init();
    match async { serve(set_up().await?).await }.await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

async fn set_up() -> Result<Setup, Box<dyn Error>> {
    let mut flags = pico_args::Arguments::from_env();
    let url: Option<String> = flags.opt_value_from_str("--store")?;
    let keys: Vec<String> = flags.values_from_str("--key")?;
    let address: Option<String> = flags.opt_value_from_str("--listen")?;
    let idle_seconds: u32 = flags.opt_value_from_str("--idle-timeout")?.unwrap_or(1800);
    let lifetime: Option<u64> = flags.opt_value_from_str("--lifetime")?;
    let clock = Clock::new();
    if flags.contains("--controls") {
        controls::start(clock.clone());
    }
    // It is not quoted, since it may be a key.
    if !flags.finish().is_empty() {
        return Err(format!("unknown argument\n\n{USAGE}").into());
    }

    let mut config = Config::new()
        .with_idle_timeout(Some(Duration::from_secs(idle_seconds.into())))
        .with_lifetime(lifetime.map(Duration::from_secs))
        .with_clock(clock);
    if !keys.is_empty() {
        config = config.with_keys(KeyRing::from_hex(keys)?);
    }
    let url = match url.as_deref() {
        None => "memory",
        Some("cookie") => "cookie?max_bytes=7000",
        Some(url) => url,
    };
    let storage = Storage::connect(url, config).await?;
    let address = address.as_deref().unwrap_or("127.0.0.1:3000");
    let listener = TcpListener::bind(address)
        .map_err(|error| format!("cannot listen on {address}: {error}"))?;
    listener.set_nonblocking(true)?;
    println!("listening on http://{}", listener.local_addr()?);
    Ok(Setup { storage, listener, idle_timeout: time::Duration::seconds(idle_seconds.into()) })
}

/// Logs `user` in. The label is what the page of devices shows.
pub fn log_in(
    session: &Session,
    user: &str,
    user_agent: Option<&[u8]>,
) -> sesspack_store::Result<()> {
    session.log_in(user)?;
    let browser = String::from_utf8_lossy(user_agent.unwrap_or_default());
    session.set_label(&browser.chars().take(120).collect::<String>())?;
    session.insert("user", user)
}

/// Server-sent events: one now, and the last when the session ends.
pub fn events(session: Session) -> impl Stream<Item = sesspack_store::Result<bytes::Bytes>> {
    let last = async move { session.ended().await.map(|()| "data: ended\n\n".into()) };
    stream::iter([Ok("data: open\n\n".into())]).chain(stream::once(last))
}

/// A session's attributes in both forms.
#[derive(Serialize)]
pub struct Size {
    packed: Vec<u8>,
    json: String,
}

impl Size {
    pub fn of(session: &Session) -> sesspack_store::Result<Self> {
        let (entries, mut attributes) = (session.entries::<Value>()?, Attributes::new());
        for (name, value) in &entries {
            attributes.insert(name, value)?;
        }
        Ok(Self {
            packed: attributes.to_bytes().to_vec(),
            json: Value::from(Map::from_iter(entries)).to_string(),
        })
    }
}
