//! Changing the content under a running map.

use std::sync::Arc;

use glam::Vec3Swizzles;
use throng_schema::Payload;

use super::{Blueprint, Node, mail::RELOADED};
use crate::{ContentError, Game, Map};

impl Node {
    /// The map that this node would go on with, or why it cannot.
    pub(crate) fn successor(&self, game: &Game) -> Result<Arc<Map>, ContentError> {
        let (ours, theirs) = (self.scope.game.registry(), game.registry());
        if (&ours.names, &ours.schema) != (&theirs.names, &theirs.schema) {
            return Err(ContentError::in_file("", "a reload changes content, and cannot change the rules"));
        }
        let map = game.map(&self.map().scene.map)?;
        match self.map().fixed_difference(&map) {
            Some(field) => Err(game.content().error(map.key(), field, "it cannot change while the map runs")),
            None if self.map().scene.fixtures != map.scene.fixtures => {
                let cause =
                    "its doors, water, ladders and lifts cannot be added, moved or removed while it runs";
                Err(game.content().error(map.key(), "", cause))
            }
            None => Ok(map),
        }
    }

    pub(crate) fn reload(&mut self, game: &Game) -> Result<(), ContentError> {
        let map = self.successor(game)?;
        if game.fingerprint() != self.scope.game.fingerprint() && self.reloaded.is_none() {
            let mut labels: Vec<u64> = self.beginnings().iter().filter_map(|it| it.label).collect();
            labels.sort_unstable();
            self.reloaded = Some(labels);
        }
        (self.scope.game, self.scope.map) = (game.clone(), map);
        Ok(())
    }

    fn beginnings(&self) -> Vec<Blueprint> {
        self.scope.game.registry().populate(self.map()).expect("a map that loaded can be populated")
    }

    pub(super) fn follow_reload(&mut self) {
        if self.reloaded.is_some() {
            self.entities().into_iter().for_each(|id| self.hand_over_own(id, 0, RELOADED, Payload::new()));
        }
    }

    /// After the tick's other births, so that a cell numbers them alike on any node.
    pub(super) fn bear_additions(&mut self) {
        let Some(before) = self.reloaded.take() else { return };
        for blueprint in self.beginnings() {
            let cell = self.map().cell_at(blueprint.pose.position.xz());
            if self.owns(cell) && blueprint.label.is_some_and(|label| before.binary_search(&label).is_err()) {
                self.bear(cell, blueprint);
            }
        }
    }
}
