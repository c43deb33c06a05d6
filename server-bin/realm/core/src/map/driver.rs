//! What runs an instance's regions. The rest of the instance gives it inputs, and gets the same notices wherever they run.

use std::sync::Arc;
use std::time::Duration;

use glam::Vec3;
use throng_kernel::{Sim, region};
use throng_net::shard::InstanceId;
use throng_runtime::{Context, Time};
use throng_schema::{EntityId, Tick};

use super::HostResources;
use super::instance::Instance;
use super::running::Running;
use super::seamless::Coordinator;
use crate::limits::CATCH_UP_TICKS;
use crate::messages::{InstanceSpec, Ticked};

#[derive(Default)]
pub enum Driver {
    /// Before the start and after the end. Also during a local tick, so that a panic leaves nothing half done to save.
    #[default]
    Idle,
    /// All regions are in this service, so a tick needs no message, standby or checkpoint.
    Local(Box<Running>),
    /// Workers on several hosts have them.
    Seamless(Box<Coordinator>),
}

impl Driver {
    /// With the map's tick rate.
    pub(super) fn begin(
        cx: &mut Context<Instance>,
        id: InstanceId,
        spec: &InstanceSpec,
        resources: &HostResources,
    ) -> Result<(Self, u16), String> {
        if region::nodes(&resources.game.get(), &spec.map) > 1 {
            let coordinator = Coordinator::begin(cx, id, spec.clone(), resources.clone())?;
            let tick_hz = coordinator.dispatcher.scene().tick_hz;
            return Ok((Self::Seamless(Box::new(coordinator)), tick_hz));
        }
        let running = Running::new(resources, id, &spec.map, u64::from_le_bytes(cx.random()));
        let running = running.map_err(|error| error.to_string())?;
        let tick_hz = running.scene().tick_hz;
        Ok((Self::Local(Box::new(running)), tick_hz))
    }

    /// The whole map, if it is here.
    pub(super) fn sim(&self) -> Option<&Sim> {
        if let Self::Local(running) = self { Some(running) } else { None }
    }

    pub fn coordinator(&self) -> Option<&Coordinator> {
        if let Self::Seamless(coordinator) = self { Some(coordinator) } else { None }
    }

    pub(super) fn coordinator_mut(&mut self) -> Option<&mut Coordinator> {
        if let Self::Seamless(coordinator) = self { Some(coordinator) } else { None }
    }

    pub(super) fn is_outdated(&self) -> bool {
        match self {
            Self::Idle => false,
            Self::Local(running) => running.is_outdated(),
            Self::Seamless(coordinator) => coordinator.is_outdated(),
        }
    }

    /// Lets a seamless map's workers and standby go.
    pub(super) fn disband(&mut self, cx: &mut Context<Instance>) {
        if let Self::Seamless(coordinator) = self {
            coordinator.disband(cx);
            *self = Self::Idle;
        }
    }

    /// On a seamless map it may be half a second old.
    pub(super) fn position(&self, avatar: EntityId) -> Option<Vec3> {
        match self {
            Self::Idle => None,
            Self::Local(running) => Some(running.pose(avatar)?.position),
            Self::Seamless(coordinator) => coordinator.dispatcher.position(avatar),
        }
    }
}

impl Instance {
    /// Runs or begins a tick if one is due. Returns when to run again.
    pub(super) fn drive(&mut self, cx: &mut Context<Self>) -> Option<Time> {
        match self.driver {
            Driver::Idle => None,
            // All that is left of a stop is the outbox, to which further ticks would only add.
            Driver::Local(_) if self.failover.stopped.is_some() && self.residents.is_empty() => None,
            Driver::Local(_) => {
                if cx.now >= self.next_tick {
                    self.tick_here(cx);
                }
                Some(self.next_tick)
            }
            Driver::Seamless(_) => self.coordinate(cx),
        }
    }

    /// The tick that will take the inputs which wait now.
    pub(super) fn coming_tick(&self) -> Tick {
        self.driver.coordinator().map_or(self.tick, |coordinator| coordinator.dispatcher.layout().tick) + 1
    }

    /// Sets the time of the tick after the one that begins now.
    pub(super) fn schedule(&mut self, now: Time, tick_hz: u16) {
        let (period, late) = (Duration::from_secs(1) / u32::from(tick_hz), now - self.next_tick);
        if self.next_tick == Time::default() {
            self.next_tick = now;
        } else if late > period * CATCH_UP_TICKS {
            self.resources.metrics.ticks_skipped.add(late.div_duration_f64(period) as usize);
            self.next_tick = now;
        }
        self.next_tick = self.next_tick + period;
    }

    fn tick_here(&mut self, cx: &mut Context<Self>) {
        let Driver::Local(mut running) = std::mem::take(&mut self.driver) else { return };
        let began = self.resources.clock.now();
        let tick_hz = running.scene().tick_hz;
        self.schedule(cx.now, tick_hz);
        let output = running.tick(&self.inputs);
        self.driver = Driver::Local(running);
        self.inputs.clear();
        self.note_fights(cx.now, &output.frames);
        let frames = Arc::new(output.frames);
        for &gateway in self.gateways.keys() {
            cx.send(gateway, Ticked(self.id, frames.clone()));
        }
        self.follow_tick(cx, frames.tick(), output.notices);
        self.time_tick(cx, self.resources.clock.now() - began, tick_hz);
    }
}
