//! The realm's own commands and events, which follow the game's in the schema, and who gets each.
//!
//! A command or an event is a [`Message`] whose name is also its name in the schema.

use std::collections::BTreeMap;
use std::sync::Arc;

use throng_runtime::bus::Envelope;
use throng_runtime::{Address, BusError, Context, Message, Module, RealmError, Time};
use throng_schema::limits::OWNER_EVENT_BYTES;
use throng_schema::{Audience, CommandId, CommandSpec, Delivery, Describe, EventId, EventSpec, Schema};

use crate::denial::{self, Denial};
use crate::limits::SILENCE;
use crate::player::{Asked, Player};

/// Who gets a client's command.
#[derive(Clone, Copy)]
pub enum Recipient {
    /// A module of the service that has the client's connection.
    Gateway,
    /// A module of the map instance that has the client's avatar.
    Map,
    /// Any other service.
    Service(Address),
}

impl From<Address> for Recipient {
    fn from(address: Address) -> Self {
        Self::Service(address)
    }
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

/// Puts a player's command into an envelope for an address.
type Wrap = fn(Address, Player, &[u8]) -> Option<Envelope>;

#[derive(Clone, Default)]
pub struct Vocabulary {
    /// One that the role leaves out has no recipient. It stays in the schema, which all gateways must share.
    pub(crate) commands: Vec<(CommandSpec, Option<Recipient>, Wrap)>,
    events: Vec<EventSpec>,
}

impl Vocabulary {
    /// The recipient gets each as an [`Asked<C>`].
    pub(crate) fn command<C: Message + Describe>(&mut self, recipient: Recipient) {
        let wrap: Wrap = |to, player, payload| {
            let command = throng_schema::decode::<C>(payload).ok()?;
            Some(Envelope::new(player.session.gateway, to, Asked { player, command }))
        };
        self.commands.push((
            CommandSpec::new(C::NAME, C::describe(), Delivery::Realm),
            Some(recipient),
            wrap,
        ));
    }

    pub(crate) fn event<E: Message + Describe>(&mut self) {
        self.events.push(EventSpec::new(E::NAME, E::describe(), Audience::Owner));
    }

    pub fn follow(self, game: &Schema) -> Result<CommandRouter, RealmError> {
        let taken = |what, name| {
            RealmError(format!("the {what} `{name}` is also the game's or the realm's; use another name"))
        };
        let mut schema = game.clone();
        let (mut commands, mut events) = (BTreeMap::new(), BTreeMap::new());
        for (spec, recipient, wrap) in self.commands {
            if schema.command(&spec.name).is_some() {
                return Err(taken("command", spec.name));
            }
            commands.extend(
                recipient.map(|recipient| (CommandId(schema.commands.len() as u16), (recipient, wrap))),
            );
            schema.commands.push(spec);
        }
        for spec in self.events {
            if schema.event(&spec.name).is_some() {
                return Err(taken("event", spec.name));
            }
            events.insert(spec.name.clone(), EventId(schema.events.len() as u16));
            schema.events.push(spec);
        }
        Ok(CommandRouter { schema: Arc::new(schema), commands, events, quiet_until: Default::default() })
    }
}

/// A vocabulary with its place in one game's schema.
#[derive(Clone)]
pub struct CommandRouter {
    pub(crate) schema: Arc<Schema>,
    commands: BTreeMap<CommandId, (Recipient, Wrap)>,
    events: BTreeMap<String, EventId>,
    /// So that clients cannot fill the log.
    quiet_until: std::cell::Cell<Time>,
}

impl CommandRouter {
    pub(crate) fn route<M: Module>(
        &self,
        cx: &mut Context<M>,
        player: &Player,
        command: CommandId,
        payload: &[u8],
    ) -> Result<(), Denial> {
        let (recipient, wrap) = self.commands.get(&command).ok_or(denial::NOT_TAKEN)?;
        let to = recipient.address(player).ok_or(denial::NO_MAP)?;
        let envelope = wrap(to, player.clone(), payload).ok_or(denial::UNAVAILABLE)?;
        let sent = cx.post(envelope);
        if matches!((&sent, recipient), (Err(BusError::Absent), Recipient::Service(_)))
            && cx.now >= self.quiet_until.get()
        {
            self.quiet_until.set(cx.now + SILENCE);
            tracing::warn!(%to, "a command was refused, since its service does not run; a role must list it");
        }
        sent.map_err(|_| denial::UNAVAILABLE)
    }

    /// `None`, loudly, for what no client could read.
    pub(crate) fn event(&self, name: &str, payload: &[u8]) -> Option<EventId> {
        let event = self.events.get(name).copied().filter(|_| payload.len() <= OWNER_EVENT_BYTES);
        if event.is_none() {
            tracing::error!(name, bytes = payload.len(), "dropped an event that is unknown or too long");
        }
        event
    }
}
