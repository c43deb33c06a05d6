//! Running a recording with other rules than its own, which number and encode things differently.

use throng_schema::{CommandId, Event, EventId, FieldId, Payload};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{
    RULES_VERSION,
    digest::{Aspect, Numbering},
    format::Opening,
};
use crate::{
    Game, Input,
    simulation::Translator,
    simulation::{Role, named},
};

/// For each number of the recording: its name, and this game's number for that name.
type Places = Vec<Option<(String, u16)>>;

pub(super) struct Translation {
    game: Game,
    rules_version: u32,
    components: Places,
    messages: Places,
    commands: Places,
    /// For each of this game's numbers: the recording's.
    fields: Vec<Option<u16>>,
    events: Vec<Option<u16>>,
}

impl Translation {
    /// `None` if the rules version is the same, and the same things are registered in the same order.
    pub(super) fn new(opening: &Opening, game: &Game) -> Option<Self> {
        let places = |what| {
            let place = |name: &str| {
                Some((name.to_owned(), game.registry().named(what).position(|ours| ours == name)? as u16))
            };
            named(&opening.names, what).map(place).collect()
        };
        let recorded = |what| {
            let place = |name| Some(named(&opening.names, what).position(|theirs| theirs == name)? as u16);
            game.registry().named(what).map(place).collect()
        };
        caveat(opening, game).map(|_| Self {
            game: game.clone(),
            rules_version: opening.rules_version,
            components: places("component"),
            messages: places("message"),
            commands: places("command"),
            fields: recorded("field"),
            events: recorded("event"),
        })
    }

    /// Returns whether this game can take the input.
    pub(super) fn input(&self, input: &mut Input) -> bool {
        match input {
            Input::Command { command: CommandId(command), payload, .. } => self
                .value(Role::Command, &self.commands, *command, payload)
                .map(|new| *command = new)
                .is_some(),
            Input::Message(message) => self.message(&mut message.kind, &mut message.payload),
            Input::Relay(relay) => relay.translate(self),
            _ => true,
        }
    }

    /// Migrates a value, and returns this game's number for its kind.
    fn value(&self, role: Role, places: &Places, kind: u16, value: &mut Payload) -> Option<u16> {
        let (name, place) = places.get(usize::from(kind))?.as_ref()?;
        self.game.registry().migrate(role, name, self.rules_version, value);
        Some(*place)
    }
}

impl Numbering for Translation {
    fn aspect(&self, ours: Aspect) -> Option<Aspect> {
        match ours {
            Aspect::Field(field) => self.fields[usize::from(field.0)].map(FieldId).map(Aspect::Field),
            Aspect::Event(event) => self.events[usize::from(event.0)].map(EventId).map(Aspect::Event),
            Aspect::Pose | Aspect::Removal => Some(ours),
        }
    }

    fn hash(&self, event: &Event, seed: u64) -> u64 {
        let (name, mut value) =
            (&self.game.schema().events[usize::from(event.kind.0)].name, event.payload.clone());
        self.game.registry().migrate(Role::Event, name, self.rules_version, &mut value);
        xxh3_64_with_seed(&value, seed)
    }
}

impl Translator for Translation {
    fn component(&self, kind: &mut u16, value: &mut Payload) -> bool {
        self.value(Role::Component, &self.components, *kind, value).map(|new| *kind = new).is_some()
    }

    fn message(&self, kind: &mut u16, value: &mut Payload) -> bool {
        self.value(Role::Message, &self.messages, *kind, value).map(|new| *kind = new).is_some()
    }
}

/// Why this game need not give the recording's hashes, if there is a reason.
pub(super) fn caveat(opening: &Opening, game: &Game) -> Option<String> {
    let (ours, theirs) = (&game.registry().names, &opening.names);
    if opening.rules_version != RULES_VERSION {
        let version = opening.rules_version;
        Some(format!("it was recorded with rules version {version}, and this build has {RULES_VERSION}"))
    } else if let Some(name) = theirs.iter().find(|name| !ours.contains(name)) {
        Some(format!("it was recorded with the {name}, which this build lacks"))
    } else if let Some(name) = ours.iter().find(|name| !theirs.contains(name)) {
        Some(format!("it was recorded without the {name}"))
    } else {
        (ours != theirs).then(|| "it was recorded with its plugins in another order".into())
    }
}
