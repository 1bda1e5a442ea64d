//! https from certificate files, which are read again when they have been renewed.

use std::fs;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rustls::ServerConfig;
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use tokio_rustls::TlsAcceptor;

use crate::{TlsFiles, lock};

const RECHECK_AFTER: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum TlsError {
    #[error("cannot read {0}: {1}")]
    Unreadable(String, String),
    #[error("{0} holds no {1} in PEM form")]
    NotPem(String, &'static str),
    #[error("the key is not the certificate's")]
    Mismatch,
    #[error("cannot use the certificate and key: {0}")]
    Unusable(String),
}

pub fn acceptor(files: &TlsFiles) -> Result<TlsAcceptor, TlsError> {
    let current = Current { key: load(files)?, checked: Instant::now(), complaint: None };
    let mut config = ServerConfig::builder_with_provider(default_provider().into())
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_cert_resolver(Arc::new(Renewing { files: files.clone(), current: Mutex::new(current) }));
    config.alpn_protocols = vec![b"http/1.1".into()];
    Ok(Arc::new(config).into())
}

#[derive(Debug)]
struct Renewing {
    files: TlsFiles,
    current: Mutex<Current>,
}

#[derive(Debug)]
struct Current {
    key: Arc<CertifiedKey>,
    checked: Instant,
    complaint: Option<TlsError>,
}

impl ResolvesServerCert for Renewing {
    /// The two files are not replaced in one step, so a pair that does not fit leaves the last good one in use.
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        let mut current = lock(&self.current);
        if current.checked.elapsed() >= RECHECK_AFTER {
            current.checked = Instant::now();
            let loaded = load(&self.files);
            match &loaded {
                Ok(key) if key.cert != current.key.cert => {
                    tracing::info!("loaded the renewed certificate");
                    current.key = key.clone();
                }
                Err(error) if current.complaint.as_ref() != Some(error) => {
                    tracing::warn!("keeping the certificate in use: {error}");
                }
                _ => {}
            }
            current.complaint = loaded.err();
        }
        Some(current.key.clone())
    }
}

fn load(TlsFiles { cert, key }: &TlsFiles) -> Result<Arc<CertifiedKey>, TlsError> {
    // The parser's own errors quote the file.
    let not_pem = |path: &Path, expected| TlsError::NotPem(path.display().to_string(), expected);
    let chain = CertificateDer::pem_slice_iter(&read_pem(cert)?).collect::<Result<Vec<_>, _>>();
    let chain = chain.ok().filter(|chain| !chain.is_empty()).ok_or_else(|| not_pem(cert, "certificate"))?;
    let key = PrivateKeyDer::from_pem_slice(&read_pem(key)?).map_err(|_| not_pem(key, "unencrypted private key"))?;
    Ok(Arc::new(CertifiedKey::from_der(chain, key, &default_provider())?))
}

/// The parser skips a section that does not begin its line, as after a byte order mark or a join by `cat`.
fn read_pem(path: &Path) -> Result<Vec<u8>, TlsError> {
    let bytes = fs::read(path).map_err(|cause| TlsError::Unreadable(path.display().to_string(), cause.to_string()))?;
    Ok(String::from_utf8_lossy(&bytes).replace("-----BEGIN ", "\n-----BEGIN ").into())
}

impl From<rustls::Error> for TlsError {
    fn from(error: rustls::Error) -> Self {
        match error {
            rustls::Error::InconsistentKeys(_) => Self::Mismatch,
            other => Self::Unusable(other.to_string()),
        }
    }
}
