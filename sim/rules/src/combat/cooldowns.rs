//! Cooldowns are times from which a spell is ready, so they cost nothing while they run.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use throng_kernel::{Key, Registry, Turn};
use throng_schema::{Audience, Tick, record};

use crate::{base::exact_time::ExactTime, definitions::spell::SpellDef};

/// A mob that casts up to this long after it was ready counts from when it was ready. It casts one spell
/// a tick, and may wait to see what its last one did, and neither must slow its spells down.
pub(crate) const LATE_TICKS: Tick = 2;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Cooldowns {
    pub(crate) global: ExactTime,
    /// The end of the last cast that was not stopped.
    pub(crate) cast_end: ExactTime,
    spells: SmallVec<[(Key<SpellDef>, ExactTime); 2]>,
}

record! {
    #[derive(Serialize)]
    struct Cooling { spell: Arc<str>, until: u64 }
}

record! {
    #[derive(Serialize)]
    struct Shown { global: u64, spells: Vec<Cooling> }
}

/// The ticks that each has left. Time away does not count.
#[derive(Serialize, Deserialize)]
pub(crate) struct Saved {
    cooldowns: Vec<(Key<SpellDef>, u32)>,
}

impl Cooldowns {
    pub(crate) fn until(&self, spell: Key<SpellDef>) -> ExactTime {
        self.spells.iter().find(|cooling| cooling.0 == spell).map_or(ExactTime::ZERO, |cooling| cooling.1)
    }

    /// The first tick from this one in which any of them ends.
    pub(crate) fn next_end(&self, from: Tick) -> Option<Tick> {
        let ends = self.spells.iter().map(|cooling| cooling.1).chain([self.global, self.cast_end]);
        ends.map(ExactTime::tick).filter(|&end| end >= from).min()
    }

    /// It never shortens one.
    pub(crate) fn start(&mut self, spell: Key<SpellDef>, until: ExactTime, now: Tick) {
        let until = until.max(self.until(spell));
        self.spells.retain(|cooling| cooling.0 != spell && cooling.1.tick() + LATE_TICKS >= now);
        self.spells.push((spell, until));
    }

    /// Each spell that is not ready by that tick, and when it will be.
    fn running(&self, after: Tick) -> impl Iterator<Item = (Key<SpellDef>, Tick)> {
        self.spells.iter().map(|&(spell, until)| (spell, until.tick())).filter(move |it| it.1 > after)
    }

    pub(crate) fn show(&self, turn: &mut Turn<'_>) {
        let (content, spells) =
            (turn.map().content(), self.running(turn.tick() + 1).take(crate::base::limits::SPELLS));
        let spells =
            spells.filter_map(|(key, until)| Some(Cooling { spell: content.name(key)?.into(), until }));
        turn.emit(&Shown { global: self.global.tick(), spells: spells.collect() }, None);
    }

    pub(crate) fn save(&self, now: Tick) -> Saved {
        Saved { cooldowns: self.running(now).map(|(spell, until)| (spell, (until - now) as u32)).collect() }
    }

    pub(crate) fn load(&mut self, saved: Saved, now: Tick) {
        let ends =
            saved.cooldowns.into_iter().map(|(spell, left)| (spell, ExactTime::at(now + Tick::from(left))));
        self.spells = ends.collect();
    }
}

pub(crate) fn register(registry: &mut Registry) {
    registry.event::<Shown>("cooldowns", Audience::Owner);
}
