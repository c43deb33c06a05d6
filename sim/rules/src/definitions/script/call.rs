//! One call of a hook. Its actions wait until it has ended, so one that fails does nothing at all.

use std::collections::BTreeMap;

use rhai::{AST, CallFnOptions, Dynamic, EvalAltResult, ImmutableString, Scope};
use throng_kernel::{Content, Dice, Fault, Key, Turn};

use super::{
    Hook, Mistake, Script,
    engine::{ENGINE, This},
    members,
};
use crate::{
    base::limits::{SPEECH_BYTES, SUMMONS},
    definitions::spell::SpellDef,
};

pub(crate) enum Action {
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
pub(crate) struct Call {
    pub(crate) health: i64,
    pub(crate) target_health: i64,
    pub(crate) power: i64,
    pub(crate) level: i64,
    pub(crate) seconds: i64,
    pub(crate) memory: BTreeMap<String, i64>,
    /// Each asset that the avatar holds, for a quest's script.
    pub(crate) holdings: BTreeMap<String, i64>,
    pub(crate) dice: Option<Dice>,
    /// Each with the line that asked for it.
    pub(crate) actions: Vec<(Action, Option<usize>)>,
    /// How many actions came before it first read anything of the game. Until then every call is the same.
    pub(crate) first_read: Option<usize>,
    /// The spells that it asked for. Only a mob's brain casts them.
    pub(crate) casts: Vec<Key<SpellDef>>,
}

impl Call {
    /// Calls a hook, if the script has it. `false` if it returned that, or failed.
    pub(crate) fn run(&mut self, turn: &mut Turn<'_>, key: Key<Script>, hook: Hook) -> Result<bool, Fault> {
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
}
