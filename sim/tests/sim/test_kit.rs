//! The test kit fails the tests of faulty rules.

use std::sync::atomic::{AtomicU32, Ordering};

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use throng_sim::{Blueprint, Outcome, Plugins, testing::TestMap};

use crate::host::game;

#[derive(Component, Clone, Serialize, Deserialize)]
struct Count(u32);

fn run(rule: fn(&mut Count) -> Outcome) {
    let plugins = Plugins::stock().with(move |registry| {
        registry.component::<Count>("count");
        registry.rule::<&mut Count>("count", move |_, mut count| rule(&mut count));
    });
    let mut map = TestMap::new(&game(plugins, ""), "test");
    map.spawn(Blueprint::at(Default::default()).with(Count(0)));
    map.step();
}

#[test]
#[should_panic(expected = "in tick 1, `count` depends on something that is in no component")]
fn state_outside_components_fails() {
    static CALLS: AtomicU32 = AtomicU32::new(0);
    run(|count| {
        count.0 = CALLS.fetch_add(1, Ordering::Relaxed);
        Ok(())
    });
}

#[test]
#[should_panic(expected = "the rule `count` faulted")]
fn a_fault_fails() {
    run(|_| Err("it is broken".into()));
}
