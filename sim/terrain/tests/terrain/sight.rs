//! Line of sight and collision.

use fastrand::Rng;
use glam::Vec3;
use throng_terrain::{Mesh, Sight};

use crate::support::MEADOW;

#[test]
fn a_wall_blocks_sight_from_both_sides() {
    let (before, behind) = (Vec3::new(0.0, 1.6, 30.0), Vec3::new(0.0, 1.6, 40.0));
    assert!(!MEADOW.visible(before, behind) && !MEADOW.visible(behind, before));
    assert!(MEADOW.visible(before + Vec3::X * 11.0, behind + Vec3::X * 11.0));
    assert!(MEADOW.cast(before, behind).unwrap().abs_diff_eq(Vec3::new(0.0, 1.6, 35.0), 1e-4));
    assert!(MEADOW.cast(behind, before).unwrap().abs_diff_eq(Vec3::new(0.0, 1.6, 36.0), 1e-4));
    assert_eq!(MEADOW.cast(before, Vec3::new(0.0, 1.6, 34.9)), None);
}

#[test]
fn a_blast_on_one_floor_does_not_see_the_floor_above() {
    let (below, above) = (Vec3::new(50.0, 0.0, -3.0), Vec3::new(50.0, 4.0, -3.0));
    for height in [0.0, 1.6].map(|y| Vec3::Y * y) {
        assert!(!MEADOW.visible(below + height, above + height));
        assert!(MEADOW.visible(below, below + height + Vec3::X * 3.0));
        assert!(MEADOW.visible(above + height + Vec3::X * 3.0, above));
    }
}

#[test]
fn no_ray_slips_between_two_triangles() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..20_000 {
        let along = rng.f32() * 20.0 - 10.0;
        let on_diagonal = Vec3::new(along, 0.0, along);
        let slant = Vec3::new(rng.f32() - 0.5, 1.0, rng.f32() - 0.5) * 3.0;
        assert!(MEADOW.cast(on_diagonal + slant, on_diagonal - slant).is_some());
    }
}

#[test]
fn points_that_are_not_finite_see_nothing_and_a_point_sees_itself() {
    for bad in [Vec3::NAN, Vec3::INFINITY] {
        assert!(!MEADOW.visible(bad, Vec3::Y) && !MEADOW.visible(Vec3::Y, bad));
        assert_eq!(MEADOW.cast(Vec3::Y, bad), None);
    }
    assert!(MEADOW.visible(Vec3::ZERO, Vec3::ZERO));
}

#[test]
fn one_triangle_or_a_stack_of_copies_blocks_sight() {
    for copies in [1, 2, 3, 50_000] {
        let mesh = Mesh::new(vec![Vec3::ZERO, Vec3::Z, Vec3::X], vec![[0, 1, 2]; copies]).unwrap();
        let sight = Sight::new(&mesh);
        assert!(!sight.visible(Vec3::new(0.2, 1.0, 0.2), Vec3::new(0.2, -1.0, 0.2)));
        assert!(sight.visible(Vec3::new(0.8, 1.0, 0.8), Vec3::new(0.8, -1.0, 0.8)));
    }
}

#[test]
fn a_ray_through_a_deep_stack_of_sheets_meets_the_first_from_either_end() {
    // Every box is on the ray, so the search holds as many nodes at once as it ever can.
    let sheets = 1 << 15;
    let sheet = |index: u32| [Vec3::ZERO, Vec3::Z, Vec3::X].map(|at| at + Vec3::Y * index as f32 / 64.0);
    let triangles = (0..sheets).map(|index| [0, 1, 2].map(|corner| 3 * index + corner));
    let sight = Sight::new(&Mesh::new((0..sheets).flat_map(sheet).collect(), triangles.collect()).unwrap());
    let (below, above) = (Vec3::new(0.2, -1.0, 0.2), Vec3::new(0.2, 513.0, 0.2));
    assert!(sight.cast(below, above).unwrap().y.abs() < 1e-3);
    assert!((sight.cast(above, below).unwrap().y - sheet(sheets - 1)[0].y).abs() < 1e-3);
}
