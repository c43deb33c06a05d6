//! Reads one function: its statements, its expressions and its variables. It recurses only as deep as
//! they nest, which the parser limits.

use std::{
    collections::BTreeMap,
    ops::{Range, RangeInclusive},
};

use rhai::{
    ASTFlags, BinaryExpr, Dynamic, Expr, FlowControl, ImmutableString, Map, OpAssignment, Position, Stmt,
};

use super::{Binding, Function, Proofreader, Visit, value::Value};
use crate::{base::limits::SCRIPT_TEXT_BYTES, definitions::script::Hook};

/// How much of a variable's first value is lost, by what happens to it anywhere in its function.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Change {
    /// A condition may depend on it, and so keep that value from the lines that it would fail.
    Tested,
    /// It keeps its type.
    Mutated,
    Replaced,
}

/// What the survey finds in one function.
#[derive(Default)]
pub(super) struct Facts {
    changes: BTreeMap<ImmutableString, Change>,
    pub(super) uses_this: bool,
    /// It does so before any branch.
    pub(super) always_uses_this: bool,
}

pub(super) struct Walk<'w, 'a, 'c> {
    pub(super) reader: &'w mut Proofreader<'a, 'c>,
    pub(super) visit: Visit,
    /// The hook that this function is.
    hook: Option<Hook>,
    variables: Vec<(ImmutableString, Value)>,
    /// What is being read may decide a condition.
    is_testing: bool,
    pub(super) has_branched: bool,
    /// How many `break`, `return` and `throw` have been read.
    exits: usize,
}

impl<'w, 'a, 'c> Walk<'w, 'a, 'c> {
    pub(super) fn new(reader: &'w mut Proofreader<'a, 'c>, visit: Visit) -> Self {
        Self {
            reader,
            visit,
            hook: None,
            variables: Vec::new(),
            is_testing: false,
            has_branched: false,
            exits: 0,
        }
    }

    pub(super) fn function(mut self, function: Option<&Function<'_>>, body: &[Stmt]) {
        self.hook = function.and_then(Function::hook);
        self.variables
            .extend(function.iter().flat_map(|it| &it.def.params).map(|it| (it.clone(), Value::Unknown)));
        let result = self.block(body);
        body.last().into_iter().for_each(|last| self.give_back(&result, last.position()));
    }

    /// Reports what would end the call, unless the script catches it.
    pub(super) fn fail(&mut self, at: Position, cause: String) -> Value {
        if !self.visit.is_caught {
            self.reader.fail(at, cause);
        }
        Value::Unknown
    }

    fn facts(&mut self) -> &mut Facts {
        &mut self.reader.survey.facts[self.visit.function]
    }

    /// Notes a change of a variable, or of `this`, if the expression is one.
    pub(super) fn change(&mut self, expr: &Expr, change: Change) {
        match expr {
            Expr::Variable(variable, ..) => self.change_named(variable.1.clone(), change),
            Expr::ThisPtr(_) => self.change_named("this".into(), change),
            _ => {}
        }
    }

    fn change_named(&mut self, name: ImmutableString, change: Change) {
        if self.reader.is_surveying {
            let known = self.facts().changes.entry(name).or_insert(change);
            if change > *known {
                *known = change;
            }
        }
    }

    fn declare(&mut self, name: &ImmutableString, value: Value) {
        let value = match (self.facts().changes.get(name), value) {
            (Some(Change::Replaced), _) | (Some(Change::Tested), Value::Constant(_)) => Value::Unknown,
            (Some(Change::Mutated), value) => value.blurred(),
            (Some(Change::Tested), value) if value.is::<ImmutableString>() => value.blurred(),
            (_, value) => value,
        };
        self.variables.push((name.clone(), value));
    }

    pub(super) fn variable(&self, name: &str) -> Option<&Value> {
        self.variables.iter().rev().find(|variable| variable.0 == name).map(|variable| &variable.1)
    }

    /// `this` as the receiver of a call, or the owner of a property.
    pub(super) fn this(&mut self) -> Value {
        let (is_certain, binding) = (!self.has_branched, self.visit.binding);
        if self.reader.is_surveying && !self.visit.is_caught {
            self.facts().uses_this = true;
            self.facts().always_uses_this |= is_certain;
        }
        match binding {
            _ if self.facts().changes.get("this") == Some(&Change::Replaced) => Value::Unknown,
            Binding::Game(_) => Value::This,
            Binding::Element if !self.reader.survey.this_escapes => Value::Element,
            _ => Value::Unknown,
        }
    }

    fn give_back(&mut self, result: &Value, at: Position) {
        if self.hook == Some(Hook::CanAccept) && !result.may_be::<bool>() && !result.is::<()>() {
            let result = result.describe();
            self.reader
                .fail(at, format!("can_accept gives {result}, which withholds nothing; give true or false"));
        }
    }

    fn block(&mut self, statements: &[Stmt]) -> Value {
        let outer = self.variables.len();
        let result = statements.iter().fold(Value::NOTHING, |_, statement| self.statement(statement));
        self.variables.truncate(outer);
        result
    }

    fn tested(&mut self, expr: &Expr) -> Value {
        let was_testing = std::mem::replace(&mut self.is_testing, true);
        let value = self.expression(expr);
        self.is_testing = was_testing;
        value
    }

    fn condition(&mut self, expr: &Expr) {
        let value = self.tested(expr);
        if !value.may_be::<bool>() {
            let value = value.describe();
            self.fail(
                expr.start_position(),
                format!("a condition is true or false, not {value}; compare it, as in `x != 0`"),
            );
        }
        self.has_branched = true;
    }

    fn statement(&mut self, statement: &Stmt) -> Value {
        match statement {
            Stmt::Expr(expr) => return self.expression(expr),
            Stmt::FnCall(call, at) => return self.call(call, *at),
            Stmt::Block(block) => return self.block(block.statements()),
            Stmt::If(flow, _) => {
                self.condition(&flow.expr);
                return self.block(flow.body.statements()).or(self.block(flow.branch.statements()));
            }
            Stmt::Switch(switch, _) => {
                self.tested(&switch.0);
                let results = switch.1.expressions.iter().map(|case| {
                    self.condition(&case.lhs);
                    self.expression(&case.rhs)
                });
                return results.reduce(Value::or).unwrap_or(Value::Unknown);
            }
            Stmt::Var(variable, ..) => {
                let value = self.tested(&variable.1);
                self.declare(&variable.0.name, value);
            }
            Stmt::Assignment(assignment) => self.assign(&assignment.0, &assignment.1),
            Stmt::While(flow, at) | Stmt::Do(flow, _, at) => self.repeat(flow, *at),
            Stmt::For(parts, _) => self.iterate(&parts.0.name, parts.1.as_ref().map(|it| &it.name), &parts.2),
            Stmt::TryCatch(flow, _) => self.attempt(flow),
            Stmt::Return(value, flags, at) | Stmt::BreakLoop(value, flags, at) => {
                let value = value.as_ref().map_or(Value::NOTHING, |value| self.expression(value));
                // The flag tells `throw` from `return`, and `break` from `continue`.
                let (is_return, is_flagged) =
                    (matches!(statement, Stmt::Return(..)), flags.contains(ASTFlags::BREAK));
                if is_return && !is_flagged {
                    self.give_back(&value, *at);
                }
                self.exits += usize::from(is_return || is_flagged);
            }
            Stmt::Share(captured) => {
                captured
                    .iter()
                    .for_each(|variable| self.change_named(variable.0.name.clone(), Change::Replaced));
            }
            _ => {}
        }
        Value::Unknown
    }

    fn repeat(&mut self, flow: &FlowControl, at: Position) {
        let (exits, is_endless) = (self.exits, flow.expr.is_unit());
        if !is_endless {
            self.condition(&flow.expr);
        }
        self.block(flow.body.statements());
        if is_endless && self.exits == exits {
            self.fail(at, "this loop never ends; it needs a `break`".into());
        }
    }

    fn iterate(&mut self, name: &ImmutableString, counter: Option<&ImmutableString>, flow: &FlowControl) {
        let (over, outer) = (self.tested(&flow.expr), self.variables.len());
        if over.is::<i64>() || over.is::<bool>() || over.is::<Map>() || matches!(over, Value::This) {
            let fix = if over.is::<Map>() {
                "its `keys()` or `values()`"
            } else {
                "an array, or a range such as `0..3`"
            };
            self.fail(
                flow.expr.start_position(),
                format!("`for` cannot go through {}; give it {fix}", over.describe()),
            );
        }
        self.has_branched = true;
        let is_range = over.is::<Range<i64>>() || over.is::<RangeInclusive<i64>>();
        counter.into_iter().for_each(|counter| self.declare(counter, Value::number()));
        self.declare(name, if is_range { Value::number() } else { over.element() });
        self.block(flow.body.statements());
        self.variables.truncate(outer);
    }

    fn attempt(&mut self, flow: &FlowControl) {
        let (was_caught, outer) = (std::mem::replace(&mut self.visit.is_caught, true), self.variables.len());
        self.block(flow.body.statements());
        (self.visit.is_caught, self.has_branched) = (was_caught, true);
        if let Expr::Variable(error, ..) = &flow.expr {
            // An error is a map of the engine's making.
            (self.reader.survey.has_maps, self.reader.survey.has_computed_keys) = (true, true);
            self.declare(&error.1, Value::Unknown);
        }
        self.block(flow.branch.statements());
        self.variables.truncate(outer);
    }

    fn assign(&mut self, operator: &OpAssignment, BinaryExpr { lhs, rhs }: &BinaryExpr) {
        let (value, at) = (self.tested(rhs), operator.position());
        let symbol = operator.get_op_assignment_info().map(|info| info.5);
        if matches!(symbol, Some("/" | "%")) && value.exact_number() == Some(0) {
            self.fail(at, "it divides by zero".into());
        }
        match lhs {
            Expr::Dot(..) | Expr::Index(..) => _ = self.chain(lhs, true),
            Expr::ThisPtr(_) => {
                self.this();
                if matches!(self.visit.binding, Binding::Game(_))
                    && value.type_of().is_some()
                    && !matches!(value, Value::This)
                {
                    self.fail(at, "`this` cannot be replaced; keep the value in a variable".into());
                }
                self.change(lhs, Change::Replaced);
            }
            _ => {
                let keeps_type = symbol.is_some() && matches!(rhs, Expr::IntegerConstant(..));
                self.change(lhs, if keeps_type { Change::Mutated } else { Change::Replaced });
            }
        }
    }

    /// Notes the keys and the closures in a value that the compiler has worked out.
    fn constant(&mut self, value: &Dynamic, at: Position) -> Value {
        if let Ok(map) = value.as_map_ref() {
            self.reader.survey.has_maps = true;
            self.reader.survey.keys.extend(map.keys().map(|key| key.as_str().into()));
            map.values().for_each(|value| _ = self.constant(value, at));
        } else if let Ok(items) = value.as_array_ref() {
            items.iter().for_each(|item| _ = self.constant(item, at));
        }
        let value = Value::of(value);
        self.reader.survey.keys.extend(value.exact_text());
        if let Value::Function(name, _) = &value {
            self.point_to(name, at);
        }
        value
    }

    pub(super) fn expression(&mut self, expr: &Expr) -> Value {
        match expr {
            Expr::DynamicConstant(value, at) => self.constant(value, *at),
            Expr::StringConstant(text, at) => self.constant(&text.clone().into(), *at),
            Expr::IntegerConstant(number, _) => Value::Constant((*number).into()),
            Expr::BoolConstant(truth, _) => Value::Constant((*truth).into()),
            Expr::CharConstant(letter, _) => Value::Constant((*letter).into()),
            Expr::Unit(_) => Value::NOTHING,
            Expr::InterpolatedString(parts, _) => {
                let mut sample = String::new();
                for part in parts.iter() {
                    let part = self.expression(part);
                    sample.extend((sample.len() <= SCRIPT_TEXT_BYTES).then(|| part.printed()));
                }
                Value::text(&sample)
            }
            Expr::Array(items, _) => Value::array(items.iter().map(|item| self.expression(item))),
            Expr::Map(map, at) => {
                map.0.iter().for_each(|entry| _ = self.expression(&entry.1));
                self.constant(&map.1.clone().into(), *at)
            }
            Expr::Variable(variable, _, at) => {
                if self.is_testing {
                    self.change(expr, Change::Tested);
                }
                self.variable(&variable.1).cloned().unwrap_or_else(|| {
                    // The compiler lets only the name of a function pass for a variable.
                    self.point_to(&variable.1, *at);
                    Value::Unknown
                })
            }
            Expr::ThisPtr(_) => {
                self.reader.survey.this_escapes |=
                    self.reader.functions.get(self.visit.function).is_some_and(|it| !it.is_closure());
                self.this()
            }
            Expr::Stmt(block) => self.block(block.statements()),
            Expr::FnCall(call, at) => self.call(call, *at),
            Expr::Dot(..) | Expr::Index(..) => self.chain(expr, false),
            Expr::And(operands, _) | Expr::Or(operands, _) => {
                operands.iter().for_each(|operand| self.condition(operand));
                Value::TRUTH
            }
            Expr::Coalesce(operands, _) => {
                for operand in operands.iter() {
                    self.tested(operand);
                    self.has_branched = true;
                }
                Value::Unknown
            }
            _ => Value::Unknown,
        }
    }
}
