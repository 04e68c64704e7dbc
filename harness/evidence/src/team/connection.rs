//! Reaches the server that a URL names. Off this machine that means TLS, with the certificate checked.

use std::sync::Arc;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres::{Client, Config};
use uiproof_core::address::{is_loopback, is_url, scheme};
use uiproof_core::{Code, Error, Result};

use crate::config::DATABASE_URL;
use crate::escapes::percent_decoded;

pub(super) type Cause = Box<dyn std::error::Error + Send + Sync>;

pub(super) struct Server {
    config: Config,
    /// The file of the authorities to trust, in place of the system's.
    authorities: Option<String>,
}

impl Server {
    pub fn parse(url: &str) -> Result<Server> {
        // The URL holds a password, so no message repeats any part of it.
        let unusable = |why: &str| {
            Error::new(Code::InvalidConfig, format!("{DATABASE_URL} {why}"))
                .hint("write postgres://USER:PASSWORD@HOST/DATABASE, with special characters percent-encoded")
        };
        let (base, query) = url.trim().split_once('?').unwrap_or((url.trim(), ""));
        if !is_url(base) || !matches!(scheme(base).as_deref(), Some("postgres" | "postgresql")) {
            return Err(unusable("is not a Postgres URL"));
        }
        if base.contains(":[YOUR-PASSWORD]@") {
            return Err(unusable("still has the placeholder [YOUR-PASSWORD]"));
        }
        // The client library knows neither `sslrootcert` nor the modes that check certificates. `pgbouncer=true` asks
        // other clients for no named statements, and we never use any.
        let is_ours = |pair: &&str| ["sslmode=", "sslrootcert=", "pgbouncer="].iter().any(|key| pair.starts_with(key));
        let (ours, others): (Vec<_>, Vec<_>) = query.split('&').partition(is_ours);
        let option = |name: &str| ours.iter().rev().find_map(|pair| pair.strip_prefix(name));
        let config = format!("{base}?{}", others.join("&")).parse::<Config>();
        let mut config = config.map_err(|_| unusable("cannot be read, or has an unknown option"))?;
        let is_remote = |host: &Host| matches!(host, Host::Tcp(name) if !is_loopback(name));
        let is_local = !config.get_hosts().iter().any(is_remote) && config.get_hostaddrs().is_empty();
        config.ssl_mode(match option("sslmode=") {
            Some("disable") => SslMode::Disable,
            None | Some("allow" | "prefer") if is_local && option("sslrootcert=").is_none() => SslMode::Disable,
            None | Some("allow" | "prefer" | "require" | "verify-ca" | "verify-full") => SslMode::Require,
            Some(_) => return Err(unusable("has an unknown sslmode")),
        });
        let authorities = option("sslrootcert=").filter(|file| *file != "system").map(percent_decoded);
        Ok(Server { config, authorities })
    }

    pub fn password(&self) -> String {
        String::from_utf8_lossy(self.config.get_password().unwrap_or_default()).into_owned()
    }

    pub async fn connect(&self) -> Result<Client, Cause> {
        let mut roots = rustls::RootCertStore::empty();
        match &self.authorities {
            _ if self.config.get_ssl_mode() == SslMode::Disable => {}
            Some(file) => {
                let unreadable = |cause| format!("cannot read the sslrootcert {file}: {cause}");
                for certificate in CertificateDer::pem_file_iter(file).map_err(unreadable)? {
                    roots.add(certificate.map_err(unreadable)?)?;
                }
            }
            None => _ = roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs),
        }
        #[allow(deprecated, reason = "ring has no post-quantum key exchange, but the other provider is a long C build")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let tls = rustls::ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()?
            .with_root_certificates(roots)
            .with_no_client_auth();
        let (client, connection) = self.config.connect(tokio_postgres_rustls::MakeRustlsConnect::new(tls)).await?;
        tokio::spawn(connection);
        Ok(client)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_elsewhere_needs_tls_unless_that_is_turned_off() {
        let mode = |url| Server::parse(url).unwrap().config.get_ssl_mode();
        assert_eq!(mode("postgres://u:p@db.example.test/d"), SslMode::Require);
        assert_eq!(mode("postgres://u:p@db.example.test/d?sslmode=prefer"), SslMode::Require);
        assert_eq!(mode("postgres://u:p@db.example.test/d?sslmode=disable"), SslMode::Disable);
        assert_eq!(mode("postgres://u:p@localhost/d"), SslMode::Disable);
        assert_eq!(mode("postgres://u:p@localhost/d?application_name=ci&sslmode=verify-full"), SslMode::Require);
    }
}
