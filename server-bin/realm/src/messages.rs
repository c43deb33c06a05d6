//! What the services say to one another. None of it can be said on the client protocol.
//!
//! A login goes: gateway -`Authenticate`-> account, gateway -`Place`-> balancer -`Admit`-> map.
//! From then on the gateway and the map instance talk directly.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use throng_net::shard::{ClientId, Command, InstanceId};
use throng_net::wire::{Credentials, Reason};
use throng_schema::{EntityId, Frames, Scene};

use crate::bus::{Address, message};
use crate::store::{Character, CharacterId};

/// Why a client is turned away. It reads both parts.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Refusal {
    pub(crate) reason: Reason,
    pub(crate) detail: String,
}

impl Refusal {
    pub(crate) fn new(reason: Reason, detail: impl Into<String>) -> Self {
        Self { reason, detail: detail.into() }
    }

    /// The cause may name files, so it goes to the log and not to the client.
    pub(crate) fn unavailable(cause: impl std::fmt::Display) -> Self {
        tracing::warn!(%cause, "refused a login");
        Self::new(Reason::Unavailable, "the realm cannot take you in just now; try again shortly")
    }

    pub(crate) fn replaced() -> Self {
        Self::new(Reason::Replaced, "this character has logged in from another connection")
    }

    pub(crate) fn shutdown() -> Self {
        Self::new(Reason::Shutdown, "the realm is shutting down")
    }
}

/// One client's connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Session {
    pub(crate) gateway: Address,
    pub(crate) client: ClientId,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Authenticate(pub(crate) Credentials);
message!("account.authenticate": Authenticate => Result<Identity, Refusal>);

/// Not `Debug`, since it holds a secret.
#[derive(Serialize, Deserialize)]
pub(crate) struct Identity {
    pub(crate) character: Character,
    /// What a new guest comes back with.
    pub(crate) token: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Place {
    pub(crate) character: Character,
    pub(crate) session: Session,
    /// The map that the client asked for.
    pub(crate) map: Option<String>,
}
message!("balancer.place": Place => Result<(InstanceId, EntityId), Refusal>);

/// Everyone whom an instance holds, said every heartbeat.
#[derive(Serialize, Deserialize)]
pub(crate) struct Census {
    pub(crate) instance: InstanceId,
    pub(crate) map: String,
    pub(crate) characters: Vec<CharacterId>,
}
message!("balancer.census": Census);

#[derive(Serialize, Deserialize)]
pub(crate) struct Vacated(pub(crate) InstanceId, pub(crate) CharacterId);
message!("balancer.vacated": Vacated);

#[derive(Serialize, Deserialize)]
pub(crate) struct Open {
    pub(crate) map: String,
    pub(crate) player_limit: usize,
}
message!("host.open": Open => Result<InstanceId, String>);

#[derive(Serialize, Deserialize)]
pub(crate) struct Admit {
    pub(crate) character: Character,
    pub(crate) session: Session,
    /// It is sent here only because its avatar is thought to be here.
    pub(crate) takeover: bool,
}
message!("map.admit": Admit => Result<EntityId, Denied>);

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Denied {
    /// Its avatar has left, and is saved: place it afresh.
    Left,
    Full,
    Elsewhere {
        instance: InstanceId,
        map: String,
    },
    Refused(Refusal),
}

/// Ends an instance, if it is still empty.
#[derive(Serialize, Deserialize)]
pub(crate) struct Retire;
message!("map.retire": Retire);

/// A gateway's clients on an instance, said every heartbeat. While it has any, it gets the frames.
#[derive(Serialize, Deserialize)]
pub(crate) struct Attend {
    pub(crate) clients: Vec<(ClientId, CharacterId, EntityId)>,
    pub(crate) wants_keyframe: bool,
}
message!("map.attend": Attend);

#[derive(Serialize, Deserialize)]
pub(crate) struct Commands(pub(crate) Vec<Command>);
message!("map.commands": Commands);

#[derive(Serialize, Deserialize)]
pub(crate) struct Depart(pub(crate) ClientId, pub(crate) CharacterId);
message!("map.depart": Depart);

#[derive(Serialize, Deserialize)]
pub(crate) struct Keyframe(pub(crate) InstanceId, pub(crate) Scene, pub(crate) Arc<Frames>);
message!("gateway.keyframe": Keyframe);

#[derive(Serialize, Deserialize)]
pub(crate) struct Ticked(pub(crate) InstanceId, pub(crate) Arc<Frames>);
message!("gateway.ticked": Ticked);

/// A client has a new avatar, after a fault.
#[derive(Serialize, Deserialize)]
pub(crate) struct Reseat(pub(crate) InstanceId, pub(crate) ClientId, pub(crate) EntityId);
message!("gateway.reseat": Reseat);

#[derive(Serialize, Deserialize)]
pub(crate) struct Dismiss(pub(crate) ClientId, pub(crate) Refusal);
message!("gateway.dismiss": Dismiss);
