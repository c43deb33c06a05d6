//! A realm's HTTP side: where its QUIC port is, whom to trust, and its terrain.

use std::{
    io,
    net::{SocketAddr, ToSocketAddrs},
};

use throng_net::wire::{Closed, Discovery, VERSION};
use ureq::{Agent, http::Uri};

use crate::limits::{DISCOVERY_BYTES, DOWNLOAD_TIMEOUT, HTTP_TIMEOUT};

/// Why a client cannot reach or use a realm.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The server's address is not of the right form.
    #[error("{0:?} is not a server's address, which looks like http://HOST:PORT")]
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

/// A realm that has been found.
#[derive(Clone, Debug)]
pub struct Server {
    base: String,
    agent: Agent,
    quic: SocketAddr,
    certificates: Vec<[u8; 32]>,
}

impl Server {
    /// Asks the realm at `http://HOST:PORT`. The certificate is trusted as far as that answer is.
    pub fn discover(url: &str) -> Result<Self, Error> {
        let base = url.trim_end_matches('/');
        let base = if url.contains("://") { base.to_owned() } else { format!("http://{base}") };
        let uri = base.parse::<Uri>().ok().filter(|uri| uri.scheme_str() == Some("http"));
        let host = uri.as_ref().and_then(Uri::host).ok_or_else(|| Error::Address(url.to_owned()))?;
        // A proxy would not carry the QUIC that follows.
        let config = Agent::config_builder()
            .proxy(None)
            .max_redirects(0)
            .timeout_connect(Some(HTTP_TIMEOUT))
            .timeout_recv_response(Some(HTTP_TIMEOUT))
            .timeout_recv_body(Some(DOWNLOAD_TIMEOUT));
        let agent = Agent::from(config.build());

        let url = format!("{base}/realm");
        let unusable = |cause: String| Error::Answer { url: url.clone(), cause };
        let answer: serde_json::Value = serde_json::from_slice(&get(&agent, &url, DISCOVERY_BYTES)?)
            .map_err(|error| unusable(format!("it is not JSON: {error}")))?;
        // The version is read first, since the rest may differ with it.
        if let Some(other) = answer["protocol"].as_u64().filter(|&protocol| protocol != u64::from(VERSION)) {
            return Err(Error::Version(other as u32));
        }
        let discovery: Discovery =
            serde_json::from_value(answer).map_err(|error| unusable(error.to_string()))?;
        let endpoint = discovery
            .endpoint()
            .ok_or_else(|| unusable("a certificate's hash is not 64 hex digits".to_owned()))?;
        let quic = resolve(&endpoint.quic, host)
            .map_err(|error| unusable(format!("the QUIC address {:?}: {error}", endpoint.quic)))?;
        Ok(Self { base, agent, quic, certificates: endpoint.certificates })
    }

    /// Where it listens for QUIC.
    pub fn quic(&self) -> SocketAddr {
        self.quic
    }

    /// The SHA-256 of each certificate that it may show.
    pub fn certificates(&self) -> &[[u8; 32]] {
        &self.certificates
    }

    pub(crate) fn url(&self, path: &str) -> String {
        format!("{}/{path}", self.base)
    }

    pub(crate) fn get(&self, url: &str, limit: u64) -> Result<Vec<u8>, Error> {
        get(&self.agent, url, limit)
    }
}

fn get(agent: &Agent, url: &str, limit: u64) -> Result<Vec<u8>, Error> {
    let answer = agent
        .get(url)
        .call()
        .and_then(|answer| answer.into_body().into_with_config().limit(limit).read_to_vec());
    answer.map_err(|error| {
        let url = url.to_owned();
        match error {
            ureq::Error::Io(error) => Error::Unreachable { url, cause: error.to_string() },
            ureq::Error::StatusCode(status) => Error::Answer { url, cause: format!("HTTP status {status}") },
            ureq::Error::BodyExceedsLimit(_) => {
                Error::Answer { url, cause: format!("it is over {limit} bytes") }
            }
            error => Error::Unreachable { url, cause: error.to_string() },
        }
    })
}

fn resolve(announced: &str, http_host: &str) -> io::Result<SocketAddr> {
    let none = || io::Error::other("the host has no address of that kind");
    let address = announced.to_socket_addrs()?.next().ok_or_else(none)?;
    if !address.ip().is_unspecified() {
        return Ok(address);
    }
    // A server on every IPv6 address usually takes IPv4 too, but never the other way round.
    let mut candidates = format!("{http_host}:{}", address.port()).to_socket_addrs()?;
    candidates.find(|candidate| candidate.is_ipv4() || address.is_ipv6()).ok_or_else(none)
}
