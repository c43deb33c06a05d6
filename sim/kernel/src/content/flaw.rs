//! Why a value does not fit its type, in a designer's words.

use std::fmt;

use serde::de::{Error, Expected, Unexpected};

use super::{
    error::{choices, excerpt},
    report::Finding,
    tree::{Node, Tree},
};

#[derive(Debug)]
enum Cause {
    UnknownField(String, &'static [&'static str]),
    UnknownWord(String, &'static [&'static str]),
    Missing(&'static str),
    Other(String),
}

#[derive(Debug)]
struct Details {
    path: Vec<String>,
    /// The path's last key is at fault, and not its value.
    in_key: bool,
    cause: Cause,
}

/// Boxed, since every value's result has room for one.
#[derive(Debug)]
pub(super) struct Flaw(Box<Details>);

impl Flaw {
    fn new(cause: Cause) -> Self {
        Self(Box::new(Details { path: Vec::new(), in_key: false, cause }))
    }

    #[cold]
    pub(super) fn under(mut self, step: &str) -> Self {
        self.0.path.insert(0, step.to_owned());
        self
    }

    #[cold]
    pub(super) fn in_key(mut self, key: &str) -> Self {
        self.0.in_key = true;
        self.under(key)
    }

    /// What to tell the author of a resource. A prototype may lack fields, and a blank has been reported already.
    pub(super) fn finding(self, resource: Tree<'_>, is_abstract: bool) -> Option<Finding> {
        let Details { mut path, in_key, cause } = *self.0;
        let place = resource.follow(&path).2;
        let has_blank =
            |tree: Tree<'_>| !tree.search(&|_, value| matches!(value.node(), Node::Blank)).is_empty();
        let cause = match cause {
            _ if matches!(place.node(), Node::Blank) => return None,
            Cause::UnknownField(field, known) if in_key => {
                format!("there is no such field{}", choices(&field, known))
            }
            // Serde reads tagged and untagged enums from a copy of its own, where the path is lost.
            Cause::UnknownField(field, known) => {
                match place.search(&|key, _| key == field).into_iter().min_by_key(Vec::len) {
                    Some(inner) => {
                        path.extend(inner);
                        format!("there is no such field{}", choices(&field, known))
                    }
                    None => format!("there is no field `{}`", excerpt(&field)),
                }
            }
            Cause::UnknownWord(word, known) => {
                format!("`{}` is not a word that fits here{}", excerpt(&word), choices(&word, known))
            }
            Cause::Missing(_) if is_abstract => return None,
            Cause::Missing(field) => format!("the field `{field}` is missing"),
            Cause::Other(_) if has_blank(place) => return None,
            Cause::Other(cause) => cause,
        };
        Some(Finding::at(path, cause))
    }
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {:?}", self.0.path.join("."), self.0.cause)
    }
}

impl std::error::Error for Flaw {}

impl Error for Flaw {
    fn custom<T: fmt::Display>(cause: T) -> Self {
        Self::new(Cause::Other(cause.to_string()))
    }

    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        let found = match found {
            Unexpected::Bool(truth) => truth.to_string(),
            Unexpected::Signed(number) => number.to_string(),
            Unexpected::Unsigned(number) => number.to_string(),
            Unexpected::Float(number) => number.to_string(),
            Unexpected::Str(text) => format!("the text {:?}", excerpt(text)),
            Unexpected::Seq => "a list".into(),
            Unexpected::Map => "a table".into(),
            Unexpected::UnitVariant => "a word alone".into(),
            other => other.to_string(),
        };
        Self::custom(format!("it is {found}, and must be {}", plainly(expected)))
    }

    fn invalid_value(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::invalid_type(found, expected)
    }

    fn invalid_length(length: usize, expected: &dyn Expected) -> Self {
        let expected = expected.to_string();
        let count = expected.split(' ').find(|word| word.parse::<usize>().is_ok()).unwrap_or(&expected);
        Self::custom(format!("it has {length} items, and must have {count}"))
    }

    fn unknown_variant(word: &str, known: &'static [&'static str]) -> Self {
        Self::new(Cause::UnknownWord(word.to_owned(), known))
    }

    fn unknown_field(field: &str, known: &'static [&'static str]) -> Self {
        Self::new(Cause::UnknownField(field.to_owned(), known))
    }

    fn missing_field(field: &'static str) -> Self {
        Self::new(Cause::Missing(field))
    }
}

/// Serde says what it expected in Rust's words.
fn plainly(expected: &dyn Expected) -> String {
    let between = |least: i64, most: i64| format!("a whole number from {least} to {most}");
    match expected.to_string().as_str() {
        "u8" => between(0, u8::MAX.into()),
        "u16" => between(0, u16::MAX.into()),
        "u32" => between(0, u32::MAX.into()),
        "i8" => between(i8::MIN.into(), i8::MAX.into()),
        "i16" => between(i16::MIN.into(), i16::MAX.into()),
        "i32" => between(i32::MIN.into(), i32::MAX.into()),
        "u64" | "usize" => "a whole number, 0 or more".into(),
        "i64" | "isize" => "a whole number".into(),
        "f32" | "f64" => "a number".into(),
        "a boolean" => "true or false".into(),
        "a string" => "text in quotes".into(),
        "a sequence" => "a list in brackets".into(),
        "a sequence of 3 f32 values" | "struct Vec3" => "a point, [x, y, z]".into(),
        "a map" | "newtype variant" => "a table".into(),
        other if other.starts_with("struct ") || other.starts_with("internally tagged") => "a table".into(),
        other => other.into(),
    }
}
