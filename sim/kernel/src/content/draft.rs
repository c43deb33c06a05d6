//! Values that can be edited, between a file's text and a [`Tree`].

use std::{borrow::Cow, collections::BTreeMap};

use throng_schema::varint;
use toml::{Spanned, de::DeValue};

use super::tree::{self, Node, Tree, write_bytes, write_group};

pub(super) type Table<'a> = BTreeMap<Cow<'a, str>, Draft<'a>>;

#[derive(Clone)]
pub(super) enum Value<'a> {
    Truth(bool),
    Integer(i64),
    Float(f64),
    Text(Cow<'a, str>),
    List(Vec<Draft<'a>>),
    Table(Table<'a>),
    /// In place of a value whose fault has been reported.
    Blank,
}

#[derive(Clone)]
pub(super) struct Draft<'a> {
    /// Where it is written. With 0, it is where its parent is.
    pub(super) line: u32,
    pub(super) value: Value<'a>,
}

impl<'a> From<Value<'a>> for Draft<'a> {
    fn from(value: Value<'a>) -> Self {
        Self { line: 0, value }
    }
}

impl Value<'_> {
    /// Spreadsheets and editors do not tell 3 from 3.0, so both are the integer.
    pub(super) fn number(value: f64) -> Self {
        whole(value).map_or(Self::Float(value), Self::Integer)
    }
}

/// The integer that a float is exactly.
pub(super) fn whole(value: f64) -> Option<i64> {
    (value.fract() == 0.0 && value.abs() < 9e15).then_some(value as i64)
}

/// To the 15 digits that a spreadsheet shows, which makes 110 of 110.00000000000001.
pub(super) fn significant(number: f64) -> f64 {
    if number.fract() == 0.0 { number } else { format!("{number:.14e}").parse().unwrap_or(number) }
}

/// Undoes the widening of a 32-bit float, which makes 0.10000000149011612 of 0.1.
pub(super) fn narrowed(number: f64) -> f64 {
    let narrow = number as f32;
    if f64::from(narrow) == number { narrow.to_string().parse().unwrap_or(number) } else { number }
}

impl<'a> Draft<'a> {
    pub(super) fn table() -> Self {
        Value::Table(Table::new()).into()
    }

    /// `line_of` finds the line of an offset. What content cannot hold is blank, and added to `faults`.
    pub(super) fn from_toml(
        value: Spanned<DeValue<'a>>,
        line_of: &impl Fn(usize) -> u32,
        faults: &mut Vec<(u32, String)>,
    ) -> Self {
        let line = line_of(value.span().start);
        let mut convert = |value| Self::from_toml(value, line_of, faults);
        let value = match value.into_inner() {
            DeValue::String(text) => Ok(Value::Text(text)),
            DeValue::Boolean(truth) => Ok(Value::Truth(truth)),
            DeValue::Integer(number) => i64::from_str_radix(number.as_str(), number.radix())
                .map(Value::Integer)
                .map_err(|_| format!("{number} is too large for a whole number")),
            DeValue::Float(number) => {
                number.as_str().parse().map(Value::Float).map_err(|_| format!("{number} is not a number"))
            }
            DeValue::Datetime(date) => Err(format!("{date} reads as a date or a time; put text in quotes")),
            DeValue::Array(items) => Ok(Value::List(items.into_iter().map(convert).collect())),
            DeValue::Table(fields) => Ok(Value::Table(
                fields.into_iter().map(|(key, value)| (key.into_inner(), convert(value))).collect(),
            )),
        };
        let value = value.unwrap_or_else(|cause| {
            faults.push((line, cause));
            Value::Blank
        });
        Self { line, value }
    }

    pub(super) fn from_tree(tree: Tree<'_>) -> Self {
        Self::from(match tree.node() {
            Node::Truth(truth) => Value::Truth(truth),
            Node::Integer(number) => Value::Integer(number),
            Node::Float(number) => Value::Float(number),
            Node::Text(text) => Value::Text(text.to_owned().into()),
            Node::List(items) => Value::List(items.map(Self::from_tree).collect()),
            Node::Table(fields) => Value::Table(
                fields.map(|(key, value)| (key.to_owned().into(), Self::from_tree(value))).collect(),
            ),
            Node::Blank => Value::Blank,
        })
    }

    /// Appends its tree, and the line of each value in it.
    pub(super) fn write(&self, line: u32, out: &mut Vec<u8>, lines: &mut Vec<u32>) {
        let line = if self.line == 0 { line } else { self.line };
        lines.push(line);
        match &self.value {
            Value::Truth(truth) => out.push(if *truth { tree::TRUE } else { tree::FALSE }),
            Value::Integer(number) => {
                out.push(tree::INTEGER);
                varint::write(out, ((number << 1) ^ (number >> 63)) as u64);
            }
            Value::Float(number) => {
                out.push(tree::FLOAT);
                out.extend_from_slice(&number.to_le_bytes());
            }
            Value::Text(text) => {
                out.push(tree::TEXT);
                write_bytes(out, text.as_bytes());
            }
            Value::List(items) => {
                write_group(out, tree::LIST, |out| {
                    items.iter().for_each(|item| item.write(line, out, lines))
                });
            }
            Value::Table(fields) => write_group(out, tree::TABLE, |out| {
                for (key, value) in fields {
                    write_bytes(out, key.as_bytes());
                    value.write(line, out, lines);
                }
            }),
            Value::Blank => out.push(tree::BLANK),
        }
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.write(0, &mut bytes, &mut Vec::new());
        bytes
    }

    /// Levels of lists and tables.
    pub(super) fn depth(&self) -> usize {
        match &self.value {
            Value::List(items) => 1 + items.iter().map(Self::depth).max().unwrap_or(0),
            Value::Table(fields) => 1 + fields.values().map(Self::depth).max().unwrap_or(0),
            _ => 0,
        }
    }

    /// What a path of keys and indices leads to.
    pub(super) fn at(&mut self, path: &[String]) -> Option<&mut Self> {
        path.iter().try_fold(self, |draft, step| match &mut draft.value {
            Value::Table(fields) => fields.get_mut(step.as_str()),
            Value::List(items) => items.get_mut(step.parse::<usize>().ok()?),
            _ => None,
        })
    }

    /// Puts a value at a path, making the tables on the way, and returns what was there.
    /// `Err` if the way leads through anything but tables and existing items of lists.
    pub(super) fn put(&mut self, path: &'a [String], value: Self) -> Result<Option<Self>, ()> {
        let Some((step, rest)) = path.split_first() else { return Ok(Some(std::mem::replace(self, value))) };
        match &mut self.value {
            Value::Table(fields) if rest.is_empty() => Ok(fields.insert(step.into(), value)),
            Value::Table(fields) => fields.entry(step.into()).or_insert_with(Self::table).put(rest, value),
            Value::List(_) => self.at(&path[..1]).ok_or(())?.put(rest, value),
            _ => Err(()),
        }
    }
}
