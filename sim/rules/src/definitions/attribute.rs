//! Attributes as content: stats of a game's own, such as strength, which feed the built-in ones.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use throng_kernel::{Check, Definition, Key};

use crate::{base::limits::ATTRIBUTES, definitions::stats::Amounts};

/// A number that classes, gear, buffs and talents add to, and that gives stats.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct AttributeDef {
    /// What players call it.
    #[expect(dead_code, reason = "for clients")]
    name: Option<String>,
    /// What each point adds to the stats.
    #[serde(default)]
    pub(crate) gives: Amounts,
}

impl Definition for AttributeDef {
    const KIND: &'static str = "attribute";
    const NAMES_SCENERY: bool = true;
    const PUBLIC: &'static [&'static str] = &["name", "gives"];

    fn check(&self, check: &mut Check<'_>) {
        self.gives.check(check, "gives");
        if check.content().all::<Self>().nth(ATTRIBUTES).is_some_and(|first| std::ptr::eq(first.1, self)) {
            check.fail("", format!("a game has at most {ATTRIBUTES} attributes"));
        }
    }
}

/// Points of each attribute.
pub(crate) type Attributes = BTreeMap<Key<AttributeDef>, f64>;

pub(crate) fn check(check: &mut Check<'_>, field: &str, attributes: &Attributes) {
    for (&attribute, &points) in attributes {
        check.refers(field, attribute);
        check.range(field, points, -1e6..=1e6);
    }
}
