//! A recorded fight under changed content: where it first goes otherwise, and how it ends.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use serde::Serialize;
use serde_json::{Value, json};
use throng_schema::{EntityId, Frames, Schema, Tick, decode};
use throng_sim::limits::DIFFERENCES;
use throng_sim::recording::{Playback, Recording, WhatIf};
use throng_sim::{Output, Plugins};

use super::combat_log::CombatLog;
use super::roster::{Roster, plain};
use super::time::clock;
use super::{Args, value_of};
use crate::game::Source;

const WARNING: &str = "recorded players do not adapt: they give the same commands at the same ticks, \
    so the further from the first difference, the less the outcome says of a real fight";

/// Something that clients would see otherwise.
#[derive(Serialize)]
struct Difference {
    entity: EntityId,
    name: Option<String>,
    field: String,
    recorded: Value,
    changed: Value,
}

/// Of all who have one name.
#[derive(Clone, Default, PartialEq, Serialize)]
struct Tally {
    dealt: u64,
    taken: u64,
    healing: u64,
    deaths: u64,
    first_death: Option<Tick>,
    /// At the end, of those who are still on the map.
    health: Option<u64>,
}

struct Run {
    roster: Roster,
    tallies: BTreeMap<String, Tally>,
}

pub(super) fn is_asked(source: &Source) -> bool {
    source.assets.is_some() || !source.set.is_empty()
}

pub(super) fn run(
    args: &Args,
    recording: &Recording,
    plugins: Plugins,
    to: Tick,
    out: &mut impl Write,
) -> anyhow::Result<()> {
    let replacement = args.source.assets.is_some().then(|| args.source.open()).transpose()?;
    let sets = args.source.set.clone();
    let mut what_if = WhatIf::new(recording, plugins, move |mut recorded| {
        replacement.clone().unwrap_or_else(|| {
            sets.iter().for_each(|set| recorded.set(set));
            recorded
        })
    })?;
    super::warn_of_caveat(what_if.runs()[0]);
    let schema = what_if.runs()[0].game().schema().clone();
    let mut runs =
        what_if.runs().map(|playback| Run { roster: Roster::of(playback), tallies: BTreeMap::new() });
    let mut log = args.combat_log.then(|| CombatLog::new(what_if.runs()[1], args.json));
    let compare = |what_if: &mut WhatIf, outputs: Option<&[Output; 2]>, runs: &[Run; 2]| {
        let found = differences(what_if.runs(), outputs, runs, &schema);
        (!found.is_empty()).then(|| (what_if.runs()[0].now(), found))
    };
    let mut first = compare(&mut what_if, None, &runs);
    while what_if.runs()[0].now() < to {
        let Some(outputs) = what_if.step()? else { break };
        runs.iter_mut().zip(&outputs).for_each(|(run, output)| run.count(&output.frames, &schema));
        log.iter_mut().try_for_each(|log| log.write(what_if.runs()[1], &runs[1].roster, &outputs[1], out))?;
        if first.is_none() && !are_alike(&outputs[0].frames, &outputs[1].frames) {
            first = compare(&mut what_if, Some(&outputs), &runs);
        }
    }
    runs.iter_mut()
        .zip(what_if.runs())
        .for_each(|(run, playback)| run.count_health(&playback.keyframe(), &schema));
    if let Some(divergence) = what_if.runs()[0].divergence() {
        tracing::warn!("this build leaves the recording at tick {} even with no change", divergence.tick);
    }

    let names: BTreeSet<_> = runs.iter().flat_map(|run| run.tallies.keys()).collect();
    let tallies =
        |name: &String| runs.each_ref().map(|run| run.tallies.get(name).cloned().unwrap_or_default());
    let fought = |tally: &Tally| *tally != Tally { health: tally.health, ..Tally::default() };
    let outcome: Vec<_> = names
        .into_iter()
        .map(|name| (name, tallies(name)))
        .filter(|(_, both)| both.iter().any(fought))
        .collect();
    if !args.json {
        return Ok(print(recording, first, &outcome, out)?);
    }
    let mut report = super::summary(what_if.runs()[1], recording.first());
    let outcome = outcome.iter().map(|(name, [a, b])| json!({ "name": name, "recorded": a, "changed": b }));
    report["diverged_at"] = json!(first.as_ref().map(|first| first.0));
    report["what_if"] = json!({
        "differences": first.map(|first| first.1).unwrap_or_default(),
        "outcome": outcome.collect::<Value>(),
        "warning": WARNING,
    });
    Ok(super::print_json(report, log, out)?)
}

impl Run {
    fn tally(&mut self, id: EntityId) -> &mut Tally {
        self.tallies.entry(self.roster.name(id).unwrap_or("others").to_owned()).or_default()
    }

    fn count(&mut self, frames: &Frames, schema: &Schema) {
        self.roster.apply(frames);
        for event in frames.events() {
            let spec = &schema.events[usize::from(event.kind.0)];
            let amount = || value_of(&spec.ty, &event.payload)["amount"].as_u64().unwrap_or(0);
            match &*spec.name {
                "damaged" => {
                    self.tally(event.subject).taken += amount();
                    event.other.into_iter().for_each(|attacker| self.tally(attacker).dealt += amount());
                }
                "healed" => self.tally(event.other.unwrap_or(event.subject)).healing += amount(),
                "died" => {
                    let tally = self.tally(event.subject);
                    tally.deaths += 1;
                    tally.first_death.get_or_insert(frames.tick());
                }
                _ => {}
            }
        }
    }

    fn count_health(&mut self, keyframe: &Frames, schema: &Schema) {
        let field = schema.field("health.current");
        for mut entry in keyframe.entries() {
            if let Some((_, Some(bytes))) = entry.fields.find(|found| Some(found.0) == field) {
                *self.tally(entry.id).health.get_or_insert(0) += decode::<u64>(bytes).unwrap_or(0);
            }
        }
    }
}

/// The order of entries follows that of memory, which a reload may shuffle.
fn are_alike(a: &Frames, b: &Frames) -> bool {
    let [ours, theirs] = [a, b].map(|frames| {
        let mut entries: Vec<_> = frames.entries().collect();
        entries.sort_by_key(|entry| (entry.id, entry.change as u8));
        entries
    });
    ours == theirs && a.events() == b.events()
}

/// Events come first, since they say why fields differ.
fn differences(
    playbacks: [&mut Playback; 2],
    outputs: Option<&[Output; 2]>,
    runs: &[Run; 2],
    schema: &Schema,
) -> Vec<Difference> {
    let mut seen = BTreeMap::<(u8, EntityId, String), [Vec<Value>; 2]>::new();
    for (side, playback) in playbacks.into_iter().enumerate() {
        let mut see = |rank, id, field, value| seen.entry((rank, id, field)).or_default()[side].push(value);
        for event in outputs.iter().flat_map(|outputs| outputs[side].frames.events()) {
            let spec = &schema.events[usize::from(event.kind.0)];
            see(0, event.subject, format!("event.{}", spec.name), value_of(&spec.ty, &event.payload));
        }
        for entry in playback.keyframe().entries() {
            see(1, entry.id, "exists".into(), true.into());
            see(3, entry.id, "pose".into(), json!(entry.pose));
            for (field, bytes) in entry.fields {
                let spec = &schema.fields[usize::from(field.0)];
                see(2, entry.id, spec.name.clone(), value_of(&spec.ty, bytes.unwrap_or_default()));
            }
        }
    }
    let unlike = seen.into_iter().filter(|(_, [a, b])| a != b).map(|((_, entity, field), both)| {
        let [recorded, changed] =
            both.map(|mut all| if all.len() > 1 { all.into() } else { all.pop().unwrap_or_default() });
        let name = runs.iter().find_map(|run| run.roster.name(entity)).map(str::to_owned);
        Difference { entity, name, field, recorded, changed }
    });
    unlike.take(DIFFERENCES).collect()
}

fn print(
    recording: &Recording,
    first: Option<(Tick, Vec<Difference>)>,
    outcome: &[(&String, [Tally; 2])],
    out: &mut impl Write,
) -> io::Result<()> {
    let time = |tick: Tick| clock(tick - recording.first(), recording.tick_hz());
    let Some((tick, differences)) = first else {
        return writeln!(out, "the change makes no difference that a client would see");
    };
    writeln!(out, "the first difference is at tick {tick} ({}):", time(tick))?;
    for Difference { entity, name, field, recorded, changed } in differences {
        let line = format!("{}{entity}, {field}: {recorded} -> {changed}", name.unwrap_or_default());
        writeln!(out, "  {}", plain(&line))?;
    }
    let mut rows =
        vec![["dealt", "taken", "healing", "deaths", "first death", "health left", "who"].map(String::from)];
    for (name, both) in outcome {
        let cell = |read: &dyn Fn(&Tally) -> String| match both.each_ref().map(read) {
            [recorded, changed] if recorded == changed => recorded,
            [recorded, changed] => format!("{recorded} -> {changed}"),
        };
        rows.push([
            cell(&|it| it.dealt.to_string()),
            cell(&|it| it.taken.to_string()),
            cell(&|it| it.healing.to_string()),
            cell(&|it| it.deaths.to_string()),
            cell(&|it| it.first_death.map_or("never".into(), time)),
            cell(&|it| it.health.map_or("gone".into(), |health| health.to_string())),
            plain(name),
        ]);
    }
    writeln!(out, "\nthe outcome, recorded -> changed:")?;
    for [cells @ .., name] in &rows {
        for (column, cell) in cells.iter().enumerate() {
            let width = rows.iter().map(|row| row[column].len()).max().unwrap_or(0);
            write!(out, "  {cell:>width$}")?;
        }
        writeln!(out, "  {name}")?;
    }
    writeln!(out, "\n{WARNING}")
}
