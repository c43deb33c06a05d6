//! HTTPS, and all that follows from a domain's name.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, UdpSocket};
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError};
use std::time::UNIX_EPOCH;

use anyhow::{Context, bail};
use axum::Router;
use axum::http::Uri;
use axum::response::Redirect;
use rustls::pki_types::{CertificateDer, pem::PemObject};
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use serde::Deserialize;
use throng_net::Certificates;
use throng_net::wire::WEBSOCKET_PATH;
use throng_realm::Role;
use tokio_rustls::TlsAcceptor;

use super::acme::{Acme, Challenge};
use super::websocket::Trust;
use crate::http_connections;

/// The ALPN name under which an authority checks a domain.
const CHALLENGE: &[u8] = b"acme-tls/1";
/// TCP for HTTPS, and UDP for QUIC: firewalls pass it more often than any other.
const PORT: u16 = 443;

/// What HTTP needs to know of the gateway's settings, which the realm checks.
#[derive(Deserialize)]
struct Gateway {
    listen: Option<SocketAddr>,
    public_address: Option<String>,
    certificate: Option<PathBuf>,
    key: Option<PathBuf>,
}

impl Gateway {
    fn of(role: &Role) -> anyhow::Result<Self> {
        Ok(role.read(&["services", "gateway"])?)
    }

    /// The host that clients are told, if it has a name for itself.
    fn host(&self) -> Option<String> {
        let listen = self.listen.unwrap_or((Ipv4Addr::LOCALHOST, 0).into());
        let own = Some(listen).filter(|it| !it.ip().is_unspecified()).map(|it| it.to_string());
        Some(self.public_address.clone().or(own)?.rsplit_once(':')?.0.into())
    }
}

pub(super) struct Https {
    listener: TcpListener,
    pub(super) address: SocketAddr,
    /// Where people find it, if that is known.
    pub(super) url: Option<String>,
    pub(super) certificates: Certificates,
    acme: Option<Acme>,
    redirect: Option<TcpListener>,
}

impl Https {
    /// Listens and has a certificate at hand, if the role asks for HTTPS. With a domain, it gives the gateway its
    /// addresses and that certificate. `quic_is_given` keeps the gateway where it was told to listen.
    pub(super) fn open(
        role: &mut Role,
        quic_is_given: bool,
        data: &Path,
        runtime: &tokio::runtime::Runtime,
    ) -> anyhow::Result<Option<Self>> {
        let (settings, gateway) = (role.outline()?.http, Gateway::of(role)?);
        let Some(wanted) = settings.tls_listen.or(settings.domain.as_ref().map(|_| everywhere(PORT))) else {
            return Ok(None);
        };
        let listener = listen("HTTPS", wanted, "--https")?;
        let address = listener.local_addr()?;
        let given = match (settings.certificate, settings.key) {
            (None, None) => gateway.certificate.clone().zip(gateway.key.clone()),
            (chain, key) => Some(chain.zip(key).context("give http.certificate and http.key together")?),
        };
        let (files, acme) = match (given, &settings.domain) {
            (Some(files), _) => (files, None),
            (None, None) => {
                bail!("HTTPS needs a certificate: give --domain NAME, or --certificate and --key")
            }
            (None, Some(domain)) => {
                let acme = Acme::new(domain, &settings.acme_directory, data)?;
                if !acme.has_certificate() {
                    runtime.block_on(first_certificate(&listener, &acme))?;
                }
                ((acme.file(), acme.file()), Some(acme))
            }
        };
        let certificates = Certificates::open(&files.0, &files.1)?;
        if let Some(domain) = &settings.domain {
            let quic = gateway.listen.filter(|it| quic_is_given || !it.ip().is_loopback()).unwrap_or(address);
            // The port is in the public address, so it must be known before the gateway starts.
            let quic = if quic.port() == 0 { UdpSocket::bind(quic)?.local_addr()? } else { quic };
            role.set("--domain", "gateway.listen", &quic.to_string());
            role.prefer("--domain", "gateway.public_address", &format!("{domain}:{}", quic.port()))?;
            for (key, file) in [("gateway.certificate", &files.0), ("gateway.key", &files.1)] {
                role.prefer(
                    "--domain",
                    key,
                    file.to_str().context("the certificate's path is not Unicode text")?,
                )?;
            }
        }
        let port = if address.port() == PORT { String::new() } else { format!(":{}", address.port()) };
        let host = settings.domain.or(Gateway::of(role)?.host());
        if let Some(host) = host.as_ref().filter(|host| is_for(&files.0, host) == Some(false)) {
            tracing::warn!("{}: it is not for {host}, so clients will refuse it there", files.0.display());
        }
        let url = host.map(|host| format!("https://{host}{port}"));
        url.iter().try_for_each(|url| role.prefer("--https", "http.public_url", url))?;
        let redirect = match settings.redirect_listen {
            Some(address) => Some(listen("redirects to HTTPS", address, "http.redirect_listen")?),
            // Browsers try HTTPS by themselves, so this is no reason not to start.
            None if address.port() == PORT => {
                listen("redirects to HTTPS", (address.ip(), 80).into(), "http.redirect_listen")
                    .inspect_err(|error| tracing::warn!("{error}"))
                    .ok()
            }
            None => None,
        };
        Ok(Some(Self {
            listener,
            address,
            url: role.outline()?.http.public_url,
            certificates,
            acme,
            redirect,
        }))
    }

    pub(super) fn serve(self, routes: Router) -> anyhow::Result<impl Future<Output = std::io::Result<()>>> {
        let Self { listener, url, certificates, acme, redirect, .. } = self;
        let challenge = acme.as_ref().map(|acme| acme.challenge.clone()).unwrap_or_default();
        let tls = acceptor(Resolver { shown: Some(certificates.resolver()), challenge })?;
        acme.into_iter().for_each(|acme| drop(tokio::spawn(acme.keep_renewed())));
        std::thread::Builder::new().name("https-certificate".into()).spawn(move || {
            loop {
                std::thread::sleep(Certificates::REFRESH);
                certificates.refresh();
            }
        })?;
        if let Some((listener, url)) = redirect.zip(url) {
            let onwards = async move |uri: Uri| {
                let path = uri.path_and_query().map(|it| it.as_str()).filter(|it| it.starts_with('/'));
                Redirect::permanent(&format!("{}{}", url.trim_end_matches('/'), path.unwrap_or("/")))
            };
            tokio::spawn(http_connections::serve(listener, None, Router::new().fallback(onwards))?);
        }
        Ok(http_connections::serve(listener, Some(tls), routes)?)
    }
}

/// Tells the gateway where other processes' clients find its WebSockets: at HTTPS, or else at `http`, if a client
/// that reaches the gateway's host can reach that too.
pub(super) fn announce_websocket(
    role: &mut Role,
    http: SocketAddr,
    https: Option<&Https>,
) -> anyhow::Result<Trust> {
    let (gateway, settings) = (Gateway::of(role)?, role.outline()?.http);
    let (scheme, tcp) = https.map_or(("ws", http), |https| ("wss", https.address));
    let is_beside =
        tcp.ip().is_unspecified() || gateway.listen.map_or(tcp.ip().is_loopback(), |it| it.ip() == tcp.ip());
    let host = gateway.host();
    if let Some(host) = host.as_ref().filter(|_| is_beside) {
        role.prefer(
            "--http",
            "gateway.websocket_url",
            &format!("{scheme}://{host}:{}{WEBSOCKET_PATH}", tcp.port()),
        )?;
    }
    let is_local = gateway.public_address.is_none() && gateway.listen.is_none_or(|it| it.ip().is_loopback());
    let proxies = settings.proxies.iter().map(|proxy| proxy.to_canonical()).collect();
    Ok(Trust { proxies, is_public: !is_local || settings.public_url.is_some() })
}

/// When an operator's certificate ends, for `/metrics`. Self-made ones take turns by themselves.
pub(super) fn expiry_metric<'a>(certificates: impl Iterator<Item = &'a Certificates>) -> String {
    let name = "throng_certificate_expiry_seconds";
    let end = certificates.filter_map(|it| it.validity()?.end.duration_since(UNIX_EPOCH).ok()).min();
    let sample = end.map(|end| format!("{name} {}\n", end.as_secs())).unwrap_or_default();
    format!("# HELP {name} The Unix time at which the certificate expires.\n# TYPE {name} gauge\n{sample}")
}

/// Whether a chain's first certificate names this host, if that can be told.
fn is_for(chain: &Path, host: &str) -> Option<bool> {
    let (first, host) = (CertificateDer::from_pem_file(chain).ok()?, host.trim_matches(['[', ']']));
    Some(rustls::client::verify_server_name(&(&first).try_into().ok()?, &host.try_into().ok()?).is_ok())
}

/// Both families, unless the system has no IPv6.
fn everywhere(port: u16) -> SocketAddr {
    match UdpSocket::bind((Ipv6Addr::UNSPECIFIED, 0)) {
        Ok(_) => (Ipv6Addr::UNSPECIFIED, port).into(),
        Err(_) => (Ipv4Addr::UNSPECIFIED, port).into(),
    }
}

/// `option` is how an operator chooses another address.
pub(super) fn listen(purpose: &str, address: SocketAddr, option: &str) -> anyhow::Result<TcpListener> {
    throng_net::transport::listen(address).map_err(|error| {
        let advice = match error.kind() {
            std::io::ErrorKind::PermissionDenied if address.port() < 1024 => {
                "allow low ports with `sudo setcap cap_net_bind_service=+ep` on this program, or "
            }
            _ => "",
        };
        anyhow::anyhow!(
            "cannot listen for {purpose} on {address}: {error}; {advice}choose another address with {option}"
        )
    })
}

/// Until there is a certificate, only the authority gets an answer.
async fn first_certificate(listener: &TcpListener, acme: &Acme) -> anyhow::Result<()> {
    let tls = acceptor(Resolver { shown: None, challenge: acme.challenge.clone() })?;
    tokio::select! {
        outcome = acme.obtain() => outcome,
        ended = http_connections::serve(listener.try_clone()?, Some(tls), Router::new())? => Ok(ended?),
    }
}

fn acceptor(resolver: Resolver) -> anyhow::Result<TlsAcceptor> {
    let builder = rustls::ServerConfig::builder_with_provider(throng_client::http::provider());
    let builder = builder.with_safe_default_protocol_versions()?.with_no_client_auth();
    let mut config = builder.with_cert_resolver(Arc::new(resolver));
    config.alpn_protocols = vec![b"http/1.1".into(), CHALLENGE.into()];
    Ok(Arc::new(config).into())
}

#[derive(Debug)]
struct Resolver {
    shown: Option<Arc<dyn ResolvesServerCert>>,
    challenge: Challenge,
}

impl ResolvesServerCert for Resolver {
    fn resolve(&self, hello: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        if hello.alpn().is_some_and(|names| names.eq([CHALLENGE])) {
            return self.challenge.lock().unwrap_or_else(PoisonError::into_inner).clone();
        }
        self.shown.as_ref()?.resolve(hello)
    }
}
