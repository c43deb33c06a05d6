//! Runs that need a release build and the machine to themselves, or meshes from outside the repository.

use crate::process::{Folder, shared_mesh};

#[test]
#[ignore = "needs the meshes in ../shared/maps"]
fn bots_kill_dogs_on_meshes_from_other_tools() {
    let meshes = [
        "dungeon.obj",
        "dungeon.gltf",
        "nav_test.obj",
        "undulating.obj",
        "godot_room.glb",
        "kaykit_stairs.obj",
        "kaykit_stairs.glb",
        "kenney_platform-large.glb",
    ];
    for mesh in meshes {
        let folder = Folder::new();
        let realm = folder.serve(&["--map", &shared_mesh(mesh)]);
        let report = realm.bots("--count 4 --script dog --seconds 120");
        assert_eq!((&report["kills"], &report["errors"]), (&4.into(), &0.into()), "{mesh}: {report}");
        realm.stop("TERM");
    }
}

#[test]
#[ignore = "needs a release build and the machine to itself"]
fn five_hundred_bots_see_one_another_at_the_full_rate() {
    let folder = Folder::new();
    let realm = folder.serve(&[]);
    let report = realm.bots("--count 500 --script plaza --seconds 20");
    assert_eq!((&report["connected"], &report["errors"]), (&500.into(), &0.into()), "{report}");
    assert!(
        report["in_view"].as_u64() >= Some(499) && report["updates_hz"].as_f64() >= Some(29.0),
        "{report}"
    );
    assert_eq!(realm.metric("throng_inputs_lost_total"), 0.0);
    realm.stop("TERM");
}
