//! What a client knows during one stay on a map.

use std::{sync::Arc, time::Instant};

use throng_client_core::View;
use throng_net::replication::PacketError;
use throng_schema::{EntityId, Pose, Scene, Schema, movement::Action};
use throng_terrain::{Fixtures, Terrain};

use crate::{Clock, Entity, Prediction, Replica, inputs::Inputs};

/// The share of a packet's lateness that the drawn time takes over, which smooths jitter out.
const FOLLOW: f32 = 0.1;
/// Ticks of lateness that are no jitter, and are taken over at once.
const JUMP: f32 = 4.0;

/// One stay on a map. Entering again begins a new one, with nothing kept.
pub struct Stay {
    pub(crate) view: u8,
    pub(crate) inputs: Inputs,
    pub(crate) clock: Clock,
    /// When the newest state packet came.
    #[doc(hidden)]
    pub updated: Option<Instant>,
    /// The ticks by which the drawn time was past that packet's when it came.
    lateness: f32,
    avatar: EntityId,
    scene: Scene,
    state: View,
}

impl Stay {
    pub(crate) fn new(
        schema: &Arc<Schema>,
        avatar: EntityId,
        scene: Scene,
        view: u8,
        clock: Clock,
        shallow: bool,
    ) -> Result<Self, String> {
        let replica = if shallow { Replica::shallow } else { Replica::new }(schema.clone(), &scene, view);
        let state = View::new(schema, &scene, replica)?;
        Ok(Self {
            view,
            inputs: Inputs::default(),
            clock,
            updated: None,
            lateness: 0.0,
            avatar,
            scene,
            state,
        })
    }

    /// The client's own entity.
    pub fn avatar(&self) -> EntityId {
        self.avatar
    }

    /// The map.
    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    /// Its doors, water, ladders and lifts.
    pub fn fixtures(&self) -> &Fixtures {
        self.state.fixtures()
    }

    /// The entities in view.
    pub fn replica(&self) -> &Replica {
        self.state.replica()
    }

    /// The server's time on the map.
    pub fn clock(&self) -> &Clock {
        &self.clock
    }

    /// Where to draw an entity at that instant: see [`Replica::smooth_pose`].
    pub fn smooth_pose(&self, entity: &Entity, at: Instant) -> Pose {
        self.replica().smooth_pose(entity, self.ticks_later(at))
    }

    fn ticks_later(&self, at: Instant) -> f32 {
        let since = self.updated.map_or(0.0, |updated| at.saturating_duration_since(updated).as_secs_f32());
        self.lateness + since * self.clock.hz() as f32
    }

    /// The map's terrain, once it has been given to the session.
    pub fn terrain(&self) -> Option<&Arc<Terrain>> {
        self.state.terrain()
    }

    /// Where the avatar is, from the first state packet on.
    pub fn prediction(&self) -> Option<&Prediction> {
        self.state.prediction()
    }

    pub(crate) fn set_pace(&mut self, now: Instant, percent: u8) {
        self.clock.set_hz(now, f64::from(self.scene.tick_hz) * f64::from(percent.clamp(1, 100)) / 100.0);
    }

    pub(crate) fn set_terrain(&mut self, terrain: Arc<Terrain>) {
        self.state.set_terrain(terrain);
    }

    /// Returns whether the packet was new.
    pub(crate) fn receive(&mut self, now: Instant, packet: &[u8]) -> Result<bool, PacketError> {
        let before = self.replica().tick();
        if !self.state.receive(packet, self.inputs.is_empty(), |_| ())? {
            return Ok(false);
        }
        let newer_by =
            self.replica().tick().zip(before).map_or(0, |(tick, before)| tick.wrapping_sub(before));
        let late = self.ticks_later(now) - newer_by as f32;
        self.lateness = if late.abs() > JUMP { 0.0 } else { late * (1.0 - FOLLOW) };
        self.updated = Some(now);
        Ok(true)
    }

    pub(crate) fn step(&mut self, heading: u16, pace: u8, action: Action) -> bool {
        let step = self.state.step(heading, pace, action);
        step.map(|(command, payload)| self.inputs.push(command, &payload)).is_some()
    }
}
