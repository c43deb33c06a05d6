//! Scripts in rhai. A script sees a few numbers and asks for actions, both through `this`. It has no
//! floats, clock, files or modules, so it gives the same result everywhere.

use std::{collections::BTreeMap, sync::LazyLock};

use rhai::{
    AST, CallFnOptions, Dynamic, Engine, EvalAltResult, ImmutableString, NativeCallContext, Scope,
    packages::{self, Package},
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    SpellDef,
    effects::{self, Blow, DamageDef, Effect, HealDef, Potency},
    limits::{SCRIPT_ACTIONS, SCRIPT_OPERATIONS, SUMMONS},
    proofreading::proofread,
    stats::ONE,
};
use crate::{Check, Definition, Dice, Fault, Key, Outcome, Registry, Turn, limits::NAME_BYTES};

/// A function that the rules call, if a script has it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Hook {
    Effect,
    Fight,
    Think,
    Reset,
    Death,
    CanAccept,
    Accept,
    Complete,
}

const HOOKS: [&str; 8] =
    ["on_effect", "on_fight", "on_think", "on_reset", "on_death", "can_accept", "on_accept", "on_complete"];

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
pub(super) struct Script {
    file: String,
    source: String,
    compiled: Result<AST, rhai::ParseError>,
}

impl From<Text> for Script {
    fn from(Text { file, source }: Text) -> Self {
        Self { file, compiled: ENGINE.compile(&source), source }
    }
}

impl Script {
    fn line_of(&self, function: &str) -> Option<usize> {
        let defines =
            |line: &str| line.split_once("fn ").is_some_and(|it| it.1.trim_start().starts_with(function));
        self.source.lines().position(defines).map(|index| index + 1)
    }

    fn with(&self, hook: Hook) -> Option<&AST> {
        self.compiled
            .as_ref()
            .ok()
            .filter(|ast| ast.iter_functions().any(|it| it.name == HOOKS[hook as usize]))
    }
}

impl Definition for Script {
    const KIND: &'static str = "script";

    fn check(&self, check: &mut Check<'_>) {
        match &self.compiled {
            Err(error) => check.fail_in(&self.file, error.position().line(), error.err_type()),
            Ok(ast) => {
                let functions: Vec<_> = ast.iter_functions().map(|it| it.name).collect();
                proofread(check, &self.file, &self.source, &functions);
                for function in
                    ast.iter_functions().filter(|it| it.name.starts_with("on_") || HOOKS.contains(&it.name))
                {
                    if !HOOKS.contains(&function.name) || !function.params.is_empty() {
                        let hooks = HOOKS.join(", ");
                        let cause = format!(
                            "`{function}` is never called; the hooks, without parameters, are {hooks}"
                        );
                        check.fail_in(&self.file, self.line_of(function.name), cause);
                    }
                }
            }
        }
    }
}

/// Reports a script that is missing, or has none of the hooks that would be called.
pub(super) fn check(check: &mut Check<'_>, field: &str, key: Key<Script>, hooks: &[Hook]) {
    check.refers(field, key);
    let script = check.content().get(key).filter(|script| script.compiled.is_ok());
    if let Some(script) = script.filter(|script| hooks.iter().all(|&hook| script.with(hook).is_none())) {
        let names: Vec<_> = hooks.iter().map(|&hook| HOOKS[hook as usize]).collect();
        check.fail(field, format!("{} has no function {}", script.file, names.join(" or ")));
    }
}

#[derive(Clone)]
enum Action {
    Damage(ImmutableString, u32),
    Heal { own: bool, amount: u32 },
    Buff { own: bool, name: ImmutableString },
    Summon(ImmutableString, u32),
    Say(ImmutableString),
    Cast(ImmutableString),
}

/// One call of a script: its `this`.
#[derive(Clone, Default)]
pub(super) struct Call {
    health: i64,
    target_health: i64,
    power: i64,
    pub(super) level: i64,
    pub(super) seconds: i64,
    pub(super) memory: BTreeMap<String, i64>,
    /// Each asset that the avatar holds, for a quest's script.
    pub(super) holdings: BTreeMap<String, i64>,
    dice: Option<Dice>,
    /// Each with the line that asked for it.
    actions: Vec<(Action, Option<usize>)>,
    file: String,
    /// The spells that it asked for. Only a mob's brain casts them.
    pub(super) casts: Vec<Key<SpellDef>>,
}

type Returned<T> = Result<T, Box<EvalAltResult>>;

impl Call {
    /// Both healths are in percent.
    pub(super) fn new(potency: Potency, health: f32, target_health: f32) -> Self {
        let [health, target_health] = [health, target_health].map(|percent| percent.ceil() as i64);
        Self { health, target_health, power: potency.power / ONE, ..Self::default() }
    }

    /// Calls a hook, if the script has it. `false` if it returned that.
    pub(super) fn run(&mut self, turn: &mut Turn<'_>, key: Key<Script>, hook: Hook) -> Result<bool, Fault> {
        let script = turn.map().content().get(key);
        let Some((script, ast)) = script.and_then(|script| Some((script, script.with(hook)?))) else {
            return Ok(true);
        };
        (self.dice, self.file) = (Some(turn.dice("script")), script.file.clone());
        let (mut this, name) = (Dynamic::from(std::mem::take(self)), HOOKS[hook as usize]);
        let options = CallFnOptions::new().bind_this_ptr(&mut this);
        let result = ENGINE.call_fn_with_options::<Dynamic>(options, &mut Scope::new(), ast, name, ());
        let result = result.map_err(|mut error| {
            while let EvalAltResult::ErrorInFunctionCall(_, _, inner, _) = *error {
                error = inner;
            }
            // Passing one of the engine's limits has no place of its own.
            let line = error.take_position().line().or_else(|| script.line_of(name));
            failure(&script.file, line, format!("in {name}: {error}"))
        })?;
        *self =
            this.try_cast().ok_or_else(|| failure(&script.file, None, format!("{name} replaced `this`")))?;
        Ok(result.as_bool().unwrap_or(true))
    }

    /// Does what the script asked for. What is for its target is left in the blow.
    pub(super) fn act(&mut self, turn: &mut Turn<'_>, blow: &mut Blow) -> Outcome {
        let content = turn.map().content();
        let mut own = Blow::new(blow.potency, blow.cause, blow.potency.source);
        for (action, line) in std::mem::take(&mut self.actions) {
            let exists = |kind: &str, name: &str| match content.contains(kind, name) {
                true => Ok(()),
                false => Err(failure(&self.file, line, format!("there is no {kind} called `{name}`"))),
            };
            let (is_own, effect) = match action {
                Action::Damage(school, amount) => {
                    exists("school", &school)?;
                    let (school, threat) = (Key::new(&school), effects::hundred());
                    (false, Effect::Damage(DamageDef { school, min: amount, max: amount, power: 0, threat }))
                }
                Action::Heal { own, amount } => {
                    (own, Effect::Heal(HealDef { min: amount, max: amount, power: 0 }))
                }
                Action::Buff { own, name } => {
                    (own, exists("buff", &name).map(|()| Effect::Buff(Key::new(&name)))?)
                }
                Action::Summon(name, count) => {
                    (false, exists("mob", &name).map(|()| Effect::Summon { mob: Key::new(&name), count })?)
                }
                Action::Say(words) => (false, Effect::Say(words.into())),
                Action::Cast(name) => {
                    exists("spell", &name)?;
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
    pub(super) fn perform(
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

    fn ask(&mut self, context: &NativeCallContext<'_>, action: Action) -> Returned<()> {
        if self.actions.len() >= SCRIPT_ACTIONS {
            return Err(format!("more than {SCRIPT_ACTIONS} actions in one call").into());
        }
        self.actions.push((action, context.call_position().line()));
        Ok(())
    }
}

fn failure(file: &str, line: Option<usize>, cause: String) -> Fault {
    line.map_or_else(|| format!("{file}: {cause}"), |line| format!("{file}:{line}: {cause}")).into()
}

fn points(amount: i64) -> u32 {
    amount.clamp(0, u32::MAX.into()) as u32
}

static ENGINE: LazyLock<Engine> = LazyLock::new(|| {
    // It fails only if the program has chosen a seed already, which is as good.
    let _ = rhai::config::hashing::set_hashing_seed(Some([1, 2, 3, 4]));
    let mut engine = Engine::new_raw();
    // Not the core package, which has `sleep`.
    packages::ArithmeticPackage::new().register_into_engine(&mut engine);
    packages::LogicPackage::new().register_into_engine(&mut engine);
    packages::BasicMathPackage::new().register_into_engine(&mut engine);
    packages::BasicStringPackage::new().register_into_engine(&mut engine);
    packages::MoreStringPackage::new().register_into_engine(&mut engine);
    packages::BasicIteratorPackage::new().register_into_engine(&mut engine);
    packages::BasicArrayPackage::new().register_into_engine(&mut engine);
    packages::BasicMapPackage::new().register_into_engine(&mut engine);
    // The defaults differ between debug and release builds.
    engine
        .set_max_operations(SCRIPT_OPERATIONS)
        .set_max_call_levels(8)
        .set_max_expr_depths(32, 32)
        .set_max_string_size(1024)
        .set_max_array_size(256)
        .set_max_map_size(64)
        .set_max_variables(256)
        .set_strict_variables(true)
        .set_fail_on_invalid_map_property(true)
        .disable_symbol("eval");

    type Context<'a> = NativeCallContext<'a>;
    type Name = ImmutableString;
    // `proofreading` lists these too.
    engine
        .register_type_with_name::<Call>("this")
        .register_get("health", |call: &mut Call| call.health)
        .register_get("target_health", |call: &mut Call| call.target_health)
        .register_get("power", |call: &mut Call| call.power)
        .register_get("level", |call: &mut Call| call.level)
        .register_get("seconds", |call: &mut Call| call.seconds)
        .register_fn("holds", |call: &mut Call, asset: Name| {
            call.holdings.get(asset.as_str()).copied().unwrap_or(0)
        })
        .register_fn("random", |call: &mut Call, least: i64, most: i64| {
            let span = points(most.saturating_sub(least));
            least + call.dice.as_mut().map_or(0, |dice| i64::from(dice.roll(0..=span)))
        })
        .register_fn("recall", |call: &mut Call, name: Name| {
            call.memory.get(name.as_str()).copied().unwrap_or(0)
        })
        .register_fn("remember", |call: &mut Call, name: Name, value: i64| -> Returned<()> {
            call.memory.insert(name.to_string(), value);
            let fits = call.memory.len() <= SCRIPT_ACTIONS && name.len() <= NAME_BYTES;
            let cause =
                || format!("it can remember {SCRIPT_ACTIONS} numbers, with names of {NAME_BYTES} bytes");
            fits.then_some(()).ok_or_else(|| cause().into())
        })
        .register_fn("damage", |cx: Context<'_>, call: &mut Call, school: Name, amount: i64| {
            call.ask(&cx, Action::Damage(school, points(amount)))
        })
        .register_fn("summon", |cx: Context<'_>, call: &mut Call, mob: Name, count: i64| {
            call.ask(&cx, Action::Summon(mob, points(count).min(SUMMONS)))
        })
        .register_fn("say", |cx: Context<'_>, call: &mut Call, words: Name| call.ask(&cx, Action::Say(words)))
        .register_fn("cast", |cx: Context<'_>, call: &mut Call, spell: Name| {
            call.ask(&cx, Action::Cast(spell))
        });
    for (heal, buff, own) in [("heal", "buff", false), ("heal_self", "buff_self", true)] {
        engine
            .register_fn(heal, move |cx: Context<'_>, call: &mut Call, amount: i64| {
                call.ask(&cx, Action::Heal { own, amount: points(amount) })
            })
            .register_fn(buff, move |cx: Context<'_>, call: &mut Call, name: Name| {
                call.ask(&cx, Action::Buff { own, name })
            });
    }
    engine
});

pub(super) fn register(registry: &mut Registry) {
    registry.content::<Script>();
}
