//! The servers under load. Each is this program again, in a process of its own.

use std::io::{BufRead, BufReader};
use std::net::{SocketAddr, TcpListener};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde::Deserialize;
use sesspack_store::web::Storage;
use sesspack_store::{Config, KeyRing};

use crate::{Result, actix_app, axum_app};

pub const IDLE_TIMEOUT: time::Duration = time::Duration::minutes(30);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Framework {
    Axum,
    Actix,
}

/// What keeps a server's sessions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sessions {
    /// No layer at all: the handlers answer without a session.
    NoLayer,
    /// The framework's usual Redis store, with sliding expiry.
    Peer,
    Native,
    Adapter,
    /// actix-session's `CookieSessionStore`.
    PeerCookie,
    NativeCookie,
    AdapterCookie,
}

impl Framework {
    pub const ALL: [Self; 2] = [Self::Axum, Self::Actix];
}

impl Sessions {
    const ALL: [Self; 7] = [
        Self::NoLayer,
        Self::Peer,
        Self::Native,
        Self::Adapter,
        Self::PeerCookie,
        Self::NativeCookie,
        Self::AdapterCookie,
    ];

    pub async fn connect(self, url: &str) -> Result<Storage> {
        Ok(match self {
            Self::NativeCookie | Self::AdapterCookie => {
                let config = Config::new().with_keys(KeyRing::new([[7; 32]])?);
                Storage::connect("cookie?max_bytes=16000", config).await?
            }
            _ => Storage::connect(url, Config::new()).await?,
        })
    }
}

/// What a request asks of its handler, which reads both attributes and may write a third.
#[derive(Deserialize)]
pub struct Request {
    pub first: String,
    pub second: String,
    pub write: Option<String>,
    pub value: Option<u64>,
    delay_ms: Option<u64>,
}

impl Request {
    pub async fn wait(&self) {
        if let Some(milliseconds) = self.delay_ms {
            tokio::time::sleep(Duration::from_millis(milliseconds)).await;
        }
    }
}

pub struct Server {
    process: Child,
    pub address: SocketAddr,
}

impl Server {
    pub fn start(framework: Framework, sessions: Sessions) -> Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        let mut process =
            command.args(["--serve", &name(framework, sessions)]).stdout(Stdio::piped()).spawn()?;
        let mut line = String::new();
        BufReader::new(process.stdout.as_mut().ok_or("no output")?).read_line(&mut line)?;
        Ok(Self { address: line.trim().parse()?, process })
    }

    /// The processor time that all of its threads have used, in the kernel too.
    pub fn cpu_time(&self) -> Result<Duration> {
        let mut nanoseconds = 0;
        for thread in std::fs::read_dir(format!("/proc/{}/task", self.process.id()))? {
            let times = std::fs::read_to_string(thread?.path().join("schedstat"))?;
            nanoseconds += times.split(' ').next().unwrap_or_default().parse::<u64>()?;
        }
        Ok(Duration::from_nanos(nanoseconds))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn name(framework: Framework, sessions: Sessions) -> String {
    format!("{framework:?} {sessions:?}")
}

/// The child's side of [`Server::start`].
pub fn serve(wanted: &str, url: &str) -> Result<()> {
    let mut servers = Framework::ALL
        .into_iter()
        .flat_map(|framework| Sessions::ALL.map(|sessions| (framework, sessions)));
    let (framework, sessions) = servers
        .find(|&(framework, sessions)| name(framework, sessions) == wanted)
        .ok_or("no such server")?;
    let listener = TcpListener::bind("127.0.0.1:0")?;
    listener.set_nonblocking(true)?;
    println!("{}", listener.local_addr()?);
    match framework {
        Framework::Axum => {
            tokio::runtime::Runtime::new()?.block_on(axum_app::serve(listener, sessions, url))
        }
        Framework::Actix => {
            actix_web::rt::System::new().block_on(actix_app::serve(listener, sessions, url))
        }
    }
}
