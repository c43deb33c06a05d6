//! What the services say to one another. None of it can be said on the client protocol.
//!
//! A login goes: gateway -`Authenticate`-> account, gateway -`Place`-> balancer -`Admit`-> map.
//! From then on the gateway and the map instance talk directly. If the map's host has a gateway of its
//! own, the first gateway -`Invite`-> that one, which asks for the `Place` again when the client comes.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use throng_net::shard::{ClientId, Command, InstanceId};
use throng_net::wire::{Endpoint, Login, Reason};
use throng_schema::{EntityId, Frames, Scene};

use crate::account::{Characters, SessionToken};
use crate::balancer::{Standing, Verdict};
use crate::bus::{Address, message};
use crate::store::{AccountId, Character, CharacterId};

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
        Self::new(Reason::Replaced, "this account has logged in from another connection")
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
pub(crate) struct Authenticate(pub(crate) Login, pub(crate) IpAddr);
message!("account.authenticate": Authenticate => Result<Authenticated, Refusal>);

/// Not `Debug`, since it holds a secret.
#[derive(Serialize, Deserialize)]
pub(crate) struct Authenticated {
    pub(crate) identity: Identity,
    /// What a new guest comes back with.
    pub(crate) token: Option<String>,
    /// What one who gave a password may come back with, in its place.
    pub(crate) session: Option<SessionToken>,
    pub(crate) characters: Characters,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Identity {
    pub(crate) account: AccountId,
    pub(crate) character: Character,
}

/// Where a player wants to be. The balancer chooses whatever is left out.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Goal {
    pub(crate) why: Why,
    pub(crate) map: Option<String>,
    pub(crate) channel: Option<u32>,
    pub(crate) at: Option<[f32; 3]>,
}

impl Goal {
    pub(crate) fn new(why: Why, map: Option<String>) -> Self {
        Self { why, map, channel: None, at: None }
    }
}

/// Only a login waits in the queue.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Why {
    Login,
    /// A login whose turn has come.
    Called,
    /// It came with a ticket for this instance.
    Arrival(InstanceId),
    /// Its connection has outlived its instance.
    Recovery,
    /// It leaves this instance.
    Move(InstanceId, Cause),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Cause {
    Portal,
    Switch,
    Operator,
    Drain,
}

/// The gateway asks again until it is answered, so this is safe to repeat.
#[derive(Serialize, Deserialize)]
pub(crate) struct Place {
    pub(crate) identity: Identity,
    pub(crate) session: Session,
    pub(crate) goal: Goal,
}
message!("balancer.place": Place => Result<Placed, Refusal>);

#[derive(Serialize, Deserialize)]
pub(crate) enum Placed {
    Seated {
        instance: InstanceId,
        avatar: EntityId,
        map: String,
        channel: u32,
    },
    Queued(Standing),
    /// A seat is kept for it behind another gateway.
    Redirect {
        gateway: Address,
        goal: Goal,
    },
}

/// A gateway's clients in the queue, said every heartbeat.
#[derive(Serialize, Deserialize)]
pub(crate) struct Waiting {
    pub(crate) clients: Vec<(ClientId, AccountId, Standing)>,
}
message!("balancer.waiting": Waiting => Vec<Verdict>);

#[derive(Serialize, Deserialize)]
pub(crate) struct StepOut(pub(crate) ClientId, pub(crate) AccountId);
message!("balancer.step_out": StepOut);

/// A waiting client's turn has come.
#[derive(Serialize, Deserialize)]
pub(crate) struct Called(pub(crate) ClientId);
message!("gateway.called": Called);

/// A new balancer asks maps and gateways to say their state now.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct RollCall;
message!("balancer.roll_call": RollCall);

/// Whose a personal or a group's copy of a map is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Owner {
    Character(CharacterId),
    Party(u64),
}

/// What the balancer has decided about an instance. The instance repeats it, for the next balancer.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Charter {
    pub(crate) key: u64,
    pub(crate) host: Address,
    pub(crate) map: String,
    pub(crate) player_limit: usize,
    /// From 1, or 0 if it has an owner.
    pub(crate) channel: u32,
    pub(crate) owner: Option<Owner>,
}

/// Everyone whom an instance holds, said every heartbeat.
#[derive(Serialize, Deserialize)]
pub(crate) struct Census {
    pub(crate) instance: InstanceId,
    pub(crate) charter: Charter,
    pub(crate) characters: Vec<(CharacterId, AccountId)>,
    /// The median time of its ticks since the last census.
    pub(crate) frame: Duration,
    pub(crate) stopping: bool,
    pub(crate) suspects: Vec<Suspected>,
}
message!("balancer.census": Census);

/// A character's impossible inputs since the last census.
#[derive(Serialize, Deserialize)]
pub(crate) struct Suspected {
    pub(crate) account: AccountId,
    pub(crate) name: String,
    pub(crate) count: u64,
    /// Of the latest.
    pub(crate) cause: String,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Vacated {
    pub(crate) instance: InstanceId,
    pub(crate) character: CharacterId,
    /// Its host is stopping, so it keeps its slot in the realm for a while.
    pub(crate) returning: bool,
}
message!("balancer.vacated": Vacated);

/// Parties that have changed, and every party again from time to time.
#[derive(Serialize, Deserialize)]
pub(crate) struct Rosters(pub(crate) Vec<Roster>);
message!("balancer.rosters": Rosters);

/// With no members, the party is over.
#[derive(Serialize, Deserialize)]
pub(crate) struct Roster {
    pub(crate) party: u64,
    pub(crate) members: Vec<CharacterId>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Open(pub(crate) Charter);
message!("host.open": Open => Result<InstanceId, String>);

#[derive(Serialize, Deserialize)]
pub(crate) struct Admit {
    pub(crate) identity: Identity,
    pub(crate) session: Session,
    /// It is sent here only because its avatar is thought to be here.
    pub(crate) takeover: bool,
    pub(crate) at: Option<[f32; 3]>,
    /// Whose the instance is from now on.
    pub(crate) owner: Option<Owner>,
}
message!("map.admit": Admit => Result<EntityId, Denied>);

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Denied {
    /// Its avatar has left, and is saved: place it afresh.
    Left,
    /// It has no room, or is stopping.
    Full,
    Elsewhere(InstanceId),
    Refused(Refusal),
}

/// Takes a session's avatar off the map, and is answered once another instance may claim the character.
#[derive(Serialize, Deserialize)]
pub(crate) struct Fetch {
    pub(crate) character: CharacterId,
    pub(crate) session: Session,
    pub(crate) even_in_a_fight: bool,
}
message!("map.fetch": Fetch => Result<(), Refusal>);

/// Ends a character's session, as if it had left.
#[derive(Serialize, Deserialize)]
pub(crate) struct Evict(pub(crate) CharacterId, pub(crate) Refusal);
message!("map.evict": Evict => ());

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
pub(crate) struct Depart {
    pub(crate) client: ClientId,
    pub(crate) character: CharacterId,
    /// It did not choose to go, so its avatar waits for it.
    pub(crate) lost: bool,
}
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

/// An instance does not have a client that its gateway thinks it has.
#[derive(Serialize, Deserialize)]
pub(crate) struct Missing(pub(crate) InstanceId, pub(crate) ClientId);
message!("gateway.missing": Missing);

#[derive(Serialize, Deserialize)]
pub(crate) struct Dismiss(pub(crate) ClientId, pub(crate) Refusal);
message!("gateway.dismiss": Dismiss);

/// Moves a playing client. The goal's reason is [`Why::Move`].
#[derive(Serialize, Deserialize)]
pub(crate) struct Relocate(pub(crate) ClientId, pub(crate) Goal);
message!("gateway.relocate": Relocate => Result<(), String>);

/// Asks the gateway that a client is about to be sent to for its address and a ticket.
#[derive(Serialize, Deserialize)]
pub(crate) struct Invite(pub(crate) Identity, pub(crate) Goal);
message!("gateway.invite": Invite => Option<(Endpoint, String)>);

/// Ends an account's connections, also those that wait, and voids its tickets.
#[derive(Serialize, Deserialize)]
pub(crate) struct Banish(pub(crate) AccountId, pub(crate) Refusal);
message!("gateway.banish": Banish => ());
