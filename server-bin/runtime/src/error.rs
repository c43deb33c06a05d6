//! The error of a start or a stop.

/// Why a realm did not start, or did not stop cleanly.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct RealmError(#[doc(hidden)] pub String);

impl RealmError {
    /// For a service that cannot start.
    pub fn new(cause: impl std::fmt::Display) -> Self {
        Self(cause.to_string())
    }
}
