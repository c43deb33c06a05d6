//! Processes that keep only the avatars that they need.

use serde::{Deserialize, Serialize};
use throng_runtime::{Address, CharacterId, Module, Routes, Watch, message};

use super::Cluster;

/// Takes the place of the last. Answers how many were known as it began.
#[derive(Serialize, Deserialize)]
struct WatchThese(Vec<i64>);
message!("watch": WatchThese => usize);

#[derive(Default)]
pub(super) struct Watcher(Option<Watch>);

impl Module for Watcher {
    fn routes(routes: &mut Routes<Self>) {
        routes.serve(|this, cx, caller, WatchThese(all)| {
            this.0 = Some(cx.watch(all.clone().into_iter().map(CharacterId), move |_, cx| {
                cx.answer(caller, all.iter().filter_map(|&it| cx.whereabouts(CharacterId(it))).count());
            }));
        });
    }
}

impl Cluster {
    /// Processes 4 and 5 offer no singleton.
    fn with_hosts() -> Self {
        let mut cluster = Self::new();
        (4..=5).for_each(|number| cluster.start_as(number, Default::default(), false));
        cluster.run(2.0);
        cluster
    }

    fn watch(&mut self, number: u64, characters: impl IntoIterator<Item = i64>) -> usize {
        let (to, within) = (Address::any("each"), std::time::Duration::from_secs(5));
        let mut known =
            self.at(number).process.errands.call(to, WatchThese(Vec::from_iter(characters)), within);
        self.nudge(number);
        self.run(1.5);
        known.try_recv().unwrap().unwrap()
    }

    fn epoch(&self, number: u64, character: i64) -> Option<i64> {
        self.directory(number).epoch(CharacterId(character))
    }
}

#[test]
fn a_process_knows_those_that_it_watches_for_as_long_as_it_does() {
    let mut cluster = Cluster::with_hosts();
    (0..10_000).for_each(|character| cluster.list(5, character, Some(1)));
    cluster.run(0.5);
    assert_eq!((cluster.epoch(1, 7), cluster.epoch(4, 7)), (Some(1), None));
    assert_eq!(cluster.watch(4, 1..10_500), 9999, "more than one call takes");
    assert_eq!(cluster.watch(4, [8]), 1);
    cluster.run(1.5);
    assert_eq!([0, 7, 8].map(|it| cluster.epoch(4, it)), [None, None, Some(1)]);
    cluster.running.remove(&5);
    cluster.run(4.0);
    assert_eq!(cluster.epoch(4, 8), None);
}

#[test]
fn a_process_learns_that_another_has_taken_its_avatar_also_after_a_freeze() {
    let mut cluster = Cluster::with_hosts();
    [7, 8].into_iter().for_each(|character| cluster.list(4, character, Some(1)));
    cluster.run(0.5);
    cluster.list(5, 7, Some(2));
    cluster.run(0.5);
    assert_eq!([7, 8].map(|it| cluster.epoch(4, it)), [Some(2), Some(1)]);
    cluster.at(4).frozen = true;
    cluster.run(20.0);
    cluster.list(5, 8, Some(2));
    cluster.at(4).frozen = false;
    cluster.run(1.5);
    assert_eq!(cluster.epoch(4, 8), Some(2));
}

#[test]
fn what_is_watched_is_right_after_any_loss_and_the_death_of_every_hub() {
    let (mut cluster, mut truth) = (Cluster::with_hosts(), [None; 60]);
    cluster.watch(4, 0..60);
    cluster.loss = 0.3;
    for round in 0..1800 {
        let (character, present) = (cluster.random.usize(..60), cluster.random.bool());
        truth[character] = present.then_some(round);
        cluster.list(4 + character as u64 % 2, character as i64, truth[character]);
        if round % 500 == 499 {
            cluster.running.remove(&(1 + round as u64 / 500));
        }
        cluster.step();
    }
    cluster.start(6);
    cluster.loss = 0.0;
    cluster.run(8.0);
    assert_eq!(std::array::from_fn(|it| cluster.epoch(4, it as i64)), truth);
}

#[test]
fn a_lost_answer_loses_no_move() {
    let mut cluster = Cluster::with_hosts();
    cluster.watch(4, 0..40);
    for character in 0..40 {
        cluster.loss = 0.2;
        cluster.list(5, character, Some(1));
        cluster.run(0.5);
        cluster.loss = 0.0;
        cluster.run(2.5);
        assert_eq!(cluster.epoch(4, character), Some(1), "{character}");
    }
}
