//! Names that are the same on every node and in every run.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::limits::CELLS_A_SIDE;

/// Ticks since a map instance began.
pub type Tick = u64;

/// One square of a map, counted from its lowest corner.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Cell {
    /// The column.
    pub x: u16,
    /// The row.
    pub z: u16,
}

impl Cell {
    /// Whether `other` is this cell or one of the eight around it.
    pub fn touches(self, other: Cell) -> bool {
        self.x.abs_diff(other.x) <= 1 && self.z.abs_diff(other.z) <= 1
    }
}

/// An entity of one map instance. Ids are never reused.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct EntityId(u64);

impl EntityId {
    /// The id of the `birth`th entity born in `cell`. A counter for the whole map would
    /// make ids depend on how the map is split over nodes.
    pub fn new(cell: Cell, birth: u64) -> Self {
        let side = u64::from(CELLS_A_SIDE);
        Self((birth * side + u64::from(cell.z)) * side + u64::from(cell.x))
    }

    /// The cell that gave it out.
    pub fn birthplace(self) -> Cell {
        let side = u64::from(CELLS_A_SIDE);
        Cell { x: (self.0 % side) as u16, z: (self.0 / side % side) as u16 }
    }

    /// The id with this number.
    pub const fn from_bits(bits: u64) -> Self {
        Self(bits)
    }

    /// The id as a number.
    pub const fn to_bits(self) -> u64 {
        self.0
    }
}

impl fmt::Display for EntityId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}", self.0)
    }
}

impl fmt::Debug for EntityId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// An index into [`Schema::fields`](crate::Schema::fields). Only names are stable between builds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FieldId(pub u16);

/// An index into [`Schema::commands`](crate::Schema::commands).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct CommandId(pub u16);

/// An index into [`Schema::events`](crate::Schema::events).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct EventId(pub u16);
