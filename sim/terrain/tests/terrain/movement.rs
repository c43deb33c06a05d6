//! Stepping, sliding and blinking.

use fastrand::Rng;
use glam::{Vec2, Vec3, Vec3Swizzles};
use throng_terrain::{Spot, direction_of, heading_of};

use crate::support::{CLUTTERED, Level, MEADOW, anywhere, bake, bake_tiled, hover, spot};

const EAST: u16 = 0x4000;
const WEST: u16 = 0xC000;

#[test]
fn headings_are_fractions_of_a_turn_from_z_towards_x() {
    assert_eq!([0, EAST, 0x8000, WEST].map(direction_of), [Vec2::Y, Vec2::X, Vec2::NEG_Y, Vec2::NEG_X]);
    for heading in 0..=u16::MAX {
        let (sin, cos) = libm::sincos(f64::from(heading) / 65_536.0 * std::f64::consts::TAU);
        assert!(direction_of(heading).abs_diff_eq(Vec2::new(sin as f32, cos as f32), 2e-7));
        assert_eq!(heading_of(direction_of(heading) * 3.0), heading);
    }
    assert_eq!([Vec2::ZERO, -Vec2::ZERO, Vec2::NAN].map(heading_of), [0; 3]);
}

#[test]
fn a_move_into_a_wall_keeps_the_part_along_it() {
    let end = MEADOW.slide(spot(&MEADOW, 0.0, 0.0, 33.0), Vec2::new(3.0, 5.0)).position;
    assert!((end.x - 3.0).abs() < 0.1 && (33.9..34.5).contains(&end.z), "{end}");
}

#[test]
fn a_slide_goes_on_past_the_end_of_a_wall() {
    let mut at = spot(&MEADOW, 5.0, 0.0, 33.0);
    for _ in 0..100 {
        at = MEADOW.step(at, 0x2000, 0.2);
    }
    assert!(at.position.z > 40.0, "{at:?}");
}

#[test]
fn a_walker_comes_to_rest_in_a_nook() {
    let mut at = spot(&MEADOW, -46.0, 0.0, 0.0);
    for _ in 0..100 {
        at = MEADOW.step(at, 0x2000, 0.2);
    }
    assert!(at.position.distance(Vec3::new(-41.1, 0.0, 4.9)) < 0.6, "{at:?}");
    assert!(MEADOW.step(at, 0x2000, 0.2).position.distance(at.position) < 1e-4);
}

#[test]
fn numbers_that_are_not_finite_move_nothing() {
    let from = spot(&MEADOW, 1.0, 0.0, 2.0);
    for bad in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
        assert_eq!(MEADOW.slide(from, Vec2::new(bad, 1.0)), from);
        assert_eq!(MEADOW.walk_straight(from, Vec2::new(1.0, bad)), from);
        assert_eq!(MEADOW.step(from, 0, bad), from);
    }
    assert_eq!(MEADOW.step(from, 0, -1.0), from);
}

#[test]
fn the_longest_move_stays_in_the_pen() {
    let from = spot(&MEADOW, -46.0, 0.0, 0.0);
    for heading in (0..64).map(|turn| turn << 10) {
        let far = direction_of(heading) * f32::MAX;
        for end in [MEADOW.slide(from, far), MEADOW.walk_straight(from, far)] {
            assert!((4.0..8.0).contains(&end.position.distance(from.position)), "{end:?}");
        }
    }
}

#[test]
fn a_spot_with_a_bad_polygon_is_found_again_or_left_alone() {
    let good = spot(&MEADOW, 1.0, 0.0, 2.0);
    let bad = Spot { polygon: u32::MAX, ..good };
    assert_eq!(MEADOW.step(bad, 9, 1.0), MEADOW.step(good, 9, 1.0));
    assert_eq!(MEADOW.path(bad, bad), MEADOW.path(good, good));
    let lost = Spot { position: Vec3::splat(900.0), ..bad };
    assert_eq!([MEADOW.step(lost, 9, 1.0), MEADOW.scatter(lost, 5.0, [0.5; 2])], [lost; 2]);
    assert!(!MEADOW.connected(lost, lost) && MEADOW.path(good, lost).corners.is_empty());
}

#[test]
fn a_blink_into_a_hillside_stops_on_walkable_ground() {
    let mut level = Level::default();
    level.floor([-20.0, 0.0], 0.0, [-9.0, 9.0]).ramp([0.0, 10.0], [0.0, 5.0], [-9.0, 9.0]);
    level.ramp([10.0, 15.0], [5.0, 20.0], [-9.0, 9.0]).floor([15.0, 30.0], 20.0, [-9.0, 9.0]);
    let terrain = bake(&level.mesh());
    let from = spot(&terrain, -5.0, 0.0, 0.0);
    assert!(
        terrain.walk_straight(from, Vec2::new(6.0, 1.0)).position.abs_diff_eq(Vec3::new(6.0, 3.0, 1.0), 1e-4)
    );
    let stopped = terrain.walk_straight(from, Vec2::new(20.0, 0.0)).position;
    assert!((8.5..10.0).contains(&stopped.x) && stopped.z.abs() < 1e-4, "{stopped}");
    assert!((stopped.y - stopped.x / 2.0).abs() < 1e-4);
}

#[test]
fn under_a_low_ceiling_an_avatar_stays_on_its_own_storey() {
    let mut level = Level::default();
    level.floor([-20.0, 20.0], 0.0, [-9.0, 9.0]).block([-10.0, 10.0], [2.3, 2.35], [-9.0, 9.0]);
    let terrain = bake_tiled(&level.mesh(), 32);
    let mut at = spot(&terrain, -15.0, 0.0, 0.0);
    for _ in 0..150 {
        at = terrain.step(at, EAST, 0.2);
        assert_eq!(at.position.y, 0.0);
    }
    assert!(at.position.x > 14.9);
    let above = terrain.slide(spot(&terrain, 0.0, 2.35, 0.0), Vec2::new(15.0, 0.0)).position;
    assert!(above.y == 2.35 && above.x < 10.0, "{above}");
}

#[test]
fn a_ceiling_too_low_to_stand_under_is_a_wall() {
    let mut level = Level::default();
    level.floor([-20.0, 20.0], 0.0, [-9.0, 9.0]).block([0.0, 10.0], [1.7, 1.8], [-9.0, 9.0]);
    let terrain = bake(&level.mesh());
    assert!(terrain.step(spot(&terrain, -5.0, 0.0, 0.0), EAST, 20.0).position.x < 0.0);
}

#[test]
fn on_a_steep_slope_an_avatar_does_not_fall_through_to_the_floor_under_it() {
    let mut level = Level::default();
    level.floor([-10.0, 40.0], 0.0, [-9.0, 9.0]).ramp([0.0, 30.0], [0.0, 27.0], [-4.0, 4.0]);
    let terrain = bake_tiled(&level.mesh(), 40);
    let mut at = spot(&terrain, -5.0, 0.0, 0.0);
    for (heading, stride) in [(EAST, 0.2), (WEST, 0.2), (EAST, 8.0)] {
        for _ in 0..200 {
            at = terrain.step(at, heading, stride);
            assert!((at.position.y - 0.9 * at.position.x.max(0.0)).abs() < 0.01, "{at:?}");
        }
    }
    assert!(at.position.y > 25.0);
    assert_eq!(terrain.step(spot(&terrain, 20.0, 0.0, -7.0), 0, 7.0).position, Vec3::new(20.0, 0.0, 0.0));
}

#[test]
fn a_walker_steps_onto_what_lies_on_a_slope() {
    let mut level = Level::default();
    level.ramp([0.0, 30.0], [0.0, 3.0], [-9.0, 9.0]).block([10.0, 12.0], [0.0, 1.5], [-1.0, 1.0]);
    let terrain = bake(&level.mesh());
    let mut at = spot(&terrain, 5.05, 0.5, 0.0);
    for _ in 0..150 {
        at = terrain.step(at, EAST, 0.1);
        let ground = if (10.0..12.0).contains(&at.position.x) { 1.5 } else { at.position.x / 10.0 };
        assert!((at.position.y - ground).abs() < 1e-4, "{at:?}");
    }
    assert!(at.position.x > 20.0);
}

#[test]
fn a_crack_between_planks_is_walked_over() {
    let mut level = Level::default();
    level.floor([-20.0, 20.0], 0.0, [-9.0, 9.0]);
    for plank in -20..20 {
        let (x, y) = (plank as f32 / 2.0, 4.0 + (plank & 1) as f32 / 50.0);
        level.block([x, x + 0.4], [3.9, y], [-3.0, 3.0]);
    }
    let terrain = bake(&level.mesh());
    let mut at = spot(&terrain, -8.0, 4.0, 0.0);
    for _ in 0..500 {
        at = terrain.step(at, EAST, 0.03);
        assert!((3.999..4.021).contains(&at.position.y), "{at:?}");
    }
    assert!(at.position.x > 6.9);
}

#[test]
fn the_floor_that_shows_between_the_planks_of_a_ramp_is_not_fallen_onto() {
    let mut level = Level::default();
    level.floor([-10.0, 20.0], 0.0, [-2.0, 2.0]);
    for plank in 0..20 {
        let x = [plank as f32 / 2.0, plank as f32 / 2.0 + 0.4];
        level.ramp(x, x.map(|x| x / 2.0), [-2.0, 2.0]);
    }
    let terrain = bake(&level.mesh());
    let mut at = spot(&terrain, -5.0, 0.0, 0.0);
    for _ in 0..450 {
        let next = terrain.step(at, EAST, 0.03);
        // The lowest cracks are shallow enough to step into.
        assert!((next.position.y - at.position.y).abs() < 1.15, "{at:?} to {next:?}");
        at = next;
    }
    assert!(at.position.y > 4.0, "{at:?}");
}

#[test]
fn no_sequence_of_steps_crosses_a_wall_or_goes_faster_than_asked() {
    let mut rng = Rng::with_seed(7);
    for terrain in CLUTTERED.iter().chain([&*MEADOW]) {
        for _ in 0..60 {
            let start = anywhere(terrain, &mut rng);
            let (mut at, mut heading) = (start, 0_u16);
            for _ in 0..300 {
                // Long pushes one way, some exactly along the lattice, find the walls and their corners.
                heading = match rng.u8(..40) {
                    0 => rng.u16(..),
                    1 => rng.u16(..8) << 13,
                    2..8 => heading.wrapping_add_signed(rng.i16(-2..=2)),
                    _ => heading,
                };
                let distance = [1e-4, 0.05, 0.17, 0.3, 0.3, 25.0][rng.usize(..6)];
                let next = terrain.step(at, heading, distance);
                let case = || format!("{at:?} by {heading}, {distance} to {next:?}");
                assert!(
                    next.position.xz().distance(at.position.xz()) <= distance * (1.0 + 1e-6),
                    "{}",
                    case()
                );
                assert!(hover(terrain, next.position).is_some_and(|gap| gap.abs() < 0.005), "{}", case());
                let found = terrain.locate(next.position, 0.003);
                assert!(found.is_some_and(|found| terrain.connected(start, found)), "{}", case());
                // A long slide may go round a corner, so only a short one has a clear chord.
                let clear = terrain.visible(at.position + Vec3::Y * 1.2, next.position + Vec3::Y * 1.2);
                assert!(clear || distance > 1.0, "{}", case());
                at = next;
            }
        }
    }
}

#[test]
fn no_blink_passes_through_a_wall() {
    let mut rng = Rng::with_seed(8);
    for terrain in CLUTTERED.iter() {
        for _ in 0..500 {
            let (from, to) = (anywhere(terrain, &mut rng), anywhere(terrain, &mut rng));
            let end = terrain.walk_straight(from, to.position.xz());
            assert!(terrain.visible(from.position + Vec3::Y, end.position + Vec3::Y), "{from:?} to {end:?}");
        }
    }
}
