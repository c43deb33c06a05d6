//! Names where a replay first differs from its recording.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::Value;
use throng_schema::{EntityId, Frames, Tick};

use super::digest::{Digest, Numbering};
use crate::{Game, Snapshot, limits::DIFFERENCES};

/// One value that differs at a checkpoint.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// Whose it is. `None` for what belongs to the map as a whole.
    pub entity: Option<EntityId>,
    /// `component.member`, `pose.position`, `exists`, `mail.MESSAGE` or `kernel.MEMBER`.
    pub field: String,
    /// What the live map had.
    pub recorded: Value,
    /// What the replay has.
    pub replayed: Value,
}

/// Where a replay left its recording.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Divergence {
    /// The first tick that is known to differ.
    pub tick: Tick,
    /// The last tick whose whole state was the same. Up to `tick`, all that clients see was the same too.
    pub agreed_until: Option<Tick>,
    /// The entity that differs, or one of them.
    pub entity: Option<EntityId>,
    /// What of it differs: as in a [`Difference`], or a replicated field, or `event.NAME`.
    pub field: Option<String>,
    /// The tick of the first checkpoint at or after `tick`, once the replay has reached it.
    pub compared_at: Option<Tick>,
    /// What differs at that checkpoint, beginning with `entity`. At most [`DIFFERENCES`].
    pub differences: Vec<Difference>,
}

impl Divergence {
    pub(super) fn at(tick: Tick, agreed_until: Option<Tick>) -> Self {
        Self { tick, agreed_until, entity: None, field: None, compared_at: None, differences: Vec::new() }
    }

    pub(super) fn blame_frames(
        &mut self,
        recorded: &Digest,
        frames: &Frames,
        alive: Vec<EntityId>,
        game: &Game,
        numbering: &dyn Numbering,
    ) {
        let told = frames.entries().map(|entry| entry.id).chain(frames.events().iter().map(|it| it.subject));
        let entities: BTreeSet<_> = told.chain(alive).collect();
        if let Some(&(entity, aspect)) =
            recorded.culprits(&Digest::as_in(frames, numbering), entities, game.schema(), numbering).first()
        {
            (self.entity, self.field) = (Some(entity), Some(aspect.name(game.schema())));
        }
    }

    /// `recorded` is `None` if this build cannot read it.
    pub(super) fn blame_state(
        &mut self,
        tick: Tick,
        recorded: Option<Snapshot>,
        replayed: &Snapshot,
        game: &Game,
    ) {
        self.compared_at = Some(tick);
        let found = recorded.map(|recorded| recorded.unlike(replayed, game, self.entity, DIFFERENCES));
        let found = found.into_iter().flatten().take(DIFFERENCES).map(|unlike| {
            let [recorded, replayed] = unlike.values;
            Difference { entity: unlike.entity, field: unlike.field, recorded, replayed }
        });
        self.differences = found.collect();
        if let (None, Some(first)) = (self.entity, self.differences.first()) {
            (self.entity, self.field) = (first.entity, Some(first.field.clone()));
        }
    }
}
