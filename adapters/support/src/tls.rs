//! Whom `https://` and `wss://` connections trust: the authorities in `SSL_CERT_FILE` if it is set, or else Mozilla's.

use std::io;
use std::sync::Arc;

use rustls::crypto::CryptoProvider;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use ureq::tls::{Certificate, RootCerts, TlsConfig};

fn provider() -> Arc<CryptoProvider> {
    #[allow(deprecated, reason = "the other provider needs a large C build")]
    Arc::new(rustls::crypto::ring::default_provider())
}

fn own_authorities() -> io::Result<Option<Vec<CertificateDer<'static>>>> {
    let file = std::env::var_os("SSL_CERT_FILE").filter(|file| !file.is_empty());
    let read = file.map(|file| CertificateDer::pem_file_iter(file)?.collect()).transpose();
    read.map_err(|cause| io::Error::other(format!("cannot read the certificates in SSL_CERT_FILE: {cause}")))
}

pub(crate) fn for_https() -> io::Result<TlsConfig> {
    let roots = own_authorities()?.map_or(RootCerts::WebPki, |own| {
        own.iter().map(|certificate| Certificate::from_der(certificate).to_owned()).into()
    });
    Ok(TlsConfig::builder().unversioned_rustls_crypto_provider(provider()).root_certs(roots).build())
}

#[cfg(feature = "websocket")]
pub(crate) fn for_wss() -> io::Result<tungstenite::Connector> {
    let mut roots = rustls::RootCertStore::empty();
    match own_authorities()? {
        Some(own) => drop(roots.add_parsable_certificates(own)),
        None => roots.extend(webpki_roots::TLS_SERVER_ROOTS.iter().cloned()),
    }
    let builder = rustls::ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions();
    let config = builder.map_err(io::Error::other)?.with_root_certificates(roots).with_no_client_auth();
    Ok(tungstenite::Connector::Rustls(Arc::new(config)))
}
