//! The baked format, which clients download.

use std::sync::Arc;

use fastrand::Rng;
use glam::{Vec2, Vec3};
use sha2::{Digest, Sha256};
use throng_terrain::{Terrain, direction_of};

use crate::support::{Level, MEADOW, anywhere, bake_tiled};

/// A digest of the bits of many answers.
fn exercise(terrain: &Terrain, rounds: usize) -> String {
    let mut rng = Rng::with_seed(1);
    let mut digest = Sha256::new();
    let mut note = |at: Vec3| at.to_array().iter().for_each(|part| digest.update(part.to_le_bytes()));
    let mut at = terrain.heartland();
    for _ in 0..rounds {
        let goal = terrain.scatter(at, 90.0, [rng.f32(), rng.f32()]);
        terrain.path(at, goal).corners.into_iter().for_each(&mut note);
        note(terrain.cast(at.position + Vec3::Y, goal.position - Vec3::Y).unwrap_or_default());
        note(terrain.locate(goal.position + 1.0, 5.0).unwrap_or(goal).position);
        at = terrain.walk_straight(at, Vec2::new(goal.position.x, goal.position.z));
        let heading = rng.u16(..);
        for _ in 0..20 {
            at = terrain.step(at, heading, 0.4);
            note(at.position);
            note(Vec3::splat(at.polygon as f32));
        }
    }
    hex::encode(&digest.finalize()[..8])
}

fn small() -> Terrain {
    let mut level = Level::default();
    level.floor([0.0, 12.0], 0.0, [0.0, 12.0]).block([4.0, 5.0], [0.0, 3.0], [4.0, 8.0]);
    bake_tiled(&level.ramp([12.0, 18.0], [0.0, 2.0], [0.0, 12.0]).mesh(), 16)
}

#[test]
fn a_downloaded_terrain_answers_with_the_same_bits() {
    let bytes = MEADOW.to_bytes();
    let copy = Terrain::from_bytes(&bytes).unwrap();
    assert_eq!((copy.hash(), copy.bounds()), (Sha256::digest(&bytes).into(), MEADOW.bounds()));
    assert_eq!(copy.hash(), MEADOW.hash());
    assert_eq!(exercise(&copy, 300), exercise(&MEADOW, 300));
}

#[test]
fn another_version_is_refused_by_its_number() {
    let mut bytes = small().to_bytes();
    assert_eq!(bytes[0], 1);
    bytes[0] = 2;
    assert!(Terrain::from_bytes(&bytes).unwrap_err().to_string().contains("version 2"));
}

#[test]
fn any_damaged_or_missing_byte_is_an_error() {
    let bytes = small().to_bytes();
    for index in 0..bytes.len() {
        let mut damaged = bytes.clone();
        damaged[index] ^= 1 << (index % 8);
        assert!(Terrain::from_bytes(&damaged).is_err() && Terrain::from_bytes(&bytes[..index]).is_err());
    }
}

#[test]
fn bytes_with_a_true_checksum_and_false_content_never_cause_a_panic() {
    let bytes = small().to_bytes();
    let mut rng = Rng::with_seed(2);
    let mut accepted = 0;
    for _ in 0..4000 {
        let mut forged = bytes[..bytes.len() - 8].to_vec();
        for _ in 0..rng.usize(1..4) {
            let index = rng.usize(8..forged.len());
            forged[index] = [0, 1, 0x7F, 0xFF, rng.u8(..)][rng.usize(..5)];
        }
        let checksum = Sha256::digest(&forged);
        forged.extend_from_slice(&checksum[..8]);
        if let Ok(terrain) = Terrain::from_bytes(&forged) {
            accepted += 1;
            let terrain = Arc::new(terrain);
            assert_eq!(exercise(&terrain, 4), exercise(&terrain.keeping(|_| false, 0.0), 4));
            assert!(terrain.step(anywhere(&terrain, &mut rng), rng.u16(..), 9.0).position.is_finite());
        }
    }
    assert!((100..3900).contains(&accepted), "{accepted}");
}

/// Hills, walls and an upper floor over many tiles, from arithmetic that every platform shares.
pub(crate) fn varied() -> Terrain {
    let mut level = Level::default();
    let at = |x: u16, z: u16| {
        let swell = direction_of(x * 5000).x * direction_of(z * 4000).y;
        Vec3::new(f32::from(x) * 4.1, swell * 1.7, f32::from(z) * 3.9)
    };
    for (x, z) in (0..10).flat_map(|x| (0..10).map(move |z| (x, z))) {
        level.quad([at(x, z), at(x, z + 1), at(x + 1, z + 1), at(x + 1, z)]);
    }
    level.block([8.0, 9.0], [-3.0, 5.0], [5.0, 25.0]).block([15.0, 35.0], [-3.0, 5.0], [28.0, 28.7]);
    level.ramp([12.0, 26.0], [-2.0, 5.0], [8.0, 13.0]).floor([26.0, 38.0], 5.0, [4.0, 20.0]);
    bake_tiled(&level.mesh(), 32)
}

#[test]
fn every_platform_bakes_the_same_bytes() {
    assert_eq!(hex::encode(&varied().hash()[..8]), "eae2a4f5f9f92f0a");
}

/// Clients predict with these bits and recordings replay by them. A change needs a new format version.
#[test]
fn a_stored_terrain_of_version_1_gives_the_same_bits_on_every_platform() {
    let terrain = Terrain::from_bytes(include_bytes!("version-1.terrain")).unwrap();
    assert_eq!(exercise(&terrain, 500), "5e065a1278746dc1");
    let cut = Arc::new(terrain).keeping(|_| false, 0.0);
    assert_eq!(cut.loaded().0, 0);
    assert_eq!(exercise(&cut, 500), "5e065a1278746dc1");
}
