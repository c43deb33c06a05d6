//! Cooldowns are ticks from which a spell is ready, so they cost nothing while they run.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use throng_schema::{Audience, Tick, record};

use super::SpellDef;
use crate::{Key, Registry, Turn};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Cooldowns {
    pub(super) global: Tick,
    spells: SmallVec<[(Key<SpellDef>, Tick); 2]>,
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
pub(super) struct Saved {
    cooldowns: Vec<(Key<SpellDef>, u32)>,
}

impl Cooldowns {
    pub(super) fn until(&self, spell: Key<SpellDef>) -> Tick {
        self.spells.iter().find(|cooling| cooling.0 == spell).map_or(0, |cooling| cooling.1)
    }

    /// It never shortens one.
    pub(super) fn start(&mut self, spell: Key<SpellDef>, until: Tick, now: Tick) {
        let until = until.max(self.until(spell));
        self.spells.retain(|cooling| cooling.0 != spell && cooling.1 > now);
        self.spells.push((spell, until));
    }

    pub(super) fn show(&self, turn: &mut Turn<'_>) {
        let (content, now) = (turn.map().content(), turn.tick());
        let spells = self.spells.iter().filter(|cooling| cooling.1 > now + 1).take(super::limits::SPELLS);
        let spells =
            spells.filter_map(|&(key, until)| Some(Cooling { spell: content.name(key)?.into(), until }));
        turn.emit(&Shown { global: self.global, spells: spells.collect() }, None);
    }

    pub(super) fn save(&self, now: Tick) -> Saved {
        let running = self.spells.iter().filter(|cooling| cooling.1 > now);
        Saved { cooldowns: running.map(|&(spell, until)| (spell, (until - now) as u32)).collect() }
    }

    pub(super) fn load(&mut self, saved: Saved, now: Tick) {
        self.spells =
            saved.cooldowns.into_iter().map(|(spell, left)| (spell, now + Tick::from(left))).collect();
    }
}

pub(super) fn register(registry: &mut Registry) {
    registry.event::<Shown>("cooldowns", Audience::Owner);
}
