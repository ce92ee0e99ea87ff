//! The servers under load. Each is this program again, in a process of its own.

use std::io::{BufRead, BufReader};
use std::net::{SocketAddr, TcpListener};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde::Deserialize;
use sesspack_store::{Config, Store};

use crate::{Result, actix_app, axum_app};

pub const IDLE_TIMEOUT: time::Duration = time::Duration::minutes(30);

#[derive(Clone, Copy)]
pub enum Framework {
    Axum,
    Actix,
}

/// What keeps a server's sessions.
#[derive(Clone, Copy, PartialEq)]
pub enum Sessions {
    /// The framework's usual Redis store, with sliding expiry.
    Peer,
    Sesspack,
    /// The worst case: as if each session were used less than once per touch interval.
    AlwaysTouching,
    /// The ceiling: what is left of a request when Redis costs nothing.
    Embedded,
}

impl Framework {
    pub const ALL: [Self; 2] = [Self::Axum, Self::Actix];

    pub fn name(self) -> &'static str {
        match self {
            Self::Axum => "axum",
            Self::Actix => "actix",
        }
    }
}

impl Sessions {
    pub const ALL: [Self; 4] = [Self::Peer, Self::Sesspack, Self::AlwaysTouching, Self::Embedded];

    pub fn name(self) -> &'static str {
        match self {
            Self::Peer => "peer",
            Self::Sesspack => "sesspack",
            Self::AlwaysTouching => "sesspack, always touching",
            Self::Embedded => "sesspack, embedded",
        }
    }

    pub async fn connect(self, url: &str) -> Result<Store> {
        let mut config = Config::new();
        if self == Self::AlwaysTouching {
            config = config.with_touch_interval(Duration::ZERO);
        }
        Ok(Store::connect(if self == Self::Embedded { "memory" } else { url }, config).await?)
    }
}

/// What a request asks of its handler.
#[derive(Deserialize)]
pub struct Request {
    pub name: String,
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
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn name(framework: Framework, sessions: Sessions) -> String {
    format!("{} {}", framework.name(), sessions.name())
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
