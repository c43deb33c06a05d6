//! The message by which blows, heals and taunts make threat.

use serde::{Deserialize, Serialize};
use throng_schema::EntityId;

use crate::base::points::Points;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Manner {
    Direct,
    /// It counts only with a mob that is fighting already.
    Aside,
    /// Those who come to help call nobody else, or one blow would rouse a whole map.
    Help,
}

/// The message "be angry with this one".
#[derive(Clone, Serialize, Deserialize)]
pub struct Threaten {
    /// With whom.
    pub who: EntityId,
    pub(crate) amount: Points,
    pub(crate) manner: Manner,
}

impl Threaten {
    /// Whole points of threat.
    pub fn points(&self) -> u32 {
        self.amount.split().0
    }

    /// Whether it starts a fight. That of a heal counts only with a mob that is in one.
    pub fn provokes(&self) -> bool {
        self.manner != Manner::Aside
    }

    pub(crate) fn directly(who: EntityId, amount: Points) -> Self {
        Self { who, amount, manner: Manner::Direct }
    }

    pub(crate) fn aside(who: EntityId, amount: Points) -> Self {
        Self { who, amount, manner: Manner::Aside }
    }

    pub(crate) fn help(who: EntityId) -> Self {
        Self { who, amount: Points::default(), manner: Manner::Help }
    }
}
