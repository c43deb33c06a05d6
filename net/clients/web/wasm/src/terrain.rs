//! The calls of `terrain.js`. A spot is passed as x, y, z and polygon.

use std::{cell::RefCell, sync::Arc};

use glam::{Vec2, Vec3};
use throng_terrain::{Reach, Spot, Terrain};

use crate::boundary::{Objects, answer_with, answering, append, take_input};

thread_local! {
    static TERRAINS: RefCell<Objects<Arc<Terrain>>> = const { RefCell::new(Objects::new()) };
}

pub(crate) fn terrain(number: usize) -> Arc<Terrain> {
    TERRAINS.with_borrow_mut(|terrains| terrains.get(number).clone())
}

fn spot(x: f32, y: f32, z: f32, polygon: u32) -> Spot {
    Spot { position: Vec3::new(x, y, z), polygon }
}

#[unsafe(no_mangle)]
extern "C" fn terrain_new() -> usize {
    answering(|out| {
        let terrain = Terrain::from_bytes(&take_input()).map_err(|error| error.to_string())?;
        append(&TERRAINS.with_borrow_mut(|terrains| terrains.add(terrain.into())), out);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn terrain_free(number: usize) {
    TERRAINS.with_borrow_mut(|terrains| terrains.free(number));
}

/// Three runs of bytes, as typed arrays hold them: vertices, triangles, and whether each is walkable.
#[unsafe(no_mangle)]
extern "C" fn terrain_mesh(number: usize) -> usize {
    let (mesh, walkable) = terrain(number).mesh();
    let vertices = mesh.vertices().iter().flat_map(Vec3::to_array).flat_map(f32::to_le_bytes);
    let triangles = mesh.triangles().as_flattened().iter().flat_map(|vertex| vertex.to_le_bytes());
    answer_with(&(Vec::from_iter(vertices), Vec::from_iter(triangles), walkable))
}

#[unsafe(no_mangle)]
extern "C" fn terrain_step(
    number: usize,
    x: f32,
    y: f32,
    z: f32,
    polygon: u32,
    heading: u32,
    metres: f32,
) -> usize {
    answer_with(&terrain(number).step(spot(x, y, z, polygon), heading as u16, metres))
}

#[unsafe(no_mangle)]
extern "C" fn terrain_slide(
    number: usize,
    x: f32,
    y: f32,
    z: f32,
    polygon: u32,
    by_x: f32,
    by_z: f32,
) -> usize {
    answer_with(&terrain(number).slide(spot(x, y, z, polygon), Vec2::new(by_x, by_z)))
}

#[unsafe(no_mangle)]
extern "C" fn terrain_locate(number: usize, x: f32, y: f32, z: f32, reach: f32) -> usize {
    answer_with(&terrain(number).locate(Vec3::new(x, y, z), reach))
}

#[unsafe(no_mangle)]
extern "C" fn terrain_storeys(number: usize, x: f32, z: f32) -> usize {
    answer_with(&terrain(number).storeys(Vec2::new(x, z)))
}

/// The corners of a way to the goal, or else to the nearest ground that can be reached, and which it is.
#[unsafe(no_mangle)]
extern "C" fn terrain_path(
    number: usize,
    x: f32,
    y: f32,
    z: f32,
    polygon: u32,
    to_x: f32,
    to_y: f32,
    to_z: f32,
    to_polygon: u32,
) -> usize {
    let (terrain, from, to) = (terrain(number), spot(x, y, z, polygon), spot(to_x, to_y, to_z, to_polygon));
    let is_connected = terrain.connected(from, to);
    let goal =
        if is_connected { Some(to) } else { terrain.locate_connected(from, to.position, f32::INFINITY) };
    let path = goal.map(|goal| terrain.whole_path(from, goal));
    let is_complete = is_connected && path.as_ref().is_some_and(|path| path.reach == Reach::Complete);
    answer_with(&(path.map_or(Vec::new(), |path| path.corners), is_complete))
}

#[unsafe(no_mangle)]
extern "C" fn direction_of(heading: u32) -> usize {
    answer_with(&throng_terrain::direction_of(heading as u16))
}

#[unsafe(no_mangle)]
extern "C" fn heading_of(x: f32, z: f32) -> u32 {
    throng_terrain::heading_of(Vec2::new(x, z)).into()
}

#[unsafe(no_mangle)]
extern "C" fn stride(speed: f32, pace: u32, tick_hz: u32) -> f32 {
    throng_schema::movement::stride(speed, pace as u8, tick_hz as u16)
}
