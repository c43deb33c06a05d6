//! How generated bindings name a part of the schema: by a key that changes when its name or its type does.
//!
//! So they keep working when a server numbers its parts anew or adds some, and never misread one.

use std::fmt;

use sha2::{Digest, Sha256};
use throng_schema::{Schema, Type};

/// One of the schema's three lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Table {
    /// The fields.
    Fields,
    /// The commands.
    Commands,
    /// The events.
    Events,
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["field", "command", "event"][*self as usize])
    }
}

impl Table {
    /// In the schema's order.
    pub const ALL: [Self; 3] = [Self::Fields, Self::Commands, Self::Events];

    /// The names and the types in this list of a schema, by number.
    pub fn entries(self, schema: &Schema) -> Vec<(&str, &Type)> {
        match self {
            Self::Fields => schema.fields.iter().map(|spec| (&*spec.name, &spec.ty)).collect(),
            Self::Commands => schema.commands.iter().map(|spec| (&*spec.name, &spec.ty)).collect(),
            Self::Events => schema.events.iter().map(|spec| (&*spec.name, &spec.ty)).collect(),
        }
    }

    /// The key of an entry of this list.
    pub fn key(self, name: &str, ty: &Type) -> u64 {
        let hash = Sha256::digest(format!("{self} {name} {}", signature(ty)));
        u64::from_be_bytes(std::array::from_fn(|index| hash[index]))
    }
}

/// A type in words, as in `{spell: text, target: option entity}`.
pub fn signature(ty: &Type) -> String {
    match ty {
        Type::Option(inner) => format!("option {}", signature(inner)),
        Type::List(inner) => format!("list {}", signature(inner)),
        Type::Record(members) => {
            let members = members.iter().map(|(name, ty)| format!("{name}: {}", signature(ty)));
            format!("{{{}}}", Vec::from_iter(members).join(", "))
        }
        scalar => format!("{scalar:?}").to_lowercase(),
    }
}
