//! What comes from a disk. Lengths and checksums are made good first, or no mutation would get past them.

use std::io::Read;

use sha2::{Digest, Sha256};
use throng_realm::{Role, Services};
use throng_sim::recording::{Playback, Recording};
use throng_sim::{Assets, Game, Input, Notice, Plugins};
use throng_terrain::{ImportOptions, Mesh, Terrain};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::records;
use crate::stage::{tick, yard};

pub(crate) const YARD: &str = "v -6 0 -6\nv -6 0 6\nv 6 0 6\nv 6 0 -6\nf 1 2 3 4\n";
pub(crate) const PACK_HEADER: &[u8] = b"\x01throng-pack";
pub(crate) const RECORDING_HEADER: &[u8] = b"\x01throng replay\r\n";

macro_rules! template {
    ($($path:literal),*) => { [$(($path, include_str!(concat!("../../template/", $path)))),*] };
}

/// The game that `throng new` writes, without its map.
pub(crate) const TEMPLATE: [(&str, &str); 5] = template![
    "content/adventurer.toml",
    "content/beasts.toml",
    "content/mobs.csv",
    "content/realm.toml",
    "scripts/boar.rhai"
];

pub(crate) fn small_game() -> Assets {
    let field = "[map.field]\nmesh = 'maps/yard.obj'\nentry = [0, 0, 0]\n\
                 [spawn.boar]\nmap = 'field'\nmob = 'boar'\nat = [1, 0, 1]\n";
    let files = TEMPLATE.into_iter().chain([("content/field.toml", field), ("maps/yard.obj", YARD)]);
    Assets::from_files(files.map(|(path, text)| (path.to_owned(), text)))
}

fn loads(assets: Assets) -> bool {
    let game = Game::load(Plugins::stock(), assets).map_err(|error| error.to_string());
    game.is_ok_and(|game| !game.client_content().json().is_empty())
}

/// The first byte chooses the TOML, CSV or script file that the rest replaces.
pub fn content(bytes: &[u8]) -> bool {
    let [file, text @ ..] = bytes else { return false };
    let mut assets = small_game();
    assets.insert(TEMPLATE[usize::from(*file) % TEMPLATE.len()].0, text);
    loads(assets)
}

/// What lies between a pack's header and its checksum.
pub fn packs(bytes: &[u8]) -> bool {
    loads(Assets::from_pack("raw", bytes));
    let length = (PACK_HEADER.len() + 8 + bytes.len() + 8) as u64;
    let mut pack = [PACK_HEADER, &length.to_le_bytes(), bytes].concat();
    pack.extend(xxh3_64(&pack).to_le_bytes());
    loads(Assets::from_pack("sealed", pack))
}

/// A character that gets in must play, and leave a save with which it gets in again.
pub fn saves(bytes: &[u8]) -> bool {
    let (mut sim, Some(avatar)) = yard(Some(bytes)) else { return false };
    tick(&mut sim, &[]);
    let saved =
        tick(&mut sim, &[Input::Leave { avatar }]).notices.into_iter().find_map(|notice| match notice {
            Notice::Saved { saved, .. } => Some(saved),
            _ => None,
        });
    assert!(yard(Some(&saved.expect("one who leaves is saved"))).1.is_some());
    true
}

/// Each record is a chunk's kind and its payload.
pub fn recordings(bytes: &[u8]) -> bool {
    let _ = Recording::read(RECORDING_HEADER.chain(bytes));
    let (mut file, mut chain) = (RECORDING_HEADER.to_vec(), 0);
    for (&kind, payload) in records(bytes).filter_map(<[u8]>::split_first) {
        let head = [&[kind][..], &(payload.len() as u32).to_le_bytes()].concat();
        let check = (xxh3_64_with_seed(&head, chain) as u32).to_le_bytes();
        chain = xxh3_64_with_seed(payload, chain);
        file.extend([&head[..], &check, payload, &chain.to_le_bytes()].concat());
    }
    let played = Recording::read(&file[..]).and_then(|recording| {
        let mut playback = Playback::new(&recording, Plugins::stock(), 1)?;
        while playback.now() < recording.first() + 50 && playback.step()?.is_some() {}
        Ok(playback.divergence().is_none())
    });
    played.unwrap_or(false)
}

/// OBJ, glTF or GLB. A second record is any buffer that the first names.
pub fn meshes(bytes: &[u8]) -> bool {
    let mut files = records(bytes);
    let [mesh, buffer] = [(); 2].map(|()| files.next().unwrap_or_default());
    Mesh::import("mesh", mesh, &|_| Ok(buffer.to_vec()), &ImportOptions::default()).is_ok()
}

/// A baked terrain without its checksum. One that is taken must answer queries.
pub fn terrains(bytes: &[u8]) -> bool {
    let Ok(terrain) = Terrain::from_bytes(&[bytes, &Sha256::digest(bytes)[..8]].concat()) else {
        return false;
    };
    let ([low, high], from) = (terrain.bounds(), terrain.heartland());
    terrain.visible(low, high);
    terrain.locate(low, 3.0);
    terrain.path(terrain.step(from, 9000, 9.0), terrain.scatter(from, 9.0, [0.3, 0.8]));
    true
}

/// A role file.
pub fn roles(bytes: &[u8]) -> bool {
    Role::parse("role.toml", bytes).and_then(|role| Services::stock().check(&role)).is_ok()
}
