//! A TCP relay in front of a real server, which can hold up or cut a connection.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;

#[derive(Clone, Copy)]
pub enum Fault {
    /// Deliver the request, and close the connection instead of answering.
    Cut,
    /// Keep the request, and all after it on that connection, until [`Proxy::release`].
    Hold,
    /// Close the connection without delivering the request, as a load balancer does with one that
    /// it has forgotten.
    Drop,
}

#[derive(Clone)]
pub struct Proxy {
    pub port: u16,
    state: Arc<State>,
}

struct State {
    trap: Mutex<Option<(Vec<u8>, Fault)>>,
    releases: Semaphore,
    sprung: AtomicUsize,
    sent: Mutex<Vec<u8>>,
    is_down: AtomicBool,
}

impl Proxy {
    pub async fn to(server_port: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (trap, sprung, sent, is_down) = Default::default();
        let state = Arc::new(State { trap, releases: Semaphore::new(0), sprung, sent, is_down });
        let proxy = Self { port: listener.local_addr().unwrap().port(), state: Arc::clone(&state) };
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(relay(client, server_port, Arc::clone(&state)));
            }
        });
        proxy
    }

    /// Applies `fault` to the next request that holds `marker`.
    pub fn trap(&self, marker: &[u8], fault: Fault) {
        *self.state.trap.lock().unwrap() = Some((marker.to_vec(), fault));
    }

    /// While it is down, it closes each connection that sends anything.
    pub fn set_down(&self, is_down: bool) {
        self.state.is_down.store(is_down, Ordering::SeqCst);
    }

    /// How many faults have run their course: a cut, or a held request that the server has answered.
    pub fn faults_done(&self) -> usize {
        self.state.sprung.load(Ordering::SeqCst)
    }

    pub fn release(&self) {
        self.state.releases.add_permits(1);
    }

    /// What clients have sent since the last call.
    pub fn take_sent(&self) -> Vec<u8> {
        std::mem::take(&mut self.state.sent.lock().unwrap())
    }
}

pub fn occurrences(bytes: &[u8], marker: &[u8]) -> usize {
    bytes.windows(marker.len()).filter(|window| window == &marker).count()
}

async fn relay(mut client: TcpStream, server_port: u16, state: Arc<State>) -> std::io::Result<()> {
    let mut server = TcpStream::connect(("127.0.0.1", server_port)).await?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    let (mut up, mut down) = (vec![0; 1 << 16], vec![0; 1 << 16]);
    loop {
        let request = tokio::select! {
            length = client.read(&mut up) => &up[..length?],
            length = server.read(&mut down) => match &down[..length?] {
                [] => return Ok(()),
                answer => {
                    client.write_all(answer).await?;
                    continue;
                }
            },
        };
        if request.is_empty() || state.is_down.load(Ordering::SeqCst) {
            return Ok(());
        }
        state.sent.lock().unwrap().extend(request);
        let trap = state.trap.lock().unwrap().take_if(|(it, _)| occurrences(request, it) > 0);
        if let Some((_, Fault::Hold)) = trap {
            state.releases.acquire().await.unwrap().forget();
        } else if let Some((_, Fault::Drop)) = trap {
            state.sprung.fetch_add(1, Ordering::SeqCst);
            return Ok(());
        }
        server.write_all(request).await?;
        if let Some((_, fault)) = trap {
            let length = server.read(&mut down).await?;
            state.sprung.fetch_add(1, Ordering::SeqCst);
            let Fault::Hold = fault else { return Ok(()) };
            client.write_all(&down[..length]).await?;
        }
    }
}
