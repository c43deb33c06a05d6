//! Running a recording with other rules than its own, which number things differently.

use throng_schema::CommandId;

use super::{RULES_VERSION, format::Opening};
use crate::{Game, Input, Snapshot, plugin::named};

/// For each number of the recording, this game's number for the same name.
pub(super) struct Translation {
    components: Vec<Option<u16>>,
    messages: Vec<Option<u16>>,
    commands: Vec<Option<u16>>,
}

impl Translation {
    /// `None` if the same things are registered, in the same order.
    pub(super) fn new(opening: &Opening, game: &Game) -> Option<Self> {
        let places = |what| {
            let place = |name| game.registry().named(what).position(|ours| ours == name).map(|at| at as u16);
            named(&opening.names, what).map(place).collect()
        };
        (opening.names != game.registry().names).then(|| Self {
            components: places("component"),
            messages: places("message"),
            commands: places("command"),
        })
    }

    pub(super) fn snapshot(&self, snapshot: &mut Snapshot) {
        snapshot.renumber(&self.components, &self.messages);
    }

    /// Returns whether this game can take the input.
    pub(super) fn input(&self, input: &mut Input) -> bool {
        let renumber = |places: &[Option<u16>], number: &mut u16| {
            places.get(usize::from(*number)).copied().flatten().map(|place| *number = place).is_some()
        };
        match input {
            Input::Command { command: CommandId(command), .. } => renumber(&self.commands, command),
            Input::Message(message) => renumber(&self.messages, &mut message.kind),
            Input::Relay(_) => false,
            _ => true,
        }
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
