//! A quick set of seeds, and proof that the checks can fail.

use std::collections::{BTreeMap, BTreeSet};

use throng_faults::rig::{CONSERVATION, Detail, ONE_AVATAR, Sabotage, Violation};
use throng_realm::Services;
use throng_sim::Plugins;

use super::books::Summary;
use super::exam::CONVERGENCE;
use super::fixture::Fixture;
use super::run::run;
use crate::game::Source;

fn fixture(services: &Services) -> Fixture<'_> {
    Fixture::load(&Source { assets: None, set: Vec::new() }, Plugins::stock(), services, None).unwrap()
}

#[test]
fn a_quick_set_of_seeds_meets_every_kind_of_fault_and_breaks_no_promise() {
    let services = Services::stock();
    let (fixture, mut faults, mut activity) =
        (fixture(&services), BTreeSet::new(), BTreeMap::<_, u64>::new());
    let mut books = Summary::default();
    // Only one seed in 35 has a bout in an arena, and 49 is the first.
    for seed in (1..=40).chain([49]) {
        let outcome = run(&fixture, seed, Detail::Nothing).unwrap();
        assert_eq!(outcome.violation, None, "see `throng simulate --seed {seed} --runs 1 --trace`");
        faults.extend(outcome.faults);
        books.add(outcome.books);
        outcome.activity.into_iter().for_each(|(name, count)| *activity.entry(name).or_default() += count);
    }
    assert!(super::storm::KINDS.iter().chain(&["clock_skew"]).all(|it| faults.contains(it)), "{faults:?}");
    assert!(books.committed.values().all(|&count| count > 0), "{:?}", books.committed);
    for sink in ["postage", "auction fee", "auction cut", "guild fee", "upgraded"] {
        assert!(books.made["gold"][sink] < 0, "{:?}", books.made);
    }
    let seamless = ["hashes_compared", "migrations", "regions_rebuilt", "coordinators_replaced"];
    for name in ["redirects", "trades", "writes_resent", "messages_lost", "commits_in_doubt"]
        .into_iter()
        .chain(seamless)
    {
        assert!(activity[name] > 0, "{activity:?}");
    }
}

/// They found logins to stale copies, a second ticket past the capacity, a part stranded by a takeover, and late answers
/// that the auditor misjudged.
#[test]
fn seeds_that_have_failed_pass() {
    let services = Services::stock();
    let fixture = fixture(&services);
    for seed in [449, 1713, 6510, 6600, 7807, 9111] {
        assert_eq!(run(&fixture, seed, Detail::Nothing).unwrap().violation, None, "seed {seed}");
    }
}

/// Seeds are searched, since any change to the realm changes what each of them does.
fn catch(sabotage: Sabotage, check: &str) {
    let services = Services::stock();
    let fixture = Fixture { sabotage: Some(sabotage), ..fixture(&services) };
    let mut outcomes = (1..=500).map(|seed| (seed, run(&fixture, seed, Detail::Nothing).unwrap()));
    let (seed, failed) = outcomes
        .find(|it| it.1.violation.as_ref().is_some_and(|it| it.check == check))
        .expect("no seed noticed");
    let again = run(&fixture, seed, Detail::Messages).unwrap();
    assert_eq!((again.hash, &again.violation), (failed.hash, &failed.violation));
    assert!(again.lines.iter().any(|line| line.contains("VIOLATION")));
    let sound = run(&Fixture { sabotage: None, ..fixture }, seed, Detail::Nothing).unwrap();
    assert_eq!(sound.violation, None, "seed {seed} fails with nothing broken");
}

#[test]
fn a_database_that_ignores_epochs_is_caught() {
    catch(Sabotage::Fencing, ONE_AVATAR);
}

#[test]
fn a_database_that_forgets_operations_is_caught() {
    catch(Sabotage::Idempotence, CONSERVATION);
}

#[test]
fn a_database_that_keeps_what_leaves_a_letter_is_caught_doubling_both_items_and_gold() {
    let services = Services::stock();
    let fixture = Fixture { sabotage: Some(Sabotage::Escrow), ..fixture(&services) };
    let mut unseen =
        vec![("a unique item has not exactly one owner", ""), ("not the sum of its audit trail", "gold")];
    for seed in 1..=200 {
        let Some(Violation { check, cause, .. }) = run(&fixture, seed, Detail::Nothing).unwrap().violation
        else {
            continue;
        };
        unseen.retain(|(flaw, asset)| {
            !(check == CONSERVATION && cause.contains(flaw) && cause.contains(asset))
        });
        if unseen.is_empty() {
            return;
        }
    }
    panic!("no seed noticed {unseen:?}");
}

#[test]
fn a_write_that_is_not_sent_again_is_caught() {
    catch(Sabotage::Resending, CONVERGENCE);
}

#[test]
fn a_games_own_invariant_fails_the_run_that_breaks_it() {
    let services = Services::stock();
    let mut fixture = fixture(&services);
    fixture.invariants.push(("nobody is rich", |db| {
        match db.all::<i64>("SELECT balance FROM holdings WHERE balance > $1", &[&9])?[..] {
            [] => Ok(()),
            [balance, ..] => Err(format!("someone has {balance}")),
        }
    }));
    let violation =
        (1..=10).find_map(|seed| run(&fixture, seed, Detail::Nothing).unwrap().violation).unwrap();
    assert!(
        violation.check == "nobody is rich" && violation.cause.starts_with("someone has"),
        "{violation:?}"
    );
}
