//! What both example servers share: their flags, their page, and the figures that it shows.

use std::error::Error;
use std::net::TcpListener;
use std::process::ExitCode;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sesspack::Attributes;
use sesspack_store::{Config, Store};

pub const PAGE: &str = include_str!("page.html");

/// The largest request body, in bytes.
pub const BODY_LIMIT: usize = 8 << 20;

const USAGE: &str = "\
Options:
  --store URL             memory (the default), redis://... or mongodb://...
  --listen ADDR           127.0.0.1:3000 by default
  --idle-timeout SECONDS  1800 by default

Routes (with ?delay_ms=N, one waits after loading the session):
  GET    /                a page with a login and a cart
  GET    /session         the attributes, as a JSON object
  PUT    /session/{name}  sets one from a JSON body
  DELETE /session/{name}  takes one, as a one-time token
  POST   /rotate          changes the id
  DELETE /session         logs out
  GET    /size            the attributes' bytes, packed and as JSON";

/// What a server starts from.
pub struct Setup {
    pub store: Store,
    pub listener: TcpListener,
    pub idle_timeout: time::Duration,
}

/// Reads the flags, opens the store and the port, and runs `serve`.
pub async fn run(serve: impl AsyncFnOnce(Setup) -> std::io::Result<()>) -> ExitCode {
    if std::env::args_os().any(|argument| argument == "--help" || argument == "-h") {
        println!("{USAGE}");
        return ExitCode::SUCCESS;
    }
    tracing_subscriber::fmt().with_writer(std::io::stderr).init();
    let served = async { Ok::<(), Box<dyn Error>>(serve(set_up().await?).await?) };
    match served.await {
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
    let address: Option<String> = flags.opt_value_from_str("--listen")?;
    let idle_seconds: u32 = flags.opt_value_from_str("--idle-timeout")?.unwrap_or(1800);
    if let Some(unknown) = flags.finish().first() {
        return Err(format!("unknown argument {}\n\n{USAGE}", unknown.display()).into());
    }
    let store = Store::connect(url.as_deref().unwrap_or("memory"), Config::new()).await?;
    let address = address.as_deref().unwrap_or("127.0.0.1:3000");
    let listener = TcpListener::bind(address)
        .map_err(|error| format!("cannot listen on {address}: {error}"))?;
    listener.set_nonblocking(true)?;
    println!("listening on http://{}", listener.local_addr()?);
    Ok(Setup { store, listener, idle_timeout: time::Duration::seconds(idle_seconds.into()) })
}

/// The query that makes a route slow, so that a reader can watch requests overlap.
#[derive(Deserialize)]
pub struct Delay {
    delay_ms: Option<u64>,
}

impl Delay {
    pub async fn wait(&self) {
        if let Some(milliseconds) = self.delay_ms {
            tokio::time::sleep(Duration::from_millis(milliseconds)).await;
        }
    }
}

/// A session's attributes in both forms.
#[derive(Serialize)]
pub struct Size {
    packed: Vec<u8>,
    json: String,
}

impl Size {
    pub fn of(entries: &Map<String, Value>) -> Result<Self, Box<dyn Error>> {
        let mut attributes = Attributes::new();
        for (name, value) in entries {
            attributes.insert(name, value)?;
        }
        Ok(Self { packed: attributes.to_bytes().to_vec(), json: serde_json::to_string(entries)? })
    }
}
