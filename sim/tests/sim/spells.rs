//! Blows, missiles and blasts.

use throng_schema::EntityId;

use crate::host::Host;

#[test]
fn a_cast_is_checked_for_the_spell_the_target_range_and_sight() {
    let mut host = Host::new("");
    let me = host.join([0.0, 0.0, 33.0]);
    let friend = host.join([1.0, 0.0, 33.0]);
    let distant = host.join_as("rival", [4.6, 0.0, 33.0]);
    let behind_the_wall = host.join_as("rival", [0.0, 0.0, 38.0]);
    for (spell, target, reason) in [
        ("bite", Some(distant), "unknown spell"),
        ("", Some(distant), "unknown spell"),
        ("strike", None, "no such target"),
        ("strike", Some(EntityId::from_bits(u64::MAX)), "no such target"),
        ("strike", Some(me), "not a living enemy"),
        ("strike", Some(friend), "not a living enemy"),
        ("strike", Some(distant), "out of range"),
        ("fireball", Some(behind_the_wall), "not in sight"),
    ] {
        host.cast(me, spell, target);
        host.tick();
        assert_eq!(host.refusals().pop().unwrap(), reason, "{spell}");
        host.events.clear();
    }
    // None of those began a cooldown.
    host.cast(me, "fireball", Some(distant));
    host.run(15);
    assert_eq!([me, friend, behind_the_wall].map(|id| host.health(id)), [200; 3]);
    assert!(host.health(distant) < 200);
    assert_eq!(host.field(me, "casting.target"), Some(Some(distant)));
}

#[test]
fn a_flood_of_casts_lands_once_a_cooldown() {
    let mut host = Host::new("");
    let (me, rival) = (host.join([0.0; 3]), host.join_as("rival", [2.0, 0.0, 0.0]));
    for _ in 0..90 {
        (0..5).for_each(|_| host.cast(me, "strike", Some(rival)));
        host.tick();
    }
    assert_eq!(host.blows(rival).len(), 3);
    assert_eq!(host.refusals(), vec!["not ready"; 446], "one more waits in the queue");
}

#[test]
fn the_victim_resolves_damage_against_its_own_resistances() {
    for (percent, taken) in [(0, 40), (25, 30), (100, 0), (-50, 60), (-1000, 200)] {
        let mut host = Host::new(&format!(
            "[spell.zap]\nextends = 'strike'\ndamage = {{ school = 'fire', min = 40, max = 40 }}\n\
             [avatar.zapper]\nextends = 'adventurer'\nspells = ['zap']\n\
             [avatar.victim]\nextends = 'rival'\nresistances = {{ fire = {percent}, frost = 100 }}"
        ));
        let (mage, victim) = (host.join_as("zapper", [0.0; 3]), host.join_as("victim", [2.0, 0.0, 0.0]));
        host.cast(mage, "zap", Some(victim));
        host.run(2);
        assert_eq!((host.health(victim), host.blows(victim)), (200 - taken, vec![taken]));
    }
}

#[test]
fn damage_covers_its_range_evenly() {
    let mut host = Host::new(
        "[spell.jab]\nextends = 'strike'\ncooldown = 0\ndamage = { school = 'fire', min = 1, max = 4 }\n\
         [avatar.ox]\nextends = 'rival'\nhealth = 100000\n[avatar.boxer]\nextends = 'adventurer'\nspells = ['jab']",
    );
    let (boxer, ox) = (host.join_as("boxer", [0.0; 3]), host.join_as("ox", [2.0, 0.0, 0.0]));
    for _ in 0..2001 {
        host.cast(boxer, "jab", Some(ox));
        host.tick();
    }
    let blows = host.blows(ox);
    let counts = [1, 2, 3, 4].map(|amount| blows.iter().filter(|blow| **blow == amount).count());
    assert!(
        counts.iter().sum::<usize>() == 2000 && counts.iter().all(|count| (430..570).contains(count)),
        "{counts:?}"
    );
}

#[test]
fn a_missile_takes_its_time_and_lands_though_its_caster_has_left() {
    let mut host = Host::new("");
    let (me, rival) = (host.join([0.0; 3]), host.join_as("rival", [20.0, 0.0, 0.0]));
    host.cast(me, "fireball", Some(rival));
    host.leave(me);
    assert_eq!(host.of_kind("spell.fireball").len(), 1);
    let ticks = host.until(60, |host| host.health(rival) < 200);
    assert!((29..=32).contains(&ticks), "{ticks}");
    assert_eq!(host.sim.entities(), [rival]);
}

#[test]
fn a_missile_whose_target_has_left_goes_out() {
    let mut host = Host::new("");
    let (me, rival) = (host.join([0.0; 3]), host.join_as("rival", [20.0, 0.0, 0.0]));
    host.cast(me, "fireball", Some(rival));
    host.leave(rival);
    host.run(3);
    assert_eq!(host.sim.entities(), [me]);
}

#[test]
fn a_blast_spares_friends_the_distant_the_hidden_and_the_floor_above() {
    let mut host = Host::new("");
    let me = host.join([50.0, 0.0, -6.0]);
    let hit = [[52.0, 0.0, -6.0], [50.0, 0.0, -1.2]].map(|at| host.join_as("rival", at));
    let spared =
        [[50.0, 0.0, -0.8], [50.0, 0.0, -9.5], [50.0, 4.0, -6.0]].map(|at| host.join_as("rival", at));
    let friend = host.join([51.0, 0.0, -6.0]);
    host.cast(me, "blast", None);
    host.run(2);
    assert!(hit.iter().all(|&id| (188..=192).contains(&host.health(id))));
    assert!(spared.iter().chain([&me, &friend]).all(|&id| host.health(id) == 200));
}

#[test]
fn the_dead_neither_cast_nor_die_twice() {
    let mut host = Host::new("[avatar.frail]\nextends = 'rival'\nhealth = 1");
    let (a, b, frail) =
        (host.join([1.0, 0.0, 0.0]), host.join([-1.0, 0.0, 0.0]), host.join_as("frail", [0.0; 3]));
    [a, b].into_iter().for_each(|id| host.cast(id, "strike", Some(frail)));
    host.tick();
    host.cast(frail, "strike", Some(a));
    host.run(2);
    assert_eq!((host.seen("died"), host.refusals()), (vec![(frail, ())], vec!["dead".to_owned()]));
}
