//! A live realm's figures: time, levels, kills and deaths from its recordings, and goods from its ledger.

use std::collections::{BTreeMap, BTreeSet};

use throng_schema::{Change, EntityId, Frames, Schema, decode};
use throng_sim::{
    Notice, Plugins,
    recording::{Ending, Playback, Recording},
};

use super::observed::{Observed, plain_reason};
use crate::Error;

/// Ticks between two questions whether to go on.
const ASK_TICKS: u64 = 1024;

/// What really happened in a realm, to be shown beside a forecast.
#[derive(Default)]
pub struct Live {
    /// Its flows are those that the recorded rules asked for.
    recorded: Observed,
    pub(super) recordings: usize,
    /// The hash of each recording's client content.
    pub(super) contents: BTreeSet<String>,
    ledger: Option<Observed>,
    pub(super) warnings: Vec<String>,
}

/// The avatars of a recording, each with its level and its experience.
#[derive(Default)]
struct Avatars {
    all: BTreeMap<EntityId, (u16, Option<u64>)>,
    /// How many are of each level.
    counts: BTreeMap<u16, u32>,
}

impl Avatars {
    fn set(&mut self, id: EntityId, new: Option<(u16, Option<u64>)>) {
        let old = match new {
            Some(avatar) => self.all.insert(id, avatar),
            None => self.all.remove(&id),
        };
        old.into_iter().for_each(|old| *self.counts.entry(old.0).or_default() -= 1);
        new.into_iter().for_each(|new| *self.counts.entry(new.0).or_default() += 1);
    }

    fn follow(&mut self, schema: &Schema, frames: &Frames, seen: &mut Observed) {
        for event in frames.events() {
            let Some(&(level, _)) = self.all.get(&event.subject) else { continue };
            match &*schema.events[usize::from(event.kind.0)].name {
                "killed" => seen.kills += 1,
                "died" => seen.deaths += 1.0,
                "levelled" => {
                    (level..decode(&event.payload).unwrap_or(level)).for_each(|left| seen.leave(left))
                }
                _ => {}
            }
        }
        let [kind, level, points] =
            ["identity.kind", "body.level", "experience.points"].map(|name| schema.field(name));
        for entry in frames.entries() {
            let known = self.all.get(&entry.id).copied();
            if entry.change == Change::Removed {
                self.set(entry.id, None);
            } else if known.is_some() || entry.change == Change::Arrived {
                let (mut avatar, mut is_avatar) = (known.unwrap_or((1, None)), known.is_some());
                for (field, bytes) in entry.fields.filter_map(|(field, bytes)| Some((Some(field), bytes?))) {
                    if field == kind {
                        is_avatar = decode::<String>(bytes).is_ok_and(|kind| kind.starts_with("avatar."));
                    } else if field == level {
                        avatar.0 = decode(bytes).unwrap_or(avatar.0);
                    } else if let Some(now) = decode::<u64>(bytes).ok().filter(|_| field == points) {
                        seen.experience += now.saturating_sub(avatar.1.replace(now).unwrap_or(now));
                    }
                }
                self.set(entry.id, is_avatar.then_some(avatar));
            }
        }
    }
}

impl Live {
    /// Plays a recording, and counts what its players did. Messages call it `label`. `goes_on` is asked now and then.
    pub fn add_recording(
        &mut self,
        label: &str,
        recording: &Recording,
        plugins: Plugins,
        goes_on: &dyn Fn() -> bool,
    ) -> Result<(), Error> {
        let failed = |error| Error::new(format!("{label}: {error}"));
        let (mut playback, mut avatars) =
            (Playback::new(recording, plugins, 1).map_err(failed)?, Avatars::default());
        let (seen, mut before) = (&mut self.recorded, playback.now());
        avatars.follow(playback.game().schema(), &playback.keyframe(), &mut Observed::default());
        while let Some(output) = playback.step().map_err(failed)? {
            let now = playback.now();
            let seconds = (now - before) as f64 / f64::from(recording.tick_hz());
            avatars
                .counts
                .iter()
                .filter(|it| *it.1 > 0)
                .for_each(|(&level, &count)| seen.spend(level, seconds * f64::from(count)));
            avatars.follow(playback.game().schema(), &output.frames, seen);
            for notice in &output.notices {
                // What is agreed to is one side of a deal, which only the ledger has whole.
                if let Notice::Intent(intent) = notice
                    && intent.deal.is_none()
                {
                    intent
                        .changes
                        .iter()
                        .for_each(|(asset, amount)| note(seen, &intent.reason, asset, *amount as f64));
                }
            }
            if now / ASK_TICKS > std::mem::replace(&mut before, now) / ASK_TICKS && !goes_on() {
                return Err(Error::new("interrupted"));
            }
        }
        self.recordings += 1;
        self.contents.insert(playback.game().client_content().hash().to_owned());
        if let Some(divergence) = playback.divergence() {
            self.warnings.push(format!(
                "{label} plays otherwise than it was recorded from tick {}, so its figures are in doubt",
                divergence.tick
            ));
        }
        if recording.ending() == Ending::Damaged {
            self.warnings
                .push(format!("{label} is damaged, and counts only up to tick {}", recording.last()));
        }
        Ok(())
    }

    /// Takes goods from the ledger, which also has what services did: each line's reason, asset and sum.
    pub fn set_ledger<'a>(&mut self, sums: impl IntoIterator<Item = (&'a str, &'a str, f64)>) {
        let ledger = self.ledger.insert(Observed::default());
        sums.into_iter().for_each(|(reason, asset, amount)| note(ledger, reason, asset, amount));
    }

    /// With the share of the ledger that the recordings cover. A ledger knows no hours of play, so it is scaled to the
    /// recordings' by what both have: the rewards of kills.
    pub(super) fn figures(&self) -> (Observed, Option<f64>) {
        let Some(ledger) = &self.ledger else { return (self.recorded.clone(), None) };
        let of_kills = |it: &Observed| {
            it.flows.values().flatten().filter(|it| it.0.starts_with("killed ")).map(|it| it.1).sum::<f64>()
        };
        let coverage =
            Some(of_kills(&self.recorded) / of_kills(ledger)).filter(|it| it.is_finite() && *it > 0.0);
        let mut seen = self.recorded.clone();
        if let Some(coverage) = coverage {
            seen.flows = ledger.flows.clone();
            seen.flows.values_mut().flat_map(BTreeMap::values_mut).for_each(|amount| *amount *= coverage);
        }
        (seen, Some(coverage.unwrap_or(f64::NAN)))
    }
}

fn note(seen: &mut Observed, reason: &str, asset: &str, amount: f64) {
    let asset = asset.split_once('#').map_or(asset, |piece| piece.0);
    if asset == "gold" || asset.starts_with("currency.") || asset.starts_with("item.") {
        seen.flow(asset, plain_reason(reason, asset), amount);
    }
}
