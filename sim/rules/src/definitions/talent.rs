//! Talents as content.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use throng_kernel::{Check, Definition, Key};

use crate::{
    base::{
        checks,
        limits::{SPELLS, TALENTS},
    },
    definitions::{
        attribute::Attributes,
        class::AvatarDef,
        spell::SpellDef,
        stats::{Amounts, Modifiers, Resistances},
    },
};

/// Something that a character learns for talent points, one for each rank.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct TalentDef {
    /// What players call it.
    #[expect(dead_code, reason = "for clients")]
    name: Option<String>,
    /// What players read about it.
    #[expect(dead_code, reason = "for clients")]
    description: Option<String>,
    /// A word by which clients choose its picture.
    #[expect(dead_code, reason = "for clients")]
    icon: Option<String>,
    /// The class that can learn it.
    pub(crate) class: Key<AvatarDef>,
    /// The level from which it can be learnt.
    #[serde(default)]
    pub(crate) level: u16,
    /// How often it can be learnt.
    #[serde(default = "one")]
    pub(crate) ranks: u8,
    /// Talents of which every rank must be learnt first.
    #[serde(default)]
    pub(crate) requires: Vec<Key<TalentDef>>,
    /// Spells that its first rank teaches.
    #[serde(default)]
    pub(crate) spells: Vec<Key<SpellDef>>,
    /// Percent that each rank adds to the damage and healing of these spells and their hazards, but not of their buffs.
    #[serde(default)]
    pub(crate) empowers: BTreeMap<Key<SpellDef>, u32>,
    /// Added to the stats, for each rank.
    #[serde(default)]
    add: Amounts,
    /// Percent added to the stats, for each rank.
    #[serde(default)]
    percent: Amounts,
    /// Percent added to the resistance to each school, for each rank.
    #[serde(default)]
    resistances: Resistances,
    /// Added to the attributes, for each rank.
    #[serde(default)]
    attributes: Attributes,
}

fn one() -> u8 {
    1
}

impl TalentDef {
    pub(crate) fn modifiers(&self) -> Modifiers<'_> {
        let Self { add, percent, resistances, attributes, .. } = self;
        Modifiers { add, percent, resistances, attributes }
    }
}

impl Definition for TalentDef {
    const KIND: &'static str = "talent";
    const NAMES_SCENERY: bool = true;
    const PUBLIC: &'static [&'static str] =
        &["name", "description", "icon", "class", "level", "ranks", "requires", "spells"];

    fn check(&self, check: &mut Check<'_>) {
        let content = check.content();
        check.refers("class", self.class);
        check.range("ranks", self.ranks, 1..=100);
        let mut of_class = content.all::<Self>().filter(|other| other.1.class == self.class);
        if of_class.nth(TALENTS).is_some_and(|first| std::ptr::eq(first.1, self)) {
            check.fail("class", format!("a class has at most {TALENTS} talents"));
        }
        for &talent in &self.requires {
            check.refers("requires", talent);
            if content.get(talent).is_some_and(|other| other.class != self.class) {
                check.fail("requires", "it is a talent of another class");
            }
        }
        let (mut open, mut seen) = (self.requires.clone(), Vec::new());
        while let Some(talent) = open.pop() {
            if !seen.contains(&talent) && seen.len() <= TALENTS {
                seen.push(talent);
                open.extend(content.get(talent).iter().flat_map(|def| &def.requires));
            }
        }
        if seen.contains(&Key::new(check.name())) {
            check.fail("requires", "it goes round in a circle, so nobody could learn it");
        }
        checks::count(check, "spells", self.spells.len(), SPELLS);
        self.spells.iter().for_each(|&spell| check.refers("spells", spell));
        for (&spell, &percent) in &self.empowers {
            check.refers("empowers", spell);
            if content.get(spell).is_some_and(|def| !def.has_amounts()) {
                let name = content.name(spell).unwrap_or_default();
                check.fail("empowers", format!("spell.{name} has no damage, healing or hazard of its own"));
            }
            check.range("empowers", percent, 1..=1000);
        }
        self.modifiers().check(check);
    }
}
