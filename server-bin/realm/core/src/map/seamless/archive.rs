//! All that it takes to rebuild any region, besides its neighbours' borders. Coordinator and standby have one each.

use std::collections::{BTreeMap, VecDeque};

use throng_kernel::limits::REGIONS;
use throng_kernel::region::{Blob, Layout, Rerun, Step, Task};

use super::messages::Deposit;
use crate::current_game::CurrentGame;

/// The regions' checkpoints of one step.
pub(super) struct Round {
    pub(super) layout: Layout,
    pub(super) checkpoints: BTreeMap<u8, Blob>,
}

impl Round {
    /// The regions that own cells, and whose checkpoints it lacks.
    pub(super) fn missing(&self) -> impl Iterator<Item = u8> {
        (0..REGIONS as u8).filter(|it| self.layout.owns_any(*it) && !self.checkpoints.contains_key(it))
    }

    /// A region that owns nothing can begin from any, and at the start they all have the same.
    pub(super) fn checkpoint(&self, region: u8) -> Blob {
        self.checkpoints.get(&region).or(self.checkpoints.values().next()).cloned().unwrap_or_default()
    }
}

#[derive(Default)]
pub(super) struct Archive {
    pub(super) base: Option<Round>,
    /// A later one, which is not safe yet.
    pub(super) round: Option<Round>,
    /// The steps after the base, and always the last.
    log: VecDeque<Step>,
}

impl Archive {
    /// `layout` is the one after the step.
    pub(super) fn append(&mut self, step: Step, layout: &Layout) {
        if let Task::Checkpoint = step.task {
            self.round = Some(Round { layout: layout.clone(), checkpoints: BTreeMap::new() });
        }
        self.log.push_back(step);
    }

    pub(super) fn last(&self) -> Option<&Step> {
        self.log.back()
    }

    pub(super) fn from(&self, number: u64) -> impl Iterator<Item = &Step> {
        self.log.range(self.log.partition_point(|step| step.number < number)..)
    }

    /// Returns whether it was wanted.
    pub(super) fn deposit(&mut self, Deposit { region, step, checkpoint }: Deposit) -> bool {
        let round = self.round.as_mut().filter(|it| it.layout.step == step && it.layout.owns_any(region));
        round.is_some_and(|round| round.checkpoints.insert(region, checkpoint).is_none())
    }

    /// Makes the round the base, if it is complete.
    pub(super) fn promote(&mut self) {
        if let Some(round) = self.round.take_if(|round| round.missing().next().is_none()) {
            self.log.drain(..self.log.partition_point(|step| step.number < round.layout.step));
            self.base = Some(round);
        }
    }

    /// All that it holds. `None` if that is no tick, or this process lacks an edition of it.
    pub(super) fn rerun(&self, editions: &CurrentGame) -> Option<Rerun> {
        let base = self.base.as_ref()?;
        let first = editions.edition(&base.layout.map, base.layout.edition)?;
        let (mut game, mut steps) = (first.clone(), Vec::new());
        for step in self.from(base.layout.step + 1) {
            if let Task::Reload(edition) = step.task {
                game = editions.edition(&base.layout.map, edition)?;
            }
            steps.push((step.clone(), game.clone()));
        }
        let has_ticks = steps.iter().any(|(step, _)| matches!(step.task, Task::Tick { .. }));
        has_ticks.then(|| Rerun {
            game: first,
            checkpoints: base.checkpoints.values().cloned().collect(),
            steps,
        })
    }

    pub(super) fn base_step(&self) -> Option<u64> {
        self.base.as_ref().map(|base| base.layout.step)
    }
}
