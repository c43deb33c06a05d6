//! The rhai engine: its library, its limits, and what the members of `this` do.

use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use rhai::{
    Engine, EvalAltResult, ImmutableString, NativeCallContext,
    packages::{self, Package},
};
use throng_kernel::{Key, limits::NAME_BYTES};

use super::{
    call::{Action, Call},
    members::points,
};
use crate::base::limits::{
    SCRIPT_ACTIONS, SCRIPT_ARRAY, SCRIPT_CALLS, SCRIPT_MAP, SCRIPT_NESTING, SCRIPT_OPERATIONS,
    SCRIPT_TEXT_BYTES, SCRIPT_VARIABLES, STACK,
};
use crate::definitions::effect::Effect;

type Returned<T> = Result<T, Box<EvalAltResult>>;

/// A script's `this`. rhai copies a value into each variable and parameter, so copies share one call:
/// otherwise what `let me = this` asked for would be lost.
#[derive(Clone)]
pub(super) struct This(Arc<Mutex<Call>>);

impl This {
    pub(super) fn new(call: Call) -> Self {
        Self(Arc::new(Mutex::new(call)))
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, Call> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// For all that can differ from one call to the next.
    pub(super) fn read(&self, value: impl FnOnce(&mut Call) -> i64) -> i64 {
        let call = &mut *self.lock();
        call.first_read.get_or_insert(call.actions.len());
        value(call)
    }

    pub(super) fn ask(&self, context: &NativeCallContext<'_>, action: Action) -> Returned<()> {
        let actions = &mut self.lock().actions;
        if actions.len() >= SCRIPT_ACTIONS {
            return Err(format!("more than {SCRIPT_ACTIONS} actions in one call").into());
        }
        actions.push((action, context.call_position().line()));
        Ok(())
    }

    fn remember(&mut self, name: ImmutableString, value: i64) -> Returned<()> {
        let memory = &mut self.lock().memory;
        if name.len() > NAME_BYTES || memory.len() >= SCRIPT_ACTIONS && !memory.contains_key(name.as_str()) {
            return Err(format!(
                "it can remember {SCRIPT_ACTIONS} numbers, with names of {NAME_BYTES} bytes"
            )
            .into());
        }
        memory.insert(name.into(), value);
        Ok(())
    }
}

pub(super) static ENGINE: LazyLock<Engine> = LazyLock::new(|| {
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
        .set_max_call_levels(SCRIPT_CALLS)
        .set_max_expr_depths(SCRIPT_NESTING, SCRIPT_NESTING)
        .set_max_string_size(SCRIPT_TEXT_BYTES)
        .set_max_array_size(SCRIPT_ARRAY)
        .set_max_map_size(SCRIPT_MAP)
        .set_max_variables(SCRIPT_VARIABLES)
        .set_strict_variables(true)
        .set_fail_on_invalid_map_property(true)
        .disable_symbol("eval");
    register_members(&mut engine);
    register_effects(&mut engine);
    super::surroundings::register_members(&mut engine);
    engine
});

/// [`MEMBERS`](super::members::MEMBERS) describes each of these.
fn register_members(engine: &mut Engine) {
    type Context<'a> = NativeCallContext<'a>;
    type Name = ImmutableString;
    engine
        .register_type_with_name::<This>("this")
        .register_get("health", |this: &mut This| this.read(|call| call.health))
        .register_get("target_health", |this: &mut This| this.read(|call| call.target_health))
        .register_get("power", |this: &mut This| this.read(|call| call.power))
        .register_get("level", |this: &mut This| this.read(|call| call.level))
        .register_get("seconds", |this: &mut This| this.read(|call| call.seconds))
        .register_get("timer", |this: &mut This| this.read(|call| call.timer))
        .register_fn("after", |cx: Context<'_>, this: &mut This, seconds: i64, number: i64| {
            this.ask(&cx, Action::After(seconds, number))
        })
        .register_fn("holds", |this: &mut This, asset: Name| {
            this.read(|call| call.holdings.get(asset.as_str()).copied().unwrap_or(0))
        })
        .register_fn("random", |this: &mut This, least: i64, most: i64| {
            let span = points(most.saturating_sub(least));
            least + this.read(|call| call.dice.as_mut().map_or(0, |dice| dice.roll(0..=span).into()))
        })
        .register_fn("recall", |this: &mut This, name: Name| {
            this.read(|call| call.memory.get(name.as_str()).copied().unwrap_or(0))
        })
        .register_fn("remember", This::remember)
        .register_fn("damage", |cx: Context<'_>, this: &mut This, school: Name, amount: i64| {
            this.ask(&cx, Action::Damage(school, amount))
        })
        .register_fn("summon", |cx: Context<'_>, this: &mut This, mob: Name, count: i64| {
            this.ask(&cx, Action::Summon(mob, count))
        })
        .register_fn("say", |cx: Context<'_>, this: &mut This, words: Name| this.ask(&cx, Action::Say(words)))
        .register_fn("cast", |cx: Context<'_>, this: &mut This, spell: Name| {
            this.ask(&cx, Action::Cast(spell))
        });
    for (heal, buff, own) in [("heal", "buff", false), ("heal_self", "buff_self", true)] {
        engine
            .register_fn(heal, move |cx: Context<'_>, this: &mut This, amount: i64| {
                this.ask(&cx, Action::Heal { own, amount })
            })
            .register_fn(buff, move |cx: Context<'_>, this: &mut This, name: Name| {
                this.ask(&cx, Action::Buff { own, name })
            });
    }
}

/// The members that ask for an effect just as content writes it.
fn register_effects(engine: &mut Engine) {
    type Context<'a> = NativeCallContext<'a>;
    type Name = ImmutableString;
    type Make = fn(&str) -> Effect;
    let named: [(&str, &'static str, bool, Make); 9] = [
        ("unbuff", "buff", false, |name| Effect::Unbuff(Key::new(name))),
        ("unbuff_self", "buff", true, |name| Effect::Unbuff(Key::new(name))),
        ("hazard", "hazard", false, |name| Effect::Hazard(Key::new(name))),
        ("teleport", "place", false, |name| Effect::Teleport(Key::new(name))),
        ("teleport_self", "place", true, |name| Effect::Teleport(Key::new(name))),
        ("open_door", "door", false, |name| Effect::Open(Key::new(name))),
        ("close_door", "door", false, |name| Effect::Close(Key::new(name))),
        ("enter_phase", "phase", false, |name| Effect::EnterPhase(Key::new(name))),
        ("leave_phase", "phase", false, |name| Effect::LeavePhase(Key::new(name))),
    ];
    for (member, kind, own, make) in named {
        engine.register_fn(member, move |cx: Context<'_>, this: &mut This, name: Name| {
            this.ask(&cx, Action::Effect { own, effect: make(&name), needs: vec![(kind, name)] })
        });
    }
    for (member, sign) in [("give_item", 1), ("take_item", -1)] {
        engine.register_fn(member, move |cx: Context<'_>, this: &mut This, item: Name, count: i64| {
            let effect =
                Effect::Give { item: Key::new(&item), count: sign * points(count).min(STACK) as i32 };
            this.ask(&cx, Action::Effect { own: false, effect, needs: vec![("item", item)] })
        });
    }
    for (member, adds) in [("set_variable", false), ("add_variable", true)] {
        engine.register_fn(member, move |cx: Context<'_>, this: &mut This, name: Name, value: i64| {
            // The rest of the call reads what it will be.
            let mut call = this.lock();
            let known = call.around.target.variables.entry(name.to_string()).or_default();
            *known = if adds { known.saturating_add(value) } else { value };
            drop(call);
            let variable = name.into();
            let effect = if adds { Effect::Add { variable, value } } else { Effect::Set { variable, value } };
            this.ask(&cx, Action::Effect { own: false, effect, needs: Vec::new() })
        });
    }
    engine.register_fn("spawn_at", |cx: Context<'_>, this: &mut This, mob: Name, place: Name| {
        let effect = Effect::Spawn { mob: Key::new(&mob), at: Key::new(&place) };
        this.ask(&cx, Action::Effect { own: false, effect, needs: vec![("mob", mob), ("place", place)] })
    });
}
