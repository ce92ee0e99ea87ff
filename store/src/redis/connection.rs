//! One pipelined connection, and what is known of its health.

use std::future::poll_fn;
use std::ops::ControlFlow;
use std::pin::pin;
use std::sync::Mutex;
use std::task::Poll;
use std::time::Duration;

use redis::aio::MultiplexedConnection;
use redis::{AsyncConnectionConfig, Cmd, Pipeline, RedisConnectionInfo, RedisResult, Value};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::runtime::{Handle, RuntimeFlavor};
use tokio::task::JoinHandle;
use tokio::time::Instant;

use super::url::{Address, Url};
use crate::error::{Cause, Result};
use crate::flow::lock;

/// A connection that owes an answer and has been silent for this long gets no new work.
const STALL: Duration = Duration::from_millis(500);

/// For how long a reading of the server's clock is trusted.
const CLOCK_LIFE: Duration = Duration::from_secs(60);

/// Opens connections. The socket is ours, not the client's, so that a closed one is noticed before
/// a write is sent into it.
pub(super) struct Dialer {
    #[cfg(feature = "redis-tls")]
    tls: Option<super::tls::Tls>,
}

pub(super) struct Connection {
    pipe: MultiplexedConnection,
    driver: JoinHandle<()>,
    silent_since: Mutex<Option<Instant>>,
    clock: Mutex<Option<Reading>>,
}

/// The server's clock read at least `millis` at our `at`.
#[derive(Clone, Copy)]
struct Reading {
    millis: u64,
    at: Instant,
}

impl Dialer {
    #[cfg_attr(not(feature = "redis-tls"), expect(unused_variables))]
    pub(super) fn new(url: &Url) -> Result<Self> {
        Ok(Self {
            #[cfg(feature = "redis-tls")]
            tls: url.tls.as_ref().map(super::tls::Tls::new).transpose()?,
        })
    }

    pub(super) async fn dial(
        &self,
        address: &Address,
        login: &RedisConnectionInfo,
    ) -> Result<Connection, Cause> {
        let stream = TcpStream::connect((address.host.as_str(), address.port)).await?;
        stream.set_nodelay(true)?;
        #[cfg(feature = "redis-tls")]
        if let Some(tls) = &self.tls {
            return Connection::over(tls.wrap(&address.host, stream).await?, login).await;
        }
        Connection::over(stream, login).await
    }
}

impl Connection {
    async fn over(
        stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
        login: &RedisConnectionInfo,
    ) -> Result<Self, Cause> {
        let config = AsyncConnectionConfig::new().set_response_timeout(None);
        let (pipe, driver) = MultiplexedConnection::new_with_config(login, stream, config).await?;
        let (silent_since, clock) = Default::default();
        let connection =
            Self { pipe, driver: tokio::spawn(in_batches(driver)), silent_since, clock };
        // A server that accepts connections and answers nothing must not be trusted with a write.
        connection.query::<()>(&redis::cmd("PING")).await?;
        Ok(connection)
    }

    pub(super) fn is_usable(&self) -> bool {
        !self.driver.is_finished()
            && lock(&self.silent_since).is_none_or(|since| since.elapsed() < STALL)
    }

    /// The server's refusal is a [`Value::ServerError`]. An `Err` leaves the outcome unknown.
    pub(super) async fn send(&self, command: &Cmd) -> RedisResult<Value> {
        self.watch(self.pipe.clone().send_packed_command(command)).await
    }

    /// Like [`send`](Self::send), for a slot that the server is importing.
    pub(super) async fn send_asking(&self, command: Cmd) -> RedisResult<Value> {
        let mut both = Pipeline::new();
        both.cmd("ASKING").add_command(command);
        let mut answers = self.watch(self.pipe.clone().send_packed_commands(&both, 0, 2)).await?;
        Ok(answers.pop().unwrap_or_default())
    }

    pub(super) async fn query<T: redis::FromRedisValue>(&self, command: &Cmd) -> RedisResult<T> {
        Ok(redis::from_redis_value(self.send(command).await?.extract_error()?)?)
    }

    /// A time on the server's clock, in milliseconds, that comes no later than our `deadline`.
    pub(super) async fn server_time_at(&self, deadline: Instant) -> RedisResult<u64> {
        let known = lock(&self.clock).filter(|reading| reading.at.elapsed() < CLOCK_LIFE);
        let reading = match known {
            Some(reading) => reading,
            None => {
                let (seconds, micros): (u64, u64) = self.query(&redis::cmd("TIME")).await?;
                let millis = seconds.saturating_mul(1000).saturating_add(micros / 1000);
                *lock(&self.clock).insert(Reading { millis, at: Instant::now() })
            }
        };
        Ok(reading.millis.saturating_add((deadline - reading.at).as_millis() as u64))
    }

    async fn watch<T>(&self, exchange: impl Future<Output = T>) -> T {
        lock(&self.silent_since).get_or_insert_with(Instant::now);
        let answer = exchange.await;
        *lock(&self.silent_since) = None;
        answer
    }
}

/// Runs a connection's driver, which lets the other ready tasks go first whenever it is woken. Their
/// commands then leave in one write, where a pool's worker would have run the driver after each.
async fn in_batches(driver: impl Future<Output = ()>) {
    let mut driver = pin!(driver);
    loop {
        let mut is_woken = false;
        let turn = poll_fn(|context| match std::mem::replace(&mut is_woken, true) {
            false => driver.as_mut().poll(context).map(ControlFlow::Break),
            true => Poll::Ready(ControlFlow::Continue(())),
        });
        if turn.await.is_break() {
            return;
        }
        if !is_single_threaded() {
            tokio::task::yield_now().await;
        }
    }
}

/// Such a runtime runs its tasks in the order in which they were woken.
pub(super) fn is_single_threaded() -> bool {
    Handle::current().runtime_flavor() == RuntimeFlavor::CurrentThread
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.driver.abort();
    }
}
