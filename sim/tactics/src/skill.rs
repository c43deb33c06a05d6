//! How well a player plays.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

/// Each does all that those before it do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Skill {
    /// Walks into range, stands, and follows its priority list.
    #[default]
    Novice,
    /// Leaves ground areas, interrupts, drinks potions, holds threat, and heals by need.
    Average,
    /// Kites, and breaks sight.
    Expert,
}

impl Skill {
    /// From the least.
    pub const ALL: [Self; 3] = [Self::Novice, Self::Average, Self::Expert];

    /// As files write it.
    pub fn name(self) -> &'static str {
        ["novice", "average", "expert"][self as usize]
    }
}

impl fmt::Display for Skill {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Skill {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::ALL
            .into_iter()
            .find(|it| it.name() == text.trim())
            .ok_or("choose from novice, average and expert")
    }
}
