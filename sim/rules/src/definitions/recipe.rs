//! Recipes, and the professions in which they and gathering nodes ask for skill.

use schemars::JsonSchema;
use serde::Deserialize;
use throng_kernel::{Check, Content, Definition, Key, limits::NAME_BYTES};

use crate::{
    base::{checks, limits::WALLET},
    definitions::item::{self, Counts},
};

/// Before a profession's `NAME`, in the ledger.
pub(crate) const SKILL: &str = "skill.";

/// A trade in which characters gain skill by gathering or crafting.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ProfessionDef {
    /// What players call it. Without one, its `NAME`.
    name: Option<String>,
    /// A word by which clients choose its picture.
    #[expect(dead_code, reason = "for clients")]
    icon: Option<String>,
}

impl Definition for ProfessionDef {
    const KIND: &'static str = "profession";
    const PUBLIC: &'static [&'static str] = &["name", "icon"];

    fn check(&self, check: &mut Check<'_>) {
        checks::text(check, "name", self.name.as_deref().unwrap_or_default(), NAME_BYTES);
        checks::few_of_its_kind::<Self>(check, WALLET);
    }
}

/// The skill that some work asks for, and gives.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Skill {
    /// In which.
    profession: Key<ProfessionDef>,
    /// The least with which it can be done.
    #[serde(default)]
    pub(crate) needs: u32,
    /// Each time adds a point, up to this.
    #[serde(default)]
    pub(crate) teaches: u32,
}

impl Skill {
    pub(crate) fn asset(&self, content: &Content) -> String {
        format!("{SKILL}{}", content.name(self.profession).unwrap_or_default())
    }

    pub(crate) fn check(&self, check: &mut Check<'_>) {
        check.refers("skill.profession", self.profession);
    }
}

/// A way to make items out of others.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct RecipeDef {
    /// What players call it. Without one, its `NAME`.
    name: Option<String>,
    /// The items that it uses up.
    #[serde(default)]
    pub(crate) takes: Counts,
    /// The gold that it costs.
    #[serde(default)]
    pub(crate) gold: u32,
    /// The items that it makes.
    pub(crate) gives: Counts,
    /// The service of a mob near which it is made. Without one, it is made anywhere.
    pub(crate) station: Option<String>,
    /// The skill that it asks for, and gives.
    pub(crate) skill: Option<Skill>,
}

impl Definition for RecipeDef {
    const KIND: &'static str = "recipe";
    const PUBLIC: &'static [&'static str] = &["name", "takes", "gold", "gives", "station", "skill"];

    fn check(&self, check: &mut Check<'_>) {
        checks::text(check, "name", self.name.as_deref().unwrap_or_default(), NAME_BYTES);
        item::check_counts(check, "takes", &self.takes);
        item::check_counts(check, "gives", &self.gives);
        self.takes.keys().for_each(|&item| item::check_plain(check, "takes", item));
        if self.takes.is_empty() && self.gold == 0 {
            check.fail("takes", "it takes neither items nor gold, so it would make things from nothing");
        }
        if self.gives.is_empty() {
            check.fail("gives", "it makes nothing");
        }
        self.skill.iter().for_each(|skill| skill.check(check));
        if let Some(station) = &self.station {
            super::mob::check_offered(check, "station", station);
        }
    }
}
