//! What the state packets of one stay on a map add up to: a replica, and the prediction that it corrects.

use std::sync::Arc;

use throng_packet::PacketError;
use throng_schema::{
    CommandId, FieldId, Scene, Schema,
    movement::{FOOTING, MOVE, Move, SPEED},
};
use throng_terrain::Terrain;

use crate::{Change, Prediction, Replica};

/// The parts of the schema that movement uses, if the game has it.
#[derive(Clone, Copy)]
struct Movement {
    command: CommandId,
    footing: FieldId,
    speed: FieldId,
}

/// A replica, and the prediction of its avatar.
pub struct View {
    replica: Replica,
    movement: Option<Movement>,
    prediction: Option<Prediction>,
    tick_hz: u16,
}

impl View {
    /// The replica must be empty, and of this schema and scene.
    pub fn new(schema: &Schema, scene: &Scene, replica: Replica) -> Self {
        let movement = (|| {
            let (footing, speed) = (schema.field(FOOTING)?, schema.field(SPEED)?);
            Some(Movement { command: schema.command(MOVE)?, footing, speed })
        })();
        Self { replica, movement, prediction: None, tick_hz: scene.tick_hz }
    }

    /// The entities in view.
    pub fn replica(&self) -> &Replica {
        &self.replica
    }

    /// Where the avatar is, from the first state packet on.
    pub fn prediction(&self) -> Option<&Prediction> {
        self.prediction.as_ref()
    }

    /// The map's terrain, once it has been set.
    pub fn terrain(&self) -> Option<&Arc<Terrain>> {
        self.replica.terrain.as_ref()
    }

    /// Has the avatar predicted, and others drawn, along this ground.
    pub fn set_terrain(&mut self, terrain: Arc<Terrain>) {
        self.prediction.iter_mut().for_each(|prediction| prediction.set_terrain(terrain.clone()));
        self.replica.set_terrain(terrain);
    }

    /// Takes a state packet, and returns whether it was new. `delivered` says that the server has received every step.
    pub fn receive(
        &mut self,
        packet: &[u8],
        delivered: bool,
        observer: impl FnMut(Change<'_>),
    ) -> Result<bool, PacketError> {
        if !self.replica.receive_observed(packet, observer)? {
            return Ok(false);
        }
        if let Some(movement) = self.movement
            && let Some(footing) = self.replica.own(movement.footing)
            && let Some(speed) = self.replica.own(movement.speed)
        {
            let tick = self.replica.tick().unwrap_or_default();
            match &mut self.prediction {
                Some(prediction) => prediction.reconcile(tick, footing, speed, delivered),
                none => {
                    *none = Some(Prediction::new(footing, speed, self.tick_hz, self.replica.terrain.clone()))
                }
            }
        }
        Ok(true)
    }

    /// Takes a step, unless it is to be skipped, and gives the command that tells the server.
    pub fn step(&mut self, heading: u16, pace: u8) -> Option<(CommandId, Move)> {
        Some((self.movement?.command, self.prediction.as_mut()?.step(heading, pace)?))
    }
}
