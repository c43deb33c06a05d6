//! The map as a rule meets it: the terrain, with each door and bridge as it was at the end of the last tick.

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use throng_kernel::{Registry, Turn};
use throng_schema::{Audience, movement};
use throng_terrain::Space;

/// On the entity that stands for a door or a bridge.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Switch(pub(crate) movement::Switch);

/// For sight, steps and paths that heed doors. One beyond the interaction range counts as being as it begins.
#[inline]
pub fn space<'a>(turn: &'a Turn<'_>) -> Space<'a, impl Fn(u16) -> Option<bool>> {
    let is_open = |fixture: u16| Some(turn.find::<Switch>(fixture.into())?.get::<Switch>()?.0.is_open);
    Space::new(turn.map().terrain(), turn.map().fixtures(), is_open)
}

/// The message "what you stand on has changed".
#[derive(Serialize, Deserialize)]
pub(crate) struct Dislodge;

pub(crate) fn register(registry: &mut Registry) {
    registry
        .component::<Switch>("switch")
        .field("state", Audience::Everyone, |switch| switch.0)
        .keyed(|switch| switch.0.fixture.into());
    registry.message::<Dislodge>("dislodge");
}
