//! Showing a script its surroundings, and carrying out what it has asked for.

use throng_kernel::{Fault, Key, Neighbour, Outcome, Turn};
use throng_schema::EntityId;

use crate::{
    base::{
        health::Health,
        identity::Identity,
        limits::{LONGEST, SCRIPT_NEIGHBOURS, SUMMONS},
        points::ONE,
        sight::{is_foe, living_stance},
        space::space,
    },
    combat::{
        buffs::Buffed,
        deed::{Deed, Timer},
        effects::{self, Blow, Impact, Potency},
        variables::Variables,
    },
    definitions::{
        effect::{self, DamageDef, Effect, HealDef},
        placement::key_of,
        script::{Action, Call, Figure, Hook, Script, Surroundings, points},
    },
};

impl Call {
    /// Both healths are in percent.
    pub(crate) fn new(potency: Potency, health: f32, target_health: f32) -> Self {
        let [health, target_health] = [health, target_health].map(|percent| percent.ceil() as i64);
        Self { health, target_health, power: potency.power / ONE, ..Self::default() }
    }

    /// Gathers what the script may ask of its source, its target and those around.
    pub(crate) fn meet(&mut self, turn: &Turn<'_>, key: Key<Script>, source: EntityId, target: EntityId) {
        let map = turn.map();
        if !map.content().get(key).is_some_and(|script| script.looks_around) {
            return;
        }
        let [me, target] = [source, target].map(|id| turn.see(id));
        let side = me.and_then(|me| me.get::<Identity>());
        let figure = |other: &Neighbour<'_>| {
            let variables = other.get::<Variables>().cloned().unwrap_or_default();
            let buffs = other.get::<Buffed>().into_iter().flat_map(Buffed::iter);
            Figure {
                id: Some(other.id()),
                position: other.position(),
                health: other.get().map_or(0.0, Health::percent).ceil() as i64,
                kind: other.get().map_or("", Identity::kind).to_owned(),
                is_player: other.is_player(),
                is_enemy: side.is_some_and(|side| is_foe(map, side, other)),
                buffs: buffs.map(|(name, stacks, _)| (name.to_owned(), stacks)).collect(),
                variables: variables.numbers,
                phases: variables.phases,
            }
        };
        let (here, range) = (turn.pose().position, map.interaction_range());
        let mut others = turn.within(range);
        // The script of a buff runs in its bearer's turn, and that one is among the others then.
        others.splice(..0, turn.see(turn.id()));
        let is_met = |other: &&Neighbour<'_>| {
            me.zip(side).is_some_and(|(me, side)| {
                other.id() != source
                    && living_stance(map, side, other).is_some()
                    && side.perceives(me.pose(), other)
            })
        };
        let doors =
            map.fixtures().near(here - range, here + range).filter(|door| space(turn).is_open(door.0));
        let [me, target] =
            [me, target].map(|it| it.as_ref().map_or(Figure { position: here, ..Figure::default() }, figure));
        let others = others.iter().filter(is_met).take(SCRIPT_NEIGHBOURS).map(figure).collect();
        self.around = Surroundings {
            me,
            target,
            others,
            open_doors: doors.filter_map(|door| key_of(door.1)).collect(),
        };
    }

    /// Does what the script asked for. What is for its first target is left in the blow.
    pub(crate) fn act(&mut self, turn: &mut Turn<'_>, script: Key<Script>, blow: &mut Blow) -> Outcome {
        let mut own = Blow::new(blow.potency, blow.cause, blow.potency.source);
        let mut aimed: Vec<Blow> = Vec::new();
        for (action, _) in std::mem::take(&mut self.actions) {
            let target = aimed.last().map_or(blow.target, |aimed| aimed.target);
            let (is_own, effect) = match action {
                Action::Damage(school, amount) => {
                    let (school, amount, threat) = (Key::new(&school), points(amount), effect::hundred());
                    (false, Effect::Damage(DamageDef { school, min: amount, max: amount, power: 0, threat }))
                }
                Action::Heal { own, amount } => {
                    (own, Effect::Heal(HealDef { min: points(amount), max: points(amount), power: 0 }))
                }
                Action::Buff { own, name } => (own, Effect::Buff(Key::new(&name))),
                Action::Summon(name, count) => {
                    (false, Effect::Summon { mob: Key::new(&name), count: points(count).min(SUMMONS) })
                }
                Action::Say(words) => (false, Effect::Say(words.into())),
                Action::Cast(name) => {
                    self.casts.push((Key::new(&name), target));
                    continue;
                }
                Action::Aim(target) => {
                    aimed.push(Blow::new(blow.potency, blow.cause, target));
                    continue;
                }
                Action::After(seconds, number) => {
                    let due = turn.tick() + turn.map().ticks((points(seconds) as f32).min(LONGEST));
                    own.impacts.push(Impact::Deed(Deed::Timer(Timer { script, due, number, target })));
                    continue;
                }
                Action::Effect { own, effect, .. } => (own, effect),
            };
            if is_own { &mut own } else { aimed.last_mut().unwrap_or(blow) }.resolve(turn, &[effect])?;
        }
        [own].iter().chain(&aimed).for_each(|blow| effects::deliver(turn, blow.target, &blow.impacts));
        Ok(())
    }

    /// Runs a hook, and does what it asks at once.
    pub(crate) fn perform(
        &mut self,
        turn: &mut Turn<'_>,
        key: Key<Script>,
        hook: Hook,
        mut blow: Blow,
    ) -> Result<bool, Fault> {
        self.meet(turn, key, blow.potency.source, blow.target);
        let returned = self.run(turn, key, hook)?;
        self.act(turn, key, &mut blow)?;
        blow.land(turn, &[])?;
        Ok(returned)
    }
}
