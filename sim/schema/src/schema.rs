//! The fields, commands and events of a game. The handshake carries them to every client.

use serde::{Deserialize, Serialize};

use crate::{
    CommandId, EventId, FieldId, Type, ValueError,
    limits::{COMMAND_BYTES, REALM_COMMAND_BYTES},
};

/// Who may see a field or an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Audience {
    /// Every client that has the entity in view. Such an event may be lost, or left out of a full packet.
    Everyone,
    /// The client whose avatar it is. Such an event always arrives, on the stream.
    Owner,
}

/// How a command travels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Delivery {
    /// On the stream: it always arrives, in order.
    Stream,
    /// In datagrams, repeated until confirmed: for what is sent every tick, and is useless late.
    Datagram,
    /// On the stream, to the realm's services and not to the avatar. It needs no map.
    Realm,
}

/// One replicated value of an entity.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FieldSpec {
    /// `component.field`.
    pub name: String,
    /// The shape of its values.
    pub ty: Type,
    /// Who may see it.
    pub audience: Audience,
    /// It names entities that its owner is told of before all others. An owner's field is an optional entity: a
    /// target. Everyone's field names those that have the same value: a party.
    pub focus: bool,
}

impl FieldSpec {
    /// A field without focus.
    pub fn new(name: impl Into<String>, ty: Type, audience: Audience) -> Self {
        Self { name: name.into(), ty, audience, focus: false }
    }
}

/// One intention that a client may send for its avatar.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CommandSpec {
    /// Its stable name.
    pub name: String,
    /// The shape of its payload.
    pub ty: Type,
    /// How it travels.
    pub delivery: Delivery,
}

impl CommandSpec {
    /// A command.
    pub fn new(name: impl Into<String>, ty: Type, delivery: Delivery) -> Self {
        Self { name: name.into(), ty, delivery }
    }
}

/// One kind of thing that happens to an entity.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EventSpec {
    /// Its stable name.
    pub name: String,
    /// The shape of its payload.
    pub ty: Type,
    /// Who may see it.
    pub audience: Audience,
    /// For a few seconds the subject's owner is told of the other entity before all others: an attacker.
    pub focus: bool,
}

impl EventSpec {
    /// An event without focus.
    pub fn new(name: impl Into<String>, ty: Type, audience: Audience) -> Self {
        Self { name: name.into(), ty, audience, focus: false }
    }
}

/// Everything that a game's clients can see and say.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Schema {
    /// Indexed by [`FieldId`].
    pub fields: Vec<FieldSpec>,
    /// Indexed by [`CommandId`].
    pub commands: Vec<CommandSpec>,
    /// Indexed by [`EventId`].
    pub events: Vec<EventSpec>,
}

impl Schema {
    /// The field of this name.
    pub fn field(&self, name: &str) -> Option<FieldId> {
        self.fields.iter().position(|spec| spec.name == name).map(|index| FieldId(index as u16))
    }

    /// The command of this name.
    pub fn command(&self, name: &str) -> Option<CommandId> {
        self.commands.iter().position(|spec| spec.name == name).map(|index| CommandId(index as u16))
    }

    /// The event of this name.
    pub fn event(&self, name: &str) -> Option<EventId> {
        self.events.iter().position(|spec| spec.name == name).map(|index| EventId(index as u16))
    }

    /// Checks what a client sent: a known command, within the limit, well formed, with finite numbers.
    pub fn check_command(&self, command: CommandId, payload: &[u8]) -> Result<&CommandSpec, ValueError> {
        let spec = self.commands.get(usize::from(command.0)).ok_or(ValueError::Unknown)?;
        if payload.len() > if spec.delivery == Delivery::Realm { REALM_COMMAND_BYTES } else { COMMAND_BYTES }
        {
            return Err(ValueError::TooLong);
        }
        spec.ty.check(payload).map(|()| spec)
    }
}
