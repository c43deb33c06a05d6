//! One call of a hook. Its actions wait until it has ended, so one that fails does nothing at all.

use std::collections::BTreeMap;

use rhai::{AST, CallFnOptions, Dynamic, EvalAltResult, ImmutableString, Scope};

use super::{
    Hook, Mistake, Script,
    engine::{ENGINE, This},
    members::{self, points},
};
use crate::{
    Content, Dice, Fault, Key, Outcome, Turn,
    rules::{
        SpellDef,
        effects::{self, Blow, DamageDef, Effect, HealDef, Potency},
        limits::{SPEECH_BYTES, SUMMONS},
        stats::ONE,
    },
};

pub(super) enum Action {
    Damage(ImmutableString, i64),
    Heal { own: bool, amount: i64 },
    Buff { own: bool, name: ImmutableString },
    Summon(ImmutableString, i64),
    Say(ImmutableString),
    Cast(ImmutableString),
}

impl Action {
    /// The kind and the name of the resource that it needs.
    pub(super) fn resource(&self) -> Option<(&'static str, &str)> {
        match self {
            Self::Damage(name, _) => Some(("school", name)),
            Self::Buff { name, .. } => Some(("buff", name)),
            Self::Summon(name, _) => Some(("mob", name)),
            Self::Cast(name) => Some(("spell", name)),
            Self::Heal { .. } | Self::Say(_) => None,
        }
    }

    /// Why it can be done only in part.
    pub(super) fn excess(&self) -> Option<String> {
        match self {
            Self::Say(words) if words.len() > SPEECH_BYTES => Some(members::cut_speech(words.len())),
            Self::Summon(_, count) if *count > SUMMONS.into() => {
                Some(format!("it summons {count} mobs, and the limit is {SUMMONS}"))
            }
            _ => None,
        }
    }
}

/// What a hook sees, and what it has asked for.
#[derive(Default)]
pub(in crate::rules) struct Call {
    pub(super) health: i64,
    pub(super) target_health: i64,
    pub(super) power: i64,
    pub(in crate::rules) level: i64,
    pub(in crate::rules) seconds: i64,
    pub(in crate::rules) memory: BTreeMap<String, i64>,
    /// Each asset that the avatar holds, for a quest's script.
    pub(in crate::rules) holdings: BTreeMap<String, i64>,
    pub(super) dice: Option<Dice>,
    /// Each with the line that asked for it.
    pub(super) actions: Vec<(Action, Option<usize>)>,
    /// How many actions came before it first read anything of the game. Until then every call is the same.
    pub(super) first_read: Option<usize>,
    /// The spells that it asked for. Only a mob's brain casts them.
    pub(in crate::rules) casts: Vec<Key<SpellDef>>,
}

impl Call {
    /// Both healths are in percent.
    pub(in crate::rules) fn new(potency: Potency, health: f32, target_health: f32) -> Self {
        let [health, target_health] = [health, target_health].map(|percent| percent.ceil() as i64);
        Self { health, target_health, power: potency.power / ONE, ..Self::default() }
    }

    /// Calls a hook, if the script has it. `false` if it returned that, or failed.
    pub(in crate::rules) fn run(
        &mut self,
        turn: &mut Turn<'_>,
        key: Key<Script>,
        hook: Hook,
    ) -> Result<bool, Fault> {
        let content = turn.map().content();
        let Some((script, ast)) = content.get(key).and_then(|script| Some((script, script.with(hook)?)))
        else {
            return Ok(true);
        };
        self.dice = Some(turn.dice("script"));
        let memory = self.memory.clone();
        let result = self.evaluate(ast, hook);
        if hook == Hook::CanAccept {
            self.actions.clear();
        }
        let mut warn = |Mistake { line, cause }| {
            let line = line.map(|line| format!(":{line}")).unwrap_or_default();
            turn.warn(&format!("{}{line}: in {}: {cause}", script.file, hook.name()));
        };
        match result.and_then(|returned| self.check_names(content).map(|()| returned)) {
            Ok(returned) => {
                let excess =
                    |(action, line): &(Action, _)| Some(Mistake { line: *line, cause: action.excess()? });
                self.actions.iter().find_map(excess).into_iter().for_each(warn);
                Ok(returned.as_bool().unwrap_or(true))
            }
            Err(mistake) => {
                warn(mistake);
                self.actions.clear();
                self.memory = memory;
                Ok(false)
            }
        }
    }

    pub(super) fn evaluate(&mut self, ast: &AST, hook: Hook) -> Result<Dynamic, Mistake> {
        let this = This::new(std::mem::take(self));
        let mut bound = Dynamic::from(this.clone());
        let options = CallFnOptions::new().bind_this_ptr(&mut bound);
        let result = ENGINE.call_fn_with_options::<Dynamic>(options, &mut Scope::new(), ast, hook.name(), ());
        *self = std::mem::take(&mut *this.lock());
        result.map_err(|mut error| {
            while let EvalAltResult::ErrorInFunctionCall(_, _, inner, _) = *error {
                error = inner;
            }
            // Passing one of the engine's limits has no place of its own.
            let start = || ast.iter_fn_def().find(|it| it.name == hook.name())?.body.start_position().line();
            Mistake { line: error.take_position().line().or_else(start), cause: error.to_string() }
        })
    }

    fn check_names(&self, content: &Content) -> Result<(), Mistake> {
        self.actions.iter().try_for_each(|(action, line)| match action.resource() {
            Some((kind, name)) if !content.contains(kind, name) => {
                Err(Mistake { line: *line, cause: format!("there is no {kind} called `{name}`") })
            }
            _ => Ok(()),
        })
    }

    /// Does what the script asked for. What is for its target is left in the blow.
    pub(in crate::rules) fn act(&mut self, turn: &mut Turn<'_>, blow: &mut Blow) -> Outcome {
        let mut own = Blow::new(blow.potency, blow.cause, blow.potency.source);
        for (action, _) in std::mem::take(&mut self.actions) {
            let (is_own, effect) = match action {
                Action::Damage(school, amount) => {
                    let (school, amount, threat) = (Key::new(&school), points(amount), effects::hundred());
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
    pub(in crate::rules) fn perform(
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
