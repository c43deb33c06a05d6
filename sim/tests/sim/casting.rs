//! Cast times, channels, costs, cooldowns, the queue and areas.

use throng_sim::rules::{Caster, Mana};

use crate::host::{Host, duel, duellists, hurts, quick};

fn slow_bolt() -> Vec<String> {
    let bolt = format!("[spell.bolt]\nrange = 20\ncast_time = 2\ncooldown = 5\ncost = 30\n{}\n", hurts(10));
    let others = [quick("kick", "effects = [{ interrupt = 4 }]"), quick("slay", &hurts(5000))].concat();
    vec![bolt, others, duellists("'bolt', 'kick', 'slay'", "mana = 100")]
}

fn mana(host: &Host, id: throng_schema::EntityId) -> u64 {
    host.sim.get::<Mana>(id).unwrap().points(host.sim.now())
}

#[test]
fn a_cast_takes_its_time_shows_a_bar_and_is_paid_for_at_its_end() {
    let (mut host, hero, villain) = duel(&slow_bolt());
    host.cast(hero, "bolt", Some(villain));
    host.run(60);
    let start = host.sim.now() - 59;
    assert_eq!(host.field(hero, "casting.bar"), Some(Some(("bolt".to_owned(), start, start + 60, false))));
    assert_eq!((mana(&host, hero), host.health(villain)), (100, 1000));
    host.run(2);
    assert_eq!((mana(&host, hero), host.health(villain)), (70, 990));
    let (_, cooldowns) = host.seen::<(u64, Vec<(String, u64)>)>("cooldowns").pop().unwrap();
    assert_eq!(cooldowns, (start + 30, vec![("bolt".to_owned(), start + 210)]));
}

#[test]
fn a_cast_whose_target_died_costs_nothing() {
    let (mut host, hero, villain) = duel(&slow_bolt());
    let (helper, other) = (host.join_as("hero", [1.0, 0.0, 1.0]), host.join_as("villain", [3.0, 0.0, 0.0]));
    host.cast(hero, "bolt", Some(villain));
    host.zap(helper, "slay", villain);
    host.run(60);
    assert_eq!((host.refusals(), mana(&host, hero)), (vec!["the target is dead".to_owned()], 100));
    host.cast(hero, "bolt", Some(other));
    host.run(62);
    assert_eq!(host.health(other), 990);
}

#[test]
fn moving_stops_a_cast_but_steps_that_were_in_flight_do_not() {
    for (from, lands) in [(0, true), (20, false)] {
        let (mut host, hero, villain) = duel(&slow_bolt());
        host.cast(hero, "bolt", Some(villain));
        for tick in 0..62 {
            if (from..from + 6).contains(&tick) {
                host.step(hero, 0);
            }
            host.tick();
        }
        assert_eq!(
            (host.health(villain) < 1000, host.seen::<String>("interrupted").is_empty()),
            (lands, lands)
        );
    }
}

#[test]
fn an_interrupt_stops_a_cast_and_locks_that_spell() {
    let (mut host, hero, villain) = duel(&slow_bolt());
    host.cast(hero, "bolt", Some(villain));
    host.zap(villain, "kick", hero);
    assert!(!host.sim.get::<Caster>(hero).unwrap().is_casting());
    let ticks = host.until(300, |host| {
        host.cast(hero, "bolt", Some(villain));
        host.health(villain) < 1000
    });
    assert_eq!(ticks, 120 + 60 + 1);
}

#[test]
fn mana_runs_out_and_comes_back_without_a_turn_being_taken() {
    let (mut host, hero, villain) = duel(&[
        quick("zap", &format!("cost = 40\n{}", hurts(1))),
        duellists("'zap'", "mana = 100\nstats.mana_regeneration = 6"),
    ]);
    (0..3).for_each(|_| host.zap(hero, "zap", villain));
    assert_eq!((host.refusals(), host.health(villain)), (vec!["not enough mana".to_owned()], 998));
    let before = mana(&host, hero);
    assert!((0..150).all(|_| (host.tick(), host.sim.awake()).1 == 0));
    assert_eq!(mana(&host, hero), before + 30);
    host.run(900);
    assert_eq!(mana(&host, hero), 100);
}

#[test]
fn mana_and_cooldowns_survive_leaving() {
    let (mut host, hero, villain) = duel(&slow_bolt());
    host.cast(hero, "bolt", Some(villain));
    host.run(62);
    let saved = host.leave(hero);
    let mut host = Host::new(&slow_bolt().concat());
    let (hero, villain) =
        (host.try_join(|join| join.saved = Some(saved)).unwrap(), host.join_as("villain", [2.0, 0.0, 0.0]));
    host.zap(hero, "bolt", villain);
    assert_eq!((mana(&host, hero), host.refusals()), (70, vec!["not ready".to_owned()]));
}

#[test]
fn the_global_cooldown_spaces_casts_and_an_early_request_waits_for_it() {
    let spells = ["a", "b"].map(|name| format!("[spell.{name}]\nrange = 9\n{}\n", hurts(1))).concat();
    for (haste, gap) in [(0, 30), (50, 20)] {
        let (mut host, hero, villain) =
            duel(&[spells.clone(), duellists("'a', 'b'", &format!("stats.haste = {haste}"))]);
        host.zap(hero, "a", villain);
        host.zap(hero, "b", villain);
        assert_eq!(host.refusals(), ["not ready"]);
        host.run(gap - 12);
        host.cast(hero, "b", Some(villain));
        assert_eq!(host.until(40, |host| host.health(villain) == 998), 10);
    }
}

#[test]
fn a_channel_pulses_and_ends_when_its_target_dies() {
    for (points, pulses) in [(10, 4), (500, 2)] {
        let beam =
            quick("beam", &format!("channel = {{ duration = 4, period = 1 }}\ncost = 9\n{}", hurts(points)));
        let (mut host, hero, villain) = duel(&[beam, duellists("'beam'", "mana = 100")]);
        host.zap(hero, "beam", villain);
        let ticks = host.until(200, |host| !host.sim.get::<Caster>(hero).unwrap().is_casting());
        host.run(2);
        assert_eq!((host.blows(villain).len(), mana(&host, hero)), (pulses, 91));
        assert!((30 * pulses - 1..30 * pulses + 8).contains(&ticks), "{ticks}");
    }
}

#[test]
fn a_lagging_player_gets_a_bounded_allowance_of_range() {
    let mut host = Host::new("");
    let me = host.join([0.0; 3]);
    let [near, far] = [4.4, 4.6].map(|x| host.join_as("rival", [x, 0.0, 0.0]));
    [far, near].into_iter().for_each(|target| host.zap(me, "strike", target));
    assert_eq!(
        (host.blows(near).len(), host.blows(far).len(), host.refusals()),
        (1, 0, vec!["out of range".to_owned()])
    );
    assert_eq!(host.suspicions(), [""; 0]);
}

#[test]
fn a_cone_points_at_the_target_and_spares_those_beside_and_behind() {
    let cone = quick(
        "cone",
        &format!("target = 'self'\narea = {{ radius = 6, angle = 90, targets = 9 }}\n{}", hurts(1)),
    );
    let (mut host, hero, villain) = duel(&[cone, duellists("'cone'", "")]);
    let others = [[4.0, 3.9], [4.0, -3.9], [3.0, 3.2], [-2.0, 0.0], [6.2, 0.0]]
        .map(|[x, z]| host.join_as("villain", [x, 0.0, z]));
    host.zap(hero, "cone", villain);
    assert_eq!((host.health(villain), others.map(|id| host.health(id))), (999, [999, 999, 1000, 1000, 1000]));
}

#[test]
fn a_circle_around_the_target_checks_sight_for_each_and_takes_the_nearest() {
    let burst =
        quick("burst", &format!("area = {{ radius = 6, around = 'target', targets = 3 }}\n{}", hurts(1)));
    let mut host = Host::new(&[burst, duellists("'burst'", "")].concat());
    let hero = host.join_as("hero", [0.0, 0.0, 20.0]);
    // The second is behind the long wall.
    let all = [[0.0, 34.0], [0.0, 37.0], [4.0, 34.0], [-5.0, 34.0], [0.0, 28.5]]
        .map(|[x, z]| host.join_as("villain", [x, 0.0, z]));
    host.zap(hero, "burst", all[0]);
    assert_eq!(all.map(|id| host.health(id)), [999, 1000, 999, 999, 1000]);
}

#[test]
fn a_heal_goes_to_a_friend_or_else_to_the_caster_and_never_past_full() {
    let cure = quick("cure", "target = 'friend'\nheal = { min = 30, max = 30, power = 200 }");
    let (mut host, hero, villain) =
        duel(&[cure, quick("zap", &hurts(60)), duellists("'cure', 'zap'", "stats.power = 5")]);
    let friend = host.join_as("hero", [0.0, 0.0, 3.0]);
    [hero, friend].into_iter().for_each(|id| host.zap(villain, "zap", id));
    [friend, villain, friend].into_iter().for_each(|id| host.zap(hero, "cure", id));
    let heals: Vec<_> =
        host.seen::<crate::host::Damaged>("healed").into_iter().map(|(who, it)| (who, it.0, it.1)).collect();
    assert_eq!(heals, [(friend, 40, 0), (hero, 40, 0), (friend, 20, 20)]);
}

#[test]
fn a_blink_stops_at_a_wall_voids_older_steps_and_flags_nobody() {
    let mut host = Host::new(
        &[quick("hop", "target = 'self'\neffects = [{ blink = 12 }]"), duellists("'hop'", "")].concat(),
    );
    let hero = host.join_as("hero", [0.0, 0.0, 28.0]);
    host.zap(hero, "hop", hero);
    host.tick();
    let landed = host.position(hero);
    assert!(
        (34.0..35.0).contains(&landed.z) && host.game.terrain("test").unwrap().locate(landed, 0.02).is_some()
    );
    (0..10).for_each(|_| host.step(hero, 32768));
    host.run(12);
    assert_eq!((host.position(hero), host.footing(hero).epoch, host.suspicions().len()), (landed, 1, 0));
}

#[test]
fn blinks_and_knock_backs_into_any_hillside_end_on_walkable_ground() {
    let spells = [
        quick("hop", "target = 'self'\neffects = [{ blink = 15 }]"),
        quick("shove", "effects = [{ knock_back = 9 }]"),
    ];
    let mut host = Host::new(&[spells.concat(), duellists("'hop', 'shove'", "")].concat());
    let (terrain, mut rng) = (host.game.terrain("test").unwrap(), fastrand::Rng::with_seed(4));
    let mut moved = 0;
    for _ in 0..40 {
        let point = glam::Vec3::new(rng.f32() * 150.0 - 75.0, 0.0, rng.f32() * 150.0 - 75.0);
        let at = terrain.locate(point, 10.0).unwrap().position;
        let [hero, villain] = ["hero", "villain"].map(|class| host.join_as(class, at.into()));
        host.step_in(hero, 0, rng.u16(..), 0);
        host.tick();
        host.cast(hero, "hop", None);
        host.cast(hero, "shove", Some(villain));
        host.run(20);
        for id in [hero, villain] {
            assert!(
                terrain.locate(host.position(id), 0.02).is_some()
                    && host.footing(id).position == host.position(id)
            );
            moved += usize::from(host.position(id).distance(at) > 8.0);
            host.leave(id);
        }
    }
    assert!(moved > 50 && host.faults().is_empty(), "{moved}");
}

#[test]
fn a_charge_ends_beside_its_target_and_a_missile_follows_a_blink() {
    let mut host = Host::new("[avatar.dodger]\nextends = 'mage'\nfaction = 'rivals'");
    let (warrior, mage) = (host.join_as("warrior", [0.0; 3]), host.join_as("dodger", [15.0, 0.0, 0.0]));
    let thrower = host.join([-5.0, 0.0, 0.0]);
    host.cast(warrior, "charge", Some(mage));
    host.cast(thrower, "fireball", Some(mage));
    host.run(21);
    assert!((host.position(warrior).x - 13.5).abs() < 0.1);
    host.cast(mage, "blink", None);
    host.until(60, |host| host.blows(mage).len() == 1);
    assert!(host.position(mage).z > 11.0);
}

#[test]
fn impossible_inputs_are_reported_and_late_bursts_are_not() {
    let mut host = Host::new("");
    let me = host.join([0.0; 3]);
    // All that an honest client can have unconfirmed arrives at once, again and again.
    for _ in 0..5 {
        (0..throng_schema::movement::QUEUE).for_each(|_| host.step(me, 0));
        host.run(32);
    }
    assert_eq!(host.suspicions(), [""; 0]);
    for _ in 0..45 {
        (0..2).for_each(|_| host.step(me, 32768));
        host.tick();
    }
    host.run(40);
    host.zap(me, "soul_storm", me);
    assert_eq!(
        host.suspicions(),
        ["sent steps faster than time passes", "cast a spell that its class lacks"]
    );
}
