//! Runs that take minutes, or need a release build and the machine to themselves, or meshes from outside the repository.

use crate::{
    process::{Folder, hunters, shared_mesh},
    replay::events,
};

/// What the four stock quests pay together.
const QUEST_REWARDS: [(&str, i64); 2] = [("gold", 215), ("experience", 840)];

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
        assert_eq!((hunters(&report), &report["errors"]), (4, &0.into()), "{mesh}: {report}");
        realm.stop("TERM");
    }
}

#[test]
#[ignore = "needs both cores"]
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

#[test]
#[ignore = "takes minutes of real time"]
fn five_bots_finish_the_quest_chain_and_kill_the_boss_and_their_recordings_replay() {
    let folder = Folder::new();
    let realm = folder.serve(&["--record", "tapes"]);
    let report = realm.bots("--count 5 --script quest --seconds 900 --name hero --password swordfish");
    assert_eq!((&report["quests"], &report["errors"]), (&20.into(), &0.into()), "{report}");
    assert_eq!([realm.metric("throng_faults_total"), realm.metric("throng_suspicions_total")], [0.0; 2]);
    realm.stop("TERM");

    let (mut log, mut earnings) = (String::new(), Vec::new());
    for tape in std::fs::read_dir(folder.path("tapes")).unwrap() {
        let tape = tape.unwrap().path().display().to_string();
        let [one, four] = ["1", "4"].map(|nodes| folder.json(&["replay", &tape, "--nodes", nodes]));
        assert!(one["diverged_at"].is_null() && four["diverged_at"].is_null() && one["hash"] == four["hash"]);
        log += &folder.output(&["replay", &tape, "--combat-log"]);
        let lines = folder.json(&["replay", &tape, "--combat-log"]);
        earnings.extend(events(&lines, "killed").chain(events(&lines, "looted")).cloned());
    }
    for phase in ["Who wakes me?", "Rise, and hold them!", "soul_storm", "At last... quiet."] {
        assert!(log.contains(phase), "{phase}");
    }

    // All of it has been stored: they come back, and find nothing left to do.
    let realm = folder.serve(&[]);
    let again = realm.bots("--count 5 --script quest --seconds 60 --name hero --password swordfish");
    assert_eq!(again["quests"], 20);
    for (before, after) in report["bots"].as_array().unwrap().iter().zip(again["bots"].as_array().unwrap()) {
        assert!(before["left"]["gold"].as_i64() > Some(300), "{before}");
        // An avatar in a fight outstays its bot and still shares its party's kills, so only the recordings know all.
        for (what, from_quests) in QUEST_REWARDS {
            let own = earnings.iter().filter(|event| event["subject"]["name"] == before["name"]);
            let earned = from_quests + own.filter_map(|event| event["value"][what].as_i64()).sum::<i64>();
            assert_eq!(after["entered"][what], earned, "{what} of {after}");
            assert!(before["left"][what].as_i64().unwrap() <= earned, "{what} of {before}");
        }
    }
    realm.stop("TERM");
}
