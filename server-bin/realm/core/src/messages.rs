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
use throng_runtime::{AccountId, Address, CharacterId, Session, message};
use throng_schema::{EntityId, Frames, Scene, record};
use throng_store::internal::Character;

/// Why a client is turned away. It reads both parts.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Refusal {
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

#[derive(Serialize, Deserialize)]
pub struct Authenticate(pub Login, pub IpAddr);
message!("account.authenticate": Authenticate => Result<Authenticated, Refusal>);

/// Not `Debug`, since it holds a secret.
#[derive(Serialize, Deserialize)]
pub struct Authenticated {
    pub identity: Identity,
    /// What a new guest comes back with.
    pub token: Option<String>,
    /// What one who gave a password may come back with, in its place.
    pub session: Option<SessionToken>,
    pub characters: Characters,
}

record! {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    pub struct Listed { pub name: String, pub(crate) avatar: Option<String>, pub(crate) map: Option<String> }
}

record! {
    #[derive(Debug, Serialize, Deserialize)]
    pub struct Characters { pub limit: u32, pub characters: Vec<Listed> }
}
message!("characters": Characters);

record! {
    /// An event, and no part of `Accepted`: a client that holds the password does better to reconnect with that.
    #[derive(Serialize, Deserialize)]
    pub struct SessionToken { pub token: String }
}
message!("session": SessionToken);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Identity {
    pub account: AccountId,
    pub character: Character,
}

/// Where a player wants to be. The balancer chooses whatever is left out.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Goal {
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
    /// Its map has new terrain.
    Reload,
}

/// The gateway asks again until it is answered, so this is safe to repeat.
#[derive(Serialize, Deserialize)]
pub struct Place {
    pub(crate) identity: Identity,
    pub(crate) session: Session,
    pub(crate) goal: Goal,
}
message!("balancer.place": Place => Result<Placed, Refusal>);

#[derive(Serialize, Deserialize)]
pub enum Placed {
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

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Standing {
    /// When it joined, in microseconds. No two are equal.
    pub(crate) stamp: u64,
    pub(crate) position: u32,
    pub(crate) wait_seconds: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Verdict {
    Go,
    Wait(Standing),
    /// A newer connection of the account has its place.
    Replaced,
    Full,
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

/// A new balancer asks maps, gateways and the service of groups to say their state now.
#[derive(Clone, Serialize, Deserialize)]
pub struct RollCall;
message!("balancer.roll_call": RollCall);

/// Whose a personal or a group's copy of a map is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Owner {
    Character(CharacterId),
    Group(u64),
}

/// What the balancer has decided about an instance. The instance repeats it, for the next balancer.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct InstanceSpec {
    pub key: u64,
    pub(crate) host: Address,
    pub(crate) map: String,
    pub player_limit: usize,
    /// From 1, or 0 if it has an owner.
    pub(crate) channel: u32,
    pub(crate) owner: Option<Owner>,
}

/// Everyone whom an instance holds, said every heartbeat.
#[derive(Serialize, Deserialize)]
pub struct Census {
    pub instance: InstanceId,
    pub spec: InstanceSpec,
    pub characters: Vec<(CharacterId, AccountId)>,
    /// The median time of its ticks since the last census.
    pub frame: Duration,
    /// It takes no newcomers and will end, since its host stops or its terrain is outdated.
    pub stopping: bool,
    pub suspects: Vec<Suspected>,
}
message!("balancer.census": Census);

/// A character's impossible inputs since the last census.
#[derive(Serialize, Deserialize)]
pub struct Suspected {
    pub(crate) account: AccountId,
    pub(crate) name: String,
    pub(crate) count: u64,
    /// Of the latest.
    pub(crate) cause: String,
}

#[derive(Serialize, Deserialize)]
pub struct Vacated {
    pub instance: InstanceId,
    pub character: CharacterId,
    /// Its host is stopping, so it keeps its slot in the realm for a while.
    pub returning: bool,
}
message!("balancer.vacated": Vacated);

/// Tells the [balancer](Address::BALANCER) who travels together. Members of a group share a channel, and a copy of
/// a dungeon. Say each group when it changes, and all at a [`RollCall`] and several times a minute.
#[derive(Serialize, Deserialize)]
pub struct Rosters(pub Vec<Roster>);
message!("balancer.rosters": Rosters);

/// One group of players.
#[derive(Serialize, Deserialize)]
pub struct Roster {
    /// Its service's number for it.
    pub group: u64,
    /// With none, the group is over.
    pub members: Vec<CharacterId>,
}

#[derive(Serialize, Deserialize)]
pub struct Open(pub InstanceSpec);
message!("host.open": Open => Result<InstanceId, String>);

#[derive(Serialize, Deserialize)]
pub struct Admit {
    pub identity: Identity,
    pub(crate) session: Session,
    /// It is sent here only because its avatar is thought to be here.
    pub(crate) takeover: bool,
    pub(crate) at: Option<[f32; 3]>,
    /// Whose the instance is from now on.
    pub(crate) owner: Option<Owner>,
}
message!("map.admit": Admit => Result<EntityId, Denied>);

#[derive(Debug, Serialize, Deserialize)]
pub enum Denied {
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
pub struct Retire;
message!("map.retire": Retire);

/// A gateway's clients on an instance, said every heartbeat. While it has any, it gets the frames.
#[derive(Serialize, Deserialize)]
pub struct Attend {
    pub(crate) clients: Vec<(ClientId, CharacterId, EntityId)>,
    pub wants_keyframe: bool,
}
message!("map.attend": Attend);

#[derive(Serialize, Deserialize)]
pub struct Commands(pub(crate) Vec<Command>);
message!("map.commands": Commands);

#[derive(Serialize, Deserialize)]
pub struct Depart {
    pub(crate) client: ClientId,
    pub character: CharacterId,
    /// It did not choose to go, so its avatar waits for it.
    pub(crate) lost: bool,
}
message!("map.depart": Depart);

#[derive(Serialize, Deserialize)]
pub struct Keyframe(pub InstanceId, pub Scene, pub Arc<Frames>);
message!("gateway.keyframe": Keyframe);

#[derive(Serialize, Deserialize)]
pub struct Ticked(pub InstanceId, pub Arc<Frames>);
message!("gateway.ticked": Ticked);

/// The instance is overloaded, so its clients go without far detail for a little over a heartbeat.
#[derive(Serialize, Deserialize)]
pub struct ShedDetail(pub InstanceId);
message!("gateway.shed_detail": ShedDetail);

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
pub struct Invite(pub(crate) Identity, pub(crate) Goal);
message!("gateway.invite": Invite => Option<(Endpoint, String)>);

/// Ends an account's connections, also those that wait, and voids its tickets.
#[derive(Serialize, Deserialize)]
pub(crate) struct KickAccount(pub(crate) AccountId, pub(crate) Refusal);
message!("gateway.banish": KickAccount => ());
