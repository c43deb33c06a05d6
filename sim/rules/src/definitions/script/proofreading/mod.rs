//! Finds the mistakes in a script that compile, and would show only in the fight that reaches them.
//!
//! A line is refused only if it can never do what it says. What cannot be known at load passes.
//!
//! 1. A survey reads each function once, and notes which variables change and what maps may hold.
//! 2. Each function is read again for each hook that reaches it, with what is certain of each value.
//! 3. Each hook is run up to where it first reads the game, since that much is the same in every call.

mod calls;
mod library;
mod syntax;
mod this;
mod value;
mod walk;

use std::collections::{BTreeMap, BTreeSet};

use rhai::{AST, ASTNode, ImmutableString, Module, Position, ScriptFuncDef, Shared, Stmt};
use throng_kernel::Check;
use walk::{Facts, Walk};

use super::{Call, Hook, Mistake, members::Member};

pub(super) use syntax::explain;

struct Function<'a> {
    def: &'a ScriptFuncDef,
    body: Vec<Stmt>,
}

impl<'a> Function<'a> {
    fn new(def: &'a Shared<ScriptFuncDef>) -> Self {
        // rhai does not export the type of a body, so its statements are gathered by a walk.
        let (mut alone, mut body) = (Module::new(), Vec::new());
        alone.set_script_fn(def.clone());
        AST::new_from_module(alone).walk(&mut |path: &[ASTNode<'_>]| {
            if let [ASTNode::Stmt(statement)] = path {
                body.push((*statement).clone());
            }
            true
        });
        Self { def, body }
    }

    fn is_closure(&self) -> bool {
        !rhai::is_valid_identifier(&self.def.name)
    }

    fn hook(&self) -> Option<Hook> {
        Hook::ALL.into_iter().find(|hook| self.def.name == hook.name() && self.def.params.is_empty())
    }
}

/// What a function's `this` is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Binding {
    /// The game's, in this hook if that is known.
    Game(Option<Hook>),
    /// An element of an array, as in a closure given to `map`.
    Element,
    Unknown,
}

/// One way in which a function is called.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Visit {
    function: usize,
    binding: Binding,
    /// Inside `try`, where failing may be what the author wants.
    is_caught: bool,
}

/// What the survey finds in the whole script.
#[derive(Default)]
struct Survey {
    /// For each function, and last for the statements outside any.
    facts: Vec<Facts>,
    has_maps: bool,
    /// Every property that is written and every quoted text. Any may be a map's key.
    keys: BTreeSet<ImmutableString>,
    has_computed_keys: bool,
    /// It has `Fn(name)`, so any function may be called.
    has_computed_calls: bool,
    /// `this` is stored or passed on, so any value may be it.
    this_escapes: bool,
    /// The functions that are called with a `this` somewhere, or might be.
    bound: BTreeSet<usize>,
    /// The names that `is_def_fn` asks about.
    probed: BTreeSet<ImmutableString>,
}

struct Proofreader<'a, 'c> {
    check: &'a mut Check<'c>,
    functions: &'a [Function<'a>],
    by_name: BTreeMap<&'a str, Vec<usize>>,
    survey: Survey,
    is_surveying: bool,
    waiting: Vec<Visit>,
    /// Each use of a member, with a hook that lacks it if all that reach it do.
    uses: BTreeMap<(Position, &'static str), Option<(&'static Member, Hook)>>,
    mistakes: BTreeSet<Mistake>,
}

pub(super) fn proofread(check: &mut Check<'_>, ast: &AST) -> BTreeSet<Mistake> {
    let mut functions: Vec<_> = ast.iter_fn_def().map(Function::new).collect();
    functions.sort_by_key(|function| function.def.body.start_position());
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    for (index, function) in functions.iter().enumerate() {
        by_name.entry(function.def.name.as_str()).or_default().push(index);
    }
    let mut reader = Proofreader {
        check,
        functions: &functions,
        by_name,
        survey: Survey::default(),
        is_surveying: true,
        waiting: Vec::new(),
        uses: BTreeMap::new(),
        mistakes: BTreeSet::new(),
    };
    reader.take_survey(ast);
    reader.read_all(ast);
    if reader.mistakes.is_empty() {
        functions.iter().filter_map(Function::hook).for_each(|hook| reader.try_out(ast, hook));
    }
    reader.mistakes
}

impl Proofreader<'_, '_> {
    fn fail(&mut self, at: Position, cause: String) {
        if !self.is_surveying {
            self.mistakes.insert(Mistake { line: at.line(), cause });
        }
    }

    fn read(&mut self, ast: &AST, visit: Visit) {
        let function = self.functions.get(visit.function);
        Walk::new(self, visit).function(function, function.map_or(ast.statements(), |it| &it.body));
    }

    fn take_survey(&mut self, ast: &AST) {
        self.survey.facts.resize_with(self.functions.len() + 1, Facts::default);
        for function in 0..=self.functions.len() {
            self.read(ast, Visit { function, binding: Binding::Game(None), is_caught: false });
        }
        self.waiting.clear();
        self.uses.clear();
        self.is_surveying = false;
    }

    /// Reads what waits and all that it calls, each way once.
    fn drain(&mut self, ast: &AST, done: &mut BTreeSet<Visit>) {
        while let Some(visit) = self.waiting.pop() {
            if done.insert(visit) {
                self.read(ast, visit);
            }
        }
    }

    fn read_all(&mut self, ast: &AST) {
        let (functions, mut done) = (self.functions, BTreeSet::new());
        let visit = |function, binding| Visit { function, binding, is_caught: false };
        let hooks = functions.iter().enumerate().filter_map(|(index, it)| Some((index, it.hook()?)));
        self.waiting.extend(hooks.map(|(index, hook)| visit(index, Binding::Game(Some(hook)))));
        self.waiting.push(visit(functions.len(), Binding::Unknown));
        self.drain(ast, &mut done);

        let reached: BTreeSet<_> = done.iter().map(|visit| visit.function).collect();
        for (index, function) in functions.iter().enumerate().filter(|it| !reached.contains(&it.0)) {
            if let Some(cause) = self.meant_as_hook(function.def) {
                self.fail(function.def.body.start_position(), cause);
            }
            self.waiting.push(visit(index, Binding::Unknown));
        }
        self.drain(ast, &mut done);

        for ((at, name), lack) in std::mem::take(&mut self.uses) {
            if name == "after" && !self.by_name.contains_key(Hook::Timer.name()) {
                self.fail(at, "`this.after` calls `on_timer`, which this script lacks".into());
            }
            let Some((member, hook)) = lack else { continue };
            let (name, hook) = (member.name, hook.name());
            let hooks = Vec::from_iter(member.hooks.iter().map(|hook| hook.name())).join(", ");
            let effect = if member.gives_number { "is always 0" } else { "does nothing" };
            self.fail(at, format!("`this.{name}` {effect} in {hook}; it is for {hooks}"));
        }
    }

    /// For a function that nothing calls.
    fn meant_as_hook(&self, def: &ScriptFuncDef) -> Option<String> {
        let (name, hooks) = (def.name.as_str(), Hook::ALL.map(Hook::name));
        let bare = name.to_lowercase();
        let missing = || hooks.into_iter().filter(|hook| !self.by_name.contains_key(hook));
        let meant = missing().find(|hook| hook.strip_prefix("on_") == Some(&bare));
        let fix = match meant.or_else(|| throng_text::closest(name, missing())) {
            _ if hooks.contains(&name) => "a hook has no parameters".to_owned(),
            Some(hook) if meant.is_some() || bare.get(..2) == hook.get(..2) => {
                format!("did you mean `{hook}`?")
            }
            _ if name.starts_with("on_") && !self.survey.has_computed_calls => {
                format!("the hooks are {}", hooks.join(", "))
            }
            _ => return None,
        };
        Some(format!("`{def}` is never called; {fix}"))
    }

    fn try_out(&mut self, ast: &AST, hook: Hook) {
        let mut call = Call::default();
        if let (Err(Mistake { line, cause }), None) = (call.evaluate(ast, hook), call.first_read) {
            self.mistakes.insert(Mistake { line, cause: format!("{} always fails: {cause}", hook.name()) });
        }
        for (action, line) in &call.actions[..call.first_read.unwrap_or(call.actions.len())] {
            let absence =
                action.resources().into_iter().find_map(|(kind, name)| self.check.absence(kind, name));
            self.mistakes
                .extend(absence.or_else(|| action.excess()).map(|cause| Mistake { line: *line, cause }));
        }
    }
}
