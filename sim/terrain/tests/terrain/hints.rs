//! Advice for a level that is read with the wrong scale or up axis.

use glam::Vec3;
use throng_terrain::{ImportOptions, Mesh, UpAxis};

use crate::support::{Level, stock};

fn room() -> Level {
    let mut level = Level::default();
    level.floor([0.0, 40.0], 0.0, [0.0, 30.0]).block([5.0, 6.0], [0.0, 3.0], [5.0, 25.0]);
    level.block([20.0, 35.0], [0.0, 4.0], [8.0, 9.0]);
    level
}

fn z_up(at: Vec3) -> Vec3 {
    Vec3::new(at.x, -at.z, at.y)
}

/// The hint, or the refusal.
fn advice(level: &Level, write: impl Fn(Vec3) -> Vec3, scale: f32, up: UpAxis) -> String {
    let vertices =
        level.vertices.iter().map(|&at| write(at)).map(|at| format!("v {} {} {}\n", at.x, at.y, at.z));
    let faces = level.triangles.iter().map(|[a, b, c]| format!("f {} {} {}\n", a + 1, b + 1, c + 1));
    let text: String = vertices.chain(faces).collect();
    match Mesh::import("a.obj", text.as_bytes(), &|_| unreachable!(), &ImportOptions::new(scale, up)) {
        Ok(mesh) => mesh.hint().unwrap_or_default().to_owned(),
        Err(error) => error.to_string(),
    }
}

#[test]
fn the_hint_names_the_options_that_silence_it() {
    type Writer = fn(Vec3) -> Vec3;
    let cases: [(Writer, &str, f32, UpAxis); 6] = [
        (|at| at * 100.0, "in centimetres; try `--scale 0.01`", 0.01, UpAxis::Y),
        (|at| at * 1000.0, "in millimetres; try `--scale 0.001`", 0.001, UpAxis::Y),
        (|at| at * 0.01, "too small; try `--scale 100`", 100.0, UpAxis::Y),
        (z_up, "on its side; try `--up z`, or `up = \"z\"`", 1.0, UpAxis::Z),
        (|at| Vec3::new(at.y, -at.x, at.z), "`--up x`", 1.0, UpAxis::X),
        (|at| z_up(at) * 100.0, "in centimetres and on its side; try `--scale 0.01 --up z`", 0.01, UpAxis::Z),
    ];
    for (write, expected, scale, up) in cases {
        let hint = advice(&room(), write, 1.0, UpAxis::Y);
        assert!(hint.contains(expected), "{expected}: {hint}");
        assert_eq!(advice(&room(), write, scale, up), "");
    }
    assert!(advice(&room(), |at| at, 1.0, UpAxis::Z).contains("`--up y`"));
}

#[test]
fn levels_that_are_only_wide_tall_or_narrow_get_none() {
    let (mut plain, mut tower, mut corridor) = (room(), Level::default(), Level::default());
    plain.floor([-4000.0, 4000.0], -1.0, [-4000.0, 4000.0]).block([900.0, 950.0], [0.0, 120.0], [0.0, 50.0]);
    tower.block([0.0, 12.0], [0.0, 90.0], [0.0, 10.0]);
    corridor.block([0.0, 4.0], [0.0, 5.0], [0.0, 200.0]);
    for level in [plain, tower, corridor] {
        assert_eq!(advice(&level, |at| at, 1.0, UpAxis::Y), "");
    }
    for name in ["meadow.obj", "plaza.obj", "crypt.gltf"] {
        assert_eq!(stock(name).hint(), None);
    }
}

#[test]
fn a_stray_vertex_is_named_and_not_taken_for_a_wrong_scale() {
    for stray in [Vec3::new(15_000.0, 0.0, 9000.0), Vec3::new(7.0, 15_000.0, 7.0)] {
        let mut level = room();
        level.vertices[6] = stray;
        let hint = advice(&level, |at| at, 1.0, UpAxis::Y);
        assert!(hint.ends_with(&format!("the vertex at {stray} is far from all the rest")), "{hint}");
    }
}
