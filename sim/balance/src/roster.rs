//! The living who are in a fight: whose they are, and whom each team goes for next.

use glam::Vec3;
use throng_schema::{EntityId, Tick};
use throng_sim::{Sim, rules::Health};

/// A player's avatar, a mob of a listed kind, or another mob that has joined in.
pub(crate) struct Member {
    pub(crate) id: EntityId,
    /// With its team. `None` for a mob that the scenario does not list.
    pub(crate) actor: Option<(usize, usize)>,
    pub(crate) is_player: bool,
    pub(crate) is_alive: bool,
    /// A bit for each team that it has traded a blow with.
    pub(crate) engaged: u16,
    /// When it traded its first.
    pub(crate) engaged_at: Tick,
    /// Since when its buffs have been counted.
    pub(crate) since: Tick,
    /// Its buffs, each with its place in the actor's tally and its last tick.
    pub(crate) buffs: Vec<(usize, Tick)>,
}

/// Sorted by id. A dead mob stays while its corpse does, since its spells may still be at work.
#[derive(Default)]
pub(crate) struct Roster(pub(crate) Vec<Member>);

impl Roster {
    pub(crate) fn find(&self, id: EntityId) -> Option<usize> {
        self.0.binary_search_by_key(&id, |member| member.id).ok()
    }

    pub(crate) fn get(&self, id: EntityId) -> Option<&Member> {
        Some(&self.0[self.find(id)?])
    }

    /// Does nothing if it is there already.
    pub(crate) fn add(&mut self, id: EntityId, actor: Option<(usize, usize)>, is_player: bool, now: Tick) {
        if let Err(place) = self.0.binary_search_by_key(&id, |member| member.id) {
            let (engaged, engaged_at, buffs) = (0, 0, Vec::new());
            let member =
                Member { id, actor, is_player, is_alive: true, engaged, engaged_at, since: now, buffs };
            self.0.insert(place, member);
        }
    }

    /// A bit for each team that has anyone alive.
    pub(crate) fn standing(&self) -> u16 {
        let teams = self.0.iter().filter(|member| member.is_alive).filter_map(|member| member.actor);
        teams.fold(0, |mask, (_, team)| mask | 1 << team)
    }

    /// The weakest of those whom the team is fighting. Or else the current one, or the nearest of another team.
    pub(crate) fn target(
        &self,
        sim: &Sim,
        team: usize,
        here: Vec3,
        current: Option<EntityId>,
    ) -> Option<EntityId> {
        let foes = self.0.iter().filter(|member| {
            member.is_alive && member.actor.map_or(member.is_engaged(team), |(_, theirs)| theirs != team)
        });
        let rank = |member: &&Member| {
            if member.is_engaged(team) {
                (0, sim.get(member.id).map_or(u32::MAX, Health::current))
            } else {
                // The bits of a float that is not negative sort as it does.
                let distance = sim.pose(member.id).map_or(f32::MAX, |pose| pose.position.distance(here));
                (if current == Some(member.id) { 1 } else { 2 }, distance.to_bits())
            }
        };
        foes.min_by_key(rank).map(|member| member.id)
    }
}

impl Member {
    pub(crate) fn is_engaged(&self, team: usize) -> bool {
        self.engaged & 1 << team != 0
    }
}
