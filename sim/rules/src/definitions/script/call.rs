//! One call of a hook. Its actions wait until it has ended, so one that fails does nothing at all.

use std::collections::BTreeMap;

use rhai::{AST, CallFnOptions, Dynamic, EvalAltResult, ImmutableString, Scope};
use throng_kernel::{Content, Dice, Fault, Key, Turn};
use throng_schema::EntityId;

use super::{
    Hook, Mistake, Script, Surroundings,
    engine::{ENGINE, This},
    members,
};
use crate::{
    base::limits::{SPEECH_BYTES, SUMMONS},
    definitions::{effect::Effect, spell::SpellDef},
};

pub(crate) enum Action {
    Damage(ImmutableString, i64),
    Heal {
        own: bool,
        amount: i64,
    },
    Buff {
        own: bool,
        name: ImmutableString,
    },
    Summon(ImmutableString, i64),
    Say(ImmutableString),
    Cast(ImmutableString),
    /// The actions after it have this target.
    Aim(EntityId),
    /// Seconds, and the number that `on_timer` gets.
    After(i64, i64),
    /// With the kinds and the names of the resources that it needs.
    Effect {
        own: bool,
        effect: Effect,
        needs: Vec<(&'static str, ImmutableString)>,
    },
}

impl Action {
    /// The kind and the name of each resource that it needs.
    pub(super) fn resources(&self) -> Vec<(&'static str, &str)> {
        match self {
            Self::Damage(name, _) => vec![("school", name)],
            Self::Buff { name, .. } => vec![("buff", name)],
            Self::Summon(name, _) => vec![("mob", name)],
            Self::Cast(name) => vec![("spell", name)],
            Self::Effect { needs, .. } => needs.iter().map(|(kind, name)| (*kind, name.as_str())).collect(),
            Self::Heal { .. } | Self::Say(_) | Self::Aim(_) | Self::After(..) => Vec::new(),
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
    /// The number of the timer that has run out.
    pub(crate) timer: i64,
    pub(crate) around: Surroundings,
    pub(crate) memory: BTreeMap<String, i64>,
    /// Each asset that the avatar holds, for a quest's script.
    pub(crate) holdings: BTreeMap<String, i64>,
    pub(crate) dice: Option<Dice>,
    /// Each with the line that asked for it.
    pub(crate) actions: Vec<(Action, Option<usize>)>,
    /// How many actions came before it first read anything of the game. Until then every call is the same.
    pub(crate) first_read: Option<usize>,
    /// The spells that it asked for, each with its target. Only a mob casts them.
    pub(crate) casts: Vec<(Key<SpellDef>, EntityId)>,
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
        self.actions.iter().try_for_each(|(action, line)| {
            match action.resources().into_iter().find(|(kind, name)| !content.contains(kind, name)) {
                Some((kind, name)) => {
                    Err(Mistake { line: *line, cause: format!("there is no {kind} called `{name}`") })
                }
                None => Ok(()),
            }
        })
    }
}
