//! Locating and scattering.

use fastrand::Rng;
use glam::{Vec3, Vec3Swizzles};

use crate::support::{CLUTTERED, MEADOW, anywhere, spot};

#[test]
fn locate_picks_the_nearest_storey_within_reach() {
    let height = |y, reach| MEADOW.locate(Vec3::new(50.0, y, -3.0), reach).map(|spot| spot.position.y);
    assert_eq!([height(1.5, 3.0), height(2.5, 3.0), height(2.5, 1.0)], [Some(0.0), Some(4.0), None]);
    assert_eq!([height(f32::NAN, 3.0), height(0.0, f32::NAN), height(0.0, -1.0)], [None; 3]);
    let beside = MEADOW.locate(Vec3::new(0.0, 0.0, 35.2), 2.0).unwrap().position;
    assert!(beside.x.abs() < 0.1 && (33.9..34.5).contains(&beside.z), "{beside}");
}

#[test]
fn scattered_spots_are_connected_and_within_the_radius() {
    let mut rng = Rng::with_seed(5);
    for terrain in CLUTTERED.iter().chain([&*MEADOW]) {
        for _ in 0..200 {
            let (around, radius) = (anywhere(terrain, &mut rng), [0.0, 0.5, 8.0, 1e9][rng.usize(..4)]);
            let dice = [0, 1].map(|_| [0.0, 1.0, f32::NAN, rng.f32(), rng.f32()][rng.usize(..5)]);
            let spot = terrain.scatter(around, radius, dice);
            assert!(spot.position.xz().distance(around.position.xz()) <= radius);
            assert!(terrain.connected(around, terrain.locate(spot.position, 0.003).unwrap()));
        }
    }
}

#[test]
fn scatter_is_about_uniform_even_beside_a_wall() {
    let mut rng = Rng::with_seed(6);
    let around = spot(&MEADOW, 0.0, 0.0, 33.0);
    let spots: Vec<Vec3> =
        (0..20_000).map(|_| MEADOW.scatter(around, 10.0, [rng.f32(), rng.f32()]).position).collect();
    let count =
        |x: f32, z: f32| spots.iter().filter(|at| (at.x - x).abs() < 1.5 && (at.z - z).abs() < 1.5).count();
    // Nine square metres of about 270: in the middle, at the rim, and behind the wall.
    for count in [count(0.0, 32.0), count(0.0, 25.0), count(-7.0, 31.0), count(2.0, 39.0)] {
        assert!((570..780).contains(&count), "{count}");
    }
}
