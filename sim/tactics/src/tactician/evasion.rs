//! What only an expert does: kiting, and breaking sight.

use glam::{Vec2, Vec3Swizzles};

use super::{MELEE, Tactician, tool};
use crate::{Act, Fighter, Gait, Situation, Skill, Surroundings, Use, footwork::Footwork};

/// It runs from a mob that could kill it in this many blows.
const DEADLY_BLOWS: u32 = 12;
/// Seconds for which it keeps a way of retreat.
const RETREAT_SECONDS: f32 = 0.2;

/// One in melee who is after a ranged player.
#[derive(Clone, Copy)]
pub(super) struct Pursuit<'a> {
    pursuer: &'a Fighter<'a>,
    /// Metres until it can strike, when a command arrives.
    pub(super) gap: f32,
    /// Whether running gains anything.
    pub(super) outruns: bool,
}

impl Pursuit<'_> {
    /// For which the player can stand and cast.
    pub(super) fn seconds(&self) -> f32 {
        if self.outruns { self.gap / self.pursuer.speed.max(0.01) } else { f32::MAX }
    }
}

impl Tactician {
    /// Running costs casts, so a mob must have shown that it hurts, and must not be the first to fall anyway.
    pub(super) fn pursuit<'a>(&self, it: &'a Situation<'a>) -> Option<Pursuit<'a>> {
        let lag = (it.lands - it.now) as f32 / it.tick_hz;
        let is_deadly = |foe: &Fighter<'_>| {
            foe.health[0] > it.me.health[0]
                && self.memory.hardest(foe.id).saturating_mul(DEADLY_BLOWS) > it.me.health[0]
        };
        let pursuit = |foe: &'a Fighter<'a>| {
            let reach = self.memory.reach(it.book, foe);
            let is_after_me = self.memory.victim_of(foe.id).is_none_or(|victim| victim.0 == it.me.id);
            let gap = (foe.position.distance(it.here.position) - reach - foe.speed * lag).max(0.0);
            let outruns = it.me.speed > foe.speed || it.me.speed == foe.speed && gap > 0.0;
            (reach <= MELEE && is_after_me && (!foe.is_mob() || is_deadly(foe))).then_some(Pursuit {
                pursuer: foe,
                gap,
                outruns,
            })
        };
        let foes = it.foes.iter().filter(|_| self.skill == Skill::Expert && it.range > MELEE);
        foes.filter_map(pursuit).min_by(|a, b| a.gap.total_cmp(&b.gap))
    }

    pub(super) fn shake_off<'a>(
        &self,
        it: &Situation<'a>,
        around: &impl Surroundings,
        pursuit: Pursuit<'_>,
        seconds: f32,
    ) -> Option<Act<'a>> {
        let Pursuit { pursuer, gap, outruns } = pursuit;
        let with = |purpose, seconds| tool(it, around, purpose, pursuer.id, seconds);
        let is_upon_me = gap < 1.0 && pursuer.speed > 0.0;
        let hold = || {
            let holds =
                [Use::Root, Use::Stun, Use::KnockBack].into_iter().filter(|_| !it.book.is_boss(pursuer.kind));
            // A blink goes the way that it faces, which is away only while it runs.
            let blink = || with(Use::Blink, 0.0).filter(|_| self.fled + 2 >= it.now && it.me.speed > 0.0);
            holds.into_iter().find_map(|purpose| with(purpose, 0.0)).or_else(blink)
        };
        let slow = || {
            let is_slowing =
                it.me.cast.and_then(|cast| it.book.spell(cast.0)).is_some_and(|it| it.serves(Use::Slow));
            with(Use::Slow, if outruns { seconds } else { f32::MAX })
                .filter(|_| pursuer.speed >= it.me.speed && !is_slowing)
        };
        is_upon_me.then(hold).flatten().or_else(slow)
    }

    pub(super) fn flee(&mut self, feet: &Footwork<'_, impl Surroundings>, pursuit: Pursuit<'_>) -> Gait {
        let (it, (chosen, way)) = (feet.it, self.retreat);
        if it.now >= chosen + it.ticks(RETREAT_SECONDS) || way == Vec2::ZERO {
            let home = self.fight.filter(|_| pursuit.pursuer.is_mob()).map(|fight| fight.2);
            self.retreat = (it.now, feet.retreat(pursuit.pursuer, home, way));
        }
        self.fled = it.now;
        Gait::Run(self.retreat.1)
    }

    /// Gets out of the sight of a cast that is meant for it, and stays there until that fails.
    pub(super) fn hide(&mut self, feet: &Footwork<'_, impl Surroundings>) -> Option<Gait> {
        let (it, here) = (feet.it, feet.it.here.position);
        let threat = |foe: &Fighter<'_>| {
            let (name, end) = foe.cast.filter(|cast| cast.1 > it.lands)?;
            let spell = it.book.spell(name).filter(|spell| spell.is_hostile())?;
            let is_mine = match &spell.area {
                Some(area) if !spell.needs_enemy() => here.distance(foe.position) <= area.radius,
                _ => {
                    it.friends.is_empty()
                        || self.memory.victim_of(foe.id).is_some_and(|victim| victim.0 == it.me.id)
                }
            };
            // A channel is worth leaving only while much of it is to come.
            is_mine.then_some((foe.id, foe.position, end, if spell.is_channel() { 0.4 } else { 1.0 }))
        };
        let mut foes = it.foes.iter().filter(|_| self.skill == Skill::Expert && it.range > MELEE);
        let (caster, from, end, share) = foes.find_map(threat)?;
        if self.cover.is_none_or(|cover| (cover.0, cover.1) != (caster, end)) {
            if it.me.cast.is_some_and(|cast| cast.1 >= it.lands)
                || self.pressed.is_some_and(|pressed| pressed.1 && it.now <= pressed.0)
            {
                return None;
            }
            let most = it.me.speed * it.seconds_until(end) * share;
            self.cover = Some((caster, end, feet.cover(from, most)));
        }
        let way = (self.cover?.2? - here).xz();
        Some(if way.length() < 0.2 { Gait::Stand } else { Gait::Run(way.normalize()) })
    }
}
