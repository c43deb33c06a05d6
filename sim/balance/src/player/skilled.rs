//! Shows a player's fight to the tactics that it shares with bots, and sends what they decide.

use glam::{Vec2, Vec3};
use throng_schema::{EntityId, priority::View};
use throng_sim::{
    Sim, Turn,
    rules::{Body, Caster, Health, Holdings, Identity, Mana, Movement, Outlook, Stance, Stats, reach, space},
};
use throng_tactics::{Act, Blow, Fighter, Gait, Situation, Surroundings};
use throng_terrain::Spot;

use super::{Player, World};

/// Hazards and other mobs are heeded within this.
const HEEDED_METRES: f32 = 30.0;

struct Around<'a> {
    turn: &'a Turn<'a>,
    outlook: Outlook<'a>,
}

impl Surroundings for Around<'_> {
    fn view(&self, target: EntityId, ally: EntityId) -> impl View {
        self.outlook.about(target, ally)
    }

    fn walk(&self, from: Spot, to: Vec2) -> Spot {
        space(self.turn).walk_straight(from, to)
    }

    fn sees(&self, from: Vec3, to: Vec3) -> bool {
        reach(self.turn, from, to, f32::MAX).is_ok()
    }
}

fn fighter(sim: &Sim, id: EntityId) -> Option<Fighter<'_>> {
    let health = sim.get::<Health>(id).filter(|health| health.is_alive())?;
    Some(Fighter {
        id,
        kind: sim.get::<Identity>(id)?.kind(),
        position: sim.pose(id)?.position,
        health: [health.current(), health.max()],
        speed: sim.get::<Stats>(id)?.speed(),
        cast: sim.get::<Caster>(id)?.bar(),
    })
}

impl Player<'_> {
    pub(crate) fn hear(&mut self, blow: Blow<'_>) {
        self.mind.iter_mut().for_each(|(tactician, book)| tactician.hear(book, blow));
    }

    /// `None` if it has no enemy.
    pub(super) fn fight_with_skill(&mut self, world: &World<'_>, turn: &Turn<'_>) -> Option<()> {
        let (sim, now, role) = (world.sim, turn.tick(), self.role);
        let (lands, movement) = (self.arrival(now), sim.get::<Movement>(self.id)?);
        let (me, target) = (fighter(sim, self.id)?, fighter(sim, self.target?)?);
        if sim.get::<Stats>(self.id)?.is_stunned() {
            return Some(());
        }
        let (mut foes, mut friends) = (Vec::new(), Vec::new());
        for member in world.roster.0.iter().filter(|member| member.is_alive && member.id != self.id) {
            match member.actor.is_some_and(|actor| actor.1 == role.team) {
                true if member.is_player => friends.extend(fighter(sim, member.id)),
                false if member.is_player || member.is_engaged(role.team) || member.id == target.id => {
                    foes.extend(fighter(sim, member.id))
                }
                _ => {}
            }
        }
        let (tactician, book) = self.mind.as_mut()?;
        let identity = sim.get::<Identity>(self.id)?;
        let (mut hazards, mut bystanders) = (Vec::new(), Vec::new());
        for (near, other) in
            turn.within(HEEDED_METRES).into_iter().filter_map(|it| Some((it, it.get::<Identity>()?)))
        {
            let stance = || identity.stance(other, turn.map().content());
            hazards.extend(book.hazard(other.kind(), near.pose()).filter(|_| stance() != Stance::Friendly));
            let is_idle =
                || near.get().is_some_and(Health::is_alive) && foes.iter().all(|foe| foe.id != near.id());
            bystanders.extend(
                (!near.is_player() && is_idle() && stance() == Stance::Hostile).then(|| near.position()),
            );
        }
        let held =
            sim.get::<Holdings>(self.id).filter(|_| !role.bag.is_empty() && world.words.use_item.is_some());
        let bag = held.into_iter().flat_map(Holdings::iter).filter(|held| held.1 > 0);
        let situation = Situation {
            book,
            now,
            lands,
            tick_hz: self.tick_hz as f32,
            me,
            here: self.walk.spot(now, movement),
            level: sim.get::<Body>(self.id)?.level(),
            mana: sim.get::<Mana>(self.id).map(|mana| mana.percent(now)),
            spells: &role.spells,
            bag: &Vec::from_iter(bag.filter_map(|held| held.0.strip_prefix("item."))),
            priorities: &role.priorities,
            range: role.range,
            target,
            foes: &foes,
            friends: &friends,
            hazards: &hazards,
            bystanders: &bystanders,
        };
        let around = Around { turn, outlook: Outlook::ahead(turn, sim, self.target, world.began, lands)? };
        let decision = tactician.decide(&situation, &around);
        // A timer is no surprise, so it looks again just in time for its next spell.
        let readies = role.lines.iter().filter_map(|line| around.outlook.ready_at(line.spell));
        let soonest = readies.filter(|&ready| ready > lands).min();
        self.thinks_at = self.thinks_at.min(soonest.map_or(u64::MAX, |ready| now + ready - lands));
        // And as soon as the result of a press or of a cast shows.
        self.answered = if decision.act.is_some() { lands + 1 } else { self.answered };
        let results = [self.answered, me.cast.map_or(0, |cast| cast.1 + 1)];
        self.thinks_at = results.into_iter().filter(|&tick| tick > now).fold(self.thinks_at, u64::min);
        match decision.act {
            Some(Act::Cast(spell, on)) => self.send(lands, world.words.cast, &(spell, Some(on))),
            Some(Act::Use(item)) => self.send(lands, world.words.use_item?, &item),
            None => {}
        }
        match decision.gait {
            Gait::Stand => {}
            Gait::Approach(goal, range) => _ = self.approach(world, turn, goal, range),
            Gait::Run(way) => {
                let gait = self.walk.run(turn, movement, way);
                self.go(world, now, gait);
            }
        }
        if decision.act.is_some() {
            self.draw_delay();
        }
        Some(())
    }
}
