//! Whose figures a blow goes to. Every blow has a row on both sides, so what is dealt equals what is taken.

use std::collections::BTreeMap;

use throng_schema::EntityId;
use throng_sim::{
    Sim,
    rules::{Identity, Summoned},
};

use crate::{
    lineup::Lineup,
    tally::{Tally, Unlisted},
};

/// Where one entity is counted. Both numbers are places in [`Tally::scores`].
#[derive(Clone)]
pub(crate) struct Credit {
    /// For what is done to it.
    pub(crate) row: usize,
    /// For what it does. A player's summons work for the player.
    pub(crate) doer: usize,
    /// What its spells' names begin with there.
    pub(crate) prefix: String,
}

/// It forgets nobody, since missiles and poisons outlive their sources.
#[derive(Default)]
pub(crate) struct Credits(BTreeMap<EntityId, Credit>);

impl Credits {
    pub(crate) fn list(&mut self, id: EntityId, actor: usize) {
        self.0.insert(id, Credit { row: actor, doer: actor, prefix: String::new() });
    }

    pub(crate) fn get(&self, id: EntityId) -> Option<&Credit> {
        self.0.get(&id)
    }

    /// The actor for whom a summons works: its summoner, or its summoner's.
    pub(crate) fn master(&self, sim: &Sim, tally: &Tally, id: EntityId) -> Option<usize> {
        let source = self.get(sim.get::<Summoned>(id)?.source()?)?;
        tally.unlisted(source.row).map_or(Some(source.row), |row| row.master)
    }

    /// Gives one that no actor stands for the row of its kind and its master. `None` is a source that has no id.
    pub(crate) fn of(
        &mut self,
        lineup: &Lineup<'_>,
        sim: &Sim,
        tally: &mut Tally,
        id: Option<EntityId>,
    ) -> &Credit {
        let id = id.unwrap_or(EntityId::from_bits(0));
        if !self.0.contains_key(&id) {
            let kind = sim.get(id).map_or("unknown", Identity::kind);
            let (name, master) = (kind.strip_prefix("mob.").unwrap_or(kind), self.master(sim, tally, id));
            let row = tally.row_of(Unlisted { kind: kind.to_owned(), master });
            let credit = match master.filter(|&actor| lineup.is_player(actor)) {
                Some(player) => Credit { row, doer: player, prefix: format!("{name}: ") },
                None => Credit { row, doer: row, prefix: String::new() },
            };
            self.0.insert(id, credit);
        }
        &self.0[&id]
    }
}
