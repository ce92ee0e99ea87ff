//! TLS for `rediss` URLs. The cryptography is named here, so no process-wide default is needed.

use std::io;
use std::net::IpAddr;
use std::path::Path;
use std::sync::Arc;

use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use tokio_rustls::rustls::{ClientConfig, RootCertStore};

use super::url::{Address, TlsFiles};
use crate::error::{Cause, Error, Result};

pub(super) struct Tls {
    connector: TlsConnector,
    seeds: Vec<Address>,
}

impl Tls {
    pub(super) fn new(files: &TlsFiles, seeds: &[Address]) -> Result<Self> {
        let config = configure(files).map_err(|cause| Error::Config(format!("TLS: {cause}")))?;
        Ok(Self { connector: Arc::new(config).into(), seeds: seeds.to_vec() })
    }

    /// A cluster may announce addresses that its certificates lack. So a server that the URL does
    /// not name may also prove that it is one of the hosts that the URL does name.
    pub(super) async fn open<F: Future<Output = io::Result<TcpStream>>>(
        &self,
        address: &Address,
        connect: impl Fn() -> F,
    ) -> Result<TlsStream<TcpStream>, Cause> {
        let mut names = vec![address.host()];
        if !self.seeds.contains(address) {
            let place = usize::from(address.host().parse::<IpAddr>().is_err());
            names.splice(place..place, self.seeds.iter().map(Address::host));
            names.dedup();
        }
        let mut refusal = Cause::from("no name to check");
        for name in names {
            match self
                .connector
                .connect(ServerName::try_from(name.to_owned())?, connect().await?)
                .await
            {
                Err(error) if error.kind() == io::ErrorKind::InvalidData => refusal = error.into(),
                stream => return Ok(stream?),
            }
        }
        Err(refusal)
    }
}

fn configure(files: &TlsFiles) -> Result<ClientConfig, Cause> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(match &files.authority {
        Some(path) => certificates(path)?,
        None => rustls_native_certs::load_native_certs().certs,
    });
    if roots.is_empty() {
        return Err("there is no trusted certificate: name a PEM file with `ca_file`".into());
    }
    let builder = ClientConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()))
        .with_safe_default_protocol_versions()?
        .with_root_certificates(roots);
    match (&files.certificate, &files.key) {
        (None, None) => Ok(builder.with_no_client_auth()),
        (Some(certificate), Some(key)) => {
            // The parser's message could quote a line of the key.
            let key = PrivateKeyDer::from_pem_file(key)
                .map_err(|_| format!("cannot read a PEM key from {}", key.display()))?;
            Ok(builder.with_client_auth_cert(certificates(certificate)?, key)?)
        }
        _ => Err("`cert_file` and `key_file` go together".into()),
    }
}

fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>, Cause> {
    let all = CertificateDer::pem_file_iter(path).and_then(Iterator::collect);
    all.map_err(|error| format!("{}: {error}", path.display()).into())
}
