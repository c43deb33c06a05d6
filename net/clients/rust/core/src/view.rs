//! What the state packets of one stay on a map add up to: a replica, and the prediction that it corrects.

use std::sync::Arc;

use throng_packet::PacketError;
use throng_schema::{
    CommandId, FieldId, Payload, Scene, Schema, decode, encode,
    movement::{AGILITY, ALOFT, Action, FOOTING, MANEUVER, MOVE, SPEED, SWITCH, Switch},
};
use throng_terrain::{Fixtures, Terrain};

use crate::{Change, Prediction, Replica, prediction::Word};

/// The parts of the schema that movement uses, if the game has it.
#[derive(Clone, Copy)]
struct Movement {
    command: CommandId,
    footing: FieldId,
    speed: FieldId,
    /// A game may have walking alone.
    maneuver: Option<CommandId>,
    aloft: Option<FieldId>,
    agility: Option<FieldId>,
    switch: Option<FieldId>,
}

/// A replica, and the prediction of its avatar.
pub struct View {
    replica: Replica,
    movement: Option<Movement>,
    prediction: Option<Prediction>,
    fixtures: Arc<Fixtures>,
    /// What has been seen of doors, and the prediction has not been told.
    switches: Vec<Switch>,
}

impl View {
    /// The replica must be empty, and of this schema and scene. `Err` if the scene's fixtures are malformed.
    pub fn new(schema: &Schema, scene: &Scene, replica: Replica) -> Result<Self, String> {
        let movement = (|| {
            let (footing, speed) = (schema.field(FOOTING)?, schema.field(SPEED)?);
            let [aloft, agility, switch] = [ALOFT, AGILITY, SWITCH].map(|name| schema.field(name));
            let (command, maneuver) = (schema.command(MOVE)?, schema.command(MANEUVER));
            Some(Movement { command, footing, speed, maneuver, aloft, agility, switch })
        })();
        let fixtures = Arc::new(Fixtures::of(scene)?);
        Ok(Self { replica, movement, prediction: None, fixtures, switches: Vec::new() })
    }

    /// The map's doors, water, ladders and lifts.
    pub fn fixtures(&self) -> &Fixtures {
        &self.fixtures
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
        mut observer: impl FnMut(Change<'_>),
    ) -> Result<bool, PacketError> {
        let switch = self.movement.and_then(|movement| movement.switch).filter(|_| !self.fixtures.is_empty());
        let is_new = self.replica.receive_observed(packet, |change| {
            if let (Some(switch), Change::Arrived { fields, .. } | Change::Fields { fields, .. }) =
                (switch, &change)
            {
                let values = fields.iter().filter(|field| field.0 == switch).filter_map(|field| field.1);
                self.switches.extend(values.filter_map(|value| decode::<Switch>(value).ok()));
            }
            observer(change);
        })?;
        if let Some(word) = self.word().filter(|_| is_new) {
            let (is_first, terrain) = (self.prediction.is_none(), &self.replica.terrain);
            let prediction = self
                .prediction
                .get_or_insert_with(|| Prediction::new(word, self.fixtures.clone(), terrain.clone()));
            self.switches.drain(..).for_each(|switch| prediction.set_switch(switch));
            if !is_first {
                prediction.reconcile(word, delivered);
            }
        }
        Ok(is_new)
    }

    fn word(&self) -> Option<Word> {
        let (movement, replica) = (self.movement?, &self.replica);
        Some(Word {
            tick: replica.tick()?,
            footing: replica.own(movement.footing)?,
            speed: replica.own(movement.speed)?,
            aloft: movement.aloft.and_then(|field| replica.own(field)),
            agility: movement.agility.and_then(|field| replica.own(field)).unwrap_or_default(),
        })
    }

    /// Takes a step, unless it is to be skipped, and gives the command that tells the server.
    pub fn step(&mut self, heading: u16, pace: u8, action: Action) -> Option<(CommandId, Payload)> {
        let movement = self.movement?;
        let action = if movement.maneuver.is_some() { action } else { Action::None };
        let maneuver = self.prediction.as_mut()?.step(heading, pace, action)?;
        Some(match movement.maneuver.filter(|_| maneuver.action != Action::None as u8) {
            Some(command) => (command, encode(&maneuver)),
            None => (movement.command, encode(&maneuver.step)),
        })
    }
}
