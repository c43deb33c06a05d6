//! From a heading such as `Damage.Min` or `objectives.0.kill` to the field that it means.

use super::{
    cell::Form,
    draft::{Draft, Value},
    error::{choices, closest, excerpt},
    inherit::{ABSTRACT, EXTENDS},
    shape::Shape,
};
use crate::limits::NESTING;

/// The game's own units, as fields' descriptions and as headings have them. Any other would be misread.
const UNITS: [(&str, &[&str]); 4] = [
    ("metres", &["m", "metres", "meters", "m/s"]),
    ("seconds", &["s", "sec", "seconds"]),
    ("percent", &["%"]),
    ("degrees", &["degrees"]),
];

#[derive(Clone)]
pub(super) struct Column {
    pub(super) path: Vec<String>,
    /// Which steps of the path are indices into lists.
    pub(super) indices: Vec<usize>,
    pub(super) form: Form,
    /// Those that the last named field of the path is described as in.
    units: Vec<&'static str>,
    /// The problem, if the path is only what was probably meant.
    pub(super) misspelt: Option<String>,
}

/// A heading without case, spaces and punctuation.
pub(super) fn squeezed(heading: &str) -> String {
    heading.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// A heading without its unit, and that unit.
fn split_unit(heading: &str) -> Option<(&str, &'static str)> {
    let (name, unit) = heading.strip_suffix([')', ']'])?.rsplit_once(['(', '['])?;
    Some((name.trim_end(), UNITS.iter().find(|it| it.1.contains(&unit.trim()))?.0))
}

/// The longest start of `text` that is one of the names, and what follows it.
fn leading<'n, 't>(text: &'t str, names: &[&'n str]) -> Option<(&'n str, &'t str)> {
    let step = text.find(['.', '[']).unwrap_or(text.len());
    let ends = text[..step].match_indices([' ', '_']).map(|gap| gap.0).take(NESTING).chain([step]);
    let found = ends.filter_map(|end| {
        let wanted = squeezed(&text[..end]);
        Some((*names.iter().find(|name| squeezed(name) == wanted)?, &text[end..]))
    });
    found.last()
}

impl Column {
    pub(super) fn new(kind: &Shape<'_>, heading: &str) -> Result<Self, String> {
        // In a heading that is capitalised, so are the keys of the designer's choice.
        let heading = heading.trim();
        let heading =
            if heading.starts_with(char::is_uppercase) { heading.to_lowercase() } else { heading.to_owned() };
        let (rest, unit) = split_unit(&heading).unzip();
        let mut rest = rest.unwrap_or(&heading);
        let mut column = Self {
            path: Vec::new(),
            indices: Vec::new(),
            form: Form::text(),
            units: Vec::new(),
            misspelt: None,
        };
        let mut shape = kind.clone();
        loop {
            rest = rest.trim_start_matches(['.', '[', ']', ' ']);
            if rest.is_empty() {
                break;
            }
            if column.path.len() >= NESTING {
                return Err(format!("it nests deeper than the limit of {NESTING}"));
            }
            (shape, rest) = column.step(&shape, rest)?;
        }
        if let Some((given, own)) = unit.zip(column.units.first()).filter(|it| !column.units.contains(&it.0))
        {
            return Err(format!("`{}` is in {own}, and not in {given}", column.path.join(".")));
        }
        let named_percent = column.path.iter().any(|step| step.split('_').any(|word| word == "percent"));
        column.form = match column.path.first().map(String::as_str) {
            None => return Err("it names no field".into()),
            Some(EXTENDS) => Form::text(),
            Some(ABSTRACT) => Form::truth(),
            Some(_) => Form::of(&shape, column.units.contains(&"percent") || named_percent),
        };
        Ok(column)
    }

    fn step<'s, 't>(&mut self, shape: &Shape<'s>, text: &'t str) -> Result<(Shape<'s>, &'t str), String> {
        let mut names = shape.field_names();
        if self.path.is_empty() {
            names.extend([ABSTRACT, EXTENDS]);
        }
        let (word, rest) = text.split_at(text.find(['.', '[', ']']).unwrap_or(text.len()));
        // `damage_min` is `damage.min`, but `health_max` is no part of `health`.
        let opens = |name: &str| shape.field(name).allows("object") || shape.field(name).allows("array");
        if let Some((name, after)) =
            leading(text, &names).filter(|it| it.1.len() == rest.len() || opens(it.0))
        {
            self.path.push(name.to_owned());
            self.units = UNITS.iter().map(|unit| unit.0).filter(|unit| shape.is_in(unit, name)).collect();
            return Ok((shape.field(name), after.strip_prefix('_').unwrap_or(after)));
        }
        if let Some(item) = shape.item() {
            let (number, rest) = text.split_at(text.find(['.', '[', ']', ' ', '_']).unwrap_or(text.len()));
            let axis = ["x", "y", "z"].iter().position(|axis| axis.eq_ignore_ascii_case(number));
            if let Some(index) = number.parse::<usize>().ok().or(axis.filter(|_| shape.length().is_some())) {
                self.indices.push(self.path.len());
                self.path.push(index.to_string());
                return Ok((item, rest.strip_prefix('_').unwrap_or(rest)));
            }
        }
        if let Some(value) = shape.any_field() {
            self.path.push(word.trim().to_owned());
            return Ok((value, rest));
        }
        if names.is_empty() {
            let expected = if shape.item().is_some() { "numbered items" } else { "no parts" };
            return Err(format!("`{}` has {expected}, and so no `{}`", self.path.join("."), excerpt(word)));
        }
        let cause = format!("there is no field `{}`{}", excerpt(word), choices(word, &names));
        let Some(meant) = closest(word, names.iter().copied()) else { return Err(cause) };
        self.misspelt.get_or_insert(cause);
        self.path.push(meant.to_owned());
        Ok((shape.field(meant), rest))
    }

    /// A resource from values and their columns; and why some have no place in it.
    pub(super) fn assemble<'a>(
        cells: impl Iterator<Item = (&'a Self, Draft<'a>)>,
    ) -> (Draft<'a>, Vec<String>) {
        let (mut draft, mut clashes, mut lists) = (Draft::table(), Vec::new(), Vec::new());
        for (column, value) in cells {
            let is_list = |draft: &mut Draft<'_>| matches!(draft.value, Value::List(_));
            let clashed =
                column.indices.iter().any(|&depth| draft.at(&column.path[..depth]).is_some_and(is_list));
            if (clashed || !matches!(draft.put(&column.path, value), Ok(None))) && column.misspelt.is_none() {
                clashes
                    .push(format!("`{}` is given both whole and in parts, or twice", column.path.join(".")));
            }
            lists.extend(column.indices.iter().map(|&depth| &column.path[..depth]));
        }
        // Items are gathered in tables, so their numbers may start anywhere and have gaps. Inner lists go first.
        lists.sort_unstable_by(|a, b| b.cmp(a));
        lists.dedup();
        for path in lists {
            let Some(Draft { value, .. }) = draft.at(path) else { continue };
            if let Value::Table(numbered) = value {
                let mut items: Vec<_> = std::mem::take(numbered).into_iter().collect();
                items.sort_by_key(|item| item.0.parse::<usize>().ok());
                *value = Value::List(items.into_iter().map(|item| item.1).collect());
            }
        }
        (draft, clashes)
    }
}
