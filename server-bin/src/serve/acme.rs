//! A domain's certificate from an ACME authority, such as Let's Encrypt, by the challenge TLS-ALPN-01.
//!
//! It ends up in a PEM file, which HTTPS and QUIC read as they do an operator's own.

use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use anyhow::{Context, bail};
use axum::body::{Body, Bytes};
use axum::http::{Request, Uri};
use http_body_util::BodyExt;
use instant_acme::{
    Account, AuthorizationStatus, BodyWrapper, BytesResponse, ChallengeType, HttpClient, Identifier, Key,
    NewOrder, Order, OrderStatus, RetryPolicy,
};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{PrivateKeyDer, PrivatePkcs8KeyDer};
use rustls::sign::CertifiedKey;
use throng_net::Certificates;

/// How long the authority may take for one answer.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(30);
/// How long it may take to check the domain, and again to issue the certificate.
const ORDER_TIMEOUT: Duration = Duration::from_secs(90);
/// The longest wait after a renewal that failed. Let's Encrypt allows five failures an hour.
const RETRY: Duration = Duration::from_secs(15 * 60);
/// How often the wall clock is read, since a machine may sleep or have its date set.
const LOOK: Duration = Duration::from_secs(60);

/// What the authority is shown while it checks the domain.
pub(super) type Challenge = Arc<Mutex<Option<Arc<CertifiedKey>>>>;

pub(super) struct Acme {
    domain: String,
    directory: Uri,
    /// Each authority has its own, so that a certificate from a test's never passes for a real one.
    folder: PathBuf,
    pub(super) challenge: Challenge,
}

impl Acme {
    pub(super) fn new(domain: &str, directory: &str, data: &Path) -> anyhow::Result<Self> {
        let directory = directory.parse().ok().filter(|uri: &Uri| uri.scheme_str() == Some("https"));
        let directory = directory.context("http.acme_directory: expected an https:// URL")?;
        let host = directory.host().unwrap_or_default().replace(|it: char| !it.is_ascii_alphanumeric(), "-");
        Ok(Self {
            domain: domain.into(),
            directory,
            folder: data.join("acme").join(host),
            challenge: Arc::default(),
        })
    }

    /// The chain and its key together, so that one rename changes both.
    pub(super) fn file(&self) -> PathBuf {
        self.folder.join(format!("{}.pem", self.domain))
    }

    /// When the stored certificate should be renewed, and when it expires. Both are past if there is none.
    fn dates(&self) -> [SystemTime; 2] {
        let validity = Certificates::open(&self.file(), &self.file()).ok().and_then(|it| it.validity());
        validity.map_or([SystemTime::UNIX_EPOCH; 2], |it| {
            [it.end - it.end.duration_since(it.start).unwrap_or_default() / 3, it.end]
        })
    }

    pub(super) fn has_certificate(&self) -> bool {
        SystemTime::now() < self.dates()[1]
    }

    /// Renews when a third of the certificate's life is left.
    pub(super) async fn keep_renewed(self) {
        loop {
            let [due, end] = self.dates();
            let wait = match due.duration_since(SystemTime::now()) {
                Ok(early) => early.min(LOOK),
                Err(_) => {
                    if let Err(error) = self.obtain().await {
                        tracing::warn!("{error:#}");
                    }
                    // After a success too: a clock that is far ahead would have each new one due at once.
                    end.duration_since(SystemTime::now()).map_or(RETRY, |left| RETRY.min(left / 4))
                }
            };
            tokio::time::sleep(wait.max(Duration::from_secs(1))).await;
        }
    }

    /// TLS must be answered meanwhile.
    pub(super) async fn obtain(&self) -> anyhow::Result<()> {
        tracing::info!(
            "asking {} for a certificate for {}, on its terms of service",
            self.directory,
            self.domain
        );
        let outcome = self.order().await;
        self.show(None);
        outcome.with_context(|| {
            format!("cannot get a certificate for {} from {}", self.domain, self.directory)
        })?;
        tracing::info!(file = %self.file().display(), "a new certificate is stored");
        Ok(())
    }

    async fn order(&self) -> anyhow::Result<()> {
        let names = [Identifier::Dns(self.domain.clone())];
        let mut order = self.account().await?.new_order(&NewOrder::new(&names)).await?;
        let patience = RetryPolicy::new().timeout(ORDER_TIMEOUT);
        self.take_challenge(&mut order).await?;
        if !matches!(order.poll_ready(&patience).await, Ok(OrderStatus::Ready)) {
            bail!(
                "{}; the name must lead to this machine, and its TCP port 443 to this process",
                complaint(&mut order).await.unwrap_or("it did not confirm the domain in time".into())
            );
        }
        let (key, mut params) = (new_key()?, rcgen::CertificateParams::new([self.domain.clone()])?);
        params.distinguished_name = rcgen::DistinguishedName::new();
        order.finalize_csr(params.serialize_request(&key)?.der()).await?;
        store(&self.file(), &format!("{}\n{}", order.poll_certificate(&patience).await?, key.serialize_pem()))
    }

    /// The authority finds the account by its key, and makes it if there is none.
    async fn account(&self) -> anyhow::Result<Account> {
        let file = self.folder.join("account.key");
        if !file.exists() {
            store(&file, &new_key()?.serialize_pem())?;
        }
        let damaged = || format!("{}: it is no P-256 key; delete it to make a new account", file.display());
        let secret = PrivatePkcs8KeyDer::from_pem_file(&file).with_context(damaged)?;
        let key = Key::from_pkcs8_der(secret.clone_key()).with_context(damaged)?;
        let config = throng_client::http::config(&self.directory)?.http_status_as_error(false);
        let http = Box::new(Http(config.timeout_global(Some(ANSWER_TIMEOUT)).build().into()));
        let builder = Account::builder_with_http(http);
        Ok(builder.create_from_key((key, secret.into()), self.directory.to_string()).await?.0)
    }

    async fn take_challenge(&self, order: &mut Order) -> anyhow::Result<()> {
        let mut authorizations = order.authorizations();
        let mut authorization = authorizations.next().await.context("it asks for no proof")??;
        // It may remember an earlier one.
        if authorization.status == AuthorizationStatus::Valid {
            return Ok(());
        }
        let mut challenge =
            authorization.challenge(ChallengeType::TlsAlpn01).context("it does not offer TLS-ALPN-01")?;
        let (key, mut params) = (new_key()?, rcgen::CertificateParams::new([self.domain.clone()])?);
        let proof = challenge.key_authorization().digest();
        params.custom_extensions.push(rcgen::CustomExtension::new_acme_identifier(proof.as_ref()));
        let secret = PrivateKeyDer::Pkcs8(key.serialize_der().into());
        let signer = throng_client::http::provider().key_provider.load_private_key(secret)?;
        // Not `from_der`, whose check refuses that extension.
        self.show(Some(CertifiedKey::new(vec![params.self_signed(&key)?.der().clone()], signer).into()));
        Ok(challenge.set_ready().await?)
    }

    fn show(&self, certificate: Option<Arc<CertifiedKey>>) {
        *self.challenge.lock().unwrap_or_else(PoisonError::into_inner) = certificate;
    }
}

/// Not the default of P-384, with which every QUIC handshake would cost several times as much.
fn new_key() -> Result<rcgen::KeyPair, rcgen::Error> {
    rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)
}

/// Why the authority could not confirm the domain, in its own words.
async fn complaint(order: &mut Order) -> Option<String> {
    let mut authorizations = order.authorizations();
    let mut authorization = authorizations.next().await?.ok()?;
    let state = authorization.refresh().await.ok()?;
    state.challenges.iter().find_map(|challenge| challenge.error.as_ref()?.detail.clone())
}

fn store(file: &Path, text: &str) -> anyhow::Result<()> {
    let (folder, name) = file.parent().zip(file.file_name()).context("a file has no name")?;
    std::fs::create_dir_all(folder)
        .and_then(|()| throng_realm::write_private_file(folder, name, text.as_bytes()))
        .with_context(|| format!("{}: cannot write it", file.display()))
}

/// The HTTP client that the binary has already.
struct Http(ureq::Agent);

impl HttpClient for Http {
    fn request(
        &self,
        request: Request<BodyWrapper<Bytes>>,
    ) -> Pin<Box<dyn Future<Output = Result<BytesResponse, instant_acme::Error>> + Send>> {
        let agent = self.0.clone();
        Box::pin(async move {
            let (head, body) = request.into_parts();
            let Ok(body) = body.collect().await.map(|body| body.to_bytes());
            let exchange = tokio::task::spawn_blocking(move || -> anyhow::Result<_> {
                let answer = match body.is_empty() {
                    true => agent.run(Request::from_parts(head, ()))?,
                    false => agent.run(Request::from_parts(head, &body[..]))?,
                };
                let (head, mut body) = answer.into_parts();
                Ok(axum::http::Response::from_parts(head, Body::from(body.read_to_vec()?)).into())
            });
            exchange
                .await
                .unwrap_or_else(|panic| Err(panic.into()))
                .map_err(|it| instant_acme::Error::Other(it.into()))
        })
    }
}
