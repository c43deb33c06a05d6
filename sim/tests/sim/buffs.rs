//! Buffs, stats and defences.

use throng_schema::EntityId;
use throng_sim::rules::{Stat, Stats};

use crate::host::{Damaged, Host, duel, duellists, hurts, quick};

/// A buff, and a spell of the same name that puts it on an enemy.
fn curse(name: &str, fields: &str) -> String {
    format!("{}[buff.{name}]\n{fields}\n", quick(name, &format!("effects = [{{ buff = '{name}' }}]")))
}

fn burn(fields: &str) -> String {
    curse(
        "burn",
        &format!(
            "duration = 3\nperiod = 1\neffects = [{{ damage = {{ school = 'fire', min = 5, max = 5, power = 100 }} }}]\n{fields}"
        ),
    )
}

fn stat(host: &Host, id: EntityId, stat: Stat) -> i64 {
    host.sim.get::<Stats>(id).unwrap().thousandths(stat)
}

#[test]
fn refreshing_faster_than_the_period_does_not_stop_a_periodic_effect_unless_asked() {
    for (refresh, during, after) in [("renew", 4, 3), ("restart", 0, 3), ("extend", 4, 9), ("keep", 4, 2)] {
        let (mut host, hero, villain) =
            duel(&[burn(&format!("refresh = '{refresh}'")), duellists("'burn'", "")]);
        for _ in 0..14 {
            host.zap(hero, "burn", villain);
            host.run(8);
        }
        assert_eq!(host.blows(villain).len(), during, "{refresh}");
        host.run(400);
        assert_eq!((host.blows(villain).len() - during, host.buffs(villain)), (after, vec![]), "{refresh}");
    }
}

#[test]
fn a_periodic_effect_goes_on_from_stored_values_when_its_caster_leaves() {
    let (mut host, hero, villain) = duel(&[burn(""), duellists("'burn'", "stats.power = 7")]);
    host.zap(hero, "burn", villain);
    host.leave(hero);
    host.run(100);
    assert_eq!(host.blows(villain), [12; 3]);
    assert!(host.events.iter().rev().take(3).all(|event| event.other == Some(hero)));
}

#[test]
fn stacks_multiply_up_to_their_limit_and_sources_share_or_not() {
    for (fields, blows) in
        [("stacks = 3", vec![15]), ("stacks = 3\nper_source = true", vec![15, 5]), ("", vec![5])]
    {
        let (mut host, hero, villain) = duel(&[burn(fields), duellists("'burn'", "")]);
        let other = host.join_as("hero", [0.0, 0.0, 1.0]);
        [hero, hero, hero, hero, other].into_iter().for_each(|id| host.zap(id, "burn", villain));
        host.run(35);
        assert_eq!(host.blows(villain), blows);
    }
}

#[test]
fn of_two_slows_of_one_group_the_stronger_applies_in_either_order() {
    let slows = [("weak", 20, 9), ("strong", 50, 1)].map(|(name, percent, duration)| {
        curse(name, &format!("duration = {duration}\ngroup = 'slow'\npercent.speed = -{percent}"))
    });
    for order in [["weak", "strong"], ["strong", "weak"]] {
        let (mut host, hero, villain) = duel(&[slows.concat(), duellists("'weak', 'strong'", "")]);
        order.into_iter().for_each(|slow| host.zap(hero, slow, villain));
        assert_eq!(host.field(villain, "movement.speed"), Some(3f32));
        host.run(31);
        assert_eq!(host.field(villain, "movement.speed"), Some(4.8f32));
    }
}

#[test]
fn thousands_of_percentage_buffs_coming_and_going_leave_the_base_exactly() {
    let buffs = [("a", 33.3, 0.1), ("b", -17.7, 0.2), ("c", 7.1, 0.3)].map(|(name, percent, duration)| {
        curse(
            name,
            &format!(
                "duration = {duration}\nstacks = 7\npercent = {{ power = {percent}, health = {percent} }}"
            ),
        )
    });
    let (mut host, hero, villain) =
        duel(&[buffs.concat(), duellists("'a', 'b', 'c'", "stats.power = 12.345")]);
    let (mut rng, mut seen) = (fastrand::Rng::with_seed(3), std::collections::BTreeSet::new());
    for _ in 0..4000 {
        host.zap(hero, rng.choice(["a", "b", "c"]).unwrap(), villain);
        seen.insert(stat(&host, villain, Stat::Power));
    }
    host.run(12);
    assert!(seen.len() > 20);
    assert_eq!(
        (stat(&host, villain, Stat::Power), host.field(villain, "health.max")),
        (12_345, Some(1000u32))
    );
}

#[test]
fn more_attack_or_less_defence_never_does_less_at_any_extreme() {
    let amounts = [-1e9, -150.0, -1.0, 0.0, 1.0, 100.0, 1e6, 1e9];
    let taken = |field: &str, amount: f64| {
        let hit =
            quick("hit", "damage = { school = 'physical', min = 1000, max = 1000, power = 4000000000 }");
        let change =
            curse("change", &format!("duration = 9\nadd.{field} = {amount:?}\npercent.{field} = {amount:?}"));
        let fields = "stats = { armour = 100, power = 0.001 }\nper_level.health = 0";
        let body = duellists("'hit', 'change'", fields).replace("health = 1000", "health = 4294967295");
        let (mut host, hero, villain) = duel(&[hit, change, body]);
        let (on, by) =
            if ["armour", "damage_taken"].contains(&field) { (villain, hero) } else { (hero, villain) };
        host.zap(by, "change", on);
        host.zap(hero, "hit", villain);
        host.blows(villain)[0]
    };
    for field in ["power", "damage_done", "damage_taken", "armour"] {
        let mut blows = amounts.map(|amount| taken(field, amount));
        if field == "armour" {
            blows.reverse();
        }
        assert!(blows.is_sorted() && blows[0] < blows[7], "{field}: {blows:?}");
    }
}

#[test]
fn armour_lessens_only_armoured_schools_and_criticals_come_at_their_rate() {
    let hit = quick("hit", "damage = { school = 'physical', min = 60, max = 60 }");
    let body =
        duellists("'hit', 'zap'", "stats = { armour = 200, critical = 25 }").replace("= 1000", "= 1000000");
    let (mut host, hero, villain) = duel(&[hit, quick("zap", &hurts(60)), body]);
    for _ in 0..600 {
        ["hit", "zap"].into_iter().for_each(|spell| host.zap(hero, spell, villain));
    }
    let blows = host.seen::<Damaged>("damaged");
    for (_, (amount, _, critical, cause)) in &blows {
        assert_eq!(*amount, if cause == "hit" { 20 } else { 60 } * if *critical { 2 } else { 1 });
    }
    assert!((250..350).contains(&blows.iter().filter(|blow| blow.1.2).count()));
}

#[test]
fn a_shield_absorbs_and_ends_when_it_is_used_up() {
    let bubble = curse("bubble", "duration = 60\nshield = { amount = 20, power = 100 }");
    let (mut host, hero, villain) =
        duel(&[bubble, quick("zap", &hurts(20)), duellists("'bubble', 'zap'", "stats.power = 10")]);
    host.zap(hero, "bubble", villain);
    assert_eq!(
        host.field(villain, "buffs.shown"),
        Some(vec![("bubble".to_owned(), 1u8, host.sim.now() + 1800)])
    );
    (0..3).for_each(|_| host.zap(hero, "zap", villain));
    let blows: Vec<_> = host.seen::<Damaged>("damaged").iter().map(|blow| (blow.1.0, blow.1.1)).collect();
    assert_eq!((blows, host.buffs(villain)), (vec![(0, 20), (10, 10), (20, 0)], vec![]));
}

#[test]
fn a_root_that_lands_while_steps_are_in_flight_corrects_them_and_flags_nobody() {
    let (mut host, hero, villain) = duel(&[
        curse("root", "duration = 1\nroot = true"),
        quick("zap", &hurts(1)),
        duellists("'root', 'zap'", ""),
    ]);
    (0..20).for_each(|_| host.step(villain, 0));
    host.zap(hero, "root", villain);
    let held = host.position(villain);
    host.zap(villain, "zap", hero);
    host.run(20);
    assert_eq!((host.position(villain), host.footing(villain).seq, host.health(hero)), (held, 20, 999));
    host.run(10);
    host.step(villain, 0);
    host.tick();
    assert!(host.position(villain).z > held.z + 0.19 && host.suspicions().is_empty());
}

#[test]
fn a_stun_stops_a_cast_and_allows_none() {
    let bolt = quick("bolt", &format!("cast_time = 1\n{}", hurts(1)));
    let (mut host, hero, villain) =
        duel(&[curse("stun", "duration = 2\nstun = true"), bolt, duellists("'stun', 'bolt'", "")]);
    host.cast(villain, "bolt", Some(hero));
    host.zap(hero, "stun", villain);
    host.zap(villain, "bolt", hero);
    host.run(60);
    assert_eq!((host.refusals(), host.health(hero)), (vec!["stunned".to_owned(); 2], 1000));
}

#[test]
fn a_dispel_takes_the_newest_of_its_kind_that_it_may() {
    let buffs = [
        ("old", "harmful = true"),
        ("new", "harmful = true"),
        ("boon", ""),
        ("doom", "harmful = true\nundispellable = true"),
    ];
    let cleanse = quick("cleanse", "target = 'self'\neffects = [{ dispel = { harmful = true, count = 1 } }]");
    let curses = buffs.map(|(name, fields)| curse(name, &format!("duration = 60\nadd.armour = 1\n{fields}")));
    let (mut host, hero, villain) =
        duel(&[curses.concat(), cleanse, duellists("'old', 'new', 'boon', 'doom', 'cleanse'", "")]);
    buffs.into_iter().for_each(|(name, _)| host.zap(hero, name, villain));
    host.zap(villain, "cleanse", villain);
    assert_eq!(
        (host.buffs(villain), stat(&host, villain, Stat::Armour)),
        (vec![("doom", 1), ("boon", 1), ("old", 1)], 3000)
    );
}

#[test]
fn procs_follow_spells_keep_their_cooldown_and_do_not_feed_each_other() {
    let thorns = curse(
        "thorns",
        &format!("duration = 60\nprocs = [{{ on = 'struck', effects = [{{ {} }}] }}]", hurts(3)),
    );
    let leech = curse(
        "leech",
        "duration = 60\nprocs = [{ on = 'hit', cooldown = 9, bearer_effects = [{ buff = 'fury' }] }]",
    );
    let (mut host, hero, villain) =
        duel(&[thorns, leech, quick("zap", &hurts(10)), duellists("'thorns', 'leech', 'zap'", "")]);
    [(hero, "thorns", villain), (villain, "thorns", hero), (villain, "leech", hero)]
        .into_iter()
        .for_each(|(a, spell, b)| host.zap(a, spell, b));
    host.zap(hero, "zap", villain);
    host.run(245);
    assert!(!host.buffs(hero).contains(&("fury", 1)));
    host.zap(hero, "zap", villain);
    host.run(30);
    assert_eq!((host.blows(villain), host.blows(hero)), (vec![10, 10], vec![3, 3]));
    (0..2).for_each(|_| host.zap(hero, "zap", villain));
    assert_eq!(host.blows(villain)[2..], [10, 12]);
}

#[test]
fn death_ends_buffs_and_a_respawn_is_whole() {
    let weak = curse("weak", "duration = 600\npercent.health = -50");
    let body = duellists("'weak', 'slay'", "").replace("respawn = 60", "respawn = 1");
    let (mut host, hero, villain) = duel(&[weak, quick("slay", &hurts(500)), body]);
    ["weak", "slay"].into_iter().for_each(|spell| host.zap(hero, spell, villain));
    assert_eq!((host.health(villain), host.buffs(villain)), (0, vec![]));
    host.run(32);
    assert_eq!(host.health(villain), 1000);
}

#[test]
fn health_comes_back_only_outside_a_fight_and_then_costs_nothing() {
    let (mut host, hero, villain) =
        duel(&[quick("zap", &hurts(25)), duellists("'zap'", "stats.regeneration = 1.25")]);
    host.zap(hero, "zap", villain);
    host.run(148);
    assert_eq!(host.health(villain), 975);
    let ticks = host.until(700, |host| host.health(villain) == 1000);
    assert!((541..=602).contains(&ticks), "{ticks}");
    assert!((0..200).all(|_| (host.tick(), host.sim.awake()).1 == 0));
}

#[test]
fn an_avatar_with_the_longest_names_and_many_buffs_fits_in_its_fields() {
    let long = |letter: &str| letter.repeat(64);
    let (class, spell, faction) = (long("a"), long("s"), "f".repeat(24));
    let names: Vec<_> = (0..40).map(|index| format!("buff{index}")).collect();
    let curses: String = names.iter().map(|name| curse(name, "duration = 600000")).collect();
    let content = format!(
        "{curses}{}[faction.{faction}]\n[avatar.{class}]\nextends = 'mage'\nfaction = '{faction}'\nspells = ['{spell}']\npriorities = []\n{}",
        quick(&spell, "cast_time = 600000"),
        duellists(&format!("'{}'", names.join("', '")), "")
    );
    let mut host = Host::new(&content);
    host.sim.skip_idle(1 << 30);
    let hero = host.join_as("hero", [0.0; 3]);
    let grand = host.try_join(|join| (join.name, join.avatar) = (long("n"), Some(class.clone()))).unwrap();
    host.tell(grand, &throng_sim::Enlist { party: Some(u64::MAX) });
    host.zap(grand, &spell, hero);
    names.iter().for_each(|name| host.zap(hero, name, grand));
    assert_eq!((host.faults(), host.buffs(grand).len()), (vec![], 32));
}
