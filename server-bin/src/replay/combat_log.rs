//! What happened in a replay, a line for each event.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::Arc;

use serde_json::{Value, json};
use throng_schema::{Audience, Change, EntityId, Frames, Schema};
use throng_sim::recording::Playback;
use throng_sim::{Notice, Output};

use super::roster::{Roster, plain};
use super::time::clock;
use super::value_of;

/// The owner's events that are news. The others repeat a whole bag or list.
const OWNER_EVENTS: [&str; 4] = ["cast_refused", "refused", "killed", "looted"];

struct Line {
    event: String,
    subject: Option<EntityId>,
    other: Option<EntityId>,
    value: Value,
}

impl Line {
    fn about(subject: EntityId, event: &str, value: Value) -> Self {
        Self { event: event.into(), subject: Some(subject), other: None, value }
    }
}

pub(super) struct CombatLog {
    json: bool,
    lines: usize,
    schema: Arc<Schema>,
    reloads: usize,
    /// Each entity's buffs, with their stacks.
    buffs: BTreeMap<EntityId, BTreeMap<String, u64>>,
}

impl CombatLog {
    pub(super) fn new(playback: &Playback, json: bool) -> Self {
        let (schema, reloads) = (playback.game().schema().clone(), playback.reloads());
        let mut log = Self { json, lines: 0, schema, reloads, buffs: BTreeMap::new() };
        log.follow_buffs(&playback.keyframe());
        log
    }

    pub(super) fn write(
        &mut self,
        playback: &Playback,
        roster: &Roster,
        output: &Output,
        out: &mut impl Write,
    ) -> io::Result<()> {
        let (tick, recording) = (playback.now(), playback.recording());
        for line in self.lines_of(playback, output) {
            if self.json {
                let party = |id: Option<EntityId>| id.map(|id| json!({ "id": id, "name": roster.name(id) }));
                let (subject, other) = (party(line.subject), party(line.other));
                let line = json!({ "tick": tick, "event": line.event, "subject": subject, "other": other, "value": line.value });
                write!(out, "{}\n{line}", if self.lines == 0 { r#"{"events":["# } else { "," })?;
            } else {
                let time = clock(tick - recording.first(), recording.tick_hz());
                writeln!(out, "{time:>9} {tick:>7}  {}", plain(&sentence(&line, roster)))?;
            }
            self.lines += 1;
        }
        Ok(())
    }

    /// Ends the JSON array, and leaves its object open.
    pub(super) fn close(self, out: &mut impl Write) -> io::Result<()> {
        write!(out, "{}]", if self.lines == 0 { r#"{"events":["# } else { "\n" })
    }

    fn lines_of(&mut self, playback: &Playback, output: &Output) -> Vec<Line> {
        let notices = output.notices.iter().filter_map(|notice| match notice {
            Notice::Joined { avatar, .. } => Some(Line::about(*avatar, "entered", json!({}))),
            Notice::Saved { avatar, left: true, .. } => Some(Line::about(*avatar, "left", json!({}))),
            Notice::Fault { entity, rule, cause } => {
                Some(Line::about(*entity, "fault", json!({ "rule": rule, "cause": cause })))
            }
            Notice::Warning { entity, cause } => {
                Some(Line::about(*entity, "warning", json!({ "cause": cause })))
            }
            _ => None,
        });
        let events = output.frames.events().iter().filter_map(|event| {
            let spec = &self.schema.events[usize::from(event.kind.0)];
            (spec.audience == Audience::Everyone || OWNER_EVENTS.contains(&&*spec.name)).then(|| Line {
                other: event.other,
                ..Line::about(event.subject, &spec.name, value_of(&spec.ty, &event.payload))
            })
        });
        let mut lines: Vec<_> = notices.chain(events).collect();
        lines.append(&mut self.follow_buffs(&output.frames));
        // Frames are in the order of nodes, and the log must not be.
        lines.sort_by_key(|line| line.subject);
        if std::mem::replace(&mut self.reloads, playback.reloads()) != playback.reloads() {
            lines.push(Line { event: "reloaded".into(), subject: None, other: None, value: json!({}) });
        }
        lines
    }

    fn follow_buffs(&mut self, frames: &Frames) -> Vec<Line> {
        let (Some(field), mut lines) = (self.schema.field("buffs.shown"), Vec::new()) else {
            return Vec::new();
        };
        for mut entry in frames.entries() {
            let shown = match (entry.fields.find(|found| found.0 == field), entry.change) {
                (Some((_, Some(bytes))), _) => value_of(&self.schema.fields[usize::from(field.0)].ty, bytes),
                (Some(_), _) | (None, Change::Arrived) => Value::Null,
                (None, Change::Removed) => {
                    self.buffs.remove(&entry.id);
                    continue;
                }
                (None, _) => continue,
            };
            let shown = shown.as_array().into_iter().flatten();
            let now: BTreeMap<_, _> = shown
                .filter_map(|it| Some((it["buff"].as_str()?.to_owned(), it["stacks"].as_u64()?)))
                .collect();
            let before = self.buffs.remove(&entry.id).unwrap_or_default();
            for (buff, stacks) in now.iter().filter(|(buff, stacks)| before.get(*buff) != Some(stacks)) {
                lines.push(Line::about(entry.id, "buff_gained", json!({ "buff": buff, "stacks": stacks })));
            }
            for buff in before.keys().filter(|buff| !now.contains_key(*buff)) {
                lines.push(Line::about(entry.id, "buff_lost", json!({ "buff": buff })));
            }
            self.buffs.extend((!now.is_empty()).then_some((entry.id, now)));
        }
        lines
    }
}

/// A studio's own events are shown as they are.
fn sentence(line: &Line, roster: &Roster) -> String {
    let [subject, other] =
        [line.subject, line.other].map(|id| id.map(|id| roster.label(id)).unwrap_or_default());
    let with = |word: &str| if other.is_empty() { String::new() } else { format!(" {word} {other}") };
    let value = &line.value;
    let of = |name: &str| value[name].as_str().map_or_else(|| value[name].to_string(), str::to_owned);
    let notes = |names: [&str; 2]| {
        let notes = names.into_iter().filter_map(|name| match &value[name] {
            Value::Bool(true) => Some(format!(" ({name})")),
            Value::Number(number) if number.as_u64() != Some(0) => Some(format!(" ({number} {name})")),
            _ => None,
        });
        value["cause"]
            .as_str()
            .map(|cause| format!(" with {cause}"))
            .into_iter()
            .chain(notes)
            .collect::<String>()
    };
    match &*line.event {
        "entered" => format!("{subject} enters"),
        "left" => format!("{subject} leaves"),
        "reloaded" => "the content is reloaded".into(),
        "fault" => format!("{subject} is removed, since the rule {} failed: {}", of("rule"), of("cause")),
        "cast" => format!("{subject} casts {}{}", of("spell"), with("on")),
        "cast_refused" => format!("{subject} cannot cast {}: {}", of("spell"), of("reason")),
        "interrupted" => format!("{subject} is interrupted in {}{}", of("spell"), with("by")),
        "damaged" => {
            format!("{subject} is hit for {}{}{}", of("amount"), with("by"), notes(["critical", "absorbed"]))
        }
        "healed" => {
            format!("{subject} is healed for {}{}{}", of("amount"), with("by"), notes(["critical", "wasted"]))
        }
        "died" => format!("{subject} dies{}", with("at the hands of")),
        "said" => format!("{subject} says: {}", of("text")),
        "levelled" => format!("{subject} reaches level {}", of("level")),
        "buff_gained" if value["stacks"] == 1 => format!("{subject} gains {}", of("buff")),
        "buff_gained" => format!("{subject} has {} stacks of {}", of("stacks"), of("buff")),
        "buff_lost" => format!("{subject} loses {}", of("buff")),
        event => format!("{subject}: {event} {value}{}", with("with")),
    }
}
