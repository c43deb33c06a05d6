//! What is known at load of a value in a script.

use std::any::TypeId;

use rhai::{
    AST, Array, Dynamic, EvalAltResult, Expr, FnCallExpr, FnPtr, ImmutableString, Map, Module, Position, Stmt,
};

use crate::definitions::script::engine::{ENGINE, This};

#[derive(Clone)]
pub(super) enum Value {
    Unknown,
    /// The game's `this`.
    This,
    /// The `this` of a closure that an array calls.
    Element,
    /// A function or a closure, and how many of its parameters are filled already.
    Function(ImmutableString, usize),
    /// Exactly this number, text, character, truth or `()`.
    Constant(Dynamic),
    /// A value of this sample's type. A text is at least as long as its sample. The sample of an array
    /// of texts holds the longest.
    Like(Dynamic),
    /// One of several texts, of which this is the longest. Two of these add up to nothing certain, since
    /// the longest of each may never meet.
    Longest(Dynamic),
}

impl Value {
    pub(super) const NOTHING: Self = Self::Constant(Dynamic::UNIT);
    pub(super) const TRUTH: Self = Self::Like(Dynamic::TRUE);

    pub(super) fn number() -> Self {
        Self::Like(Dynamic::ONE)
    }

    pub(super) fn text(sample: &str) -> Self {
        Self::Like(sample.into())
    }

    pub(super) fn of(value: &Dynamic) -> Self {
        if let Some(function) = value.read_lock::<FnPtr>() {
            Self::Function(function.fn_name().into(), function.curry().len())
        } else if let Ok(items) = value.as_array_ref() {
            Self::array(items.iter().map(Self::of))
        } else if value.is_map() {
            Self::Like(Map::new().into())
        } else if value.is_int() || value.is_string() || value.is_char() || value.is_bool() || value.is_unit()
        {
            Self::Constant(value.clone())
        } else {
            Self::Like(value.clone())
        }
    }

    pub(super) fn array(items: impl Iterator<Item = Self>) -> Self {
        let longest = items.reduce(Self::or).and_then(|item| item.as_text());
        Self::Like(Array::from_iter(longest.map(Dynamic::from)).into())
    }

    fn sample(&self) -> Option<&Dynamic> {
        if let Self::Constant(sample) | Self::Like(sample) | Self::Longest(sample) = self {
            Some(sample)
        } else {
            None
        }
    }

    pub(super) fn type_of(&self) -> Option<TypeId> {
        match self {
            Self::This => Some(TypeId::of::<This>()),
            Self::Function(..) => Some(TypeId::of::<FnPtr>()),
            _ => self.sample().map(Dynamic::type_id),
        }
    }

    pub(super) fn is<T: 'static>(&self) -> bool {
        self.type_of() == Some(TypeId::of::<T>())
    }

    pub(super) fn may_be<T: 'static>(&self) -> bool {
        self.type_of().is_none() || self.is::<T>()
    }

    /// The text, or its sample.
    pub(super) fn as_text(&self) -> Option<ImmutableString> {
        Some(self.sample()?.as_immutable_string_ref().ok()?.clone())
    }

    pub(super) fn exact_text(&self) -> Option<ImmutableString> {
        self.as_text().filter(|_| matches!(self, Self::Constant(_)))
    }

    pub(super) fn exact_number(&self) -> Option<i64> {
        if let Self::Constant(value) = self { value.as_int().ok() } else { None }
    }

    /// What it adds to a template, at the least.
    pub(super) fn printed(&self) -> String {
        match self {
            Self::Constant(value) if !value.is_unit() => value.to_string(),
            Self::Longest(_) => String::new(),
            _ if self.is::<i64>() => "1".into(),
            _ => self.as_text().unwrap_or_default().into(),
        }
    }

    /// Any value of its type.
    pub(super) fn blurred(self) -> Self {
        match self {
            _ if self.is::<i64>() => Self::number(),
            _ if self.is::<ImmutableString>() => Self::text(""),
            _ if self.is::<Array>() => Self::Like(Array::new().into()),
            _ if self.is::<char>() => Self::Like('a'.into()),
            _ if self.is::<bool>() => Self::TRUTH,
            other => other,
        }
    }

    /// One of the two.
    pub(super) fn or(self, other: Self) -> Self {
        match self.as_text().zip(other.as_text()) {
            Some((one, other)) => Self::Longest(if one.len() > other.len() { one } else { other }.into()),
            None if self.sample().is_some() && self.type_of() == other.type_of() => self.blurred(),
            None => Self::Unknown,
        }
    }

    /// What a loop over it, or an index that is computed, gives.
    pub(super) fn element(&self) -> Self {
        let first = self.sample().and_then(|sample| sample.as_array_ref().ok()?.first().cloned());
        first.map_or(Self::Unknown, Self::Longest)
    }

    pub(super) fn describe(&self) -> &'static str {
        match self {
            Self::This => "`this`",
            Self::Function(..) => "a function",
            _ if self.is::<i64>() => "a number",
            _ if self.is::<ImmutableString>() => "text",
            _ if self.is::<char>() => "a character",
            _ if self.is::<bool>() => "true or false",
            _ if self.is::<Array>() => "an array",
            _ if self.is::<Map>() => "a map",
            _ if self.is::<()>() => "nothing",
            _ => "a value",
        }
    }

    /// What an operator gives, or why it cannot work. The engine itself is asked, with samples.
    pub(super) fn operate(call: &FnCallExpr, operands: &[Self]) -> Result<Self, String> {
        let operator = call.name.as_str();
        let compares = ["==", "!=", "<", "<=", ">", ">="].contains(&operator);
        let described = || Vec::from_iter(operands.iter().map(Self::describe)).join(" and ");
        match operands {
            [_, divisor] if ["/", "%"].contains(&operator) && divisor.exact_number() == Some(0) => {
                return Err("it divides by zero".into());
            }
            // rhai calls values of different types unequal, and does not fail.
            [_, _]
                if compares
                    && operands.iter().any(Self::is::<i64>)
                    && operands.iter().any(Self::is::<ImmutableString>) =>
            {
                return Err(format!("`{operator}` compares {}; write a number without quotes", described()));
            }
            [text, Self::Unknown] if operator == "+" && text.is::<ImmutableString>() => {
                return Ok(Self::text(&text.printed()));
            }
            _ => {}
        }
        let sample = |operand: &Self| {
            let sample = if let Self::Longest(_) = operand { "".into() } else { operand.sample()?.clone() };
            Some(Expr::from_dynamic(sample, Position::NONE))
        };
        let Some(args) = operands.iter().map(sample).collect() else {
            return Ok(if compares { Self::TRUTH } else { Self::Unknown });
        };
        let (name, op_token) = (call.name.clone(), call.op_token.clone());
        let call = FnCallExpr { name, hashes: call.hashes, args, capture_parent_scope: false, op_token };
        let is_exact = operands.iter().all(|operand| matches!(operand, Self::Constant(_)));
        match ENGINE
            .eval_ast::<Dynamic>(&AST::new([Stmt::FnCall(call.into(), Position::NONE)], Module::new()))
        {
            Ok(result) if is_exact => Ok(Self::of(&result)),
            Ok(result) if operator == "+" && result.is_string() => Ok(Self::Like(result)),
            Ok(result) => Ok(Self::of(&result).blurred()),
            Err(error) if matches!(*error, EvalAltResult::ErrorFunctionNotFound(..)) => {
                Err(format!("`{operator}` does not work on {}", described()))
            }
            Err(error) if is_exact => Err(error.to_string()),
            Err(_) => Ok(Self::Unknown),
        }
    }
}
