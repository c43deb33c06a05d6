//! The terrain of a split map, which is loaded in pieces.

use std::{fmt::Write, sync::Arc};

use throng_schema::encode;
use throng_sim::region::{Dispatcher, Region, Task};
use throng_sim::{Assets, Game, Plugins};

use crate::host::{Host, assets};

/// `map.downs` is 400 m square, in 25 by 25 tiles and 10 by 10 cells. A sentry patrols across its middle.
fn downs(nodes: u8, more: &str) -> Assets {
    let mut assets = assets(&format!(
        "[map.downs]\nmesh = 'maps/downs.obj'\nnodes = {nodes}\ncell_size = 40\ninteraction_range = 35\n\
         agent = {{ voxel_width = 1, tile_voxels = 16 }}\n\
         [mob.sentry]\nextends = 'dog'\nnotice_radius = 0\n\
         [route.round]\nmap = 'downs'\npoints = [[140, 0, 100], [260, 0, 110]]\n\
         [spawn.sentry]\nmap = 'downs'\nmob = 'sentry'\nat = [140, 0, 100]\nroute = 'round'\n{more}"
    ));
    let mut mesh = String::new();
    for (x, z) in (0..=40).flat_map(|x| (0..=40).map(move |z| (x, z))) {
        writeln!(mesh, "v {} 0.{} {}", x * 10, (x + 2 * z) % 4, z * 10).unwrap();
        if x > 0 && z > 0 {
            mesh += "f -43 -42 -1 -2\n";
        }
    }
    assets.insert("maps/downs.obj", mesh);
    assets
}

fn load(assets: Assets) -> Game {
    Game::load(Plugins::stock(), assets).unwrap_or_else(|error| panic!("{error}"))
}

/// With players along the sentry's way, who keep it awake.
fn watched(game: &Game) -> Host {
    let mut host = Host::on(game.clone(), "downs", 1);
    for x in [150.0, 180.0, 210.0, 240.0] {
        host.join([x, 0.0, 115.0]);
    }
    host
}

#[test]
fn a_map_in_pieces_plays_as_a_whole_one_and_leaves_none_with_the_game() {
    let split = load(downs(4, ""));
    split.terrain("downs").unwrap();
    let single = split.reload(downs(1, "")).unwrap();
    assert_eq!(single.terrain("downs").unwrap().loaded(), (1, 1));

    let (mut cut, mut whole) = (watched(&split), watched(&single));
    let sentry = whole.of_kind("mob.sentry")[0];
    whole.until(3000, |whole| {
        // Their hashes cover the content, which differs in `nodes`.
        assert_eq!(encode(&cut.sim.keyframe()), encode(&whole.sim.keyframe()));
        cut.tick();
        whole.position(sentry).x > 250.0
    });

    let looked_at = split.terrain("downs").unwrap();
    assert!(looked_at.locate(cut.position(sentry), 1.0).is_some() && looked_at.loaded().0 > 0);
    let (loaded, all) = split.terrain("downs").unwrap().loaded();
    assert!(loaded == 0 && all > 625, "{loaded} of {all}");
}

#[test]
fn a_split_map_and_a_single_one_can_share_a_mesh() {
    let game = load(downs(4, "[map.lone]\nextends = 'downs'\nnodes = 1"));
    let [lone, downs] = ["lone", "downs"].map(|map| game.terrain(map).unwrap());
    assert!(lone.loaded() == (1, 1) && downs.loaded().0 == 0 && lone.hash() == downs.hash());
    assert!(Arc::ptr_eq(&lone, &game.terrain("lone").unwrap()));
}

#[test]
fn a_region_loads_the_pieces_around_its_cells_and_lets_go_of_those_that_it_loses() {
    let game = load(downs(4, ""));
    let (mut dispatcher, checkpoint) =
        Dispatcher::begin(&game, "downs", 1, &[0, 1, 2, 3].map(|it| (it, 1.0))).unwrap();
    let mut region = Region::restore(&game, 0, dispatcher.layout().clone(), &checkpoint).unwrap();
    let (quarter, all) = region.terrain_loaded();
    assert!(all / 5 < quarter && quarter < all / 2, "{quarter} of {all}");

    let all_but_a_corner = (1..dispatcher.layout().owners.len()).map(|cell| (cell, 1)).collect();
    region.run(&dispatcher.step(Task::Move(all_but_a_corner)), &game).unwrap();
    assert!((1..quarter / 4).contains(&region.terrain_loaded().0), "{:?}", region.terrain_loaded());
}
