//! How a realm is asked over HTTP and HTTPS, by clients and by `throng admin`.

use std::{io, sync::Arc};

use rustls::{crypto::CryptoProvider, pki_types::CertificateDer};
use ureq::{
    Agent,
    config::ConfigBuilder,
    http::Uri,
    tls::{Certificate, TlsConfig},
    typestate::AgentScope,
};

/// The settings of an agent for `url`, to which the caller adds its timeouts. HTTPS is verified against
/// the system's roots, or those that `SSL_CERT_FILE` and `SSL_CERT_DIR` name. It is an error if there are none.
pub fn config(url: &Uri) -> io::Result<ConfigBuilder<AgentScope>> {
    // A proxy would not carry the QUIC that follows, and a redirect could lead a secret elsewhere or down to
    // plain HTTP. An idle connection would take one of the server's few places.
    let config = Agent::config_builder().proxy(None).max_redirects(0).max_idle_connections(0);
    if url.scheme_str() != Some("https") {
        return Ok(config);
    }
    let roots = roots()?.into_iter().map(|root| Certificate::from_der(&root).to_owned());
    let tls = TlsConfig::builder().root_certs(roots.into()).unversioned_rustls_crypto_provider(provider());
    Ok(config.tls_config(tls.build()))
}

/// The cryptography of HTTPS.
#[allow(deprecated, reason = "ring has no post-quantum key exchange, but needs only a C compiler to build")]
pub fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

pub(crate) fn roots() -> io::Result<Vec<CertificateDer<'static>>> {
    let found = rustls_native_certs::load_native_certs();
    if found.certs.is_empty() {
        let cause =
            found.errors.first().map_or("name a file of them in SSL_CERT_FILE".into(), ToString::to_string);
        return Err(io::Error::other(format!(
            "there are no root certificates to verify HTTPS with: {cause}"
        )));
    }
    Ok(found.certs)
}
