//! Paths, and walkers who follow them.

use fastrand::Rng;
use glam::{Vec2, Vec3, Vec3Swizzles};
use throng_terrain::Reach;

use crate::support::{CLUTTERED, Level, MEADOW, anywhere, bake, bake_tiled, hover, spot, stock, travel};

#[test]
fn open_ground_is_crossed_in_a_straight_line() {
    let to = spot(&MEADOW, 20.0, 0.0, 15.0);
    let path = MEADOW.path(spot(&MEADOW, -20.0, 0.0, -9.0), to);
    assert_eq!((&path.corners, path.reach), (&vec![to.position], Reach::Complete));
    assert_eq!(MEADOW.path(to, to), path);
}

#[test]
fn a_wall_is_passed_by_its_nearer_end() {
    let journey = travel(&MEADOW, spot(&MEADOW, 4.0, 0.0, 30.0), spot(&MEADOW, 4.0, 0.0, 41.0), 0.2);
    assert!((16.6..19.0).contains(&journey.length), "{}", journey.length);
}

#[test]
fn where_no_path_leads_there_are_no_corners() {
    let (from, to) = (spot(&MEADOW, 0.0, 0.0, 0.0), spot(&MEADOW, -46.0, 0.0, 0.0));
    assert!(!MEADOW.connected(from, to));
    let path = MEADOW.path(from, to);
    assert_eq!((path.corners, path.reach), (Vec::new(), Reach::Unreachable));
}

#[test]
fn every_point_of_a_path_to_another_floor_lies_on_the_surface() {
    let (mut at, to) = (spot(&MEADOW, 50.0, 0.0, -3.0), spot(&MEADOW, 50.0, 4.0, -3.0));
    let path = MEADOW.path(at, to);
    assert_eq!(path.reach, Reach::Complete);
    for corner in path.corners {
        assert!(hover(&MEADOW, corner).unwrap().abs() < 1e-3, "{corner}");
        for _ in 0..200 {
            let next = MEADOW.slide(at, (corner - at.position).xz().clamp_length_max(0.1));
            assert!(hover(&MEADOW, next.position).unwrap().abs() < 1e-3, "{next:?}");
            assert!((next.position.y - at.position.y).abs() <= 0.9);
            at = next;
        }
    }
    assert!(at.position.distance(to.position) < 1e-3);
}

#[test]
fn links_respect_step_height_at_tile_borders() {
    // Tiles of 32 voxels meet at 9.6 m. The step is on that border, or a voxel or two to either side.
    for place in [9.0, 9.3, 9.59, 9.6, 9.61, 9.9, 10.2] {
        for (rise, climbable) in [(0.75, true), (1.15, false), (2.5, false)] {
            for turned in [false, true] {
                let mut level = Level::default();
                level.floor([0.0, 20.0], 0.0, [0.0, 20.0]);
                let (x, z) = if turned { ([0.0, 20.0], [place, 20.0]) } else { ([place, 20.0], [0.0, 20.0]) };
                let terrain = bake_tiled(&level.block(x, [0.0, rise], z).mesh(), 32);
                let (low, high) = (spot(&terrain, 4.0, 0.0, 4.0), spot(&terrain, 15.0, rise, 15.0));
                assert_eq!(terrain.connected(low, high), climbable, "a step of {rise} at {place}");
                assert_eq!(
                    terrain.walk_straight(low, high.position.xz()).position == high.position,
                    climbable
                );
            }
        }
    }
}

#[test]
fn storeys_that_cross_a_tile_border_together_stay_apart() {
    let mut level = Level::default();
    for storey in 0..4 {
        level.floor([0.0, 30.0], storey as f32 * 2.6, [0.0, 12.0]);
    }
    let terrain = bake_tiled(&level.mesh(), 16);
    for (a, b) in (0..4).flat_map(|a| (0..4).map(move |b| (a, b))) {
        let ends = (spot(&terrain, 2.0, a as f32 * 2.6, 2.0), spot(&terrain, 28.0, b as f32 * 2.6, 10.0));
        assert_eq!(terrain.connected(ends.0, ends.1), a == b);
    }
}

#[test]
fn a_spiral_ramp_is_climbed_turn_by_turn() {
    let mut level = Level::default();
    let at = |step: u16, radius: f32| {
        let out = throng_terrain::direction_of(step << 11) * radius;
        Vec3::new(out.x, f32::from(step) / 8.0, out.y)
    };
    for step in 0..128 {
        level.quad([at(step, 2.0), at(step, 6.0), at(step + 1, 6.0), at(step + 1, 2.0)]);
    }
    let terrain = bake(&level.mesh());
    let [bottom, top] = [4, 124].map(|step| terrain.locate(at(step, 4.0), 0.1).unwrap());
    assert!((60.0..90.0).contains(&travel(&terrain, bottom, top, 0.2).length));
    for step in 4..124 {
        assert!(terrain.locate(at(step, 4.0), 0.01).is_some(), "step {step}");
    }
}

#[test]
fn walkers_that_follow_paths_arrive() {
    let mut rng = Rng::with_seed(3);
    let (mut journeys, mut in_legs) = (0, 0);
    for terrain in CLUTTERED.iter().chain([&*MEADOW]) {
        for _ in 0..150 {
            let (mut from, to) = (anywhere(terrain, &mut rng), anywhere(terrain, &mut rng));
            if rng.bool() {
                // Starts on a wall or in a corner are the hard ones.
                from = terrain.step(from, rng.u16(..), 40.0);
            }
            if terrain.connected(from, to) {
                journeys += 1;
                in_legs +=
                    usize::from(travel(terrain, from, to, [0.17, 1.0, 100.0][rng.usize(..3)]).legs > 1);
            }
        }
    }
    assert!(journeys > 1500 && in_legs > 500, "{journeys} journeys, {in_legs} in several legs");
}

#[test]
fn partial_paths_lead_away_from_the_goal_when_the_way_does() {
    let mut level = Level::default();
    level.floor([0.0, 100.0], 0.0, [0.0, 40.0]);
    for (lane, x) in [[0.0, 94.0], [6.0, 100.0], [0.0, 94.0]].into_iter().enumerate() {
        let z = 10.0 + 10.0 * lane as f32;
        level.block(x, [0.0, 3.0], [z, z + 0.5]);
    }
    let terrain = bake_tiled(&level.mesh(), 24);
    let (from, to) = (spot(&terrain, 3.0, 0.0, 5.0), spot(&terrain, 3.0, 0.0, 35.0));
    let first = terrain.path(from, to);
    assert!(first.reach == Reach::Partial && first.corners.last().unwrap().x > 12.0, "{first:?}");
    let length = travel(&terrain, from, to, 0.5).length;
    assert!((358.0..410.0).contains(&length), "{length}");

    let whole = terrain.whole_path(from, to);
    let end = whole
        .corners
        .iter()
        .fold(from, |at, &corner| terrain.walk_straight(at, Vec2::new(corner.x, corner.z)));
    assert!(whole.reach == Reach::Complete && end.position.distance(to.position) < 0.01, "{end:?}");
}

#[test]
fn a_maze_that_outgrows_the_search_budget_is_still_solved() {
    // Thousands of polygons in one search radius, behind a wall that draws the search into them all.
    let mut level = Level::default();
    level.floor([0.0, 200.0], 0.0, [0.0, 200.0]).block([0.0, 196.0], [0.0, 3.0], [180.0, 180.5]);
    for post in 0..48 * 44 {
        let (x, z) = (4.0 + (post % 48) as f32 * 4.0, 3.0 + (post / 48) as f32 * 4.0);
        level.block([x, x + 0.3], [0.0, 3.0], [z, z + 0.3]);
    }
    let terrain = bake(&level.mesh());
    let (from, to) = (spot(&terrain, 2.0, 0.0, 173.0), spot(&terrain, 2.0, 0.0, 190.0));
    assert_eq!(terrain.path(from, to).reach, Reach::Partial);
    let length = travel(&terrain, from, to, 1.0).length;
    assert!((388.0..470.0).contains(&length), "{length}");
}

#[test]
fn a_path_does_not_depend_on_earlier_queries() {
    let terrain = bake_tiled(&stock("meadow.obj"), 64);
    let mut rng = Rng::with_seed(4);
    for other in CLUTTERED.iter() {
        let (from, to) = (anywhere(&terrain, &mut rng), anywhere(&terrain, &mut rng));
        other.path(anywhere(other, &mut rng), anywhere(other, &mut rng));
        let fresh = std::thread::scope(|scope| scope.spawn(|| terrain.path(from, to)).join().unwrap());
        assert_eq!(terrain.path(from, to), fresh);
    }
}
