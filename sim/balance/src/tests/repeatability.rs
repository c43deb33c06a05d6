//! The same seed gives the same fight, however it is run.

use std::collections::BTreeMap;

use throng_sim::recording::{Playback, Recording};

use super::*;
use crate::{Pick, iteration};

/// The stock scenarios, shortened, each with one of its cases.
fn stock_fights() -> [(String, Vec<String>); 4] {
    let case = |classes: &[&str]| classes.iter().map(|&class| class.to_owned()).collect();
    [
        (stock("dummy").replace("seconds = 300", "seconds = 60"), case(&[])),
        (stock("duels"), case(&["warrior", "priest"])),
        (stock("boss").replace("seconds = 360", "seconds = 30"), case(&[])),
        (stock("grinding").replace("seconds = 3600", "seconds = 30"), case(&["mage"])),
    ]
}

#[test]
fn one_seed_gives_one_result_at_any_thread_count() {
    for (text, target) in [(DUEL.to_owned(), None), (range(2, ""), Some("8%"))] {
        let run = |threads, seed| {
            json(&text, if target.is_some() { 1000 } else { 20 }, |it| {
                (it.threads, it.seed, it.target_error) =
                    (Some(threads), Some(seed), target.map(|it| it.parse().unwrap()));
            })
        };
        let alone = run(1, 7);
        assert_eq!(alone.to_string(), run(5, 7).to_string());
        assert_ne!(alone["actors"], run(2, 8)["actors"]);
    }
}

#[test]
fn jumping_over_idle_ticks_gives_the_same_hashes_as_running_each_one() {
    for (index, (text, case)) in stock_fights().into_iter().enumerate() {
        let study = study(&text, 1, |_| {});
        let [jumping, plodding] = [false, true].map(|every_tick| {
            let (mut lineup, mut hashes) =
                (study.lineup(&study.edition.game, &case).unwrap(), BTreeMap::new());
            lineup.every_tick = every_tick;
            let mut sim = iteration::new_sim(&lineup, 3).unwrap();
            iteration::show(&lineup, &mut sim, 3, &mut |sim, _, _| _ = hashes.insert(sim.now(), sim.hash()))
                .unwrap();
            hashes.insert(sim.now(), sim.hash());
            (hashes, format!("{:?}", iteration::play(&lineup, 3).unwrap().row(&lineup)))
        });
        assert_eq!(jumping.0.iter().find(|(tick, hash)| plodding.0.get(tick) != Some(hash)), None, "{text}");
        assert_eq!((jumping.0.last_key_value(), &jumping.1), (plodding.0.last_key_value(), &plodding.1));
        assert!(index > 0 || jumping.0.len() * 3 < plodding.0.len() * 2, "{} ticks ran", jumping.0.len());
    }
}

#[test]
fn any_iteration_can_be_replayed_from_its_reported_seed() {
    let all = json(&range(5, ""), 21, |_| {});
    let notable = all["notable"].as_array().unwrap();
    assert!(
        notable.windows(2).all(|pair| pair[0]["value"].as_f64() > pair[1]["value"].as_f64())
            && notable.len() == 3
    );
    for one in notable {
        let again = json(&range(5, ""), 21, |it| it.only = one["seed"].as_u64());
        assert_eq!((&again["iterations"], &again["actors"][0]["dps"]["mean"]), (&1.into(), &one["value"]));
    }
}

#[test]
fn a_recorded_iteration_replays_to_the_same_hash_with_its_overrides() {
    let study = study(&stock("duels"), 3, |it| {
        (it.case, it.set) = (vec!["warrior".into(), "mage".into()], vec!["avatar.mage.health=90".into()]);
    });
    let mut file = Vec::new();
    let hash = study.record(report(&study).seed_of(Pick::Worst).unwrap(), &mut file).unwrap();
    let mut playback = Playback::new(&Recording::read(&file[..]).unwrap(), Plugins::stock(), 1).unwrap();
    while playback.step().unwrap().is_some() {}
    assert!(playback.divergence().is_none() && playback.now() > 60);
    assert_eq!(playback.hash(), hash);
}

#[test]
fn an_interrupted_study_reports_what_it_has() {
    let report = study(DUEL, 1000, |it| it.sweep = "avatar.rival.health=1,2".parse().ok())
        .run(&|it| it.done < 7)
        .unwrap();
    assert!(report.was_interrupted() && report.cases[0].sweep.is_none());
    assert_eq!(report.cases[0].outcome.iterations, 7);
    assert!(report.text().contains("interrupted"));
}
