//! Levels exported by real tools, against answers from Recast and Detour and from brute force.

use std::path::PathBuf;

use fastrand::Rng;
use glam::Vec3;
use throng_terrain::{Sight, Terrain};

use crate::support::{anywhere, bake, hover, import, open, travel, workspace};

const ANSWERED: [(&str, &str); 4] = [
    ("dungeon.obj", "dungeon"),
    ("dungeon.gltf", "dungeon"),
    ("nav_test.obj", "nav_test"),
    ("undulating.obj", "undulating"),
];

fn shared(name: &str) -> PathBuf {
    workspace().join("../shared/maps").join(name)
}

/// The two points of each row, and the numbers after them.
fn answers(name: &str) -> Vec<(Vec3, Vec3, Vec<f32>)> {
    let mut reader = csv::Reader::from_path(shared(name)).unwrap();
    let rows = reader.deserialize().map(|row: csv::Result<Vec<f32>>| row.unwrap());
    let rows: Vec<_> =
        rows.map(|row| (Vec3::from_slice(&row), Vec3::from_slice(&row[3..]), row[6..].to_vec())).collect();
    assert_eq!(rows.len(), 300);
    rows
}

#[test]
#[ignore = "reads ../shared/maps"]
fn every_mesh_imports_and_has_a_floor_to_start_on() {
    // Each file's triangles, and the range in which its main floor lies.
    let expected = [
        ("dungeon.gltf", 10_133, 9.9..10.1),
        ("dungeon.obj", 10_133, 9.9..10.1),
        ("godot_room.glb", 63_720, 0.0..0.1),
        ("kaykit_stairs.glb", 358, 0.0..4.0),
        ("kaykit_stairs.obj", 358, 0.0..4.0),
        ("kenney_platform-large.glb", 254, 0.49..0.56),
        ("nav_test.obj", 1612, -2.5..-2.2),
        ("undulating.obj", 5202, -4.1..6.9),
    ];
    let names =
        std::fs::read_dir(shared("")).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let meshes = names.filter(|name| [".obj", ".gltf", ".glb"].iter().any(|suffix| name.ends_with(suffix)));
    assert_eq!(meshes.count(), expected.len());
    for (file, triangles, floor) in expected {
        let mesh = open(&shared(file));
        assert_eq!(mesh.triangle_count(), triangles, "{file}");
        assert_eq!(mesh.hint(), None, "{file}");
        let heart = Terrain::from_bytes(&bake(&mesh).to_bytes()).unwrap().heartland().position;
        assert!(floor.contains(&heart.y), "{file}: {heart}");
        assert!(Sight::new(&mesh).visible(heart, heart + Vec3::Y * 1.9), "{file}: {heart}");
    }
}

#[test]
#[ignore = "reads ../shared/maps"]
fn a_sea_under_or_through_a_level_leaves_the_start_on_its_main_land() {
    let mut astray = Vec::new();
    for file in ["dungeon.obj", "nav_test.obj", "undulating.obj"] {
        let dry = bake(&open(&shared(file)));
        let (heart, bottom) = (dry.heartland(), dry.bounds()[0].y);
        for y in [bottom - 3.0, bottom + 0.6] {
            let corners = [[-1.0, -1.0], [-1.0, 1.0], [1.0, 1.0], [1.0, -1.0]].map(|[x, z]: [f32; 2]| {
                format!("\nv {} {y} {}", heart.position.x + x * 150.0, heart.position.z + z * 150.0)
            });
            let text = std::fs::read_to_string(shared(file)).unwrap() + &corners.concat() + "\nf -4 -3 -2 -1";
            let wet = bake(&import(file, text).unwrap());
            let start = wet.heartland().position;
            // Where beaches join two of a level's areas, those two may be larger than its main floor.
            let sea = wet.locate(heart.position.with_y(y) + Vec3::X * 140.0, 0.1).unwrap();
            let is_main = |spot| dry.connected(heart, spot) || wet.connected(wet.heartland(), sea);
            if !(start.y > y && dry.locate(start, 0.5).is_some_and(is_main)) {
                astray.push(format!("{file} with a sea at {y}: {start}"));
            }
        }
    }
    assert_eq!(astray, [""; 0]);
}

#[test]
#[ignore = "reads ../shared/maps"]
fn one_level_in_two_formats_gives_one_navmesh() {
    for files in [["dungeon.obj", "dungeon.gltf"], ["kaykit_stairs.obj", "kaykit_stairs.glb"]] {
        let [a, b] = files.map(|file| bake(&open(&shared(file))));
        assert!((a.walkable_area() - b.walkable_area()).abs() < 0.01, "{files:?}");
        assert!(a.heartland().position.distance(b.heartland().position) < 0.01, "{files:?}");
    }
}

#[test]
#[ignore = "reads ../shared/maps"]
fn paths_agree_with_detour() {
    for (file, name) in ANSWERED {
        let terrain = bake(&open(&shared(file)));
        let (mut agreed, mut reachable, mut close) = (0, 0, 0);
        for (from, to, answer) in answers(&format!("{name}.paths.csv")) {
            let ends = terrain.locate(from, 2.0).zip(terrain.locate(to, 2.0));
            let ends = ends.filter(|&(from, to)| terrain.connected(from, to));
            agreed += usize::from(ends.is_some() == (answer[0] == 1.0));
            reachable += usize::from(answer[0] == 1.0);
            if let Some((from, to)) = ends {
                let length = travel(&terrain, from, to, 0.2).length;
                close += usize::from((length - answer[1]).abs() <= 0.1 * answer[1]);
            }
        }
        println!("{file}: reachability agrees on {agreed} of 300, and length on {close} of {reachable}");
        assert!(agreed * 100 >= 300 * 98 && close * 100 >= reachable * 95, "{file}");
    }
}

#[test]
#[ignore = "reads ../shared/maps"]
fn sight_agrees_with_brute_force() {
    for (file, name) in ANSWERED {
        let sight = Sight::new(&open(&shared(file)));
        let rows = answers(&format!("{name}.sight.csv"));
        let agreed =
            rows.iter().filter(|(from, to, answer)| sight.visible(*from, *to) == (answer[0] == 1.0)).count();
        println!("{file}: sight agrees on {agreed} of 300");
        assert!(agreed >= 297, "{file}");
    }
}

#[test]
#[ignore = "reads ../shared/maps"]
fn wanderers_stay_on_the_ground_and_out_of_walls() {
    for file in ["dungeon.obj", "nav_test.obj", "undulating.obj", "godot_room.glb"] {
        let terrain = bake(&open(&shared(file)));
        let mut rng = Rng::with_seed(1);

        for _ in 0..500 {
            let mut at = anywhere(&terrain, &mut rng);
            let mut heading = rng.u16(..);
            for _ in 0..200 {
                heading = heading.wrapping_add_signed(rng.i16(-2000..2000));
                let next = terrain.step(at, heading, 0.2);
                let head = Vec3::Y * 1.5;
                // On the very edge of a step, the ground is a hair to one side.
                let probes =
                    [Vec3::ZERO, Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z].map(|side| side * 0.002);
                let mut gaps = probes.iter().filter_map(|probe| hover(&terrain, next.position + probe));
                assert!(gaps.any(|gap| gap.abs() < 0.01), "{file}: {next:?} is off the ground");
                assert!(
                    terrain.visible(at.position + head, next.position + head),
                    "{file}: {at:?} to {next:?}"
                );
                at = next;
            }
        }
    }
}
