//! Makes a seamless map's steps: routes commands to the regions, aims views, and moves cells.

use std::{collections::BTreeMap, sync::Arc};

use glam::{Vec3, Vec3Swizzles};
use rustc_hash::FxHashMap;
use throng_schema::{EntityId, Scene, encode_into};

use super::{
    Blob, CENSUS_TICKS, Grid, Layout, Report, Step, Task, ViewChange, ViewId,
    bisection::{self, Shares},
    members,
    runner::write_command,
};
use crate::{ContentError, Game, Input, Map, Notice, Sim, recording::Digest, simulation::Changes};

/// Views give up the cells that nobody is near once in this many ticks.
const TRIM_TICKS: u64 = 60;
/// Steps by which an entity may be outside its cell, for a player and for what it sees.
const LAG_STEPS: f32 = 4.0;

/// What all regions together say of a step.
#[derive(Default)]
pub struct StepResult {
    /// In the order in which one node would have given them.
    pub notices: Vec<Notice>,
    /// The players that attacked or were attacked.
    pub fighters: Vec<EntityId>,
    /// Entities that changed region.
    pub migrations: usize,
    pub(crate) digest: Digest,
    /// Of an audit, unless a region could not give its part.
    pub(crate) state: Option<Changes>,
}

impl StepResult {
    /// The hash that a [`Sim`] would have, after an audit.
    pub fn hash(&self) -> Option<u64> {
        self.state.as_ref().map(|state| state.hash)
    }
}

struct Player {
    /// The one that owns it in the next tick.
    cell: usize,
    /// As of the last census.
    position: Option<Vec3>,
}

/// All that it knows besides its layout comes back with the next census, so another can take its place.
pub struct Dispatcher {
    map: Arc<Map>,
    grid: Grid,
    layout: Layout,
    players: FxHashMap<EntityId, Player>,
    /// `players` has them all.
    counted: bool,
    /// Those whose views may lack cells.
    stirred: Vec<EntityId>,
    /// Turns a tick in each cell, smoothed.
    loads: Vec<f32>,
    loads_are_new: bool,
    senders: Vec<u64>,
    /// Of the last step, if it was an audit.
    whole: Option<bool>,
    plan: Vec<(usize, u8)>,
    planned_for: Vec<(u8, f32)>,
}

impl Dispatcher {
    /// A new instance whose regions have equal areas, and the checkpoint from which they all begin.
    pub fn begin(game: &Game, map: &str, seed: u64, shares: &Shares) -> Result<(Self, Blob), ContentError> {
        let sim = Sim::new(game, map, seed)?;
        let grid = Grid::of(sim.map());
        let mut layout = Layout {
            step: 0,
            tick: 0,
            edition: super::map_edition(game, map),
            owners: bisection::bisect(grid, &vec![0.0; grid.count()], shares),
            map: map.to_owned(),
            seed,
            owning: 0,
            views: BTreeMap::new(),
        };
        layout.count_owners();
        let dispatcher =
            Self { counted: true, planned_for: shares.to_vec(), ..Self::resume(game, layout, None)? };
        Ok((dispatcher, sim.snapshot().to_checkpoint().into()))
    }

    /// Goes on where another was. It must first [`absorb`](Self::absorb) the reports of the layout's step,
    /// which is `last`.
    pub fn resume(game: &Game, layout: Layout, last: Option<&Step>) -> Result<Self, ContentError> {
        let map = game.map(&layout.map)?;
        let grid = Grid::of(&map);
        let (players, stirred, senders, plan, planned_for) = Default::default();
        let loads = vec![0.0; grid.count()];
        Ok(Self {
            map,
            grid,
            layout,
            players,
            counted: false,
            stirred,
            loads,
            loads_are_new: false,
            senders,
            // An audit of what has changed is of no use to one who lacks the audit before.
            whole: matches!(last, Some(Step { task: Task::Audit { whole: true }, .. })).then_some(true),
            plan,
            planned_for,
        })
    }

    /// The map after the last step that it made.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The map's cells.
    pub fn grid(&self) -> Grid {
        self.grid
    }

    /// What observers must know of the map.
    pub fn scene(&self) -> &Scene {
        &self.map.scene
    }

    /// The seed that a [`Sim`] of the same instance would have.
    pub fn seed(&self) -> u64 {
        self.layout.seed
    }

    /// Turns a tick in each cell, over the last second or so.
    pub fn loads(&self) -> &[f32] {
        &self.loads
    }

    /// Where a player was at the last census.
    pub fn position(&self, avatar: EntityId) -> Option<Vec3> {
        self.players.get(&avatar)?.position
    }

    /// For each player in or next to a cell that holds at least `least`, the most that such a cell holds.
    #[expect(clippy::disallowed_methods, reason = "each player is told alone")]
    pub fn crowded(&self, least: u32) -> Vec<(EntityId, u32)> {
        let mut counts = vec![0; self.grid.count()];
        self.players.values().for_each(|player| counts[player.cell] += 1);
        let most = |cell| self.grid.around(cell, 1).map(|near| counts[near]).max().unwrap_or(0);
        let all = self.players.iter().map(|(&id, player)| (id, most(player.cell)));
        all.filter(|&(_, count)| count >= least).collect()
    }

    /// Makes the next step. The reports of the last must have been absorbed.
    pub fn step(&mut self, task: Task) -> Step {
        self.whole = if let Task::Audit { whole } = task { Some(whole) } else { None };
        let step = Step { number: self.layout.step + 1, task, senders: std::mem::take(&mut self.senders) };
        self.layout.apply(&step);
        step
    }

    /// Makes a tick's step, and leaves the inputs in the order in which one node must be given them.
    pub fn tick(&mut self, inputs: &mut [Input], views: Vec<ViewChange>, recorded: bool) -> Step {
        // Some inputs are numbered by their place in the list, which must not depend on a region's commands.
        let mut common = 0;
        let is_command = |input: &Input| matches!(input, Input::Command { .. });
        if !inputs.is_sorted_by_key(is_command) {
            inputs.sort_by_key(is_command);
        }
        let room = inputs.len() * 24 / self.layout.owning.count_ones() as usize;
        let regions = 0..u64::BITS - self.layout.owning.leading_zeros();
        let mut commands: Vec<_> = regions.map(|_| Vec::with_capacity(room)).collect();
        for input in &*inputs {
            let &Input::Command { avatar, command, ref payload } = input else {
                common += 1;
                continue;
            };
            let mut give =
                |region: u8| write_command(avatar, command, payload, &mut commands[usize::from(region)]);
            match self.players.get(&avatar) {
                Some(player) => give(self.layout.owners[player.cell]),
                None => members(self.layout.owning).for_each(give),
            }
        }
        let mut bytes = Vec::new();
        encode_into(&inputs[..common], &mut bytes);
        let commands = commands.into_iter().map(Blob::from).collect();
        self.step(Task::Tick { inputs: bytes.into(), commands, views, recorded })
    }

    /// Takes every region's report of the last step.
    pub fn absorb(&mut self, reports: impl IntoIterator<Item = (u8, Report)>) -> StepResult {
        let (mut result, mut audits, mut is_census) = (StepResult::default(), Vec::new(), false);
        for (region, mut report) in reports {
            for receiver in members(report.sent_to).map(usize::from) {
                self.senders.resize(self.senders.len().max(receiver + 1), 0);
                self.senders[receiver] |= 1 << region;
            }
            for (id, cell) in report.roamers {
                match cell {
                    Some(cell) => self.roam(id, self.grid.index(cell)),
                    None => _ = self.players.remove(&id),
                }
            }
            if let Some(census) = report.census {
                if !std::mem::replace(&mut is_census, true) {
                    self.loads.iter_mut().for_each(|load| *load /= 2.0);
                }
                let share = |turns: u32| turns as f32 / CENSUS_TICKS as f32 / 2.0;
                census.turns.into_iter().for_each(|(cell, turns)| self.loads[cell] += share(turns));
                for (id, cell, position) in census.players {
                    self.players.insert(id, Player { cell: self.grid.index(cell), position: Some(position) });
                }
            }
            result.notices.append(&mut report.notices);
            result.fighters.append(&mut report.fighters);
            result.migrations += report.migrations;
            report.digest.iter().for_each(|digest| result.digest.merge(digest));
            audits.push(report.audit);
        }
        (self.counted, self.loads_are_new) = (self.counted || is_census, self.loads_are_new || is_census);
        result.notices.sort_by_key(Notice::order);
        for notice in &result.notices {
            match notice {
                Notice::Fault { entity, .. } => _ = self.players.remove(entity),
                Notice::Relay(relay) => {
                    if let Some((id, position)) = relay.player() {
                        self.roam(id, self.grid.index(self.map.cell_at(position.xz())));
                    }
                }
                _ => {}
            }
        }
        let audits = audits.into_iter().map(|audit| audit.map(|changes| *changes)).collect::<Option<_>>();
        result.state = self.whole.zip(audits).and_then(|(whole, audits)| Changes::merge(audits, whole));
        result
    }

    fn roam(&mut self, id: EntityId, cell: usize) {
        self.players.entry(id).or_insert(Player { cell, position: None }).cell = cell;
        self.stirred.push(id);
    }

    /// A player may have gone to another view.
    pub fn stir(&mut self, avatar: EntityId) {
        self.stirred.push(avatar);
    }

    /// The changes by which exactly these views exist in the next tick, and hold all that their players may see.
    #[expect(clippy::disallowed_methods, reason = "the players' cells are sorted")]
    pub fn aim(
        &mut self,
        views: impl Iterator<Item = ViewId>,
        view_of: impl Fn(EntityId) -> Option<ViewId>,
    ) -> Vec<ViewChange> {
        let (known, count) = (&self.layout.views, self.grid.count());
        let mut wanted: BTreeMap<_, _> = views.map(|view| (view, Vec::new())).collect();
        let trims = self.counted && self.layout.tick.is_multiple_of(TRIM_TICKS);
        let mut stirred = std::mem::take(&mut self.stirred);
        if trims || wanted.keys().any(|view| !known.contains_key(view)) {
            stirred = self.players.keys().copied().collect();
        }
        for (id, player) in stirred.into_iter().filter_map(|id| Some((id, self.players.get(&id)?))) {
            view_of(id)
                .and_then(|view| wanted.get_mut(&view))
                .into_iter()
                .for_each(|it| it.push(player.cell));
        }
        let sight = self.scene().outer_radius + LAG_STEPS * self.map.longest_step();
        let reach = (sight / self.grid.cell_size).ceil() as usize;
        let ended = known.keys().filter(|view| !wanted.contains_key(view));
        let mut changes: Vec<_> = ended
            .map(|&view| ViewChange { view, added: Vec::new(), dropped: Vec::new(), ends: true })
            .collect();
        for (view, mut centres) in wanted {
            centres.sort_unstable();
            centres.dedup();
            let held = known.get(&view).map(|it| &it.cells);
            let holds = |cell: usize| held.is_some_and(|cells| cells[cell]);
            let seen = centres.iter().flat_map(|&centre| self.grid.around(centre, reach));
            let (mut added, mut dropped) =
                (Vec::from_iter(seen.clone().filter(|&it| !holds(it))), Vec::new());
            added.sort_unstable();
            added.dedup();
            if trims {
                let mut is_seen = vec![false; count];
                seen.for_each(|cell| is_seen[cell] = true);
                dropped.extend((0..count).filter(|&cell| holds(cell) && !is_seen[cell]));
            }
            if held.is_none() || added.len() + dropped.len() > 0 {
                changes.push(ViewChange { view, added, dropped, ends: false });
            }
        }
        changes
    }

    /// The next few moves by which these regions come to carry the load by their capacities, and others none.
    pub fn moves(&mut self, shares: &Shares) -> Option<Task> {
        let forced = self.planned_for != shares;
        if !shares.is_empty() && (forced && self.counted || self.loads_are_new) {
            let plan = bisection::plan(self.grid, &self.layout.owners, &self.loads, shares, forced);
            plan.into_iter().for_each(|plan| self.plan = plan);
            (self.loads_are_new, self.planned_for) = (false, shares.to_vec());
        }
        (self.planned_for == shares && !self.plan.is_empty())
            .then(|| Task::Move(bisection::next(self.grid, &self.layout.owners, &self.loads, &mut self.plan)))
    }
}
