//! Walks over a level that has every kind of ground.

use fastrand::Rng;
use glam::{Vec2, Vec3, Vec3Swizzles};
use serde_json::{Value, json};
use throng_schema::movement::stride;
use throng_terrain::{BakeOptions, Mesh, Spot, Terrain, direction_of, heading_of};

use crate::keep_current;

/// Hills, walls at odd angles, and a ramp of planks with cracks between them up to a second storey.
fn level(offset: f32, rng: &mut Rng) -> Mesh {
    let mut quads = Vec::new();
    let square = [(0.0, 0.0), (0.0, 1.0), (1.0, 1.0), (1.0, 0.0)].map(Vec2::from);
    let hill = |at: Vec2| if at.y < 0.0 { (at.x * at.y * 0.37).abs() % 1.3 } else { 0.0 };
    for cell in 0..64 {
        let low = Vec2::new((cell % 8) as f32, (cell / 8) as f32) * 4.0 - 16.0;
        quads.push(square.map(|corner| low + corner * 4.0).map(|at| Vec3::new(at.x, hill(at), at.y)));
    }
    for _ in 0..9 {
        let start = Vec2::new(rng.f32() * 24.0 - 12.0, rng.f32() * 14.0 - 12.0);
        let span = direction_of(rng.u16(..)) * (1.0 + 3.0 * rng.f32());
        quads.push(square.map(|at| (start + span * at.x).extend(3.5 * at.y).xzy()));
    }
    for plank in 0..8 {
        let along = |at: Vec2| (plank as f32 + at.x * 0.96) * 1.25;
        quads.push(square.map(|at| Vec3::new(along(at) - 10.0, along(at) * 0.3, 8.0 + 4.0 * at.y)));
    }
    quads.push(square.map(|at| Vec3::new(10.0 * at.x, 3.0, 7.0 + 7.0 * at.y)));

    let corners = (0..quads.len() as u32).map(|quad| quad * 4);
    let triangles = corners.flat_map(|first| [[first, first + 1, first + 2], [first, first + 2, first + 3]]);
    let vertices = quads.concat().into_iter().map(|at| at + Vec3::new(offset, 0.0, -offset));
    Mesh::new(vertices.collect(), triangles.collect()).unwrap()
}

fn bits(spot: Spot) -> Value {
    let [x, y, z] = spot.position.to_array().map(f32::to_bits);
    json!([x, y, z, spot.polygon])
}

#[test]
fn the_steps_are_what_the_server_takes() {
    let directions = (0..=u16::MAX).flat_map(|heading| direction_of(heading).to_array());
    let checksum = directions.fold(0u32, |sum, part| sum.wrapping_mul(31).wrapping_add(part.to_bits()));
    let mut entries = vec![json!({ "directions": checksum })];

    // Far from the origin, rounding is coarse.
    for (seed, offset) in [(1, 0.0), (2, 7000.0)] {
        let mut rng = Rng::with_seed(seed);
        let terrain = Terrain::bake(&level(offset, &mut rng), &BakeOptions::default()).unwrap();
        entries.push(json!({ "terrain": hex::encode(terrain.to_bytes()), "offset": offset }));
        let [low, high] = terrain.bounds();
        let anywhere = |rng: &mut Rng| {
            let point = low + (high - low) * Vec3::new(rng.f32(), rng.f32(), rng.f32());
            terrain.locate(point, f32::INFINITY).unwrap()
        };
        for _ in 0..60 {
            let (from, goal) = (anywhere(&mut rng), anywhere(&mut rng));
            let mut at = from;
            let legs = (0..6).map(|_| {
                let towards = heading_of((goal.position - at.position).xz());
                let heading = [rng.u16(..), rng.u16(..8) << 13, towards][rng.usize(..3)];
                let (speed, pace, count) = (rng.u8(1..40), rng.u8(..), rng.u8(1..60));
                for _ in 0..count {
                    at = terrain.step(at, heading, stride(f32::from(speed) / 2.0, pace, 30));
                }
                json!([heading, f32::from(speed) / 2.0, pace, count, bits(at)])
            });
            let legs: Vec<Value> = legs.collect();
            let path = terrain.path(from, goal).corners;
            let starts = [from.position].into_iter().chain(path.iter().copied());
            let metres: f32 = starts.zip(&path).map(|(start, end)| start.xz().distance(end.xz())).sum();
            let centimetres = terrain.connected(from, goal).then_some((metres * 100.0) as u32);
            entries
                .push(json!({ "from": bits(from), "legs": legs, "goal": bits(goal), "path": centimetres }));
        }
    }
    keep_current("steps.jsonl", &entries);
}
