//! The functions that the engine has, as it lists them itself.

use std::{any::TypeId, collections::BTreeMap, sync::LazyLock};

use rhai::{Dynamic, FnPtr};

use super::value::Value;
use crate::definitions::script::engine::{ENGINE, This};

/// Functions that are part of the language, and so not in its list.
pub(super) const KEYWORDS: [&str; 7] =
    ["Fn", "call", "curry", "is_def_fn", "is_def_var", "is_shared", "type_of"];
/// Methods that leave their receiver as it was.
pub(super) const READ_ONLY: [&str; 5] = ["contains", "index_of", "is_empty", "len", "to_string"];

/// The types of the parameters of each overload, but for the members of `this`. A getter is `get$NAME`.
static FUNCTIONS: LazyLock<BTreeMap<String, Vec<Vec<TypeId>>>> = LazyLock::new(|| {
    let all = ENGINE.collect_fn_metadata(
        None,
        |function| Some((function.metadata.name.to_string(), function.metadata.param_types.to_vec())),
        true,
    );
    let mut functions = BTreeMap::<_, Vec<_>>::new();
    for (name, types) in all.into_iter().filter(|it| it.1.first() != Some(&TypeId::of::<This>())) {
        functions.entry(name).or_default().push(types);
    }
    functions
});

pub(super) fn has(name: &str) -> bool {
    FUNCTIONS.contains_key(name)
}

pub(super) fn functions() -> impl Iterator<Item = &'static str> {
    FUNCTIONS.keys().map(String::as_str).filter(|name| rhai::is_valid_function_name(name))
}

/// Whether any overload could take these arguments.
pub(super) fn accepts(name: &str, arguments: &[Value]) -> bool {
    let fits = |(wanted, given): (&TypeId, &Value)| {
        *wanted == TypeId::of::<Dynamic>() || given.type_of().is_none_or(|given| given == *wanted)
    };
    let mut overloads = FUNCTIONS.get(name).into_iter().flatten();
    overloads.any(|types| types.len() == arguments.len() && types.iter().zip(arguments).all(fits))
}

/// Whether it calls a function that it is given, as `map` does, and does not only store it.
pub(super) fn takes_callback(name: &str) -> bool {
    FUNCTIONS.get(name).into_iter().flatten().flatten().any(|&wanted| wanted == TypeId::of::<FnPtr>())
}

/// rhai does not list what its functions return, so only the commonest are known.
pub(super) fn result(name: &str) -> Value {
    match name {
        "len" | "parse_int" => Value::number(),
        "to_string" => Value::text(""),
        _ => Value::Unknown,
    }
}
