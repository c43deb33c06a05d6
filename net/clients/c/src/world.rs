//! Where everything is, and how the avatar is moved.

use std::f32::consts::TAU;

use glam::{vec2, vec3};
use throng_schema::{EntityId, Pose, movement::Action};
use throng_terrain::heading_of;

use crate::{
    ThrongClient,
    boundary::{ABSENT, Out, Outcome, ThrongStatus, invalid, with},
    client::ConnectStep,
};

/// Where to draw an entity in this frame: the avatar as predicted, and any other smoothed.
#[repr(C)]
pub struct ThrongEntity {
    /// It is never used again on its map.
    pub id: u64,
    /// In metres. The axes are right-handed, with y up.
    pub x: f32,
    /// The height of its feet.
    pub y: f32,
    /// In metres.
    pub z: f32,
    /// In radians, from +z towards +x.
    pub facing: f32,
}

/// How far a session is.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ThrongPhase {
    /// It has no avatar to move: it is connecting, queueing or reconnecting.
    Waiting,
    /// It has an avatar.
    Playing,
    /// It has ended.
    Closed,
}

/// What a step does besides going its way. One that cannot be done is ignored.
#[repr(u32)]
pub enum ThrongAction {
    /// Nothing.
    None,
    /// Jumps; or rises in water, in flight and on a ladder; or in a fall, begins to fly.
    Up,
    /// Sinks in water, in flight and on a ladder.
    Down,
    /// Rolls along the way that the avatar goes.
    Dodge,
}

fn action_of(number: u32) -> Outcome<Action> {
    let known = u8::try_from(number).ok().map(Action::from).filter(|&action| action as u32 == number);
    known.ok_or_else(|| invalid(format!("{number} is no action")))
}

/// A session as of the last poll. Before the first map, all but the phase is zero.
#[repr(C)]
pub struct ThrongState {
    /// The player's own entity.
    pub avatar: u64,
    /// The server's tick, with its fraction. Cooldowns and cast bars are given in ticks.
    pub tick: f64,
    /// How far it is.
    pub phase: ThrongPhase,
    /// The server's ticks a second.
    pub tick_hz: u32,
    /// The entities in view, the avatar among them.
    pub in_view: u32,
    /// The recent round trip, or 0 until it is known.
    pub round_trip_ms: f32,
    /// The metres by which the last state packet corrected the avatar.
    pub correction: f32,
    /// The terrain has come, so the avatar's movement is predicted and `throng_walk_to` finds ways.
    pub predicting: bool,
}

fn entity(id: EntityId, Pose { position, facing }: Pose) -> ThrongEntity {
    let [x, y, z] = position.to_array();
    ThrongEntity { id: id.to_bits(), x, y, z, facing: f32::from(facing) * (TAU / 65_536.0) }
}

impl ThrongClient {
    fn state(&mut self) -> ThrongState {
        let lost = matches!(self.stage, ConnectStep::NotFound(_));
        let session = self.stage.session().map(|session| &*session);
        let stay = session.and_then(|session| session.stay());
        let prediction = stay.and_then(|stay| stay.prediction());
        ThrongState {
            avatar: stay.map_or(0, |stay| stay.avatar().to_bits()),
            tick: stay.map_or(0.0, |stay| stay.clock().tick(self.now)),
            phase: match session {
                Some(session) if session.is_playing() => ThrongPhase::Playing,
                _ if lost || session.is_some_and(|it| it.closed().is_some()) => ThrongPhase::Closed,
                _ => ThrongPhase::Waiting,
            },
            tick_hz: stay.map_or(0, |stay| stay.scene().tick_hz.into()),
            in_view: stay.map_or(0, |stay| stay.replica().len() as u32),
            round_trip_ms: stay
                .and_then(|it| it.clock().round_trip())
                .map_or(0.0, |it| it.as_secs_f32() * 1000.0),
            correction: prediction.map_or(0.0, |prediction| prediction.correction()),
            predicting: prediction.is_some() && stay.is_some_and(|stay| stay.terrain().is_some()),
        }
    }

    fn entity(&mut self, id: EntityId) -> Outcome<ThrongEntity> {
        let pose = self.stage.client().ok().and_then(|client| client.pose(id, self.now));
        pose.map(|pose| entity(id, pose)).ok_or(ABSENT)
    }
}

/// Describes the session.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn throng_state(client: *mut ThrongClient, state: *mut ThrongState) -> ThrongStatus {
    // SAFETY: the header's contract.
    unsafe { with(client, |client| Out::new(state)?.put(client.state())) }
}

/// Writes up to `capacity` of the entities in view, in no order, and how many it wrote. `in_view` of the
/// state is room for all. `entities` may be null if `capacity` is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn throng_entities(
    client: *mut ThrongClient,
    entities: *mut ThrongEntity,
    capacity: usize,
    count: *mut usize,
) -> ThrongStatus {
    let list = |client: &mut ThrongClient| {
        // SAFETY: the header's contract.
        let count = unsafe { Out::new(count) }?;
        count.put(0)?;
        let (now, avatar) = (client.now, EntityId::from_bits(client.state().avatar));
        let mut own = client.entity(avatar).ok();
        let Some(stay) = client.stage.session().and_then(|session| session.stay()) else { return Ok(()) };
        for (index, held) in stay.replica().entities().take(capacity).enumerate() {
            let drawn = own.take_if(|_| held.id() == avatar);
            // SAFETY: the caller has room for `capacity`. A null pointer is refused at the first.
            unsafe { Out::new(entities.wrapping_add(index)) }?
                .put(drawn.unwrap_or_else(|| entity(held.id(), stay.smooth_pose(held, now))))?;
            count.put(index + 1)?;
        }
        Ok(())
    };
    // SAFETY: the header's contract.
    unsafe { with(client, list) }
}

/// One entity, if it is in view.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn throng_entity(
    client: *mut ThrongClient,
    id: u64,
    entity: *mut ThrongEntity,
) -> ThrongStatus {
    // SAFETY: the header's contract.
    unsafe { with(client, |client| Out::new(entity)?.put(client.entity(EntityId::from_bits(id))?)) }
}

/// Moves the avatar along (x, z) until it is told otherwise. A length of 1 or more is full speed, and
/// (0, 0) stops it, also on a walk.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn throng_steer(client: *mut ThrongClient, x: f32, z: f32) -> ThrongStatus {
    let steer = |client: &mut ThrongClient| {
        let way =
            Some(vec2(x, z)).filter(|way| way.is_finite()).ok_or_else(|| invalid("the way is not finite"))?;
        match way == vec2(0.0, 0.0) {
            true => client.stage.client()?.stop(),
            false => client.stage.client()?.steer(heading_of(way), (way.length() * 255.0).round() as u8),
        }
        Ok(())
    };
    // SAFETY: the header's contract.
    unsafe { with(client, steer) }
}

/// Walks the avatar there, around walls. `THRONG_STATUS_ABSENT` if there is no way, or no terrain yet.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn throng_walk_to(client: *mut ThrongClient, x: f32, y: f32, z: f32) -> ThrongStatus {
    // SAFETY: the header's contract.
    unsafe {
        with(client, |client| client.stage.client()?.walk_to(vec3(x, y, z)).then_some(()).ok_or(ABSENT))
    }
}

/// Has the next step do a `ThrongAction`, such as a jump.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn throng_press(client: *mut ThrongClient, action: u32) -> ThrongStatus {
    let press = |client: &mut ThrongClient| {
        let action = action_of(action)?;
        client.stage.client().map(|client| client.press(action))
    };
    // SAFETY: the header's contract.
    unsafe { with(client, press) }
}

/// Has every step do a `ThrongAction`, until `THRONG_ACTION_NONE` is held.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn throng_hold(client: *mut ThrongClient, action: u32) -> ThrongStatus {
    let hold = |client: &mut ThrongClient| {
        let action = action_of(action)?;
        client.stage.client().map(|client| client.hold(action))
    };
    // SAFETY: the header's contract.
    unsafe { with(client, hold) }
}
