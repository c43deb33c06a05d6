//! Spells aimed at the ground or in a direction, and dodging them.

use glam::Vec3;
use throng_schema::{EntityId, movement::Action};
use throng_sim::rules::{CastAt, Outfit, Pools};

use crate::host::{Host, duellists, hurts, quick};

const SOUTH: u16 = 0;

fn range(fields: &str, villains: &[[f32; 3]]) -> (Host, EntityId, Vec<EntityId>) {
    let mut host = Host::strict(
        &[duellists("'shot'", "dodge = 1"), quick("shot", &format!("{fields}\n{}", hurts(10)))].concat(),
        "test",
    );
    let hero = host.join_as("hero", [0.0; 3]);
    let villains = villains.iter().map(|&at| host.join_as("villain", at)).collect();
    (host, hero, villains)
}

/// The client saw the world so many ticks before the last.
fn shoot(host: &mut Host, hero: EntityId, at: impl Into<Vec3>, late: i64) {
    let seen = (host.sim.now() as i64 - late) as u32;
    host.command(hero, "cast_at", &CastAt { spell: "shot".into(), at: at.into(), seen });
}

#[test]
fn each_shape_hits_those_in_it_and_a_missile_only_the_first() {
    let places = [[5.0, 0.0, 0.0], [12.0, 0.0, 0.3], [6.0, 0.0, 3.0], [-3.0, 0.0, 0.0], [12.0, 0.0, 2.0]];
    for (fields, hit) in [
        ("target = 'direction'\nmissile_speed = 30", [1, 0, 0, 0, 0]),
        ("target = 'direction'\narea = { radius = 15, width = 2, targets = 9 }", [1, 1, 0, 0, 0]),
        ("target = 'direction'\narea = { radius = 8, angle = 70, targets = 9 }", [1, 0, 1, 0, 0]),
        ("target = 'ground'\narea = { radius = 3, targets = 9 }", [0, 1, 0, 0, 1]),
    ] {
        let (mut host, hero, villains) = range(fields, &places);
        shoot(&mut host, hero, [12.0, 0.0, 0.0], 0);
        host.run(30);
        assert_eq!(Vec::from_iter(villains.iter().map(|&id| host.blows(id).len())), hit, "{fields}");
    }
}

#[test]
fn a_shot_stops_at_a_wall_and_a_place_out_of_range_or_sight_is_refused() {
    let (mut host, _, villains) = range("target = 'direction'\nmissile_speed = 30", &[[0.0, 0.0, 38.0]]);
    let hero = host.join_as("hero", [0.0, 0.0, 30.0]);
    shoot(&mut host, hero, [0.0, 0.0, 38.0], 0);
    host.run(30);
    assert!(host.blows(villains[0]).is_empty() && host.of_kind("spell.shot").is_empty());

    let (mut host, _, _) = range("target = 'ground'\narea = { radius = 3, targets = 9 }", &[]);
    let hero = host.join_as("hero", [0.0, 0.0, 30.0]);
    for at in [[0.0, 0.0, 38.0], [0.0; 3], [f32::MAX, f32::MIN, 0.0]] {
        shoot(&mut host, hero, at, 0);
        host.run(2);
    }
    assert_eq!(host.refusals(), ["not in sight", "out of range", "out of range"]);
}

#[test]
fn a_hit_is_judged_against_what_the_shooter_saw_and_no_further_back_than_the_rewind() {
    // The villain runs 0.2 m a tick, and the line is 0.8 m wide.
    for (aimed_back, claimed, hits) in
        [(6, 6, true), (6, 0, false), (0, 0, true), (0, -50, true), (20, 20, false), (9, 20, true)]
    {
        let (mut host, hero, villains) = range(
            "target = 'direction'\narea = { radius = 20, width = 0.8, targets = 9 }",
            &[[10.0, 0.0, -8.0]],
        );
        host.go(villains[0], SOUTH, 255, Action::None, 40);
        shoot(&mut host, hero, [10.0, 0.0, -0.2 * aimed_back as f32], claimed);
        host.go(villains[0], SOUTH, 255, Action::None, 3);
        assert_eq!(!host.blows(villains[0]).is_empty(), hits, "{aimed_back} {claimed}");
    }
}

#[test]
fn a_dodge_evades_for_its_time_and_not_again_within_its_cooldown() {
    let (mut host, hero, villains) = range("", &[[3.0, 0.0, 0.0]]);
    for (wait, blows) in [(3, 0), (3, 1), (150, 2), (3, 2)] {
        host.go(villains[0], SOUTH, 0, Action::Dodge, 1);
        host.run(wait);
        host.zap(hero, "shot", villains[0]);
        assert_eq!(host.blows(villains[0]).len(), blows);
        host.run(20);
    }
    assert_eq!(host.seen::<String>("evaded").len(), 2);
}

#[test]
fn a_shot_earns_points_and_sets_off_procs_and_a_talent_strengthens_a_hazard() {
    let content = r#"
        pool.rage = { max = 100, on_hit = 10 }
        buff.keen = { duration = 99, procs = [{ on = "hit", effects = [{ damage = { school = "fire", min = 1, max = 1 } }] }] }
        hazard.embers = { area = { radius = 2, targets = 1 }, effects = [{ damage = { school = "fire", min = 3, max = 3 } }] }
        talent.hot = { class = "hero", empowers = { bomb = 100 } }
    "#;
    let spells = [
        quick("shot", &format!("target = 'direction'\nmissile_speed = 30\n{}", hurts(10))),
        quick("bomb", "target = 'ground'\nhazard = 'embers'\ncaster_effects = [{ buff = 'keen' }]"),
    ];
    let mut host = Host::strict(
        &[content, &duellists("'shot', 'bomb'", "pools = ['rage']"), &spells.concat()].concat(),
        "test",
    );
    let (hero, villain) = (host.join_as("hero", [0.0; 3]), host.join_as("villain", [5.0, 0.0, 0.0]));
    let mut outfit = Outfit::default();
    outfit.level = 2;
    host.tell(hero, &outfit);
    host.run(3);
    host.ask(hero, "learn_talent", &"hot");
    ["bomb", "shot"]
        .into_iter()
        .for_each(|spell| assert_eq!(host.ask(hero, "cast", &(spell, Some(villain))), None));
    assert_eq!(
        (host.blows(villain), host.sim.get::<Pools>(hero).unwrap().points("rage")),
        (vec![6, 10, 1], 10)
    );
}
