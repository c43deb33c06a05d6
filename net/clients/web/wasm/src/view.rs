//! The calls of `replica.js` and `prediction.js`.

use std::{
    cell::{Cell, RefCell},
    sync::Arc,
};

use throng_client_core::{Change, Entity, Replica, View};
use throng_schema::{Pose, Scene, Schema, decode, encode};
use throng_terrain::FixtureKind;

use crate::{
    boundary::{Objects, answer_with, answering, append, take_input},
    terrain::terrain,
};

thread_local! {
    static VIEWS: RefCell<Objects<View>> = const { RefCell::new(Objects::new()) };
    /// A pose is asked for thousands of times a frame, so it has a fixed place and no encoding.
    static POSE: Cell<[f32; 4]> = const { Cell::new([0.0; 4]) };
}

fn with_view<T>(number: usize, act: impl FnOnce(&mut View) -> T) -> T {
    VIEWS.with_borrow_mut(|views| act(views.get(number)))
}

/// The input is the schema and then the scene, as the server sent them.
#[unsafe(no_mangle)]
extern "C" fn view_new(view: u32) -> usize {
    answering(|out| {
        let (schema, scene): (Arc<Schema>, Scene) =
            decode(&take_input()).map_err(|error| error.to_string())?;
        scene.check()?;
        let view = View::new(&schema, &scene, Replica::new(schema.clone(), &scene, view as u8))?;
        append(&VIEWS.with_borrow_mut(|views| views.add(view)), out);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn view_free(number: usize) {
    VIEWS.with_borrow_mut(|views| views.free(number));
}

#[unsafe(no_mangle)]
extern "C" fn view_set_terrain(number: usize, terrain_number: usize) {
    with_view(number, |view| view.set_terrain(terrain(terrain_number)));
}

/// The input is a state packet. The answer has each change as an option, and then none. If the packet was new, its
/// tick follows, with the acknowledgement and the events.
#[unsafe(no_mangle)]
extern "C" fn view_receive(number: usize, delivered: u32) -> usize {
    answering(|out| {
        with_view(number, |view| {
            let taken = view.receive(&take_input(), delivered != 0, |change| append(&Some(change), out));
            let (is_new, replica) = (taken.map_err(|error| error.to_string())?, view.replica());
            let news =
                replica.ack().filter(|_| is_new).map(|ack| (ack.tick(), encode(&ack), replica.events()));
            append(&(None::<Change<'_>>, news), out);
            Ok(())
        })
    })
}

#[unsafe(no_mangle)]
extern "C" fn view_step(number: usize, heading: u32, pace: u32, action: u32) -> usize {
    answer_with(&with_view(number, |view| view.step(heading as u16, pace as u8, (action as u8).into())))
}

/// The answer has each fixture's resource, the number of its kind, the middle of its floor, its size and its facing.
#[unsafe(no_mangle)]
extern "C" fn view_fixtures(number: usize) -> usize {
    with_view(number, |view| {
        let all = view.fixtures().iter().map(|(_, it)| {
            let kind: u8 = match it.kind {
                FixtureKind::Door { .. } => 0,
                FixtureKind::Bridge { .. } => 1,
                FixtureKind::Water => 2,
                FixtureKind::Ladder { .. } => 3,
                _ => 4,
            };
            (&it.resource, kind, it.at, it.size, it.facing)
        });
        answer_with(&Vec::from_iter(all))
    })
}

#[unsafe(no_mangle)]
extern "C" fn view_prediction(number: usize) -> usize {
    with_view(number, |view| {
        let prediction = view.prediction();
        answer_with(&prediction.map(|it| {
            let mode = (it.mode(), it.is_restless(), it.can_dodge());
            (it.spot(), it.footing(), it.speed(), it.unconfirmed(), it.correction(), mode)
        }))
    })
}

#[unsafe(no_mangle)]
extern "C" fn entity_guess(number: usize, handle: u32) -> *const [f32; 4] {
    pose_of(number, handle, |_, entity| entity.pose())
}

#[unsafe(no_mangle)]
extern "C" fn entity_draw(number: usize, handle: u32, ticks_later: f32) -> *const [f32; 4] {
    pose_of(number, handle, |replica, entity| replica.smooth_pose(entity, ticks_later))
}

fn pose_of(number: usize, handle: u32, find: impl FnOnce(&Replica, &Entity) -> Pose) -> *const [f32; 4] {
    let pose = with_view(number, |view| Some(find(view.replica(), view.replica().by_handle(handle)?)));
    let Pose { position, facing } = pose.unwrap_or_default();
    POSE.set(position.extend(facing.into()).into());
    POSE.with(Cell::as_ptr)
}
