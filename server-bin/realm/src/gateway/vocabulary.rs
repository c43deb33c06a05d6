//! The realm's own commands and events, which follow the game's in the schema, and who gets each.
//!
//! A command or an event is a [`Message`] whose name is also its name in the schema.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use throng_kernel::Game;
use throng_net::shard::{ClientId, InstanceId};
use throng_schema::limits::OWNER_EVENT_BYTES;
use throng_schema::{
    Audience, CommandId, CommandSpec, Delivery, Describe, EntityId, EventId, EventSpec, Payload, Schema,
    record,
};

use super::Gateway;
use crate::RealmError;
use crate::bus::{Address, Message, message};
use crate::denial::{self, Denial};
use crate::messages::Session;
use crate::service::{Context, Module};
use crate::store::{AccountId, CharacterId};

/// [`Services::schema`](crate::Services::schema) of the stock services.
pub fn schema(game: &Game) -> Result<Arc<Schema>, RealmError> {
    Ok(Vocabulary::stock().follow(game.schema())?.schema)
}

/// A client whose login has been accepted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Player {
    pub(crate) account: AccountId,
    pub(crate) character: CharacterId,
    /// The character's.
    pub(crate) name: String,
    pub(crate) session: Session,
    pub(crate) seat: Option<Seat>,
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

    /// Sends it an [event](crate::Services::event), unless this connection has ended or the bus loses it.
    pub fn tell<E: Message, M: Module>(&self, cx: &mut Context<M>, event: &E) {
        tell(cx, self.session, event);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Seat {
    pub(crate) instance: InstanceId,
    pub(crate) avatar: EntityId,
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

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Presence {
    pub(crate) player: Player,
    pub(crate) step: Step,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Step {
    /// Once for each connection, also one that came with a ticket.
    Accepted,
    /// It has a new avatar, on this map or another.
    Entered,
    /// It is gone from this gateway, and another is about to accept it.
    Redirected,
    Left,
}

#[derive(Clone, Copy)]
pub(crate) enum Recipient {
    /// A module of the service that has the client's connection.
    Gateway,
    /// The map instance that has the client's avatar.
    Map,
    Service(Address),
}

type Deliver = fn(&mut Context<Gateway>, Address, Player, &[u8]) -> bool;
type Notify = fn(&mut Context<Gateway>, Address, Presence);

#[derive(Clone, Default)]
pub(crate) struct Vocabulary {
    commands: Vec<(CommandSpec, Recipient, Deliver)>,
    events: Vec<EventSpec>,
    watchers: Vec<(Recipient, Notify)>,
}

impl Vocabulary {
    pub(crate) fn stock() -> Self {
        let mut words = Self::default();
        words.event::<Denied>();
        words.event::<Confirmed>();
        super::entry::vocabulary(&mut words);
        crate::account::vocabulary(&mut words);
        crate::balancer::vocabulary(&mut words);
        crate::chat::vocabulary(&mut words);
        crate::party::vocabulary(&mut words);
        crate::trade::vocabulary(&mut words);
        crate::library::courier::vocabulary(&mut words);
        crate::map::vocabulary(&mut words);
        words
    }

    /// The recipient gets each as an [`Asked<C>`].
    pub(crate) fn command<C: Message + Describe>(&mut self, recipient: Recipient) {
        let deliver: Deliver = |cx, to, player, payload| {
            throng_schema::decode::<C>(payload)
                .is_ok_and(|command| cx.try_send(to, Asked { player, command }).is_ok())
        };
        self.commands.push((CommandSpec::new(C::NAME, C::describe(), Delivery::Realm), recipient, deliver));
    }

    pub(crate) fn event<E: Message + Describe>(&mut self) {
        self.events.push(EventSpec::new(E::NAME, E::describe(), Audience::Owner));
    }

    /// The recipient gets each [`Presence`] as an `M`, since only one module of a service can route a name.
    pub(crate) fn watch_as<M: Message + From<Presence>>(&mut self, recipient: Recipient) {
        self.watchers.push((recipient, |cx, to, presence| cx.send(to, M::from(presence))));
    }

    pub(crate) fn follow(self, game: &Schema) -> Result<Switchboard, RealmError> {
        let taken = |what, name| {
            RealmError(format!("the {what} `{name}` is also the game's or the realm's; use another name"))
        };
        let mut schema = game.clone();
        let (mut commands, mut events) = (BTreeMap::new(), BTreeMap::new());
        for (spec, recipient, deliver) in self.commands {
            if schema.command(&spec.name).is_some() {
                return Err(taken("command", spec.name));
            }
            commands.insert(CommandId(schema.commands.len() as u16), (recipient, deliver));
            schema.commands.push(spec);
        }
        for spec in self.events {
            if schema.event(&spec.name).is_some() {
                return Err(taken("event", spec.name));
            }
            events.insert(spec.name.clone(), EventId(schema.events.len() as u16));
            schema.events.push(spec);
        }
        Ok(Switchboard { schema: Arc::new(schema), commands, events, watchers: self.watchers })
    }
}

/// A vocabulary with its place in one game's schema.
#[derive(Clone)]
pub(crate) struct Switchboard {
    pub(crate) schema: Arc<Schema>,
    commands: BTreeMap<CommandId, (Recipient, Deliver)>,
    events: BTreeMap<String, EventId>,
    watchers: Vec<(Recipient, Notify)>,
}

impl Recipient {
    fn address(self, player: &Player) -> Option<Address> {
        match self {
            Self::Gateway => Some(player.session.gateway),
            Self::Map => player.seat.map(|seat| Address::map(seat.instance)),
            Self::Service(address) => Some(address),
        }
    }
}

impl Switchboard {
    pub(super) fn route(
        &self,
        cx: &mut Context<Gateway>,
        player: &Player,
        command: CommandId,
        payload: &[u8],
    ) -> Result<(), Denial> {
        let (recipient, deliver) = self.commands.get(&command).ok_or(denial::NOT_TAKEN)?;
        let to = recipient.address(player).ok_or(denial::NO_MAP)?;
        deliver(cx, to, player.clone(), payload).then_some(()).ok_or(denial::UNAVAILABLE)
    }

    pub(super) fn notify(&self, cx: &mut Context<Gateway>, player: &Player, step: Step) {
        for (recipient, notify) in &self.watchers {
            if let Some(to) = recipient.address(player) {
                notify(cx, to, Presence { player: player.clone(), step });
            }
        }
    }

    /// `None`, loudly, for what no client could read.
    pub(super) fn event(&self, name: &str, payload: &[u8]) -> Option<EventId> {
        let event = self.events.get(name).copied().filter(|_| payload.len() <= OWNER_EVENT_BYTES);
        if event.is_none() {
            tracing::error!(name, bytes = payload.len(), "dropped an event that is unknown or too long");
        }
        event
    }
}

record! {
    #[derive(Debug, Serialize, Deserialize)]
    pub(crate) struct Denied { pub(crate) command: String, pub(crate) reason: String, pub(crate) code: String }
}
message!("denied": Denied);

impl Denied {
    pub(super) fn new(command: &str, Denial { code, reason }: Denial) -> Self {
        Self { command: command.into(), reason: reason.into(), code: code.into() }
    }
}

record! {
    #[derive(Debug, Serialize, Deserialize)]
    pub(crate) struct Confirmed { pub(crate) command: String, pub(crate) name: String }
}
message!("confirmed": Confirmed);

/// An event for some of a gateway's clients, or for all.
#[derive(Serialize, Deserialize)]
pub(super) struct Tell {
    pub(super) clients: Option<Vec<ClientId>>,
    pub(super) event: String,
    pub(super) payload: Payload,
}
message!("gateway.tell": Tell);

impl Tell {
    pub(super) fn new<E: Message>(clients: Option<Vec<ClientId>>, event: &E) -> Self {
        Self { clients, event: E::NAME.into(), payload: throng_schema::encode(event) }
    }
}

pub(crate) fn tell<E: Message, M: Module>(cx: &mut Context<M>, session: Session, event: &E) {
    cx.send(session.gateway, Tell::new(Some(vec![session.client]), event));
}

/// One message for each gateway.
pub(crate) fn tell_each<E: Message, M: Module>(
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

/// Sends an [event](crate::Services::event) to every client whose login has been accepted.
pub fn tell_all<E: Message, M: Module>(cx: &mut Context<M>, event: &E) {
    for gateway in cx.directory().all("gateway") {
        cx.send(gateway, Tell::new(None, event));
    }
}

/// Tells a player why the command `C` was refused.
pub(crate) fn deny<C: Message, M: Module>(cx: &mut Context<M>, session: Session, denial: Denial) {
    tell(cx, session, &Denied::new(C::NAME, denial));
}

/// Tells a player that the command `C` was carried out on the character of this name.
pub(crate) fn confirm<C: Message, M: Module>(cx: &mut Context<M>, session: Session, name: &str) {
    tell(cx, session, &Confirmed { command: C::NAME.into(), name: name.into() });
}
