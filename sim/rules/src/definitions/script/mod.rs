//! Scripts in rhai. A script sees numbers and asks for actions, both through `this`. It has no
//! floats, clock, files or modules, so it gives the same result everywhere.

mod call;
mod engine;
mod members;
mod proofreading;
mod surroundings;

pub(crate) use call::{Action, Call};
pub(crate) use members::points;
use rhai::AST;
use schemars::JsonSchema;
use serde::Deserialize;
pub(crate) use surroundings::{Figure, Surroundings};
use throng_kernel::{Check, Definition, Key, Registry};

use engine::ENGINE;

/// A function that the rules call, if a script has it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Hook {
    Effect,
    Fight,
    Think,
    Reset,
    Death,
    CanAccept,
    Accept,
    Complete,
    Timer,
}

impl Hook {
    const ALL: [Self; 9] = {
        use Hook::*;
        [Effect, Fight, Think, Reset, Death, CanAccept, Accept, Complete, Timer]
    };

    fn name(self) -> &'static str {
        match self {
            Self::Effect => "on_effect",
            Self::Fight => "on_fight",
            Self::Think => "on_think",
            Self::Reset => "on_reset",
            Self::Death => "on_death",
            Self::CanAccept => "can_accept",
            Self::Accept => "on_accept",
            Self::Complete => "on_complete",
            Self::Timer => "on_timer",
        }
    }
}

/// The file `scripts/NAME.rhai`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Text {
    /// Its path.
    file: String,
    /// Its text.
    source: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(from = "Text")]
#[schemars(with = "Text")]
pub(crate) struct Script {
    file: String,
    compiled: Result<AST, Mistake>,
    /// Whether it may ask about its surroundings, which are dear to gather.
    pub(crate) looks_around: bool,
}

/// What is wrong in a script, and where.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Mistake {
    line: Option<usize>,
    cause: String,
}

impl From<Text> for Script {
    fn from(Text { file, source }: Text) -> Self {
        let compiled = ENGINE.compile(&source).map_err(|error| proofreading::explain(&error, &source));
        Self { file, compiled, looks_around: surroundings::is_asked_about(&source) }
    }
}

impl Script {
    fn with(&self, hook: Hook) -> Option<&AST> {
        self.compiled.as_ref().ok().filter(|ast| ast.iter_functions().any(|it| it.name == hook.name()))
    }
}

impl Definition for Script {
    const KIND: &'static str = "script";

    fn check(&self, check: &mut Check<'_>) {
        match &self.compiled {
            Err(Mistake { line, cause }) => check.fail_in(&self.file, *line, cause),
            Ok(_) if check.content().is_packed(Key::<Self>::new(check.name())) => {}
            Ok(ast) => {
                for Mistake { line, cause } in proofreading::proofread(check, ast) {
                    check.fail_in(&self.file, line, cause);
                }
            }
        }
    }
}

/// Reports a script that is missing, or has none of the hooks that would be called.
pub(crate) fn check(check: &mut Check<'_>, field: &str, key: Key<Script>, hooks: &[Hook]) {
    check.refers(field, key);
    let script = check.content().get(key).filter(|script| script.compiled.is_ok());
    if let Some(script) = script.filter(|script| hooks.iter().all(|&hook| script.with(hook).is_none())) {
        let names: Vec<_> = hooks.iter().map(|hook| hook.name()).collect();
        check.fail(field, format!("{} has no function {}", script.file, names.join(" or ")));
    }
}

pub(crate) fn register(registry: &mut Registry) {
    registry.content::<Script>();
}
