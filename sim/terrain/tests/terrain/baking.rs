//! Options, limits and determinism of the bake.

use fastrand::Rng;
use glam::Vec3;
use throng_terrain::{BakeOptions, Mesh, Terrain, TerrainError};

use crate::support::{CLUTTERED, Level, anywhere, bake, clutter, spot, stock};

#[test]
fn any_number_of_threads_bakes_the_same_bytes() {
    let mesh = stock("meadow.obj");
    let hashes = [1, 2, 7].map(|threads| {
        let mut options = BakeOptions::default();
        (options.threads, options.tile_voxels) = (threads, 64);
        Terrain::bake(&mesh, &options).unwrap().hash()
    });
    assert_eq!(hashes, [hashes[0]; 3]);
}

#[test]
fn all_clear_floor_is_walkable_and_none_under_a_wall() {
    let mut rng = Rng::with_seed(2);
    for terrain in CLUTTERED.iter() {
        let middle = (terrain.bounds()[0].x + terrain.bounds()[1].x) / 2.0;
        let middle = Vec3::new(1.0, 0.0, 1.0) * if middle > 100.0 { 7000.0 } else { 0.0 };
        for _ in 0..1000 {
            let at = middle + Vec3::new(rng.f32() - 0.5, 0.0, rng.f32() - 0.5) * 56.0;
            let ring = |radius: f32| {
                let ends = (0..64).map(|turn| throng_terrain::direction_of(turn << 10) * radius);
                let mut ends = ends.map(|end| at + Vec3::new(end.x, 1.0, end.y));
                terrain.visible(at, at + Vec3::Y * 3.0) && ends.all(|end| terrain.visible(at + Vec3::Y, end))
            };
            let walkable = terrain.locate(at, 0.001).is_some();
            assert!(if walkable { ring(0.1) } else { !ring(2.5) }, "{at} is walkable: {walkable}");
        }
    }
}

#[test]
fn a_lone_pillar_is_not_paved_over() {
    for step in 0..40 {
        let (x, z) = (2.5 + (step % 8) as f32 * 0.9, 2.5 + (step / 8) as f32 * 1.7);
        let mut level = Level::default();
        level.floor([0.0, 30.0], 0.0, [0.0, 30.0]).block([x, x + 0.2], [0.0, 3.0], [z, z + 0.2]);
        assert_eq!(bake(&level.mesh()).locate(Vec3::new(x + 0.1, 0.0, z + 0.1), 0.25), None, "at {x}, {z}");
    }
}

#[test]
fn the_agent_decides_what_is_walkable() {
    let mut level = Level::default();
    level.floor([0.0, 10.0], 0.0, [0.0, 3.0]).ramp([10.0, 20.0], [0.0, 6.0], [0.0, 3.0]);
    let mesh = level.mesh();
    let with = |change: fn(&mut BakeOptions)| {
        let mut options = BakeOptions::default();
        change(&mut options);
        Terrain::bake(&mesh, &options)
    };
    spot(&bake(&mesh), 15.0, 3.0, 1.5);
    assert_eq!(with(|options| options.slope = 25.0).unwrap().locate(Vec3::new(15.0, 3.0, 1.5), 2.0), None);
    assert!(matches!(with(|options| options.radius = 1.6), Err(TerrainError::NothingWalkable)));
}

#[test]
fn options_have_defaults_and_ranges() {
    let parse = |text| serde_json::from_str::<BakeOptions>(text);
    assert_eq!(parse("{}").unwrap(), BakeOptions::default());
    assert!(parse(r#"{"radios": 1}"#).unwrap_err().to_string().contains("radios"));
    for (text, name) in [
        (r#"{"radius": 0}"#, "radius"),
        (r#"{"height": 90}"#, "height"),
        (r#"{"climb": 2}"#, "climb"),
        (r#"{"slope": 90}"#, "slope"),
        (r#"{"voxel_width": 0.001}"#, "voxel_width"),
        (r#"{"voxel_height": -1}"#, "voxel_height"),
        (r#"{"tile_voxels": 0}"#, "tile_voxels"),
    ] {
        let error = Terrain::bake(&clutter(0, 0.0), &parse(text).unwrap()).unwrap_err().to_string();
        assert!(error.starts_with(&format!("{name} is ")), "{error}");
    }
}

#[test]
fn meshes_past_the_limits_are_refused() {
    let refusal =
        |vertices: [Vec3; 3], triangle| Mesh::new(vertices.to_vec(), vec![triangle]).unwrap_err().to_string();
    let unit = [Vec3::ZERO, Vec3::Z, Vec3::X];
    assert!(refusal(unit.map(|at| at * 16_001.0), [0, 1, 2]).contains("limit of 16000"));
    assert!(refusal([Vec3::ZERO, Vec3::Y * 1001.0, Vec3::X], [0, 1, 2]).contains("1000 m high"));
    assert!(refusal(unit.map(|at| at + 40_000.0), [0, 1, 2]).contains("from the origin"));
    assert!(refusal([Vec3::ZERO, Vec3::NAN, Vec3::X], [0, 1, 2]).contains("vertex 1 is not finite"));
    assert!(refusal(unit, [0, 1, 3]).contains("uses vertex 3"));

    let vast = Mesh::new(unit.map(|at| at * 16_000.0).to_vec(), vec![[0, 1, 2]; 9]).unwrap();
    let mut options = BakeOptions::default();
    assert!(Terrain::bake(&vast, &options).unwrap_err().to_string().contains("voxels, past the limit"));
    options.voxel_width = 0.05;
    assert!(Terrain::bake(&vast, &options).unwrap_err().to_string().contains("tiles, past the limit"));
}

#[test]
fn a_tower_may_have_62_storeys_and_no_more() {
    let tower = |storeys: u16| {
        let mut level = Level::default();
        for storey in 0..storeys {
            level.floor([0.0, 6.0], f32::from(storey) * 3.0, [0.0, 6.0]);
        }
        Terrain::bake(&level.mesh(), &BakeOptions::default())
    };
    spot(&tower(62).unwrap(), 3.0, 183.0, 3.0);
    for storeys in [63, 300] {
        assert!(tower(storeys).unwrap_err().to_string().contains("limit of 62 storeys"));
    }
}

#[test]
fn heaps_of_random_triangles_bake_into_terrain_that_reads_back() {
    let mut rng = Rng::with_seed(9);
    for _ in 0..60 {
        let mut level = Level::default();
        level.floor([0.0, 25.0], 0.0, [0.0, 25.0]);
        let height = [1.0, 4.0, 15.0][rng.usize(..3)];
        for _ in 0..rng.usize(1..60) {
            let centre = Vec3::new(rng.f32() * 25.0, rng.f32() * height, rng.f32() * 25.0);
            let mut corner =
                |x, z| centre + Vec3::new(x * rng.f32() * 6.0, rng.f32() * 1.5, z * rng.f32() * 6.0);
            level.quad([corner(-1.0, -1.0), corner(-1.0, 1.0), corner(1.0, 1.0), corner(1.0, -1.0)]);
        }
        let mut options = BakeOptions::default();
        (options.radius, options.tile_voxels) = ([0.2, 0.6][rng.usize(..2)], rng.u16(16..128));
        let terrain =
            Terrain::from_bytes(&Terrain::bake(&level.mesh(), &options).unwrap().to_bytes()).unwrap();
        for _ in 0..50 {
            let from = anywhere(&terrain, &mut rng);
            let to = terrain.scatter(from, 30.0, [rng.f32(), rng.f32()]);
            crate::support::travel(&terrain, from, to, 0.3);
        }
    }
}
