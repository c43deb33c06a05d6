//! Schools of damage as content.

use schemars::JsonSchema;
use serde::Deserialize;
use throng_kernel::Definition;

/// A kind of damage, which can be resisted.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct School {
    /// What players call it.
    #[expect(dead_code, reason = "for clients")]
    name: Option<String>,
    /// The colour in which clients draw it, such as `#ff7a2e`.
    #[expect(dead_code, reason = "for clients")]
    colour: Option<String>,
    /// Whether armour lessens it.
    #[serde(default)]
    pub(crate) armoured: bool,
}

impl Definition for School {
    const KIND: &'static str = "school";
    const PUBLIC: &'static [&'static str] = &["name", "colour"];
}
