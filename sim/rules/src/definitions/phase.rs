//! Phases as content: parts of the world that exist only for some characters.

use schemars::JsonSchema;
use serde::Deserialize;
use throng_kernel::{Check, Definition, Key};

use crate::base::{identity::Identity, labels::INVISIBLE};

/// Mobs and objects that only the characters who have entered it perceive and meet. It has no fields.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct PhaseDef {}

/// The group that stands for a phase in labels.
pub(crate) fn group(phase: Key<PhaseDef>) -> u32 {
    throng_schema::encode(&phase)
        .iter()
        .fold(0u32, |group, &byte| group.rotate_left(8) ^ u32::from(byte))
        .max(INVISIBLE + 1)
}

/// For an entity that is yet to be born.
pub(crate) fn put_in(phase: Option<Key<PhaseDef>>, identity: Identity) -> Identity {
    phase
        .into_iter()
        .fold(identity, |identity, phase| identity.labelled(|labels| labels.phase = group(phase)))
}

impl Definition for PhaseDef {
    const KIND: &'static str = "phase";
    const NAMES_SCENERY: bool = true;

    fn check(&self, check: &mut Check<'_>) {
        let (content, own) = (check.content(), Key::new(check.name()));
        if let Some((twin, _)) =
            content.all::<Self>().find(|other| other.0 != own && group(other.0) == group(own))
        {
            let twin = content.name(twin).unwrap_or_default();
            check.fail("", format!("its name has the same hash as phase.{twin}; rename one"));
        }
    }
}
