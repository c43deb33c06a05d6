//! The party that the realm says an avatar is in.

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use throng_kernel::{Enlist, Registry};

use crate::base::identity::Identity;

/// On the members of a party, who have equal ones. Neighbours can observe it.
#[derive(Component, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[component(storage = "SparseSet")]
pub struct Party(u64);

pub(crate) fn register(registry: &mut Registry) {
    registry.component::<Party>("party").group_field("id", |party| party.0).observed();

    registry.on_message::<Enlist, Option<&mut Identity>>("enlist", |turn, _, Enlist { party }, identity| {
        identity.into_iter().for_each(|mut it| it.relabel(turn, |labels| labels.party = party.unwrap_or(0)));
        match party {
            Some(id) => turn.insert(Party(id)),
            None => turn.remove::<Party>(),
        }
        Ok(())
    });
}
