//! What sets an entity apart from its faction: who perceives it, what it perceives, and whom it may fight.

use serde::{Deserialize, Serialize};
use throng_schema::{
    perception::{Senses, Veil},
    record,
};

/// The group of the invisible. No phase has it.
pub(crate) const INVISIBLE: u32 = 1;
/// Tells a team of one from a party.
const ALONE: u64 = 1 << 63;

/// Most entities have none. Each member is kept by the plugin that it is about.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Labels {
    /// The entity that it counts as: itself, or the owner of a pet, or the source of a missile.
    pub(crate) principal: u64,
    pub(crate) party: u64,
    /// The phase that it is in, or 0; and the others that it perceives.
    pub(crate) phase: u32,
    pub(crate) phases: Vec<u32>,
    pub(crate) concealment: Concealment,
    /// The two of a duel have the same number.
    pub(crate) duel: u64,
    pub(crate) is_pvp: bool,
    pub(crate) is_safe: bool,
    /// These follow from the others.
    pub(super) veil: Veil,
    pub(super) senses: Senses,
}

/// What buffs do to perception.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Concealment {
    pub(crate) stealth: Option<f32>,
    pub(crate) detection: f32,
    pub(crate) is_invisible: bool,
    pub(crate) sees_invisible: bool,
}

record! {
    /// Two are enemies if they have the same duel and it is not 0, or if both have `pvp` and their teams differ.
    #[derive(PartialEq, Serialize)]
    pub(super) struct Rivalry { duel: u64, team: u64, pvp: bool }
}

impl Labels {
    fn team(&self) -> u64 {
        if self.party == 0 { self.principal | ALONE } else { self.party }
    }

    /// With what follows from them, or none if they say nothing.
    pub(super) fn settled(mut self) -> Option<Self> {
        let Concealment { stealth, detection, is_invisible, sees_invisible } = self.concealment;
        (self.veil, self.senses) = Default::default();
        if self == (Self { principal: self.principal, ..Self::default() }) {
            return None;
        }
        let own =
            [(self.phase != 0).then_some(self.phase), (is_invisible || sees_invisible).then_some(INVISIBLE)];
        let (groups, team) =
            (self.phases.iter().copied().chain(own.into_iter().flatten()).collect(), self.team());
        self.veil = Veil { group: if is_invisible { INVISIBLE } else { self.phase }, radius: stealth, team };
        self.senses = Senses { groups, keenness: detection, team };
        Some(self)
    }

    pub(super) fn veil(&self) -> Option<&Veil> {
        Some(&self.veil).filter(|veil| veil.group != 0 || veil.radius.is_some())
    }

    pub(super) fn rivalry(&self) -> Option<Rivalry> {
        (self.duel != 0 || self.is_pvp).then(|| Rivalry {
            duel: self.duel,
            team: self.team(),
            pvp: self.is_pvp,
        })
    }

    /// Whether the two are enemies whatever their factions.
    pub(super) fn is_rival(&self, other: &Self) -> bool {
        self.duel != 0 && self.duel == other.duel && self.principal != other.principal
            || self.is_pvp && other.is_pvp && self.team() != other.team()
    }
}
