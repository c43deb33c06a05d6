//! What docs/maps.md promises of the meadow and the plaza.

use glam::{Vec2, Vec3, Vec3Swizzles};
use throng_terrain::direction_of;

use crate::support::{MEADOW, bake, spot, stock, travel};

#[test]
fn the_meadow_is_level_and_open_for_thirty_metres_round_the_origin() {
    let centre = spot(&MEADOW, 0.0, 0.0, 0.0);
    for end in (0..256).map(|turn| direction_of(turn << 8) * 30.0) {
        assert_eq!(MEADOW.walk_straight(centre, end).position, Vec3::new(end.x, 0.0, end.y));
    }
    assert!(MEADOW.heartland().position.length() < 10.0, "{:?}", MEADOW.heartland());
}

#[test]
fn the_stock_maps_bake_to_the_bytes_that_packs_and_clients_hold() {
    let hashes = [MEADOW.hash(), bake(&stock("plaza.obj")).hash(), bake(&stock("crypt.gltf")).hash()];
    assert_eq!(
        hashes.map(|hash| hex::encode(&hash[..8])),
        ["4b9673f3bae78b42", "3ea784e687dff069", "dc8f8bcddeeb4fe1"]
    );
}

#[test]
fn the_meadows_landmarks_are_where_the_manual_says() {
    let centre = spot(&MEADOW, 0.0, 0.0, 0.0);
    let reachable = [
        (0.0, 0.0, 33.0),
        (0.0, 0.0, 38.0),
        (7.0, 0.0, -38.0),
        (50.0, 0.0, -3.0),
        (50.0, 2.0, 5.5),
        (50.0, 4.0, -3.0),
        (-55.0, 8.0, -55.0),
        (55.0, 6.0, 55.0),
    ];
    for (x, y, z) in reachable {
        travel(&MEADOW, centre, spot(&MEADOW, x, y, z), 0.2);
    }
    let (pen, plinth) = (spot(&MEADOW, -46.0, 0.0, 0.0), spot(&MEADOW, -35.0, 2.0, 20.0));
    assert!(!MEADOW.connected(centre, pen) && !MEADOW.connected(centre, plinth));
    let seen = |from: Vec3, to: Vec3| MEADOW.visible(from + Vec3::Y * 1.6, to + Vec3::Y * 1.6);
    assert!(!seen(centre.position, pen.position) && seen(Vec3::new(-28.0, 0.0, 20.0), plinth.position));
    assert!(!seen(Vec3::new(-55.0, 0.0, -30.0), Vec3::new(-55.0, 0.0, -79.0)));
}

#[test]
fn the_plaza_is_level_and_open_within_its_bounds() {
    let plaza = bake(&stock("plaza.obj"));
    let [min, max] = plaza.bounds();
    assert!(min.cmpgt(Vec3::splat(-31.9)).all() && max.xz().max_element() < 31.9 && max.y - min.y < 3.9);
    for along in -30..=30 {
        let from = spot(&plaza, -30.0, 0.0, along as f32);
        let end = plaza.walk_straight(from, Vec2::new(30.0, -along as f32));
        assert_eq!(end.position, Vec3::new(30.0, 0.0, -along as f32));
    }
    assert!(plaza.heartland().position.length() < 0.5);
}
