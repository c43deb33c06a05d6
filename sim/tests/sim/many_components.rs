//! A game with more components than a byte, or the bits of any integer, can number.

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use throng_schema::{Audience, Pose, decode};
use throng_sim::{Blueprint, Plugins, Registry, Sim, testing::TestMap};

use crate::host::game;

#[derive(Component, Clone, Serialize, Deserialize)]
struct Part<const N: usize>(u32);

/// It sums its neighbours' parts, and then adds the next part, which is 128 places further on.
fn counter<const N: usize, const NEXT: usize>(registry: &mut Registry) {
    registry.rule::<&mut Part<N>>(&format!("count_{N}"), |turn, mut part| {
        part.0 +=
            1 + turn.within(9.0).iter().filter_map(|it| it.get::<Part<N>>()).map(|it| it.0).sum::<u32>();
        if turn.tick() == 2 {
            turn.insert(Part::<NEXT>(50));
        }
        turn.wake_at(0);
        Ok(())
    });
}

fn part<const N: usize>(registry: &mut Registry) {
    registry
        .component::<Part<N>>(&format!("part_{N}"))
        .field("value", Audience::Everyone, |it| it.0)
        .observed();
}

macro_rules! parts {
    ($registry:ident, $base:expr,) => { part::<{ $base }>($registry) };
    ($registry:ident, $base:expr, $bit:literal $($rest:literal)*) => {{
        parts!($registry, $base, $($rest)*);
        parts!($registry, $base + $bit, $($rest)*);
    }};
}

#[test]
fn components_past_the_first_bytes_are_run_shown_observed_and_moved() {
    let plugins = Plugins::stock().with(|registry| {
        parts!(registry, 0, 128 64 32 16 8 4 2 1);
        // Enough rules that theirs is not in the first word of bits.
        (0..70).for_each(|number| {
            registry.rule::<&Part<0>>(&format!("idle_{number}"), |_, _| Err("it ran".into()))
        });
        counter::<127, 255>(registry);
    });
    let game = game(plugins, "");
    let mut map = TestMap::new(&game, "test");
    // On either side of the border of two cells.
    let at = |x| Blueprint::at(Pose { position: [x, 0.0, 0.0].into(), facing: 0 });
    let [one, other] = [(-1.0, 0), (1.0, 10)].map(|(x, start)| map.spawn(at(x).with(Part::<127>(start))));
    (0..3).for_each(|_| map.step());
    assert_eq!(
        [one, other].map(|id| (map.get::<Part<127>>(id).0, map.get::<Part<255>>(id).0)),
        [(47, 50); 2]
    );

    let keyframe = Sim::restore(&game, &map.sim().snapshot()).unwrap().keyframe();
    let fields = keyframe.entries().find(|entry| entry.id == one).unwrap().fields;
    let shown = fields.map(|(field, value)| {
        (&*game.schema().fields[usize::from(field.0)].name, decode(value.unwrap()).unwrap())
    });
    assert_eq!(Vec::from_iter(shown), [("part_127.value", 47u32), ("part_255.value", 50)]);
}
