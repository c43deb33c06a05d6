//! Who is who in a replay, as its frames tell it.

use std::collections::{BTreeMap, BTreeSet};

use throng_schema::{Change, EntityId, FieldId, Frames, decode};
use throng_sim::recording::Playback;

pub(super) struct Roster {
    name: Option<FieldId>,
    /// Also of those who have gone: their missiles and poisons outlive them.
    names: BTreeMap<EntityId, String>,
    pub(super) present: BTreeSet<EntityId>,
}

impl Roster {
    pub(super) fn of(playback: &Playback) -> Self {
        let name = playback.game().schema().field("identity.name");
        let mut roster = Self { name, names: BTreeMap::new(), present: BTreeSet::new() };
        roster.apply(&playback.keyframe());
        roster
    }

    pub(super) fn apply(&mut self, frames: &Frames) {
        for entry in frames.entries() {
            match entry.change {
                Change::Arrived => drop(self.present.insert(entry.id)),
                Change::Removed => drop(self.present.remove(&entry.id)),
                _ => {}
            }
            let names = entry.fields.filter(|(field, _)| Some(*field) == self.name);
            self.names.extend(names.filter_map(|(_, name)| Some((entry.id, decode(name?).ok()?))));
        }
    }

    pub(super) fn name(&self, id: EntityId) -> Option<&str> {
        self.names.get(&id).map(String::as_str)
    }

    /// For a terminal.
    pub(super) fn label(&self, id: EntityId) -> String {
        plain(self.name(id).unwrap_or_default()) + id.to_string().as_str()
    }
}

/// A recording may come from anyone, so its text must not move a terminal's cursor or turn a line round.
pub(super) fn plain(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for char in text.chars() {
        match char {
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => plain.extend(char.escape_unicode()),
            _ if char.is_control() => plain.extend(char.escape_default()),
            _ => plain.push(char),
        }
    }
    plain
}
