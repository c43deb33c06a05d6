//! Carrying out what a script has asked for.

use throng_kernel::{Fault, Key, Outcome, Turn};

use crate::{
    base::{limits::SUMMONS, points::ONE},
    combat::effects::{self, Blow, Potency},
    definitions::{
        effect::{self, DamageDef, Effect, HealDef},
        script::{Action, Call, Hook, Script, points},
    },
};

impl Call {
    /// Both healths are in percent.
    pub(crate) fn new(potency: Potency, health: f32, target_health: f32) -> Self {
        let [health, target_health] = [health, target_health].map(|percent| percent.ceil() as i64);
        Self { health, target_health, power: potency.power / ONE, ..Self::default() }
    }

    /// Does what the script asked for. What is for its target is left in the blow.
    pub(crate) fn act(&mut self, turn: &mut Turn<'_>, blow: &mut Blow) -> Outcome {
        let mut own = Blow::new(blow.potency, blow.cause, blow.potency.source);
        for (action, _) in std::mem::take(&mut self.actions) {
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
                    self.casts.push(Key::new(&name));
                    continue;
                }
            };
            if is_own { &mut own } else { &mut *blow }.resolve(turn, &[effect])?;
        }
        effects::deliver(turn, own.target, &own.impacts);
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
        let returned = self.run(turn, key, hook)?;
        self.act(turn, &mut blow)?;
        blow.land(turn, &[])?;
        Ok(returned)
    }
}
