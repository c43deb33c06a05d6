//! What classes and kinds of mob have in common.

use schemars::JsonSchema;
use throng_kernel::{Check, Key, limits::SPEED};
use throng_schema::priority::{Fact, Priorities};

use crate::{
    base::{
        checks,
        faction::{self, FactionDef},
        limits::SPELLS,
    },
    definitions::{
        attribute::{self, Attributes},
        spell::SpellDef,
        stats::{self, Amounts, Resistances},
        talent::TalentDef,
    },
};

/// The fields that both kinds have. Serde cannot flatten them into each and still refuse unknown fields.
pub(crate) struct Kit<'a> {
    pub(crate) faction: Key<FactionDef>,
    pub(crate) health: u32,
    pub(crate) mana: u32,
    pub(crate) speed: f32,
    pub(crate) stats: &'a Amounts,
    pub(crate) per_level: Option<&'a Amounts>,
    pub(crate) resistances: &'a Resistances,
    pub(crate) attributes: &'a Attributes,
    pub(crate) attributes_per_level: Option<&'a Attributes>,
    pub(crate) spells: &'a [Key<SpellDef>],
    pub(crate) priorities: &'a Priorities,
}

/// A line of a priority list.
#[derive(JsonSchema)]
#[serde(deny_unknown_fields)]
#[expect(dead_code, reason = "it describes a type of the schema crate, which clients link")]
pub(crate) struct Priority {
    /// The spell to cast.
    spell: String,
    /// Whom to cast it on: `target`, `self` or `ally`, who is the most hurt friend nearby.
    on: Option<String>,
    /// A condition, such as `target.health < 30 and not target.buff.burning`.
    when: Option<String>,
}

impl Kit<'_> {
    pub(crate) fn check(&self, check: &mut Check<'_>) {
        faction::check(check, self.faction);
        check.range("health", self.health, 1..=u32::MAX);
        check.range("speed", self.speed, 0.0..=SPEED);
        self.stats.check(check, "stats");
        self.per_level.iter().for_each(|growth| growth.check(check, "per_level"));
        stats::check_resistances(check, self.resistances);
        attribute::check(check, "attributes", self.attributes);
        self.attributes_per_level
            .iter()
            .for_each(|growth| attribute::check(check, "attributes_per_level", growth));
        checks::count(check, "spells", self.spells.len(), SPELLS);
        self.spells.iter().for_each(|&spell| check.refers("spells", spell));
        checks::count(check, "priorities", self.priorities.lines().len(), SPELLS);
        for (index, line) in self.priorities.lines().iter().enumerate() {
            let (spell, when) = (format!("priorities.{index}.spell"), format!("priorities.{index}.when"));
            check.refers(&spell, Key::<SpellDef>::new(&line.spell));
            if check.content().contains("spell", &line.spell)
                && !self.spells.contains(&Key::new(&line.spell))
                && !is_taught(check, &line.spell)
            {
                check.fail(&spell, format!("`{}` is not among its spells", line.spell));
            }
            for fact in line.facts() {
                match fact {
                    Fact::Stacks(_, name) | Fact::Remaining(_, name) => {
                        checks::mentions(check, &when, "buff", name)
                    }
                    Fact::Cooldown(name) => checks::mentions(check, &when, "spell", name),
                    Fact::Pool(name) => checks::mentions(check, &when, "pool", name),
                    _ => {}
                }
            }
        }
    }
}

/// Whether a talent of the class that is being checked teaches a spell.
fn is_taught(check: &Check<'_>, spell: &str) -> bool {
    let mut talents = check.content().all::<TalentDef>();
    talents
        .any(|(_, talent)| talent.class == Key::new(check.name()) && talent.spells.contains(&Key::new(spell)))
}
