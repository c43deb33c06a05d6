//! OBJ as tools export it, and as it breaks.

use fastrand::Rng;
use glam::Vec3;
use throng_terrain::{ImportOptions, Mesh, UpAxis};

use crate::support::{bake, import, spot};

const SQUARE: &str = "v 0 0 0\nv 0 0 9.5\nv 9.5 0 9.5\nv 9.5 0 0\nf 1 2 3\nf 1 3 4\n";

#[test]
fn every_spelling_of_a_square_gives_the_same_mesh() {
    let faces = |faces: &str| SQUARE.replace("f 1 2 3\nf 1 3 4\n", faces);
    let colour = |extra: &str| -> String {
        SQUARE
            .lines()
            .map(|line| format!("{line}{}\n", if line.starts_with('v') { extra } else { "" }))
            .collect()
    };
    let texts = [
        faces("f 1 2 3 4"),
        faces("f -4 -3 -2 -1\n"),
        faces("vt 0.5\nvn 0 1 0\nf 1/1/1 2/1 3//1 4/7/7\nl 1 2\np 1\n"),
        faces("f 1 2 \\\r\n 3 4 # the floor\n"),
        format!("mtllib absent file.mtl\no\ng a b\nusemtl\ns off\n# C:\\levels\\\n{SQUARE}"),
        format!("\u{feff}{}", SQUARE.replace('\n', " \r\n").replace(' ', "\t ")),
        SQUARE.replace('\n', "\r"),
        SQUARE.replace("9.5", "9,5"),
        SQUARE.replace("9.5", "+0.95E+001").replace("v 0", "v -0.0"),
        colour(" 1 0.5 0"),
        colour(" 1 0.5 0 1"),
        colour(" 1.0"),
    ];
    let utf16 =
        |unit: fn(u16) -> [u8; 2]| format!("\u{feff}{SQUARE}").encode_utf16().flat_map(unit).collect();
    let binary =
        [utf16(u16::to_le_bytes), utf16(u16::to_be_bytes), [b"o Ch\xe2teau\n", SQUARE.as_bytes()].concat()];
    for file in texts.map(String::into_bytes).into_iter().chain(binary) {
        assert_eq!(import("level.OBJ", &file), import("clean", SQUARE), "{}", String::from_utf8_lossy(&file));
    }
    assert_eq!(import("clean", SQUARE).unwrap().bounds(), [Vec3::ZERO, Vec3::new(9.5, 0.0, 9.5)]);
}

#[test]
fn a_concave_face_keeps_its_notch_from_whichever_corner_it_starts() {
    let mut corners = [(0, 0), (0, 20), (20, 20), (20, 14), (6, 14), (6, 6), (20, 6), (20, 0), (10, 0)];
    for _ in 0..corners.len() {
        corners.rotate_left(1);
        let vertices: String = corners.iter().map(|(x, z)| format!("v {x} 0 {z}\n")).collect();
        let mesh = import("c.obj", vertices + "f 1 2 3 4 5 6 7 8 9").unwrap();
        assert_eq!(mesh.triangle_count(), 7);
        let terrain = bake(&mesh);
        assert!(terrain.connected(spot(&terrain, 17.0, 0.0, 3.0), spot(&terrain, 17.0, 0.0, 17.0)));
        assert!(
            (7..20).all(|x| terrain.visible(Vec3::new(x as f32, 1.0, 9.0), Vec3::new(x as f32, -1.0, 9.0)))
        );
    }
}

#[test]
fn scale_and_up_axis_keep_floors_facing_up() {
    let z_up = "v 0 0 50\nv 0 -900 50\nv 800 -900 50\nv 800 0 50\nf 1 2 3 4";
    let x_up = "v 50 0 0\nv 50 0 900\nv 50 -800 900\nv 50 -800 0\nf 1 2 3 4";
    for (text, up) in [(z_up, UpAxis::Z), (x_up, UpAxis::X)] {
        let options = ImportOptions::new(0.01, up);
        let mesh = Mesh::import("cm.obj", text.as_bytes(), &|_| unreachable!(), &options).unwrap();
        assert!(mesh.bounds()[1].abs_diff_eq(Vec3::new(8.0, 0.5, 9.0), 1e-5));
        spot(&bake(&mesh), 4.0, 0.5, 4.0);
    }
}

#[test]
fn scenery_is_left_out_by_its_object_group_or_material() {
    let sea = "v -90 -1 -90\nv -90 -1 90\nv 90 -1 90\nf -3 -2 -1\n";
    let read = |before: &str, after: &str, exclude: &[&str]| {
        let mut options = ImportOptions::default();
        options.exclude = exclude.iter().map(|&name| name.into()).collect();
        let floor = SQUARE.replace("f 1 2 3\nf 1 3 4", "f 4 5 6 7");
        let text = format!("{before}\n{sea}{after}\n{floor}");
        Mesh::import("a.obj", text.as_bytes(), &|_| unreachable!(), &options)
            .map_err(|error| error.to_string())
    };
    for (before, after, exclude) in [
        ("o Sea-nobake", "o Floor", &[][..]),
        ("o Ruler-noimp.001\ng part", "o Floor", &[]),
        ("g far sea_NOBAKE blue", "g", &[]),
        ("usemtl Deep Water", "usemtl Stone", &["deep*"]),
        ("o Île Sea.002", "o Floor", &["île*SEA*2"]),
    ] {
        assert_eq!(read(before, after, exclude), import("clean", SQUARE), "{before}");
    }
    assert_eq!(read("o nobake", "o Sea-nobake-not", &[]).unwrap().triangle_count(), 3);
    assert!(read("o Sea", "o Floor", &["See"]).unwrap_err().contains("exclude has \"See\", but no object"));
    assert!(read("o Sea", "o Floor", &["*"]).unwrap_err().contains("excluded"));
}

#[test]
fn a_broken_file_is_named_with_its_line_and_cause() {
    for (last, expected) in [
        ("f 1 2 5", "line 8: a face uses vertex 5, but the file has 4"),
        ("f 0 1 2", "line 8: a face uses vertex 0, but vertices are numbered from 1"),
        ("f 1 2 -5", "line 8: a face uses vertex -5, but 4 come before it"),
        ("f 1 2 x", "line 8: the corner \"x\" is not a vertex number"),
        ("f 1 2 /3", "line 8: the corner \"/3\" is not a vertex number"),
        ("f 1 2", "line 8: a face needs 3 to 4096 corners, but has 2"),
        ("surf 0 1 0 1 1 2 3 4", "line 8: it has a free-form surface; export it as polygons"),
        ("v 1 2", "line 8: a vertex needs 3 coordinates, but has 2"),
        ("v 1 two 3", "line 8: the coordinate \"two\" is not a finite number"),
        ("v 1 nan 3\nf 1 2 5", "line 8: the coordinate \"nan\" is not a finite number"),
        ("v 1 1e60 3\nf 1 2 5", "line 8: the coordinate \"1e60\" is not a finite number"),
    ] {
        let text = format!("# a level\n{SQUARE}{last}\n").replace('\n', "\r\n");
        assert_eq!(import("level.obj", text), Err(format!("level.obj, {expected}")));
    }
}

#[test]
fn a_file_that_is_no_mesh_says_what_it_is() {
    for (bytes, expected) in [
        (&b""[..], "empty"),
        (b"v 0 0 0\n", "no faces"),
        (b"Kaydara FBX Binary  \0", "FBX"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        (b"\x89PNG\0\0\0\rIHDR", "binary data"),
        (b"v 0 0 0\nv 0 0 1\nv 20000 0 0\nf 1 2 3", "past the limit"),
    ] {
        let error = import("level.obj", bytes).unwrap_err();
        assert!(error.starts_with("level.obj: ") && error.contains(expected), "{error}");
    }
}

#[test]
fn a_jumble_of_statements_gives_a_mesh_or_an_error() {
    let words =
        ["0", "1", "2", "3", "-1", "4", "5/", "7.5", "1e38", "-3e38", "9223372036854775807", "\\", "é"];
    let mut rng = Rng::with_seed(1);
    let mut meshes = 0;
    for _ in 0..5000 {
        let mut text = SQUARE.to_owned();
        for _ in 0..rng.usize(1..4) {
            text += ["\nv", "\nf"][rng.usize(..2)];
            let choice = rng.usize(6..=words.len());
            (0..rng.usize(3..9)).for_each(|_| text += &format!(" {}", words[rng.usize(1..choice)]));
        }
        match import("jumble.obj", text) {
            Ok(_) => meshes += 1,
            Err(error) => assert!(error.starts_with("jumble.obj")),
        }
    }
    assert!((500..4500).contains(&meshes), "{meshes}");
}
