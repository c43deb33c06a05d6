//! Factions: who may attack whom, and who does so unprovoked.

use schemars::JsonSchema;
use serde::Deserialize;
use throng_kernel::{Check, Content, Definition, Key};

use crate::base::{checks, limits::FACTION_BYTES};

/// A side. It is hostile to every other that neither of the two lists.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct FactionDef {
    /// What players call it.
    #[expect(dead_code, reason = "for clients")]
    name: Option<String>,
    /// Factions that it cannot attack, and can heal.
    #[serde(default)]
    friends: Vec<Key<FactionDef>>,
    /// Factions that it can attack, but whose mobs and its own begin no fight with each other's players.
    #[serde(default)]
    neutral: Vec<Key<FactionDef>>,
}

impl Definition for FactionDef {
    const KIND: &'static str = "faction";
    const PUBLIC: &'static [&'static str] = &["name", "friends", "neutral"];

    fn check(&self, check: &mut Check<'_>) {
        self.friends.iter().for_each(|&other| check.refers("friends", other));
        self.neutral.iter().for_each(|&other| check.refers("neutral", other));
    }
}

pub(crate) fn check(check: &mut Check<'_>, faction: Key<FactionDef>) {
    check.refers("faction", faction);
    checks::text(check, "faction", check.content().name(faction).unwrap_or_default(), FACTION_BYTES);
}

/// How two entities stand to each other. It is the same both ways.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stance {
    /// They can heal each other, and cannot attack.
    Friendly,
    /// They can attack each other, but a mob does so only when provoked.
    Neutral,
    /// A mob attacks on sight.
    Hostile,
}

#[inline]
pub(crate) fn stance(content: &Content, a: Key<FactionDef>, b: Key<FactionDef>) -> Stance {
    let declared = |of, to| match content.get::<FactionDef>(of) {
        Some(def) if def.friends.contains(&to) => Stance::Friendly,
        Some(def) if def.neutral.contains(&to) => Stance::Neutral,
        _ => Stance::Hostile,
    };
    if a == b { Stance::Friendly } else { declared(a, b).min(declared(b, a)) }
}
