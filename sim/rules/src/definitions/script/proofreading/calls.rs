//! Finds what each call, method and property refers to, in the order in which rhai would.

use rhai::{ASTFlags, Array, Expr, FnCallExpr, ImmutableString, Map, Position};

use super::{
    Binding, Visit, library,
    value::Value,
    walk::{Change, Walk},
};
use crate::{
    base::limits::SCRIPT_SUGGESTIONS,
    definitions::script::members::{MEMBERS, Member},
};

pub(super) fn arguments(count: usize) -> String {
    format!("{count} argument{}", if count == 1 { "" } else { "s" })
}

impl Walk<'_, '_, '_> {
    /// The script's functions of a name, with any number of parameters or with this many.
    fn defined(&self, name: &str, count: Option<usize>) -> Vec<usize> {
        let named = self.reader.by_name.get(name).into_iter().flatten().copied();
        named
            .filter(|&it| count.is_none_or(|count| self.reader.functions[it].def.params.len() == count))
            .collect()
    }

    fn enter(&mut self, function: usize, binding: Binding) {
        // A method that is declared for one type is not called on any other.
        let is_typed = self.reader.functions[function].def.this_type.is_some();
        let binding = if is_typed { Binding::Unknown } else { binding };
        self.reader.waiting.push(Visit { function, binding, is_caught: self.visit.is_caught });
    }

    fn enter_bound(&mut self, functions: &[usize], binding: Binding) {
        self.reader.survey.bound.extend(functions);
        functions.iter().for_each(|&function| self.enter(function, binding));
    }

    /// Calls one of the script's functions without a `this`.
    fn enter_unbound(&mut self, function: usize, at: Position) {
        let (callee, survey) = (&self.reader.functions[function], &self.reader.survey);
        let (facts, name) = (&survey.facts[function], &callee.def.name);
        // A parameter may keep this call from the lines that another call needs `this` for.
        let may_avoid =
            !callee.def.params.is_empty() && (survey.bound.contains(&function) || survey.has_computed_calls);
        if facts.always_uses_this || facts.uses_this && !may_avoid {
            let cause = match callee.is_closure() {
                true => "this closure uses `this`, so call it as `this.call(f)`".to_owned(),
                false => format!(
                    "`{name}` uses `this`, so call it as `this.{name}({})`",
                    callee.def.params.join(", ")
                ),
            };
            self.fail(at, cause);
        }
        self.enter(function, Binding::Unknown);
    }

    /// A function as a value, which anything may call.
    pub(super) fn point_to(&mut self, name: &str, at: Position) {
        if !self.is_function(name) {
            self.mismatch(name, &[], false, at);
        }
        self.enter_bound(&self.defined(name, None), Binding::Unknown);
    }

    /// `name(arguments)`, or an operator.
    pub(super) fn call(&mut self, call: &FnCallExpr, at: Position) -> Value {
        let values: Vec<_> = call.args.iter().map(|argument| self.expression(argument)).collect();
        let (name, own) = (call.name.as_str(), self.defined(&call.name, Some(values.len())));
        if !own.is_empty() {
            own.into_iter().for_each(|function| self.enter_unbound(function, at));
            return Value::Unknown;
        } else if call.is_operator_call() || !rhai::is_valid_identifier(name) {
            return Value::operate(call, &values).unwrap_or_else(|cause| self.fail(at, cause));
        }
        // rhai passes a variable in the first place by reference.
        if let Some(first) = call.args.first() {
            self.touch(first, &values[0], name);
        }
        let member = Member::named(name).filter(|_| self.defined(name, None).is_empty());
        match (member, &values[..]) {
            _ if library::KEYWORDS.contains(&name) => self.keyword(name, &values, at),
            _ if library::accepts(name, &values) => self.library_call(name, &values),
            (_, [first @ (Value::This | Value::Unknown), rest @ ..])
                if Member::named(name).is_some_and(|it| it.takes(rest.len())) =>
            {
                self.method_of_this(first, name, rest, at)
            }
            (Some(member), _) => {
                self.fail(at, format!("there is no function `{name}`; write `{}`", member.usage()))
            }
            _ if self.variable(name).is_some() && !library::has(name) => self
                .fail(at, format!("`{name}` is a variable; call the function in it as `{name}.call(...)`")),
            _ => self.mismatch(name, &values, false, at),
        }
    }

    /// Notes what a call may do to the variable that is its receiver.
    fn touch(&mut self, receiver: &Expr, value: &Value, name: &str) {
        let is_own = !self.defined(name, None).is_empty();
        if name == "type_of" {
            self.change(receiver, Change::Replaced);
        } else if !matches!(value, Value::This | Value::Function(..))
            && (is_own || !library::READ_ONLY.contains(&name))
        {
            self.change(
                receiver,
                if library::has(name) && !is_own { Change::Mutated } else { Change::Replaced },
            );
        }
    }

    fn library_call(&mut self, name: &str, values: &[Value]) -> Value {
        self.reader.survey.has_computed_keys |= name == "set" && values[0].may_be::<Map>();
        for value in values.iter().filter(|_| library::takes_callback(name)) {
            if let Value::Function(callback, _) = value {
                self.enter_bound(&self.defined(callback, None), Binding::Element);
            }
        }
        library::result(name)
    }

    /// A receiver comes first among the values.
    fn keyword(&mut self, name: &str, values: &[Value], at: Position) -> Value {
        match (name, values) {
            ("Fn", [function]) => match function.exact_text() {
                Some(name) => {
                    self.point_to(&name, at);
                    return Value::Function(name, 0);
                }
                None => self.reader.survey.has_computed_calls = true,
            },
            ("curry", [Value::Function(name, filled), rest @ ..]) => {
                return Value::Function(name.clone(), filled + rest.len());
            }
            ("call", [Value::Function(name, filled), rest @ ..]) => {
                let (named, own) = (self.defined(name, None), self.defined(name, Some(filled + rest.len())));
                if let (&[function], []) = (&named[..], &own[..])
                    && !library::has(name)
                    && Member::named(name).is_none()
                {
                    let wanted =
                        arguments(self.reader.functions[function].def.params.len().saturating_sub(*filled));
                    self.fail(at, format!("the function takes {wanted}, and is given {}", rest.len()));
                }
                own.into_iter().for_each(|function| self.enter_unbound(function, at));
            }
            ("call", [Value::This, Value::Function(name, filled), rest @ ..]) => {
                self.enter_bound(&self.defined(name, Some(filled + rest.len())), self.visit.binding);
            }
            ("is_def_fn", _) => self.reader.survey.probed.extend(values.iter().filter_map(Value::exact_text)),
            _ => {}
        }
        Value::Unknown
    }

    fn is_function(&self, name: &str) -> bool {
        self.reader.by_name.contains_key(name)
            || library::has(name)
            || library::KEYWORDS.contains(&name)
            || Member::named(name).is_some()
            || !rhai::is_valid_identifier(name)
    }

    /// Says why no function fits a call.
    fn mismatch(&mut self, name: &str, values: &[Value], is_method: bool, at: Position) -> Value {
        if self.reader.is_surveying || self.reader.survey.probed.contains(name) {
            return Value::Unknown;
        }
        let cause = if let Some(&function) = self.defined(name, None).first() {
            // It is not one that nothing calls, which would be a second report.
            self.enter(function, Binding::Unknown);
            let def = self.reader.functions[function].def;
            format!(
                "`{def}` takes {}, and is given {}",
                arguments(def.params.len()),
                values.len() - usize::from(is_method)
            )
        } else if is_method && matches!(values[0], Value::This) {
            self.no_member(name)
        } else if library::has(name) {
            let given = Vec::from_iter(values.iter().map(Value::describe)).join(", ");
            format!("there is no `{name}` that takes ({given})")
        } else {
            let what = if is_method { "method" } else { "function" };
            format!("there is no {what} `{name}`{}", self.suggest(name, library::functions().collect()))
        };
        self.fail(at, cause)
    }

    /// From the members, the script's functions and more.
    pub(super) fn suggest(&self, name: &str, more: Vec<&str>) -> String {
        // Each suggestion compares every name, so a script with very many mistakes gets no more.
        if self.reader.is_surveying || self.reader.mistakes.len() >= SCRIPT_SUGGESTIONS {
            return String::new();
        }
        let mut known = more;
        known.extend(MEMBERS.iter().map(|member| member.name));
        known.extend(self.reader.by_name.keys().copied());
        throng_text::suggestion(name, known.into_iter())
    }

    fn may_be_key(&self, owner: &Value, name: &str) -> bool {
        let survey = &self.reader.survey;
        owner.may_be::<Map>() && survey.has_maps && (survey.has_computed_keys || survey.keys.contains(name))
    }

    fn method(&mut self, receiver: Value, call: &FnCallExpr, at: Position) -> Value {
        let mut values = vec![receiver];
        values.extend(call.args.iter().map(|argument| self.expression(argument)));
        let (name, receiver, given) = (call.name.as_str(), &values[0], &values[1..]);
        let own = self.defined(name, Some(given.len()));
        if library::KEYWORDS.contains(&name) {
            self.keyword(name, &values, at)
        } else if !own.is_empty() {
            let is_this = matches!(receiver, Value::This);
            if is_this && !self.has_branched && own == [self.visit.function] {
                self.fail(at, format!("`{name}` calls itself without end"));
            }
            self.enter_bound(&own, if is_this { self.visit.binding } else { Binding::Unknown });
            Value::Unknown
        } else if library::accepts(name, &values) {
            let result = self.library_call(name, &values);
            if self.may_be_key(receiver, name) { Value::Unknown } else { result }
        } else if self.may_be_key(receiver, name) {
            Value::Unknown
        } else if Member::named(name)
            .is_some_and(|it| it.takes(given.len()) || self.defined(name, None).is_empty())
        {
            self.method_of_this(receiver, name, given, at)
        } else {
            self.mismatch(name, &values, true, at)
        }
    }

    fn property(&mut self, owner: &Value, name: &ImmutableString, is_assigned: bool, at: Position) -> Value {
        if is_assigned {
            self.reader.survey.keys.insert(name.clone());
        }
        if self.may_be_key(owner, name) {
            Value::Unknown
        } else if !is_assigned && library::accepts(&format!("get${name}"), std::slice::from_ref(owner)) {
            library::result(name)
        } else if matches!(owner, Value::This) || Member::named(name).is_some() && owner.type_of().is_none() {
            self.property_of_this(owner, name, is_assigned, at)
        } else {
            let can = if is_assigned { " that can be set" } else { "" };
            let owner = if owner.type_of().is_some() {
                format!("{} has no", owner.describe())
            } else {
                "nothing has a".into()
            };
            self.fail(at, format!("{owner} property `{name}`{can}{}", self.suggest(name, Vec::new())))
        }
    }

    fn index(&mut self, owner: &Value, index: &Expr, is_assigned: bool) -> Value {
        let key = self.expression(index);
        let is_constant = matches!(key, Value::Constant(_));
        self.reader.survey.has_computed_keys |= is_assigned && !is_constant && !key.is::<i64>();
        let wanted = match owner {
            Value::This => Some("`this` has no index; write `this.NAME`"),
            _ if owner.is::<Map>() && !key.may_be::<ImmutableString>() => Some("a map's key is text"),
            _ if owner.is::<Array>() && key.is::<ImmutableString>() => Some("an array's index is a number"),
            _ => None,
        };
        match wanted {
            Some(cause) => self.fail(index.start_position(), cause.into()),
            None if !is_constant && key.may_be::<i64>() => owner.element(),
            None => Value::Unknown,
        }
    }

    /// `a.b[c].d()`, which rhai nests to the right. With `is_assigned`, its last step is written to.
    pub(super) fn chain(&mut self, chain: &Expr, is_assigned: bool) -> Value {
        let (Expr::Dot(link, ..) | Expr::Index(link, ..)) = chain else { return self.expression(chain) };
        let root = &link.lhs;
        let mut value = if matches!(root, Expr::ThisPtr(_)) { self.this() } else { self.expression(root) };
        if is_assigned {
            self.change(root, Change::Mutated);
        }
        let (mut next, mut is_first) = (Some(chain), true);
        while let Some(node @ (Expr::Dot(link, flags, _) | Expr::Index(link, flags, _))) = next {
            let is_index = matches!(node, Expr::Index(..));
            let step;
            (step, next) = match &link.rhs {
                Expr::Dot(rest, ..) | Expr::Index(rest, ..)
                    if !(is_index && flags.contains(ASTFlags::BREAK)) =>
                {
                    (&rest.lhs, Some(&link.rhs))
                }
                last => (last, None),
            };
            // `?.` stops at `()`.
            if value.is::<()>() && flags.contains(ASTFlags::NEGATED) {
                value = Value::Unknown;
            }
            let is_assigned = is_assigned && next.is_none();
            value = match step {
                _ if is_index => self.index(&value, step, is_assigned),
                Expr::Property(property, at) => self.property(&value, &property.2, is_assigned, *at),
                Expr::MethodCall(call, at) => {
                    if is_first {
                        self.touch(root, &value, &call.name);
                    } else if !library::READ_ONLY.contains(&call.name.as_str()) {
                        self.change(root, Change::Mutated);
                    }
                    self.method(value, call, *at)
                }
                _ => Value::Unknown,
            };
            is_first = false;
        }
        value
    }
}
