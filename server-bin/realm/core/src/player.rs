//! Players as services see them: who they are, what they ask, and how to tell them something.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use throng_net::shard::{ClientId, InstanceId};
use throng_runtime::{AccountId, CharacterId, Context, Message, Module, Session, message};
use throng_schema::{EntityId, Payload, record};

use crate::denial::Denial;

/// A client whose login has been accepted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Player {
    /// The account that logged in.
    pub account: AccountId,
    /// The character that it plays.
    pub character: CharacterId,
    /// The character's.
    pub name: String,
    /// Its connection.
    pub session: Session,
    /// `None` until it is on a map.
    pub seat: Option<Seat>,
}

impl Player {
    /// Its character's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its row in the table `accounts`.
    pub fn account_id(&self) -> i64 {
        self.account.0
    }

    /// Its row in the table `characters`.
    pub fn character_id(&self) -> i64 {
        self.character.0
    }

    /// Sends it an [event](crate::ServiceRegistry::event), unless this connection has ended or the bus loses it.
    pub fn tell<E: Message, M: Module>(&self, cx: &mut Context<M>, event: &E) {
        tell(cx, self.session, event);
    }
}

/// Where a player is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Seat {
    /// Its map instance.
    pub instance: InstanceId,
    /// Its entity there.
    pub avatar: EntityId,
}

/// A client's command, as its recipient gets it.
#[derive(Serialize, Deserialize)]
pub struct Asked<C> {
    /// Who sent it.
    pub player: Player,
    /// It fits the schema, and nothing else about it has been checked.
    pub command: C,
}

impl<C: Message> Message for Asked<C> {
    const NAME: &'static str = C::NAME;
}

/// The [event](crate::Routes::on_event) that a gateway raises for its modules as a client comes, moves and goes.
#[derive(Clone)]
pub struct Presence {
    /// Who it is.
    pub player: Player,
    /// What has happened.
    pub step: PresenceChange,
}

/// What a [`Presence`] tells of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PresenceChange {
    /// Once for each connection, also one that came with a ticket.
    Accepted,
    /// It has a new avatar, on this map or another.
    Entered,
    /// It is gone from this gateway, and another is about to accept it.
    Redirected,
    /// Its connection has ended.
    Left,
}

record! {
    #[derive(Debug, Serialize, Deserialize)]
    pub struct Denied { pub command: String, pub reason: String, pub code: String }
}
message!("denied": Denied);

impl Denied {
    pub(crate) fn new(command: &str, Denial { code, reason }: Denial) -> Self {
        Self { command: command.into(), reason: reason.into(), code: code.into() }
    }
}

record! {
    #[derive(Debug, Serialize, Deserialize)]
    pub struct Confirmed { pub(crate) command: String, pub name: String }
}
message!("confirmed": Confirmed);

/// An event for some of a gateway's clients, or for all.
#[derive(Serialize, Deserialize)]
pub(crate) struct Tell {
    pub(crate) clients: Option<Vec<ClientId>>,
    pub(crate) event: String,
    pub(crate) payload: Payload,
}
message!("gateway.tell": Tell);

impl Tell {
    pub(crate) fn new<E: Message>(clients: Option<Vec<ClientId>>, event: &E) -> Self {
        Self { clients, event: E::NAME.into(), payload: throng_schema::encode(event) }
    }
}

/// Sends an [event](crate::ServiceRegistry::event) to one connection.
pub fn tell<E: Message, M: Module>(cx: &mut Context<M>, session: Session, event: &E) {
    cx.send(session.gateway, Tell::new(Some(vec![session.client]), event));
}

/// The same for many, with one message for each gateway.
pub fn tell_each<E: Message, M: Module>(
    cx: &mut Context<M>,
    sessions: impl IntoIterator<Item = Session>,
    event: &E,
) {
    let mut gateways = BTreeMap::<_, Vec<_>>::new();
    sessions
        .into_iter()
        .for_each(|session| gateways.entry(session.gateway).or_default().push(session.client));
    for (gateway, clients) in gateways {
        cx.send(gateway, Tell::new(Some(clients), event));
    }
}

/// Sends an [event](crate::ServiceRegistry::event) to every client whose login has been accepted.
pub fn tell_all<E: Message, M: Module>(cx: &mut Context<M>, event: &E) {
    for gateway in cx.directory().all("gateway") {
        cx.send(gateway, Tell::new(None, event));
    }
}

/// Tells a player why the command `C` was refused.
pub fn deny<C: Message, M: Module>(cx: &mut Context<M>, session: Session, denial: Denial) {
    tell(cx, session, &Denied::new(C::NAME, denial));
}

/// Does as [`confirm`] or [`deny`], for a command that is known by its name.
pub fn answer<M: Module>(
    cx: &mut Context<M>,
    session: Session,
    command: &str,
    verdict: Result<&str, Denial>,
) {
    match verdict {
        Ok(name) => tell(cx, session, &Confirmed { command: command.into(), name: name.into() }),
        Err(denial) => tell(cx, session, &Denied::new(command, denial)),
    }
}

/// Tells a player that the command `C` was carried out on the character of this name.
pub fn confirm<C: Message, M: Module>(cx: &mut Context<M>, session: Session, name: &str) {
    tell(cx, session, &Confirmed { command: C::NAME.into(), name: name.into() });
}
