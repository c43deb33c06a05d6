//! Where an entity has lately been, so that an aimed spell can be judged against what its caster saw.

use bevy_ecs::{component::Component, world::Mut};
use glam::Vec3;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use throng_kernel::{Map, Neighbour, Registry, Turn};
use throng_schema::Tick;

use crate::base::limits::REWIND_SECONDS;

const MARKS: usize = 5;

/// Its places at the ends of some ticks after which it moved, oldest first. Players have one, and so do mobs in a fight.
#[derive(Component, Clone, Default, Serialize, Deserialize)]
#[component(storage = "SparseSet")]
pub(crate) struct Trail(SmallVec<[(Tick, Vec3); MARKS]>);

/// The fewest ticks from one mark to the next.
fn spacing(map: &Map) -> Tick {
    map.ticks(REWIND_SECONDS).div_ceil(MARKS as Tick - 1)
}

impl Trail {
    /// Notes where it was before this tick's move. Most ticks leave it unchanged, and so cost no copy.
    #[inline]
    pub(crate) fn mark(mut this: Mut<'_, Self>, turn: &Turn<'_>, from: Vec3) {
        let then = turn.tick() - 1;
        if from != turn.pose().position
            && this.0.last().is_none_or(|last| then >= last.0 + spacing(turn.map()))
        {
            if this.0.len() == MARKS {
                this.0.remove(0);
            }
            this.0.push((then, from));
        }
    }
}

/// Where a neighbour was, so many ticks before the view.
pub(crate) fn rewound(turn: &Turn<'_>, other: &Neighbour<'_>, ticks: u8) -> Vec3 {
    let (present, then) =
        ((turn.tick() - 1, other.position()), (turn.tick() - 1).saturating_sub(ticks.into()));
    let Some(Trail(marks)) = (ticks > 0).then(|| other.get()).flatten() else { return present.1 };
    let after = marks.partition_point(|mark| mark.0 <= then);
    let later = marks.get(after).copied().unwrap_or(present);
    let Some(earlier) = after.checked_sub(1).map(|at| marks[at]) else { return later.1 };
    // Had it moved for longer than the spacing, there would be another mark.
    let moving = (later.0 - earlier.0).clamp(1, spacing(turn.map()));
    let is_teleport = earlier.1.distance(later.1) > moving as f32 * turn.map().longest_step();
    if is_teleport {
        later.1
    } else {
        earlier.1.lerp(later.1, ((then - earlier.0) as f32 / moving as f32).min(1.0))
    }
}

pub(crate) fn register(registry: &mut Registry) {
    registry.component::<Trail>("trail").observed();
}
