//! The schema as declarations, for languages in which every record needs a name.

use throng_client::binding::{Table, signature};
use throng_schema::{Schema, Type};

use super::names::{Scope, pascal};

/// A type whose records have been named.
pub(super) enum Shape {
    Scalar(Type),
    Option(Box<Shape>),
    List(Box<Shape>),
    Record(String),
}

pub(super) struct Record {
    pub(super) name: String,
    /// By their names in the schema.
    pub(super) members: Vec<(String, Shape)>,
}

/// A field, a command or an event.
pub(super) struct Entry<T> {
    pub(super) table: Table,
    pub(super) name: String,
    pub(super) key: u64,
    pub(super) signature: String,
    pub(super) value: T,
}

pub(super) struct Model {
    /// The records inside other things. Each comes after those that it holds.
    pub(super) types: Vec<Record>,
    pub(super) fields: Vec<Entry<Shape>>,
    /// A command or an event that is not a record has the one member `value`, which encodes the same.
    pub(super) commands: Vec<Entry<Record>>,
    pub(super) events: Vec<Entry<Record>>,
    type_names: Scope,
}

impl Model {
    pub(super) fn new(schema: &Schema) -> Self {
        let (types, fields, commands, events) = Default::default();
        let mut model = Self { types, fields, commands, events, type_names: Scope::new("") };
        model.fields = entries(schema, Table::Fields, |name, ty| model.shape(name, ty));
        model.commands = model.messages(schema, Table::Commands);
        model.events = model.messages(schema, Table::Events);
        model
    }

    /// The table, the name and the signature of everything.
    pub(super) fn signatures(&self) -> Vec<(Table, &str, &str)> {
        let messages =
            self.commands.iter().chain(&self.events).map(|it| (it.table, &*it.name, &*it.signature));
        self.fields.iter().map(|it| (it.table, &*it.name, &*it.signature)).chain(messages).collect()
    }

    fn messages(&mut self, schema: &Schema, table: Table) -> Vec<Entry<Record>> {
        let mut scope = Scope::new("");
        entries(schema, table, |name, ty| {
            let members = match ty {
                Type::Record(members) => self.members(name, members),
                _ => self.members(name, &[("value".into(), ty.clone())]),
            };
            Record { name: scope.claim(&pascal(name)), members }
        })
    }

    fn members(&mut self, path: &str, members: &[(String, Type)]) -> Vec<(String, Shape)> {
        members.iter().map(|(name, ty)| (name.clone(), self.shape(&format!("{path} {name}"), ty))).collect()
    }

    fn shape(&mut self, path: &str, ty: &Type) -> Shape {
        match ty {
            Type::Option(inner) => Shape::Option(self.shape(path, inner).into()),
            Type::List(inner) => Shape::List(self.shape(path, inner).into()),
            Type::Record(members) => {
                let (name, members) = (self.type_names.claim(&pascal(path)), self.members(path, members));
                self.types.push(Record { name: name.clone(), members });
                Shape::Record(name)
            }
            scalar => Shape::Scalar(scalar.clone()),
        }
    }
}

fn entries<T>(schema: &Schema, table: Table, mut value: impl FnMut(&str, &Type) -> T) -> Vec<Entry<T>> {
    let entry = |(name, ty): (&str, _)| Entry {
        table,
        name: name.to_owned(),
        key: table.key(name, ty),
        signature: signature(ty),
        value: value(name, ty),
    };
    table.entries(schema).into_iter().map(entry).collect()
}

/// Each component's name, with the number and the last name of each of its fields.
pub(super) fn components(schema: &Schema) -> Vec<(&str, Vec<(usize, &str)>)> {
    let mut components = Vec::<(&str, Vec<_>)>::new();
    for (number, spec) in schema.fields.iter().enumerate() {
        let (component, field) = spec.name.split_once('.').unwrap_or((&spec.name, "value"));
        match components.iter_mut().find(|known| known.0 == component) {
            Some((_, fields)) => fields.push((number, field)),
            None => components.push((component, vec![(number, field)])),
        }
    }
    components
}
