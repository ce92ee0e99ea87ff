//! TLS for `rediss` URLs. The cryptography is named here, so no process-wide default is needed.

use std::path::Path;
use std::sync::Arc;

use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use tokio_rustls::rustls::{ClientConfig, RootCertStore};

use super::url::TlsFiles;
use crate::error::{Cause, Error, Result};

pub(super) struct Tls(TlsConnector);

impl Tls {
    pub(super) fn new(files: &TlsFiles) -> Result<Self> {
        let config = configure(files).map_err(|cause| Error::Config(format!("TLS: {cause}")))?;
        Ok(Self(Arc::new(config).into()))
    }

    pub(super) async fn wrap(
        &self,
        host: &str,
        stream: TcpStream,
    ) -> Result<TlsStream<TcpStream>, Cause> {
        Ok(self.0.connect(ServerName::try_from(host.to_owned())?, stream).await?)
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
