//! A minimal HTTP/1.1 client. The benchmark shares it, and needs it to leave the CPU to the servers.

use std::net::SocketAddr;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

pub struct Connection {
    stream: TcpStream,
    buffer: Vec<u8>,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub set_cookies: Vec<String>,
    pub cache_control: String,
    pub vary: String,
    pub body: String,
}

impl Reply {
    /// The `name=value` that a browser would send from now on, if the reply changes it.
    pub fn cookie(&self) -> Option<&str> {
        self.set_cookies.last()?.split(';').next()
    }
}

impl Connection {
    pub async fn open(address: SocketAddr) -> Self {
        let stream = TcpStream::connect(address).await.expect("the server listens");
        Self { stream, buffer: Vec::with_capacity(4096) }
    }

    /// Sends a request such as `GET /session`, and waits for the reply.
    pub async fn send(&mut self, route: &str, cookie: impl AsRef<[u8]>, body: &str) -> Reply {
        let start = format!(
            "{route} HTTP/1.1\r\nhost: localhost\r\ncontent-length: {}\r\ncookie: ",
            body.len()
        );
        let request = [start.as_bytes(), cookie.as_ref(), b"\r\n\r\n", body.as_bytes()].concat();
        self.stream.write_all(&request).await.expect("the server reads");
        self.buffer.clear();
        loop {
            let read = self.stream.read_buf(&mut self.buffer).await.expect("the server answers");
            assert_ne!(read, 0, "the server hung up");
            if let Some(reply) = parse(&self.buffer) {
                return reply;
            }
        }
    }
}

/// `None` until the whole reply has arrived.
fn parse(bytes: &[u8]) -> Option<Reply> {
    let mut headers = [httparse::EMPTY_HEADER; 16];
    let mut head = httparse::Response::new(&mut headers);
    let httparse::Status::Complete(start) = head.parse(bytes).expect("the reply is HTTP") else {
        return None;
    };
    let values = |name: &'static str| {
        let named =
            head.headers.iter().filter(move |header| header.name.eq_ignore_ascii_case(name));
        named.map(|header| String::from_utf8_lossy(header.value))
    };
    let length: usize =
        values("content-length").next().map_or(0, |text| text.parse().expect("a length"));
    let body = String::from_utf8_lossy(bytes.get(start..start + length)?).into_owned();
    Some(Reply {
        status: head.code?,
        set_cookies: values("set-cookie").map(Into::into).collect(),
        cache_control: values("cache-control").collect::<Vec<_>>().join(", "),
        vary: values("vary").collect::<Vec<_>>().join(", "),
        body,
    })
}
