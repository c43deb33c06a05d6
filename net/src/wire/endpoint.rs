//! Where a server listens, and whom to trust there.

use serde::{Deserialize, Serialize};

use super::{VERSION, hex, unhex};

/// Where a process's HTTP takes WebSockets.
pub const WEBSOCKET_PATH: &str = "/ws";

/// One UDP port, for native clients and browsers alike, and a WebSocket for those that cannot reach it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Endpoint {
    /// `host:port`. An unspecified address stands for the host that answered over HTTP.
    pub quic: String,
    /// The SHA-256 of its certificate, and of the one that comes next.
    pub certificates: Vec<[u8; 32]>,
    /// Whether a browser trusts it by those hashes, and not by its name and its issuer.
    pub pinned: bool,
    /// A `ws://` or `wss://` URL. At `/realm` it may be a path, which follows the HTTP address that answered.
    pub websocket: Option<String>,
}

impl Endpoint {
    /// An endpoint whose certificates are its own making.
    pub fn new(quic: impl ToString, certificates: Vec<[u8; 32]>) -> Self {
        Self { quic: quic.to_string(), certificates, pinned: true, websocket: None }
    }

    /// The same, as told by the process whose own HTTP leads to its gateway.
    pub fn with_own_websocket(self) -> Self {
        Self { websocket: Some(WEBSOCKET_PATH.into()), ..self }
    }
}

/// The JSON at `/realm`: an [`Endpoint`] with its hashes in hex.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Discovery {
    protocol: u32,
    quic: String,
    certificates: Vec<String>,
    pinned: bool,
    websocket: Option<String>,
}

impl Discovery {
    /// Describes a server of this version.
    pub fn new(endpoint: &Endpoint) -> Self {
        let certificates = endpoint.certificates.iter().map(hex).collect();
        let Endpoint { quic, pinned, websocket, .. } = endpoint.clone();
        Self { protocol: VERSION, quic, certificates, pinned, websocket }
    }

    /// What it describes, unless a hash is not 64 hex digits.
    pub fn endpoint(self) -> Option<Endpoint> {
        let certificates = self.certificates.iter().map(|hash| unhex(hash)).collect::<Option<_>>()?;
        Some(Endpoint { quic: self.quic, certificates, pinned: self.pinned, websocket: self.websocket })
    }
}
