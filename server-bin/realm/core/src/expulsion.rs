//! The call with which the account service and the console have the balancer end an account's play.

use serde::{Deserialize, Serialize};
use throng_runtime::{AccountId, message};

use crate::messages::Refusal;

/// Ends an account's connections, if it has any, and takes its avatar off the map.
#[derive(Serialize, Deserialize)]
pub(crate) struct Expel(pub(crate) AccountId, pub(crate) Refusal);
message!("balancer.expel": Expel => Result<(), String>);
