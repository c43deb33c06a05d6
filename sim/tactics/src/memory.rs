//! What a player makes of the blows that they have seen. No client is told whom a mob is after.

use std::collections::{BTreeMap, VecDeque};

use throng_schema::{EntityId, Tick};

use crate::{Book, Fighter, Situation};

/// Seconds for which a blow is remembered.
const SECONDS: f32 = 6.0;
/// The most that are. The oldest goes.
const BLOWS: usize = 256;
/// Metres from which a mob is taken to strike, until it has struck from further.
const MELEE: f32 = 3.0;

/// The event `damaged`.
#[derive(Clone, Copy, Debug)]
pub struct Blow<'a> {
    /// When.
    pub tick: Tick,
    /// Whose.
    pub attacker: EntityId,
    /// On whom.
    pub victim: EntityId,
    /// With what a shield took.
    pub amount: u32,
    /// The `NAME` of its spell, buff or hazard.
    pub cause: &'a str,
}

struct Seen {
    tick: Tick,
    attacker: EntityId,
    victim: EntityId,
    amount: u32,
    /// The range of its spell, if that was cast on the victim. Poisons and areas do not show whom a mob is after.
    aimed: Option<f32>,
    hazard: Option<String>,
}

#[derive(Default)]
pub(crate) struct Memory {
    blows: VecDeque<Seen>,
    /// The hardest aimed blow of each enemy, for as long as it is one.
    hardest: BTreeMap<EntityId, u32>,
    /// The most that each kind of hazard has done to this player within a second.
    stings: BTreeMap<String, u32>,
}

impl Memory {
    pub(crate) fn hear(&mut self, book: &Book, Blow { tick, attacker, victim, amount, cause }: Blow<'_>) {
        let aimed = book.spell(cause).filter(|it| it.needs_enemy() && it.area.is_none()).map(|it| it.range);
        if aimed.is_some() && self.hardest.len() < BLOWS {
            self.hardest.insert(attacker, amount.max(self.hardest(attacker)));
        }
        self.add(Seen {
            tick,
            attacker,
            victim,
            amount,
            aimed,
            hazard: book.is_hazard(cause).then(|| cause.to_owned()),
        });
    }

    /// A taunt is taken to have worked, until a blow shows otherwise.
    pub(crate) fn note_taunt(&mut self, tick: Tick, mob: EntityId, taunter: EntityId) {
        self.add(Seen {
            tick,
            attacker: mob,
            victim: taunter,
            amount: 0,
            aimed: Some(f32::MAX),
            hazard: None,
        });
    }

    fn add(&mut self, seen: Seen) {
        self.blows.drain(..usize::from(self.blows.len() == BLOWS));
        self.blows.push_back(seen);
    }

    pub(crate) fn forget(&mut self, it: &Situation<'_>) {
        while self.blows.pop_front_if(|seen| seen.tick + it.ticks(SECONDS) < it.now).is_some() {}
        self.hardest.retain(|&id, _| it.foes.iter().any(|foe| foe.id == id));
        let lately =
            || self.blows.iter().filter(|seen| seen.victim == it.me.id && seen.tick + it.ticks(1.0) > it.now);
        for name in lately().filter_map(|seen| seen.hazard.as_ref()) {
            let sum = lately()
                .filter(|seen| seen.hazard.as_ref() == Some(name))
                .fold(0, |sum, seen| seen.amount.saturating_add(sum));
            let most = self.stings.entry(name.clone()).or_default();
            *most = sum.max(*most);
        }
    }

    /// What it does in a second, once that has been felt.
    pub(crate) fn sting(&self, hazard: &str) -> Option<u32> {
        self.stings.get(hazard).copied()
    }

    pub(crate) fn hardest(&self, foe: EntityId) -> u32 {
        self.hardest.get(&foe).copied().unwrap_or(0)
    }

    /// Whom it last aimed a blow at, and when.
    pub(crate) fn victim_of(&self, foe: EntityId) -> Option<(EntityId, Tick)> {
        self.blows
            .iter()
            .rfind(|seen| seen.attacker == foe && seen.aimed.is_some())
            .map(|seen| (seen.victim, seen.tick))
    }

    pub(crate) fn has_struck(&self, attacker: EntityId, victim: EntityId) -> bool {
        self.blows.iter().any(|seen| seen.attacker == attacker && seen.victim == victim)
    }

    /// Metres from which it fights.
    pub(crate) fn reach(&self, book: &Book, foe: &Fighter<'_>) -> f32 {
        let shown = || {
            let blows = self.blows.iter().filter(|seen| seen.attacker == foe.id && seen.amount > 0);
            blows.filter_map(|seen| seen.aimed).reduce(f32::min)
        };
        book.class(foe.kind).and_then(|class| class.range).or_else(shown).unwrap_or(MELEE)
    }

    /// The percent of its health that it will have in so many seconds, if the blows go on and nobody heals it.
    pub(crate) fn forecast(&self, who: &Fighter<'_>, seconds: f32) -> f32 {
        let taken: f32 =
            self.blows.iter().filter(|seen| seen.victim == who.id).map(|seen| seen.amount as f32).sum();
        (100.0 * (who.health[0] as f32 - taken * seconds / SECONDS) / who.health[1].max(1) as f32).max(0.0)
    }
}
