//! One pipelined connection, and what is known of its health.
//!
//! Callers append their commands to one buffer, and a task sends whatever has gathered there in one
//! write. A general client's channel and copies for each command cost more than the rest of a read.

use std::collections::VecDeque;
use std::io;
use std::pin::pin;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::{Buf, BytesMut};
use futures_util::TryFutureExt;
use futures_util::future::select;
use redis_protocol::resp2::decode::decode;
pub(super) use redis_protocol::resp2::types::OwnedFrame as Frame;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::runtime::{Handle, RuntimeFlavor};
use tokio::sync::{Notify, oneshot};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep};

use crate::error::Cause;
use crate::task::lock;

/// A connection that owes an answer and has been silent for this long gets no new work.
const STALL: Duration = Duration::from_millis(500);

/// An idle connection sends `PING` this often, since load balancers drop one after a few minutes.
const KEEP_ALIVE: Duration = Duration::from_secs(60);

/// For how long a reading of the server's clock is trusted.
const CLOCK_LIFE: Duration = Duration::from_secs(60);

/// After waking this many requests, their next commands are sent before any more are woken. Otherwise
/// this process and the server would take turns, each idle while the other works.
const WOKEN_AT_ONCE: usize = 16;

const READ_BYTES: usize = 64 << 10;

/// A buffer that a large record has stretched past this size is let go.
const KEPT_BYTES: usize = 1 << 20;

/// A command's words.
pub(super) type Command<'a> = &'a [&'a [u8]];

pub(super) struct Connection {
    /// No other connection of this process has the same one.
    pub(super) number: u64,
    shared: Arc<Shared>,
    driver: JoinHandle<()>,
    clock: Mutex<Option<Reading>>,
    /// How many of the deletes that it has carried a replica has confirmed. It is held during `WAIT`.
    pub(super) confirmed_deletes: tokio::sync::Mutex<u64>,
    pub(super) deletes: AtomicU64,
}

struct Shared {
    queue: Mutex<Queue>,
    has_output: Notify,
}

struct Queue {
    output: Vec<u8>,
    waiters: VecDeque<Waiter>,
    /// When the server last sent something, or began to owe an answer if that is later.
    active_at: Instant,
    is_closed: bool,
}

struct Waiter {
    commands: usize,
    reply: oneshot::Sender<Vec<Frame>>,
}

/// The server's clock read at least `millis` at our `at`.
#[derive(Clone, Copy)]
struct Reading {
    millis: u64,
    at: Instant,
}

/// The connection closed before it answered, so the commands may or may not have run.
#[derive(Debug, thiserror::Error)]
#[error("the connection closed")]
pub(super) struct Closed;

impl Connection {
    pub(super) fn over(stream: impl AsyncRead + AsyncWrite + Send + 'static) -> Self {
        static NUMBERS: AtomicU64 = AtomicU64::new(0);
        let (output, waiters) = Default::default();
        let queue = Queue { output, waiters, active_at: Instant::now(), is_closed: false };
        let shared = Arc::new(Shared { queue: queue.into(), has_output: Notify::new() });
        let driver = Driver(Arc::clone(&shared));
        let driver = tokio::spawn(async move {
            let (input, output) = tokio::io::split(stream);
            // Either half's end closes the connection, which is all that callers need to know.
            let (write, read) = (pin!(driver.write(output)), pin!(driver.read(input)));
            select(select(write, read), pin!(driver.keep_alive())).await;
        });
        let (clock, confirmed_deletes, deletes) = Default::default();
        let number = NUMBERS.fetch_add(1, Ordering::Relaxed);
        Self { number, shared, driver, clock, confirmed_deletes, deletes }
    }

    pub(super) fn is_usable(&self) -> bool {
        let queue = lock(&self.shared.queue);
        !queue.is_closed && (queue.waiters.is_empty() || queue.active_at.elapsed() < STALL)
    }

    /// Whether it has been at work so lately that it is fit for anything.
    pub(super) fn is_active(&self, now: Instant) -> bool {
        let queue = lock(&self.shared.queue);
        !queue.is_closed && now < queue.active_at + STALL
    }

    pub(super) fn idle_for(&self) -> Duration {
        lock(&self.shared.queue).active_at.elapsed()
    }

    /// Queues the commands at once, and gives an answer for each. A refusal is a [`Frame::Error`].
    pub(super) fn send(
        &self,
        commands: &[Command<'_>],
    ) -> impl Future<Output = Result<Vec<Frame>, Closed>> + Unpin + use<> {
        self.shared.enqueue(commands).map_err(|_| Closed)
    }

    /// One command that must succeed. Only a refusal's code is shown, since its text can quote a password.
    pub(super) async fn query(&self, command: Command<'_>) -> Result<Frame, Cause> {
        match self.send(&[command]).await?.swap_remove(0) {
            Frame::Error(refusal) => {
                let name = String::from_utf8_lossy(command[0]);
                Err(format!("it answered {name} with {}", code(&refusal)).into())
            }
            answer => Ok(answer),
        }
    }

    /// A server that cannot save refuses `PING` as it does writes, and still serves reads.
    pub(super) async fn ping(&self) -> Result<(), Cause> {
        match &self.send(&[&[b"PING"]]).await?[0] {
            Frame::Error(refusal) if code(refusal) != "MISCONF" => {
                Err(format!("it answered PING with {}", code(refusal)).into())
            }
            _ => Ok(()),
        }
    }

    /// A time on the server's clock, in milliseconds, that comes no later than our `deadline`.
    pub(super) async fn server_time_at(&self, deadline: Instant) -> Result<u64, Cause> {
        if let Some(time) = self.known_time_at(deadline) {
            return Ok(time);
        }
        let Frame::Array(time) = self.query(&[b"TIME"]).await? else {
            return Err("TIME has an unknown form".into());
        };
        let part = |index| time.get(index).and_then(text).and_then(|it| it.parse::<u64>().ok());
        let (seconds, micros) = part(0).zip(part(1)).ok_or("TIME has an unknown form")?;
        let millis = seconds.saturating_mul(1000).saturating_add(micros / 1000);
        Ok(lock(&self.clock).insert(Reading { millis, at: Instant::now() }).time_at(deadline))
    }

    /// The same, if the last reading of the clock is recent enough.
    pub(super) fn known_time_at(&self, deadline: Instant) -> Option<u64> {
        let reading = lock(&self.clock).filter(|reading| reading.at + CLOCK_LIFE > deadline)?;
        Some(reading.time_at(deadline))
    }
}

impl Reading {
    fn time_at(self, deadline: Instant) -> u64 {
        self.millis.saturating_add((deadline - self.at).as_millis() as u64)
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.driver.abort();
    }
}

impl Shared {
    fn enqueue(&self, commands: &[Command<'_>]) -> oneshot::Receiver<Vec<Frame>> {
        let (reply, receiver) = oneshot::channel();
        let waiter = Waiter { commands: commands.len(), reply };
        let mut queue = lock(&self.queue);
        if queue.is_closed {
            return receiver;
        }
        if queue.waiters.is_empty() {
            queue.active_at = Instant::now();
        }
        let is_first = queue.output.is_empty();
        queue.waiters.push_back(waiter);
        commands.iter().for_each(|command| encode(command, &mut queue.output));
        drop(queue);
        if is_first {
            self.has_output.notify_one();
        }
        receiver
    }
}

/// The task's side of a connection. Dropping it fails everyone who waits.
struct Driver(Arc<Shared>);

impl Driver {
    async fn write(&self, stream: impl AsyncWrite) -> io::Result<()> {
        let (mut stream, mut output) = (pin!(stream), Vec::new());
        loop {
            self.0.has_output.notified().await;
            // Lets the other ready tasks add their commands. A single thread has run them already.
            if !is_single_threaded() {
                tokio::task::yield_now().await;
            }
            std::mem::swap(&mut output, &mut lock(&self.0.queue).output);
            stream.write_all(&output).await?;
            stream.flush().await?;
            output.clear();
            output.shrink_to(KEPT_BYTES);
        }
    }

    async fn read(&self, stream: impl AsyncRead) -> io::Result<()> {
        let (mut stream, mut input) = (pin!(stream), BytesMut::new());
        let (mut frames, mut answered) = (VecDeque::new(), Vec::new());
        loop {
            input.reserve(READ_BYTES);
            if stream.read_buf(&mut input).await? == 0 {
                return Ok(());
            }
            let is_stretched = input.len() > KEPT_BYTES;
            while let Some((frame, len)) = decode(&input).map_err(|_| io::ErrorKind::InvalidData)? {
                input.advance(len);
                frames.push_back(frame);
            }
            if is_stretched && input.is_empty() {
                input = BytesMut::new();
            }
            self.take_answered(frames.len(), &mut answered)?;
            for (index, Waiter { commands, reply }) in answered.drain(..).enumerate() {
                if index > 0 && index.is_multiple_of(WOKEN_AT_ONCE) {
                    tokio::task::yield_now().await;
                }
                // Its request may have given up.
                let _ = reply.send(frames.drain(..commands).collect());
            }
        }
    }

    /// It looks more often than a `PING` needs. tokio wakes a parked thread for each new timer that is the
    /// next to fire, and with this one ahead of them, no request's timer is.
    async fn keep_alive(&self) {
        loop {
            sleep(STALL).await;
            let is_idle = {
                let queue = lock(&self.0.queue);
                queue.waiters.is_empty() && queue.active_at.elapsed() >= KEEP_ALIVE
            };
            if is_idle {
                drop(self.0.enqueue(&[&[b"PING"]]));
            }
        }
    }

    /// Takes the waiters that so many `frames` answer in full.
    fn take_answered(&self, mut frames: usize, answered: &mut Vec<Waiter>) -> io::Result<()> {
        let (now, mut queue) = (Instant::now(), lock(&self.0.queue));
        queue.active_at = now;
        while let Some(waiter) = queue.waiters.pop_front_if(|waiter| waiter.commands <= frames) {
            frames -= waiter.commands;
            answered.push(waiter);
        }
        match frames > 0 && queue.waiters.is_empty() {
            true => Err(io::ErrorKind::InvalidData.into()),
            false => Ok(()),
        }
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        let mut queue = lock(&self.0.queue);
        queue.is_closed = true;
        queue.waiters.clear();
    }
}

fn encode(command: Command<'_>, output: &mut Vec<u8>) {
    encode_count(b'*', command.len(), output);
    for word in command {
        encode_count(b'$', word.len(), output);
        output.extend_from_slice(word);
        output.extend_from_slice(b"\r\n");
    }
}

/// Nearly every count is short, and a copy of a fixed length costs no call.
fn encode_count(mark: u8, count: usize, output: &mut Vec<u8>) {
    let digit = |number: usize| b'0' + number as u8;
    match count {
        ..10 => output.extend_from_slice(&[mark, digit(count), b'\r', b'\n']),
        10..100 => {
            output.extend_from_slice(&[mark, digit(count / 10), digit(count % 10), b'\r', b'\n'])
        }
        _ => {
            output.push(mark);
            output.extend_from_slice(itoa::Buffer::new().format(count).as_bytes());
            output.extend_from_slice(b"\r\n");
        }
    }
}

/// The first word of a refusal, such as `NOPERM`.
pub(super) fn code(refusal: &str) -> &str {
    refusal.split(' ').next().unwrap_or_default()
}

pub(super) fn text(frame: &Frame) -> Option<&str> {
    match frame {
        Frame::BulkString(bytes) | Frame::SimpleString(bytes) => str::from_utf8(bytes).ok(),
        _ => None,
    }
}

/// Such a runtime runs its tasks in the order in which they were woken.
pub(super) fn is_single_threaded() -> bool {
    Handle::current().runtime_flavor() == RuntimeFlavor::CurrentThread
}
