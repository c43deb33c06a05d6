//! Recordings: written, cut, damaged, run again, and run with other rules or content.

mod files;
mod toy;
mod versions;

use serde_json::json;
use throng_schema::{Audience, Delivery, Tick, decode};
use throng_sim::{
    Notice, Plugins, Registry,
    recording::{Detail, Playback, Recorder, Recording, WhatIf},
};

use toy::{Bug, Yard, assets, plugins};

fn read(bytes: &[u8]) -> Recording {
    Recording::read(bytes).unwrap()
}

fn played(recording: &Recording, plugins: Plugins, nodes: usize) -> Playback {
    let mut playback = Playback::new(recording, plugins, nodes).unwrap();
    while playback.step().unwrap().is_some() {}
    playback
}

#[test]
fn a_run_with_a_reload_replays_to_every_hash_on_any_number_of_nodes() {
    let mut yard = Yard::new();
    let recording = read(&yard.record(400, Detail::Light, Some(222)));
    assert_eq!((recording.first(), recording.last(), recording.reloads()), (0, 400, 1));
    assert_eq!(
        Vec::from_iter(recording.checkpoints()),
        [0, 150, 300, 400].map(|at| (at, yard.hashes[at as usize]))
    );
    for nodes in [1, 2, 4, 9] {
        let mut playback = Playback::new(&recording, plugins(Bug::None), nodes).unwrap();
        let mut hashes = vec![playback.hash()];
        while playback.step().unwrap().is_some() {
            hashes.push(playback.hash());
        }
        assert_eq!((hashes, playback.divergence(), playback.caveat()), (yard.hashes.clone(), None, None));
        assert_eq!(playback.migrations() > 0, nodes > 1);
    }
}

#[test]
fn a_seek_either_way_lands_on_the_state_that_the_live_map_had() {
    let mut yard = Yard::new();
    // With a checkpoint after every tick, most are changes, and many have a teleport under way.
    for detail in [Detail::Light, Detail::EveryTick] {
        let first = yard.sim.now();
        let recording = read(&yard.record(400, detail, Some(151)));
        let mut playback = Playback::new(&recording, plugins(Bug::None), 4).unwrap();
        let mut rng = fastrand::Rng::with_seed(2);
        let random: Vec<Tick> = (0..25).map(|_| rng.u64(..400)).collect();
        for tick in [150, 0, 149, 151, 399].into_iter().chain(random).map(|tick| first + tick) {
            playback.seek(tick).unwrap();
            assert_eq!((playback.now(), playback.hash()), (tick, yard.hashes[tick as usize]));
            assert_eq!(playback.reloads(), usize::from(first == 0 && tick >= 150));
            playback.step().unwrap();
            assert_eq!(playback.hash(), yard.hashes[tick as usize + 1]);
        }
        playback.seek(Tick::MAX).unwrap();
        assert_eq!((playback.now(), playback.divergence()), (first + 400, None));
    }
}

#[test]
fn idle_ticks_that_were_skipped_replay_to_the_same_hash() {
    let mut yard = Yard::new();
    let mut recorder = Recorder::start(Vec::new(), &mut yard.sim, Detail::Light).unwrap();
    let (inputs, output) = yard.tick();
    recorder.record(&mut yard.sim, &inputs, &output).unwrap();
    for until in [10, 500, 5000] {
        let output = yard.sim.tick(&[]);
        recorder.record(&mut yard.sim, &[], &output).unwrap();
        yard.sim.skip_idle(until);
    }
    let mut playback = played(&read(&recorder.finish(&mut yard.sim).unwrap()), plugins(Bug::None), 1);
    assert_eq!((playback.now(), playback.hash(), playback.divergence()), (5000, yard.sim.hash(), None));
}

/// The first doll at a tick in which it takes a turn.
fn victim() -> (Tick, throng_schema::EntityId) {
    let mut yard = Yard::new();
    (0..200).for_each(|_| drop(yard.tick()));
    while yard.sim.pose(yard.dolls[0]).is_none() {
        yard.tick();
    }
    (yard.sim.now() + 1, yard.dolls[0])
}

#[test]
fn a_visible_divergence_is_named_by_its_very_tick_entity_and_field() {
    let (recording, (tick, doll)) = (read(&Yard::new().record(400, Detail::Light, None)), victim());
    for nodes in [1, 4] {
        let playback = played(&recording, plugins(Bug::Bruise(tick, doll)), nodes);
        let found = playback.divergence().unwrap();
        assert_eq!(
            (found.tick, found.entity, found.field.as_deref()),
            (tick, Some(doll), Some("doll.bruises"))
        );
        assert_eq!((found.agreed_until, found.compared_at), (Some(150), Some(300)));
    }
}

#[test]
fn a_hidden_divergence_is_named_at_the_next_checkpoint_with_both_values() {
    let (tick, doll) = victim();
    for (detail, agreed, seen) in [(Detail::Light, 150, 300), (Detail::EveryTick, tick - 1, tick)] {
        let recording = read(&Yard::new().record(400, detail, None));
        let playback = played(&recording, plugins(Bug::Grudge(tick, doll)), 4);
        let found = playback.divergence().unwrap();
        assert_eq!((found.agreed_until, found.tick), (Some(agreed), seen));
        assert_eq!((found.entity, found.field.as_deref()), (Some(doll), Some("doll.grudge")));
        let [only] = &found.differences[..] else { panic!("{found:?}") };
        assert_eq!(only.replayed, json!(only.recorded.as_u64().unwrap() + 1));
    }
}

/// Registered first, it moves every number of the toy's.
fn novelty(registry: &mut Registry) {
    #[derive(bevy_ecs::component::Component, Clone, serde::Serialize, serde::Deserialize)]
    struct Hat;
    registry.component::<Hat>("hat");
    registry.message::<Hat>("hat");
    registry.command::<bool>("doff", Delivery::Stream);
    registry.event::<bool>("doffed", Audience::Everyone);
}

#[test]
fn other_rules_run_a_recording_by_its_names_and_say_that_hashes_are_not_promised() {
    let bruises = |playback: &Playback| {
        let keyframe = playback.keyframe();
        let all = keyframe
            .entries()
            .map(|mut entry| (entry.id, decode(entry.fields.next().unwrap().1.unwrap()).unwrap()));
        all.collect::<std::collections::BTreeMap<_, u32>>()
    };
    let mut yard = Yard::new();
    for _ in ["from the start", "from a checkpoint"] {
        let recording = read(&yard.record(250, Detail::Light, None));
        let other =
            played(&recording, Plugins::default().with(novelty).with(|it| toy::rules(it, Bug::None)), 1);
        assert_eq!(other.caveat().unwrap(), "it was recorded without the component `hat`");
        assert_eq!(other.divergence().unwrap().tick, recording.first());
        assert!(bruises(&other).values().sum::<u32>() > 300);
        assert_eq!(bruises(&other), bruises(&played(&recording, plugins(Bug::None), 1)));
        while yard.tick().1.notices.iter().any(|notice| matches!(notice, Notice::Relay(_))) {}
    }
}

#[test]
fn a_what_if_that_changes_nothing_is_the_recorded_run() {
    let mut yard = Yard::new();
    for _ in ["from the start", "from a checkpoint"] {
        let recording = read(&yard.record(250, Detail::Light, Some(100)));
        let mut what_if = WhatIf::new(&recording, plugins(Bug::None), |same| same).unwrap();
        while what_if.step().unwrap().is_some() {
            let hash = yard.hashes[what_if.runs()[0].now() as usize];
            assert_eq!(what_if.runs().map(Playback::hash), [hash; 2]);
        }
    }
}

#[test]
fn a_what_if_has_its_own_far_mail_and_its_own_ledger() {
    let mut yard = Yard::new();
    let from_start = read(&yard.record(95, Detail::Light, None));
    let mut what_if = WhatIf::new(&from_start, plugins(Bug::None), |_| assets(30)).unwrap();
    let (mut blows, mut asked) = ([Vec::new(), Vec::new()], [0, 0]);
    while let Some(outputs) = what_if.step().unwrap() {
        for (side, output) in outputs.iter().enumerate() {
            blows[side]
                .extend(output.frames.events().iter().map(|event| decode::<u32>(&event.payload).unwrap()));
            asked[side] +=
                output.notices.iter().filter(|notice| matches!(notice, Notice::Intent(_))).count() as i64;
        }
    }
    // The host's own blows are of 1 in both.
    let heavier: Vec<_> = blows[0].iter().map(|&blow| if blow == 1 { 1 } else { blow + 27 }).collect();
    assert!(blows[0].len() > 50 && blows[1] == heavier, "{blows:?}");
    let keyframe = what_if.runs()[1].keyframe();
    let coins =
        keyframe.entries().map(|entry| decode::<i64>(entry.fields.last().unwrap().1.unwrap()).unwrap());
    assert!(asked[1] > 5 * asked[0] && (asked[1] / 2..=asked[1]).contains(&coins.sum()), "{asked:?}");

    let from_checkpoint = read(&yard.record(50, Detail::Light, None));
    let mut what_if = WhatIf::new(&from_checkpoint, plugins(Bug::None), |_| assets(30)).unwrap();
    let outputs = std::iter::from_fn(|| what_if.step().unwrap());
    assert!(outputs.flat_map(|[_, it]| it.frames.events().to_vec()).any(|event| event.payload[0] >= 30));
}
