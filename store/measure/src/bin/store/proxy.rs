//! Stands between a store and its server, to count the bytes and the round trips of one operation.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};

use crate::Result;

/// So far above the work itself that an operation's time counts its round trips.
const DELAY: Duration = Duration::from_millis(30);

pub struct Proxy {
    /// The server's URL, with the proxy's address in it.
    pub url: String,
    sent: Arc<AtomicU64>,
}

pub struct Traffic {
    pub bytes_sent: u64,
    pub round_trips: u128,
}

impl Proxy {
    /// `url` must name one host and its port.
    pub async fn start(url: &str) -> Result<Self> {
        let server = url.split(['/', '?']).nth(2).and_then(|it| it.rsplit('@').next());
        let server = server.ok_or("the URL has no host")?.to_owned();
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let url = url.replacen(&server, &listener.local_addr()?.to_string(), 1);
        let proxy = Self { url, sent: Arc::default() };
        let sent = Arc::clone(&proxy.sent);
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(relay(client, server.clone(), Arc::clone(&sent)));
            }
        });
        Ok(proxy)
    }

    pub async fn watch(&self, operation: impl Future<Output = Result<()>>) -> Result<Traffic> {
        let (start, before) = (Instant::now(), self.sent.load(Ordering::Relaxed));
        operation.await?;
        Ok(Traffic {
            bytes_sent: self.sent.load(Ordering::Relaxed) - before,
            round_trips: start.elapsed().as_millis() / DELAY.as_millis(),
        })
    }
}

async fn relay(mut client: TcpStream, server: String, sent: Arc<AtomicU64>) -> Result<()> {
    let mut server = TcpStream::connect(server).await?;
    client.set_nodelay(true).and(server.set_nodelay(true))?;
    let ((mut requests, mut to_client), (mut answers, mut to_server)) =
        (client.split(), server.split());
    let (delayed, mut due) = mpsc::unbounded_channel::<(Instant, Vec<u8>)>();
    let receive = async {
        let mut buffer = vec![0; 1 << 16];
        while let len @ 1.. = requests.read(&mut buffer).await? {
            sent.fetch_add(len as u64, Ordering::Relaxed);
            delayed.send((Instant::now() + DELAY, buffer[..len].into()))?;
        }
        Ok(())
    };
    let forward = async {
        while let Some((time, bytes)) = due.recv().await {
            sleep_until(time).await;
            to_server.write_all(&bytes).await?;
        }
        Ok(())
    };
    tokio::select! {
        ended = receive => ended,
        ended = forward => ended,
        ended = tokio::io::copy(&mut answers, &mut to_client) => Ok(ended.map(drop)?),
    }
}
