//! Where a server listens, and whom to trust there.

use serde::{Deserialize, Serialize};

use super::{VERSION, hex, unhex};

/// One UDP port, for native clients and browsers alike.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Endpoint {
    /// `host:port`. An unspecified address stands for the host that answered over HTTP.
    pub quic: String,
    /// The SHA-256 of its certificate, and of the one that comes next.
    pub certificates: Vec<[u8; 32]>,
    /// Whether a browser trusts it by those hashes, and not by its name and its issuer.
    pub pinned: bool,
}

impl Endpoint {
    /// An endpoint whose certificates are its own making.
    pub fn new(quic: impl ToString, certificates: Vec<[u8; 32]>) -> Self {
        Self { quic: quic.to_string(), certificates, pinned: true }
    }
}

/// The JSON at `/realm`: an [`Endpoint`] with its hashes in hex.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Discovery {
    protocol: u32,
    quic: String,
    certificates: Vec<String>,
    pinned: bool,
}

impl Discovery {
    /// Describes a server of this version.
    pub fn new(endpoint: &Endpoint) -> Self {
        let certificates = endpoint.certificates.iter().map(hex).collect();
        Self { protocol: VERSION, quic: endpoint.quic.clone(), certificates, pinned: endpoint.pinned }
    }

    /// What it describes, unless a hash is not 64 hex digits.
    pub fn endpoint(self) -> Option<Endpoint> {
        let certificates = self.certificates.iter().map(|hash| unhex(hash)).collect::<Option<_>>()?;
        Some(Endpoint { quic: self.quic, certificates, pinned: self.pinned })
    }
}
