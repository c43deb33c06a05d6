//! Bots tour the highlands over real QUIC, on a bad line.

use throng_sim::{Assets, Game, Plugins, testing::TestMap};

use crate::{
    process::Folder,
    replay::{events, tapes, verified},
};

#[test]
fn bots_play_through_the_highlands_uncorrected_and_the_recording_replays_on_four_nodes() {
    let game = Game::load(Plugins::stock(), Assets::from_files(throng_assets::files())).unwrap();
    let mut map = TestMap::new(&game, "highlands");
    for sides in [[[-6.0, 0.0, -0.5], [-6.0, 0.0, 0.5]], [[-0.7, 8.0, 11.0], [0.7, 8.0, 11.0]]] {
        let [one, other] = sides.map(|at| map.join("Ada", at).birthplace());
        assert_ne!(one, other, "the lift and the gate are each on a border between cells");
    }

    let folder = Folder::new();
    let realm = folder.serve(&["--record", "tapes"]);
    let report = realm.bots("--count 5 --script adventure --seconds 60 --latency 150 --jitter 10 --loss 5");
    let troubles =
        ["faults", "suspicions", "content_errors"].map(|name| realm.metric(&format!("throng_{name}_total")));
    assert_eq!(troubles, [0.0; 3]);
    realm.stop("TERM");
    for deed in ["jump", "swim", "door", "lift", "stealth", "dodge", "boss"] {
        assert!(
            report["did"][deed].as_u64() >= Some(if deed == "dodge" { 1 } else { 5 }),
            "{deed}: {report}"
        );
    }
    let figure = |name: &str| report[name].as_f64().unwrap();
    assert!(figure("round_trip_ms") >= 150.0 && figure("errors") == 0.0, "{report}");
    assert!(figure("correction_p99_cm") < 10.0, "{report}");

    let tape = tapes(&folder).into_iter().find(|tape| tape.contains("highlands")).unwrap();
    assert!(verified(&folder, &tape)["migrations"].as_u64() >= Some(15));
    let log = folder.json(&["replay", &tape, "--combat-log"]);
    assert!(events(&log, "cast").any(|event| event.to_string().contains("rockfall")));
}
