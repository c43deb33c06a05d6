//! What is drawn keeps to the ground of a real level, however coarse the guesses.

use std::{path::Path, sync::Arc};

use glam::{Vec2, Vec3, Vec3Swizzles};
use throng_bots::Festival;
use throng_client::Route;
use throng_terrain::{BakeOptions, ImportOptions, Mesh, Reach, Spot, Terrain};

use crate::stage::*;

const STRIDE: f32 = 5.0 / 30.0;

/// Half go from place to place, through doors and up stairs. The others blunder about, into walls and along ledges.
enum Walker {
    Roams(Route),
    Blunders(Festival),
}

pub(crate) fn bake(path: &str) -> Arc<Terrain> {
    let mesh =
        Mesh::open(&Path::new(env!("CARGO_MANIFEST_DIR")).join(path), &ImportOptions::default()).unwrap();
    Arc::new(Terrain::bake(&mesh, &BakeOptions::default()).unwrap())
}

/// The length of the way on foot between two places, which must both be on the ground.
fn on_foot(terrain: &Terrain, from: Vec3, to: Vec3) -> f32 {
    let [from, to] =
        [from, to].map(|at| terrain.locate(at, 0.5).unwrap_or_else(|| panic!("{at} is off the ground")));
    let straight = terrain.walk_straight(from, to.position.xz());
    if straight.position.distance(to.position) < 0.03 {
        return from.position.xz().distance(to.position.xz());
    }
    let path = terrain.path(from, to);
    assert_eq!(path.reach, Reach::Complete, "no way leads from {from:?} to {to:?}");
    let starts = std::iter::once(&from.position).chain(&path.corners);
    starts.zip(&path.corners).map(|(a, b)| a.xz().distance(b.xz())).sum()
}

/// Gives the 95th percentile of the way on foot from where an entity is drawn to where it is, and the longest step.
fn watch(terrain: &Arc<Terrain>, count: usize, budget: usize, loss: f32) -> (f32, f32) {
    let mut stage = Stage::on(terrain.bounds(), 3);
    let middle = terrain.heartland();
    let mut walkers = Vec::from_iter((0..count).map(|index| {
        let spot: Spot = terrain.scatter(middle, 60.0, [stage.rng.f32(), stage.rng.f32()]);
        let walker = if index % 2 == 0 {
            Walker::Roams(Route::default())
        } else {
            Walker::Blunders(Festival::new(stage.rng.u16(..)))
        };
        (stage.spawn(spot.position), spot, walker, None)
    }));
    stage.watch(walkers[0].0);
    stage.clients[0].replica.set_terrain(terrain.clone());
    stage.run(60);
    (stage.clients[0].budget, stage.loss, stage.jitter) = (budget, loss, u64::from(loss > 0.0));
    let (mut errors, mut longest) = (Vec::new(), 0.0f32);
    for tick in 0..700 {
        for (id, spot, walker, _) in walkers.iter_mut().filter(|_| tick < 400) {
            let (heading, pace) = match walker {
                Walker::Blunders(festival) => festival.step(Vec2::ZERO, f32::MAX, &mut stage.rng),
                Walker::Roams(route) => route.follow(spot.position, STRIDE).unwrap_or_else(|| {
                    route.plan(
                        terrain,
                        *spot,
                        terrain.scatter(*spot, 30.0, [stage.rng.f32(), stage.rng.f32()]),
                    );
                    (0, 0)
                }),
            };
            *spot = terrain.step(*spot, heading, STRIDE * f32::from(pace) / 255.0);
            stage.things.get_mut(id).unwrap().pose.facing = heading;
            stage.put(*id, spot.position);
        }
        stage.tick();
        for (id, spot, _, before) in walkers.iter_mut().take(150) {
            let drawn = stage.drawn(0, *id);
            longest =
                longest.max(before.replace(drawn).map_or(0.0, |before| on_foot(terrain, before, drawn)));
            errors.extend((tick < 400 && tick % 4 == 0).then(|| on_foot(terrain, drawn, spot.position)));
            assert!(
                tick < 699 || drawn.distance(spot.position) < 0.02,
                "{id} rests at {drawn}, and is at {spot:?}"
            );
        }
    }
    stage.assert_converged();
    (p95(errors), longest)
}

/// A step through a wall, off a ledge or to another storey would be a long way on foot.
fn keeps_to_the_ground(terrain: &Arc<Terrain>) {
    for (count, budget, loss, most_error, longest_step) in
        [(60, 1120, 0.0, 0.15, 0.5), (600, 1120, 0.05, 0.3, 1.0), (900, 400, 0.1, 2.0, 3.0)]
    {
        let (error, step) = watch(terrain, count, budget, loss);
        assert!(
            error <= most_error && step <= longest_step,
            "{count} in {budget} bytes: {error} m off, steps of {step} m"
        );
    }
}

#[test]
fn in_the_crypt_nobody_is_drawn_through_a_wall_or_on_the_wrong_storey() {
    keeps_to_the_ground(&bake("../../../assets/maps/crypt.gltf"));
}

#[test]
#[ignore = "reads ../shared/maps"]
fn in_real_levels_nobody_is_drawn_through_a_wall_or_on_the_wrong_storey() {
    for name in ["dungeon.obj", "nav_test.obj"] {
        keeps_to_the_ground(&bake(&format!("../../../../shared/maps/{name}")));
    }
}
