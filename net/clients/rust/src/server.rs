//! A realm's HTTP side: where its QUIC port is, whom to trust, and its terrain.

use std::{
    fmt, io,
    net::SocketAddr,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
        mpsc,
    },
    thread,
    time::Duration,
};

use throng_net::wire::{Closed, Discovery, Endpoint, Reason, VERSION};
use ureq::{Agent, http::Uri};

use crate::{
    Destination,
    background::Background,
    limits::{ADDRESSES, DISCOVERY_BYTES, DOWNLOAD_TIMEOUT, HTTP_TIMEOUT},
    lookup::look_up,
};

/// How long one address has to itself before the next is asked too. A host that has died may never refuse.
const HEAD_START: Duration = Duration::from_millis(300);
/// How long an answer serves all who reconnect. It outlasts a slow game's frame.
const FRESH: Duration = Duration::from_millis(750);
/// Places that are looked up at once.
const LOOKUPS: usize = 64;

/// Why a client cannot reach or use a realm.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The server's address is not of the right form.
    #[error("{0:?} is not a server's address, which looks like http://HOST:PORT or https://HOST")]
    Address(String),
    /// An HTTP request failed.
    #[error("cannot reach {url}: {cause}")]
    Unreachable {
        /// What was asked for.
        url: String,
        /// What went wrong.
        cause: String,
    },
    /// An HTTP answer is not what a realm gives.
    #[error("{url} gave an answer that cannot be used: {cause}")]
    Answer {
        /// What was asked for.
        url: String,
        /// What is wrong with it.
        cause: String,
    },
    /// The server speaks this other version.
    #[error("the server speaks protocol {0}, and this client {VERSION}")]
    Version(u32),
    /// The system refused a socket or a thread.
    #[error("cannot open a connection: {0}")]
    System(String),
    /// The server did not let the client in.
    #[error("cannot enter: {0}")]
    Refused(Closed),
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::System(error.to_string())
    }
}

/// A realm that has been found. Clones share what they learn.
#[derive(Clone)]
pub struct Server {
    site: Arc<Site>,
    #[doc(hidden)]
    pub door: Door,
    doors: Background<Destination, Door>,
}

/// Where to connect, and whom to trust there.
#[derive(Clone)]
#[doc(hidden)]
pub struct Door {
    pub address: SocketAddr,
    pub certificates: Vec<[u8; 32]>,
    pub websocket: Option<String>,
}

/// The realm's HTTP addresses.
struct Site {
    bases: Vec<Base>,
    /// The one that answered last.
    favourite: AtomicUsize,
    /// The family of the last QUIC address, which is tried first: bots keep one socket for all their connections.
    uses_ipv6: AtomicBool,
}

struct Base {
    /// Without its last slash.
    url: String,
    host: String,
    agent: Agent,
}

impl Server {
    /// Asks the realm at `https://HOST` or `http://HOST:PORT`, or at whichever answers of several with commas
    /// between them. The QUIC certificate is trusted as far as that answer is. HTTPS is verified against the
    /// system's roots, or those in the file that `SSL_CERT_FILE` names.
    pub fn discover(urls: &str) -> Result<Self, Error> {
        let bases = urls.split(',').map(|url| Base::new(url.trim())).collect::<Result<Vec<_>, _>>()?;
        if bases.len() > ADDRESSES {
            return Err(Error::System(format!(
                "a realm may have {ADDRESSES} addresses, not {}",
                bases.len()
            )));
        }
        let site = Arc::new(Site { bases, favourite: 0.into(), uses_ipv6: false.into() });
        Ok(Self { door: site.discover(0)?, site, doors: Background::new(LOOKUPS, [FRESH; 2]) })
    }

    /// Where it listened for QUIC when it was found.
    pub fn quic(&self) -> SocketAddr {
        self.door.address
    }

    /// The SHA-256 of each certificate that it might show then.
    pub fn certificates(&self) -> &[[u8; 32]] {
        &self.door.certificates
    }

    /// The way to a destination, once it has been looked up. It does not block.
    #[doc(hidden)]
    pub fn door(&self, destination: &Destination) -> Option<Result<Door, Closed>> {
        let door = self.doors.poll(destination, || {
            let site = self.site.clone();
            move |destination: &_| {
                let favourite = site.favourite.load(Relaxed);
                match destination {
                    // The last to answer has led to a connection that failed, so it is asked last.
                    Destination::Realm => site.discover(favourite + 1),
                    Destination::Endpoint(to) => site.resolve(to.clone(), favourite).map_err(Error::System),
                }
            }
        });
        let explain = |error| {
            let reason = if let Error::Version(_) = error { Reason::Version } else { Reason::Unavailable };
            Closed::new(reason, error.to_string())
        };
        door.map_err(explain).transpose()
    }

    /// The URL that answered, and its answer.
    pub(crate) fn get(&self, path: &str, limit: u64) -> Result<(String, Vec<u8>), Error> {
        let (Site { bases, favourite, .. }, mut errors) = (&*self.site, Vec::new());
        for base in bases.iter().cycle().skip(favourite.load(Relaxed)).take(bases.len()) {
            match base.get(path, limit) {
                Ok(answer) => return Ok(answer),
                Err(error) => errors.push(error),
            }
        }
        Err(most_telling(errors))
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.site.bases.iter().map(|base| &base.url)).finish()
    }
}

impl Site {
    fn discover(self: &Arc<Self>, first: usize) -> Result<Door, Error> {
        let ((answer, answers), count, mut errors) = (mpsc::channel(), self.bases.len(), Vec::new());
        let mut turns = (first..first + count).map(|turn| turn % count);
        while errors.len() < count {
            if let Some(index) = turns.next() {
                let (site, answer) = (self.clone(), answer.clone());
                thread::Builder::new().spawn(move || drop(answer.send((index, site.ask(index)))))?;
            }
            match answers.recv_timeout(HEAD_START) {
                Ok((index, Ok(door))) => {
                    self.favourite.store(index, Relaxed);
                    return Ok(door);
                }
                Ok((_, Err(error))) => errors.push(error),
                Err(_) => {}
            }
        }
        Err(most_telling(errors))
    }

    fn ask(&self, index: usize) -> Result<Door, Error> {
        let (url, answer) = self.bases[index].get("realm", DISCOVERY_BYTES)?;
        let unusable = |cause: String| Error::Answer { url: url.clone(), cause };
        let answer: serde_json::Value =
            serde_json::from_slice(&answer).map_err(|error| unusable(format!("it is not JSON: {error}")))?;
        // The version is read first, since the rest may differ with it.
        if let Some(other) = answer["protocol"].as_u64().filter(|&protocol| protocol != u64::from(VERSION)) {
            return Err(Error::Version(other as u32));
        }
        let discovery: Discovery =
            serde_json::from_value(answer).map_err(|error| unusable(error.to_string()))?;
        let endpoint = discovery
            .endpoint()
            .ok_or_else(|| unusable("a certificate's hash is not 64 hex digits".into()))?;
        self.resolve(endpoint, index).map_err(unusable)
    }

    /// `base` is the one that told of it.
    fn resolve(&self, endpoint: Endpoint, base: usize) -> Result<Door, String> {
        let address = look_up(&endpoint.quic, &self.bases[base].host, self.uses_ipv6.load(Relaxed));
        let address = address.map_err(|error| format!("the QUIC address {:?}: {error}", endpoint.quic))?;
        self.uses_ipv6.store(address.is_ipv6(), Relaxed);
        let own = self.bases[base].url.replacen("http", "ws", 1);
        let websocket = endpoint.websocket.map(|url| if url.starts_with('/') { own + &url } else { url });
        Ok(Door { address, certificates: endpoint.certificates, websocket })
    }
}

/// An address that answered says more than one that did not.
fn most_telling(errors: Vec<Error>) -> Error {
    let first = errors.into_iter().min_by_key(|error| matches!(error, Error::Unreachable { .. }));
    first.expect("a realm has an address")
}

impl Base {
    fn new(url: &str) -> Result<Self, Error> {
        let whole = url.trim_end_matches('/');
        let whole = if url.contains("://") { whole.to_owned() } else { format!("http://{whole}") };
        let uri = whole.parse::<Uri>().ok().filter(|uri| matches!(uri.scheme_str(), Some("http" | "https")));
        let (uri, host) = uri
            .as_ref()
            .and_then(|uri| Some((uri, uri.host()?)))
            .ok_or_else(|| Error::Address(url.to_owned()))?;
        let config = crate::http::config(uri)?
            .timeout_connect(Some(HTTP_TIMEOUT))
            .timeout_recv_response(Some(HTTP_TIMEOUT))
            .timeout_recv_body(Some(DOWNLOAD_TIMEOUT));
        Ok(Self { url: whole, host: host.to_owned(), agent: config.build().into() })
    }

    /// The URL that was asked, and its answer.
    fn get(&self, path: &str, limit: u64) -> Result<(String, Vec<u8>), Error> {
        let url = format!("{}/{path}", self.url);
        let unusable = |cause| Error::Answer { url: url.clone(), cause };
        let explain = |error| match error {
            ureq::Error::Io(error) => Error::Unreachable { url: url.clone(), cause: error.to_string() },
            ureq::Error::StatusCode(status) => unusable(format!("HTTP status {status}")),
            ureq::Error::BodyExceedsLimit(_) => unusable(format!("it is over {limit} bytes")),
            error => Error::Unreachable { url: url.clone(), cause: error.to_string() },
        };
        let answer = self.agent.get(&url).call().map_err(explain)?;
        if let Some(to) = answer.headers().get("location").filter(|_| answer.status().is_redirection()) {
            return Err(unusable(format!("it redirects to {to:?}, and redirects are not followed")));
        }
        let bytes = answer.into_body().into_with_config().limit(limit).read_to_vec().map_err(explain)?;
        Ok((url, bytes))
    }
}
