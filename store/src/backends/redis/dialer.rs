//! Opening a connection, and logging in on it.

use tokio::net::TcpStream;

use super::connection::Connection;
use super::url::{Address, Login, Url};
use crate::error::{Cause, Result};

pub(super) struct Dialer {
    #[cfg(feature = "redis-tls")]
    tls: Option<super::tls::Tls>,
}

impl Dialer {
    #[cfg_attr(not(feature = "redis-tls"), expect(unused_variables))]
    pub(super) fn new(url: &Url) -> Result<Self> {
        Ok(Self {
            #[cfg(feature = "redis-tls")]
            tls: url
                .tls
                .as_ref()
                .map(|files| super::tls::Tls::new(files, &url.hosts))
                .transpose()?,
        })
    }

    pub(super) async fn dial(&self, address: &Address, login: &Login) -> Result<Connection, Cause> {
        let connection = self.open(address).await?;
        match (login.user.as_bytes(), login.password.as_bytes()) {
            (b"", b"") => {}
            (b"", password) => drop(connection.query(&[b"AUTH", password]).await?),
            (user, password) => drop(connection.query(&[b"AUTH", user, password]).await?),
        }
        if login.database != 0 {
            connection.query(&[b"SELECT", login.database.to_string().as_bytes()]).await?;
        }
        // A server that accepts connections and answers nothing must not be trusted with a write.
        connection.ping().await?;
        Ok(connection)
    }

    async fn open(&self, address: &Address) -> Result<Connection, Cause> {
        let (host, port) = match address {
            Address::Tcp { host, port } => (host.as_str(), *port),
            #[cfg(unix)]
            Address::Unix(path) => {
                return Ok(Connection::over(tokio::net::UnixStream::connect(path).await?));
            }
            #[cfg(not(unix))]
            Address::Unix(_) => return Err("this system has no Unix sockets".into()),
        };
        let connect = || async move {
            let stream = TcpStream::connect((host, port)).await?;
            stream.set_nodelay(true).map(|()| stream)
        };
        #[cfg(feature = "redis-tls")]
        if let Some(tls) = &self.tls {
            return Ok(Connection::over(tls.open(address, connect).await?));
        }
        Ok(Connection::over(connect().await?))
    }
}
