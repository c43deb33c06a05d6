//! A terrain in pieces: the answers of the whole, from part of its memory.

use std::sync::{Arc, LazyLock};

use fastrand::Rng;
use glam::{Vec2, Vec3, Vec3Swizzles};
use throng_terrain::{Reach, Spot, Terrain, direction_of};

use crate::storage::varied;
use crate::support::{Level, anywhere, bake, bake_tiled, clutter, stock, travel};

/// Hills 120 m square with a wall here and there, in 25 by 25 tiles.
static HILLS: LazyLock<Arc<Terrain>> = LazyLock::new(|| {
    let mut level = Level::default();
    let at = |x: u16, z: u16| {
        let swell = direction_of(x * 1500).x * direction_of(z * 1300).y;
        Vec3::new(f32::from(x) * 3.0, swell * 2.0, f32::from(z) * 3.0)
    };
    for (x, z) in (0..40).flat_map(|x| (0..40).map(move |z| (x, z))) {
        level.quad([at(x, z), at(x, z + 1), at(x + 1, z + 1), at(x + 1, z)]);
        if x % 4 == 2 && z % 3 == 1 {
            let corner = at(x, z);
            level.block([corner.x, corner.x + 0.5], [-3.0, 5.0], [corner.z, corner.z + 4.0]);
        }
    }
    Arc::new(bake_tiled(&level.mesh(), 16))
});

fn keeping(terrain: &Arc<Terrain>, [low, high]: [Vec2; 2], reach: f32) -> Arc<Terrain> {
    terrain.keeping(|[min, max]| min.cmple(high).all() && low.cmple(max).all(), reach)
}

/// One query of each kind. `Debug` tells any two floats apart.
fn answers(terrain: &Terrain, from: Spot, to: Spot, seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let mut off = |spot: Spot| spot.position + (Vec3::new(rng.f32(), rng.f32(), rng.f32()) - 0.3) * 3.0;
    let (eye, aim) = (off(from), off(to));
    let sight = [(eye, aim), (from.position, to.position), (eye, eye.with_y(-50.0))]
        .map(|(a, b)| (terrain.visible(a, b), terrain.cast(a, b)));
    let moves = [0.1, 1.0, 30.0].map(|metres| terrain.step(from, rng.u16(..), metres));
    let straight = terrain.walk_straight(from, aim.xz());
    let placed = (terrain.locate(aim, 4.0), terrain.scatter(from, 20.0, [rng.f32(), rng.f32()]));
    format!("{:?}", (sight, moves, straight, placed, terrain.connected(from, to), terrain.path(from, to)))
}

#[test]
fn every_answer_is_that_of_the_whole_whichever_pieces_are_loaded() {
    let others = [varied(), bake_tiled(&clutter(3, 7000.0), 16), bake_tiled(&stock("crypt.gltf"), 24)];
    for (seed, whole) in (0..).zip(others.map(Arc::new).iter().chain([&*HILLS])) {
        let (mut rng, mut cut) = (Rng::with_seed(seed), whole.clone());
        for _ in 0..30 {
            let corner = anywhere(whole, &mut rng).position.xz();
            cut = keeping(&cut, [corner, corner + rng.f32() * 20.0], rng.f32() * 10.0);
            assert!(cut.loaded().1 > 9, "map {seed} is not cut");
            assert_eq!(
                (cut.hash(), cut.bounds(), cut.heartland()),
                (whole.hash(), whole.bounds(), whole.heartland())
            );
            for _ in 0..20 {
                let (mut from, to) = (anywhere(whole, &mut rng), anywhere(whole, &mut rng));
                // As a spot of another terrain would have, or of none.
                from.polygon =
                    [rng.u32(..9000), u32::MAX].get(rng.usize(..12)).map_or(from.polygon, |&id| id);
                let dice = rng.u64(..);
                assert_eq!(answers(&cut, from, to, dice), answers(whole, from, to, dice), "map {seed}");
            }
        }
        assert!(cut.polygons().eq(whole.polygons()), "map {seed}");
    }
}

#[test]
fn walkers_at_home_need_nothing_that_was_not_loaded_ahead() {
    for reach in [1.0, 16.0] {
        let home = [Vec2::new(30.0, 50.0), Vec2::new(50.0, 60.0)];
        let (cut, mut rng) = (keeping(&HILLS, home, reach), Rng::with_seed(1));
        let (loaded, all) = cut.loaded();
        assert!(loaded > 0 && loaded < all / 4, "{loaded} of {all}");
        for _ in 0..1000 {
            let point = home[0] + (home[1] - home[0]) * Vec2::new(rng.f32(), rng.f32());
            let Some(from) = HILLS.locate(Vec3::new(point.x, 0.0, point.y), 2.5) else { continue };
            let goal = anywhere(&HILLS, &mut rng);
            if from.position.xz() != point {
                continue;
            }
            assert_eq!(cut.path(from, goal).reach != Reach::Unreachable, cut.connected(from, goal));
            let next = cut.step(from, rng.u16(..), reach);
            let near = cut.scatter(from, reach, [rng.f32(), rng.f32()]);
            cut.visible(next.position + Vec3::Y, near.position + Vec3::Y);
        }
        assert_eq!(cut.loaded(), (loaded, all));
    }
}

#[test]
fn a_walker_who_leaves_home_loads_its_way_and_the_next_copy_forgets_it() {
    let home = [Vec2::ZERO, Vec2::splat(10.0)];
    let cut = keeping(&HILLS, home, 5.0);
    let (before, all) = cut.loaded();
    let [from, to] = [2.0, 118.0].map(|at| HILLS.locate(Vec3::new(at, 0.0, at), 3.0).unwrap());
    assert!(travel(&cut, from, to, 0.2).legs > 5);
    assert!((before + 20..all / 4).contains(&cut.loaded().0), "{before}, then {:?}", cut.loaded());
    assert_eq!(keeping(&cut, home, 5.0).loaded(), (before, all));
    assert_eq!(cut.keeping(|_| true, 0.0).loaded(), (all, all));
}

#[test]
fn a_small_terrain_stays_one_piece() {
    let whole = Arc::new(bake(&stock("crypt.gltf")));
    assert!(Arc::ptr_eq(&whole.keeping(|_| false, 0.0), &whole));
    assert_eq!(whole.loaded(), (1, 1));
}
