//! The choice of what to press and where to go.

mod evasion;

use glam::{Vec2, Vec3};
use throng_schema::{
    EntityId, Tick,
    priority::{Fact, View, Who},
};

use crate::{
    Act, Blow, Book, Decision, Fighter, Gait, Hazard, Situation, Skill, Spell, Surroundings, Use,
    footwork::Footwork, memory::Memory,
};

/// One who fights from no further than this is in melee.
const MELEE: f32 = 6.0;
/// Metres to which one in melee follows a ranged player, who may step away at any moment.
const AT_HEEL: f32 = 1.2;
/// Seconds ahead at which health is judged: about those that a heal takes to land.
const FORESIGHT: f32 = 2.5;
/// The percents of health and of mana below which it drinks.
const THIRST: [f32; 2] = [40.0, 25.0];
/// In a hard fight, a party's healer attacks only with this percent of its mana.
const RESERVE: f32 = 85.0;
/// Seconds that it waits for the tank's first blow, and that it holds back after a mob has turned on it.
const PATIENCE: [f32; 2] = [8.0, 3.0];
/// It stays in a hazard that would take this many seconds to kill it.
const HARMLESS_SECONDS: u32 = 60;
/// Friends within this can be healed.
const ALLY_METRES: f32 = 30.0;

/// One player's mind in fights.
#[derive(Default)]
pub struct Tactician {
    skill: Skill,
    memory: Memory,
    /// The tick that gets its last press, and whether it must stand still for that.
    pressed: Option<(Tick, bool)>,
    /// Its last cast, and when that ends.
    cast: (String, Tick),
    items_ready: Tick,
    /// Its target, with when and where it turned to that.
    fight: Option<(EntityId, Tick, Vec3)>,
    /// Where it is leaving a hazard for.
    exit: Option<Vec3>,
    /// When it chose its way of retreat, and that.
    retreat: (Tick, Vec2),
    /// The last tick in which it ran from a pursuer.
    fled: Tick,
    /// The last cast that it thought of hiding from, by its caster and its end, and where.
    cover: Option<(EntityId, Tick, Option<Vec3>)>,
}

/// A priority list's view, as a skilled player corrects it.
struct Judged<'a, V, F> {
    view: V,
    book: &'a Book,
    ally_health: f32,
    allows: F,
}

impl<V: View, F: Fn(&Spell) -> bool> View for Judged<'_, V, F> {
    fn fact(&self, fact: &Fact) -> f32 {
        if *fact == Fact::Health(Who::Ally) { self.ally_health } else { self.view.fact(fact) }
    }

    fn can_cast(&self, spell: &str, on: Who) -> bool {
        self.book.spell(spell).is_some_and(&self.allows) && self.view.can_cast(spell, on)
    }
}

/// The first of its spells that is good for that, and can be cast on that one within so many seconds.
fn tool<'a>(
    it: &Situation<'a>,
    around: &impl Surroundings,
    purpose: Use,
    on: EntityId,
    seconds: f32,
) -> Option<Act<'a>> {
    let name = it.spells.iter().find(|name| {
        it.book.spell(name).is_some_and(|spell| spell.serves(purpose) && spell.seconds() <= seconds)
            && around.view(on, it.me.id).can_cast(name, Who::Target)
    })?;
    Some(Act::Cast(name, if it.book.spell(name)?.is_hostile() { on } else { it.me.id }))
}

/// Of those in a party who can taunt, the one with the most health.
fn tank<'a>(it: &'a Situation<'a>) -> Option<&'a Fighter<'a>> {
    let party = it.friends.iter().chain([&it.me]).filter(|_| !it.friends.is_empty());
    party
        .filter(|who| it.book.class(who.kind).is_some_and(|class| class.taunts))
        .max_by_key(|who| (who.health[1], who.id))
}

impl Tactician {
    /// One who has seen nothing yet.
    pub fn new(skill: Skill) -> Self {
        Self { skill, ..Self::default() }
    }

    /// Takes note of a blow that anyone in view has struck.
    pub fn hear(&mut self, book: &Book, blow: Blow<'_>) {
        self.memory.hear(book, blow);
    }

    /// What to do now. It takes the act for done, and gives no other until the result can be seen.
    pub fn decide<'a>(&mut self, it: &'a Situation<'a>, around: &impl Surroundings) -> Decision<'a> {
        self.memory.forget(it);
        if let Some((spell, end)) = it.me.cast.filter(|cast| cast.1 != self.cast.1) {
            self.cast = (spell.to_owned(), end);
        }
        let tank = tank(it).filter(|_| self.skill >= Skill::Average);
        let is_tank = tank.is_some_and(|tank| tank.id == it.me.id);
        // The others may turn to what the boss calls up, and the tank may not.
        let strongest =
            it.foes.iter().filter(|foe| is_tank && foe.is_mob()).max_by_key(|foe| (foe.health[1], foe.id));
        let target = strongest.filter(|foe| foe.health[1] > it.target.health[1]).unwrap_or(&it.target);
        if self.fight.is_none_or(|fight| fight.0 != target.id) {
            self.fight = Some((target.id, it.now, it.here.position));
        }

        let pursuit = self.pursuit(it).filter(|_| tank.is_none());
        let holds_back = tank.is_some_and(|tank| !is_tank && self.holds_back(it, target, tank));
        let is_feared = |hazard: &Hazard<'_>| {
            let sting = self.memory.sting(hazard.name);
            self.skill >= Skill::Average
                && sting.is_none_or(|sting| sting.saturating_mul(HARMLESS_SECONDS) > it.me.health[0])
        };
        let feet = Footwork { it, around, hazards: it.hazards.iter().copied().filter(is_feared).collect() };
        // One who always left by the same side would wander off, until the mob gave up and healed.
        let near = self.fight.filter(|_| it.range > MELEE).map_or(target.position, |fight| fight.2);
        let urgent = feet.out_of_hazards(&mut self.exit, near).map(Gait::Run);
        let urgent = urgent.or_else(|| self.hide(&feet).filter(|_| !is_tank && pursuit.is_none()));
        let seconds = if urgent.is_some() { 0.0 } else { pursuit.map_or(f32::MAX, |it| it.seconds()) };

        let waits = self.pressed.filter(|pressed| it.now <= pressed.0);
        let act = waits.is_none().then(|| {
            self.react(it, around, is_tank)
                .or_else(|| self.shake_off(it, around, pursuit?, seconds))
                .or_else(|| {
                    tool(it, around, Use::ShedThreat, target.id, seconds)
                        .filter(|_| holds_back && self.is_hunted(it, target))
                })
                .or_else(|| {
                    self.follow_list(it, around, target, |spell| {
                        let is_kept = is_tank && target.is_mob() && spell.serves(Use::Taunt);
                        spell.seconds() <= seconds && !is_kept && !(holds_back && spell.is_hostile())
                    })
                })
        });
        let act = act.flatten();
        let must_stand = matches!(act, Some(Act::Cast(name, _)) if it.book.spell(name).is_some_and(|it| it.seconds() > 0.0));
        self.pressed = act.map(|_| (it.lands, must_stand)).or(waits);
        let is_casting = self.pressed.is_some_and(|pressed| pressed.1)
            || it.me.cast.is_some_and(|cast| cast.1 >= it.lands);
        let gait = match (urgent, pursuit) {
            (Some(gait), _) => gait,
            _ if is_casting || holds_back => Gait::Stand,
            (_, Some(pursuit)) if pursuit.outruns && pursuit.gap < it.range * 0.6 => {
                self.flee(&feet, pursuit)
            }
            _ => self.approach(&feet, target),
        };
        Decision { act, gait }
    }

    fn approach(&self, feet: &Footwork<'_, impl Surroundings>, target: &Fighter<'_>) -> Gait {
        let it = feet.it;
        if self.skill == Skill::Novice {
            return Gait::Approach(target.id, it.range);
        }
        let (here, is_elusive) =
            (it.here.position, !target.is_mob() && self.memory.reach(it.book, target) > MELEE);
        match feet.is_safe(here + (target.position - here).clamp_length_max(0.6)) {
            true => Gait::Approach(
                target.id,
                if is_elusive && it.range <= MELEE { AT_HEEL.min(it.range) } else { it.range },
            ),
            false => Gait::Stand,
        }
    }

    /// What cannot wait: a potion, an interrupt, or a taunt.
    fn react<'a>(
        &mut self,
        it: &Situation<'a>,
        around: &impl Surroundings,
        is_tank: bool,
    ) -> Option<Act<'a>> {
        if self.skill == Skill::Novice {
            return None;
        }
        let interrupt = |foe: &Fighter<'_>| {
            let seconds = it.seconds_until(foe.cast.filter(|cast| cast.1 > it.lands + 1)?.1);
            let stun = || tool(it, around, Use::Stun, foe.id, seconds).filter(|_| !it.book.is_boss(foe.kind));
            tool(it, around, Use::Interrupt, foe.id, seconds).or_else(stun)
        };
        self.drink(it).or_else(|| it.foes.iter().find_map(interrupt)).or_else(|| {
            let is_loose = |foe: &&Fighter<'_>| {
                let victim = self.memory.victim_of(foe.id).filter(|_| is_tank && foe.is_mob());
                victim.is_some_and(|victim| it.friends.iter().any(|friend| friend.id == victim.0))
            };
            let loose = it.foes.iter().filter(is_loose).max_by_key(|foe| (foe.health[1], foe.id))?;
            tool(it, around, Use::Taunt, loose.id, 0.0)
                .inspect(|_| self.memory.note_taunt(it.lands, loose.id, it.me.id))
        })
    }

    fn drink<'a>(&mut self, it: &Situation<'a>) -> Option<Act<'a>> {
        let health = self.memory.forecast(&it.me, FORESIGHT / 2.0);
        // Potions share a cooldown, so one for mana must not keep it from one for health.
        let spends_mana =
            || it.spells.iter().any(|name| it.book.spell(name).is_some_and(|spell| spell.cost > 0));
        let need = match it.mana {
            _ if it.lands < self.items_ready => return None,
            _ if health < THIRST[0] && it.me.health[0] < it.me.health[1] => Use::Heal,
            Some(mana) if mana < THIRST[1] && health > 1.5 * THIRST[0] && spends_mana() => Use::Mana,
            _ => return None,
        };
        let mut items = it.bag.iter().filter_map(|&name| Some((name, it.book.item.get(name)?)));
        let (name, item) = items.find(|(_, item)| item.uses.contains(&need) && item.level <= it.level)?;
        // Its effect comes only once the ledger has answered.
        self.items_ready = it.lands + it.ticks(item.usable.cooldown.max(1.0)) + 2;
        Some(Act::Use(name))
    }

    fn follow_list<'a>(
        &self,
        it: &'a Situation<'a>,
        around: &impl Surroundings,
        target: &Fighter<'_>,
        allows: impl Fn(&Spell) -> bool,
    ) -> Option<Act<'a>> {
        // Alone, every heal is a blow that it does not strike, and its list knows best when that pays.
        let foresight = if self.skill == Skill::Novice || it.friends.is_empty() { 0.0 } else { FORESIGHT };
        let near =
            it.friends.iter().filter(|friend| friend.position.distance(it.here.position) <= ALLY_METRES);
        let needs =
            [&it.me].into_iter().chain(near).map(|who| (self.memory.forecast(who, foresight), who.id));
        let (ally_health, ally) = needs.min_by(|a, b| a.0.total_cmp(&b.0))?;
        let heals_others = |name: &String| {
            it.book
                .spell(name)
                .is_some_and(|spell| spell.serves(Use::Heal) && spell.target.as_deref() == Some("friend"))
        };
        let saves_mana = self.skill >= Skill::Average
            && !it.friends.is_empty()
            && it.mana.is_some_and(|mana| mana < RESERVE)
            && it.foes.iter().any(|foe| foe.health[1] / 2 > it.me.health[1])
            && it.spells.iter().any(heals_others);
        let allows = |spell: &Spell| allows(spell) && !(saves_mana && spell.cost > 0 && spell.needs_enemy());
        let view = Judged { view: around.view(target.id, ally), book: it.book, ally_health, allows };
        let line = it.priorities.choose(&view)?;
        // What its condition asks about does not yet show what the cast under way will do.
        let awaits = line.spell == self.cast.0 && it.now <= self.cast.1 && line.awaits_result();
        let on = match line.on {
            Who::Ally => ally,
            Who::Target if it.book.spell(&line.spell)?.is_hostile() => target.id,
            _ => it.me.id,
        };
        (!awaits).then_some(Act::Cast(&line.spell, on))
    }

    fn is_hunted(&self, it: &Situation<'_>, mob: &Fighter<'_>) -> bool {
        let victim = self.memory.victim_of(mob.id);
        victim.is_some_and(|(victim, tick)| victim == it.me.id && it.now < tick + it.ticks(PATIENCE[1]))
    }

    /// Whether it leaves a strong mob to the tank for now.
    fn holds_back(&self, it: &Situation<'_>, mob: &Fighter<'_>, tank: &Fighter<'_>) -> bool {
        let is_fresh = mob.health[0] == mob.health[1]
            && self.fight.is_some_and(|fight| it.now < fight.1 + it.ticks(PATIENCE[0]));
        mob.is_mob()
            && mob.health[1] > tank.health[1]
            && (is_fresh && !self.memory.has_struck(tank.id, mob.id) || self.is_hunted(it, mob))
    }
}
