//! The party that the realm says an avatar is in.

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use throng_kernel::{Enlist, Registry};

/// On the members of a party, who have equal ones. Neighbours can observe it.
#[derive(Component, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[component(storage = "SparseSet")]
pub struct Party(u64);

pub(crate) fn register(registry: &mut Registry) {
    registry.component::<Party>("party").group_field("id", |party| party.0).observed();

    registry.on_message::<Enlist, ()>("enlist", |turn, _, Enlist { party }, ()| {
        match party {
            Some(id) => turn.insert(Party(id)),
            None => turn.remove::<Party>(),
        }
        Ok(())
    });
}
