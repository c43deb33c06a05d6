//! A study that is shared out gives the bits that one process does.

use std::{collections::BTreeMap, io, sync::Mutex};

use super::*;
use crate::{Parts, Share, Skill};

#[derive(Default)]
pub(super) struct Shelf(Mutex<BTreeMap<String, Vec<u8>>>);

impl Parts for Shelf {
    fn put(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        self.0.lock().unwrap().insert(name.to_owned(), bytes.to_vec());
        Ok(())
    }

    fn get(&self, name: &str) -> io::Result<Option<Vec<u8>>> {
        Ok(self.0.lock().unwrap().get(name).cloned())
    }

    fn names(&self) -> io::Result<Vec<String>> {
        Ok(self.0.lock().unwrap().keys().cloned().collect())
    }

    fn pause(&self) {
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
}

pub(super) fn shares(count: u32) -> impl Iterator<Item = Share> {
    (1..=count).map(move |number| format!("{number}/{count}").parse().unwrap())
}

fn forms(report: &Report) -> [String; 4] {
    [serde_json::to_string(report).unwrap(), report.text(), report.csv(), report.html()]
}

#[test]
fn shares_that_run_one_after_another_merge_to_the_same_bits() {
    let edit = |options: &mut Options| {
        (options.set, options.skills) =
            (vec!["spell.shot.damage.max=120".into()], vec![Skill::Novice, Skill::Expert]);
        options.sweep = Some("avatar.gunner.health=200,400".parse().unwrap());
        options.weights = Some("power".parse().unwrap());
    };
    // With more shares than fights, some have none.
    for (iterations, count) in [(23, 3), (2, 7)] {
        let (study, shelf) = (study(DUEL, iterations, edit), Shelf::default());
        assert!(shares(count).all(|share| study.share(share, &shelf, &|_| true).unwrap()));
        assert_eq!(forms(&study.merge(&shelf, &|_| true).unwrap()), forms(&report(&study)));
    }
}

#[test]
fn shares_that_wait_for_each_other_stop_solve_and_optimise_as_one_process_does() {
    let edits: [fn(&mut Options); 3] = [
        |options| (options.target_error, options.iterations) = ("6%".parse().ok(), Some(5000)),
        |options| options.solve = "avatar.rival.health=200..400".parse().ok(),
        |options| options.optimise = true,
    ];
    for edit in edits {
        let (study, shelf) = (study(DUEL, 20, edit), Shelf::default());
        std::thread::scope(|scope| {
            let (study, shelf) = (&study, &shelf);
            shares(2).for_each(|share| {
                drop(scope.spawn(move || assert!(study.share(share, shelf, &|_| true).unwrap())))
            });
        });
        assert_eq!(forms(&study.merge(&shelf, &|_| true).unwrap()), forms(&report(&study)));
    }
}

#[test]
fn a_part_that_is_missing_damaged_or_of_another_study_is_refused() {
    let (whole, shelf) = (study(DUEL, 10, |_| {}), Shelf::default());
    let refusal = |study: &Study| study.merge(&shelf, &|_| true).err().unwrap().to_string();
    let [first, second] = Vec::from_iter(shares(2))[..] else { unreachable!() };
    whole.share(first, &shelf, &|_| true).unwrap();
    assert_eq!(refusal(&whole), "a part of the share 2/2 is missing");
    whole.share(second, &shelf, &|_| true).unwrap();
    for other in [
        study(DUEL, 11, |_| {}),
        study(DUEL, 10, |options| options.seed = Some(2)),
        study(DUEL, 10, |options| options.skills = vec![Skill::Expert]),
        study(&DUEL.replace("seconds = 60", "seconds = 61"), 10, |_| {}),
    ] {
        assert!(refusal(&other).starts_with("there is no part of this study"));
    }
    let mut changed = assets();
    changed.set("mob.lich.health=1");
    let with = |label, plugins, assets| {
        let options = Options { iterations: Some(10), ..Options::default() };
        Study::new(
            Scenario::read(label, DUEL.replace('\n', "\r\n").as_bytes()).unwrap(),
            plugins,
            assets,
            options,
        )
        .unwrap()
    };
    assert!(refusal(&with("test.toml", Plugins::stock(), changed)).starts_with("there is no part"));
    assert!(with("elsewhere/duel.toml", Plugins::stock(), assets()).merge(&shelf, &|_| true).is_ok());

    shelf.0.lock().unwrap().values_mut().for_each(|bytes| bytes[40] ^= 1);
    assert!(refusal(&whole).contains("it is damaged or cut short; run the share 1/2 again"));
    assert!(["0/2", "3/2", "1/2000", "2"].iter().all(|text| text.parse::<Share>().is_err()));
}

#[test]
fn a_share_that_waits_for_another_can_be_interrupted() {
    let study = study(DUEL, 20, |options| options.optimise = true);
    let is_waiting = |progress: crate::Progress<'_>| progress.stage == "waiting for the share 2/2";
    assert!(
        !study
            .share(shares(2).next().unwrap(), &Shelf::default(), &|progress| !is_waiting(progress))
            .unwrap()
    );
}
