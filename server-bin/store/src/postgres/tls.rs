//! TLS to PostgreSQL, with libpq's checks.
//!
//! sqlx trusts the public roots beside any that it is given, and takes neither a verifier nor a socket.
//! So the handshake is made here, and sqlx speaks plainly through a relay on loopback.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use sqlx::{ConnectOptions, PgConnection};
use tokio::io::{self, AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;

/// Its length, and the code 1234.5679.
const SSL_REQUEST: [u8; 8] = [0, 0, 0, 8, 0x04, 0xd2, 0x16, 0x2f];

#[derive(Debug, PartialEq)]
pub(super) enum Roots {
    System,
    File(PathBuf),
}

pub(super) struct Tls {
    pub(super) mode: PgSslMode,
    /// The only ones that are trusted, in every mode. With none, any certificate passes.
    pub(super) roots: Option<Roots>,
    /// The files of our certificate and of its key.
    pub(super) identity: Option<(PathBuf, PathBuf)>,
}

fn unreadable(path: &Path, cause: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("{}: {cause}", path.display()))
}

fn certificates(path: &Path) -> io::Result<Vec<CertificateDer<'static>>> {
    match CertificateDer::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Ok(found) if found.is_empty() => Err(unreadable(path, "it holds no PEM certificate")),
        found => found.map_err(|cause| unreadable(path, cause)),
    }
}

impl Tls {
    /// Reads the files, so that each connection uses their latest contents.
    fn config(&self) -> io::Result<ClientConfig> {
        #[expect(deprecated, reason = "ring has no post-quantum key exchange, but needs only a C compiler")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let roots = self.roots.as_ref().map(|roots| match roots {
            Roots::System => Ok(rustls_native_certs::load_native_certs().certs),
            Roots::File(path) => certificates(path),
        });
        let verifier = Verifier {
            roots: roots.transpose()?,
            checks_name: matches!(self.mode, PgSslMode::VerifyFull),
            algorithms: provider.signature_verification_algorithms,
        };
        let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
        let builder = builder
            .map_err(io::Error::other)?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        let Some((certificate, path)) = &self.identity else { return Ok(builder.with_no_client_auth()) };
        let key = PrivateKeyDer::from_pem_file(path).map_err(|cause| unreadable(path, cause))?;
        builder
            .with_client_auth_cert(certificates(certificate)?, key)
            .map_err(|cause| unreadable(path, cause))
    }

    /// `None` if the server offers no TLS.
    pub(super) async fn handshake(
        &self,
        name: &str,
        address: SocketAddr,
    ) -> io::Result<Option<TlsStream<TcpStream>>> {
        let connector = TlsConnector::from(Arc::new(self.config()?));
        let mut stream = TcpStream::connect(address).await?;
        stream.set_nodelay(true)?;
        stream.write_all(&SSL_REQUEST).await?;
        match stream.read_u8().await? {
            b'S' => {
                let name = ServerName::try_from(name.to_owned()).unwrap_or(address.ip().into());
                connector.connect(name, stream).await.map(Some)
            }
            b'N' => Ok(None),
            _ => Err(io::Error::other("it does not answer a request for TLS as PostgreSQL does")),
        }
    }
}

/// Logs in through `stream`. The relay is a task of this runtime, and ends with either side.
pub(super) async fn log_in(
    stream: TlsStream<TcpStream>,
    options: PgConnectOptions,
) -> sqlx::Result<PgConnection> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let options = options.hostaddr(Ipv4Addr::LOCALHOST).port(listener.local_addr()?.port());
    let mut relay = JoinSet::new();
    let accept = async {
        let (mut local, _) = listener.accept().await?;
        local.set_nodelay(true)?;
        relay.spawn(async move {
            let ((mut from_local, mut to_local), (mut from_server, mut to_server)) =
                (local.split(), io::split(stream));
            tokio::select! {
                _ = io::copy(&mut from_local, &mut to_server) => {}
                _ = io::copy(&mut from_server, &mut to_local) => {}
            }
        });
        // With two callers the first may be a stranger, who must not get to use our certificate.
        listener.accept().await?;
        Err(io::Error::other("another program connected to the relay for TLS").into())
    };
    let connection = tokio::select! {
        biased;
        connected = options.connect() => connected,
        failed = accept => failed,
    }?;
    relay.detach_all();
    Ok(connection)
}

#[derive(Debug)]
struct Verifier {
    roots: Option<Vec<CertificateDer<'static>>>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let Some(roots) = &self.roots else { return Ok(ServerCertVerified::assertion()) };
        let (parsed, mut store) = (ParsedCertificate::try_from(certificate)?, RootCertStore::empty());
        store.add_parsable_certificates(roots.iter().cloned());
        match verify_server_cert_signed_by_trust_anchor(
            &parsed,
            &store,
            intermediates,
            now,
            self.algorithms.all,
        ) {
            // A self-signed one as PostgreSQL's manual makes it, to which rustls objects that it is an authority's.
            Err(rustls::Error::InvalidCertificate(CertificateError::Other(_)))
                if roots.contains(certificate) => {}
            verdict => verdict?,
        }
        if self.checks_name {
            verify_server_name(&parsed, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
