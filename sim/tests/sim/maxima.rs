//! No change of the most health or mana gives any.

use throng_schema::EntityId;
use throng_sim::rules::{Health, Mana};

use crate::{
    host::{Host, duellists, hurts, quick},
    items::{attempt, holder},
    mobs::kennel,
};

fn content(fields: &str) -> String {
    let buff = |name: &str, percent: i32| {
        let spell = quick(name, &format!("effects = [{{ buff = '{name}' }}]"));
        format!("{spell}[buff.{name}]\nduration = 1\npercent = {{ health = {percent}, mana = {percent} }}\n")
    };
    [
        "[item.charm]\nslot = 'neck'\nadd = { health = 60, mana = 60 }\n".into(),
        quick("drain", &format!("effects = [{{ mana = -50 }}]\n{}", hurts(50))),
        quick("cure", "target = 'self'\neffects = [{ mana = 9999 }]\nheal = { min = 9999, max = 9999 }"),
        quick("mute", "effects = [{ buff = 'mute' }]\n[buff.mute]\nduration = 9\npercent.mana = -100"),
        buff("dwindle", -50),
        buff("swell", 50),
        duellists("'drain', 'cure', 'mute', 'dwindle', 'swell'", fields),
    ]
    .concat()
}

const CHARM: [(&str, i64); 1] = [("item.charm", 1)];

fn duel(fields: &str) -> (Host, EntityId, EntityId) {
    let mut host = Host::new(&content(fields));
    let (hero, villain) =
        (holder(&mut host, "hero", [0.0; 3], &CHARM), host.join_as("villain", [2.0, 0.0, 0.0]));
    (host, hero, villain)
}

fn pools(host: &Host, id: EntityId) -> (u32, u64) {
    (host.health(id), host.sim.get::<Mana>(id).map_or(0, |mana| mana.points(host.sim.now())))
}

fn log_in_again(host: &mut Host, id: EntityId) -> EntityId {
    let (saved, holdings) = (host.leave(id), CHARM.map(|(asset, count)| (asset.to_owned(), count)));
    host.try_join(|join| (join.saved, join.holdings) = (Some(saved), holdings.into())).unwrap()
}

#[test]
fn taking_gear_off_and_on_heals_nothing() {
    for (fields, full, after) in [("mana = 200", (1060, 260), (1000, 200)), ("", (1060, 60), (1000, 0))] {
        let (mut host, hero, villain) = duel(fields);
        attempt(&mut host, hero, "equip", &"charm");
        assert_eq!(pools(&host, hero), after);
        host.zap(hero, "cure", hero);
        assert_eq!(pools(&host, hero), full);
        host.zap(villain, "drain", hero);
        for command in ["unequip", "equip"] {
            assert_eq!((attempt(&mut host, hero, command, &"charm"), pools(&host, hero)), (None, after));
        }
    }
}

#[test]
fn no_order_of_buffs_gear_and_logins_ever_raises_a_pool() {
    let mut rng = fastrand::Rng::with_seed(1);
    let (mut host, mut hero, villain) = duel("mana = 200");
    let mut maxima = std::collections::BTreeSet::new();
    for step in 0..400 {
        if step % 8 == 0 {
            host.zap(hero, "cure", hero);
        }
        let before = pools(&host, hero);
        match rng.choice(["dwindle", "swell", "mute", "equip", "unequip", "login", "wait"]).unwrap() {
            "login" => hero = log_in_again(&mut host, hero),
            "wait" => host.run(31),
            command @ ("equip" | "unequip") => _ = attempt(&mut host, hero, command, &"charm"),
            spell => host.zap(villain, spell, hero),
        }
        let after = pools(&host, hero);
        assert!(after.0 <= before.0 && after.1 <= before.1, "step {step}: {before:?} became {after:?}");
        maxima.insert(host.sim.get::<Health>(hero).unwrap().max());
    }
    assert_eq!(Vec::from_iter(maxima), [500, 530, 1000, 1060, 1500, 1590]);
}

#[test]
fn a_curse_that_halves_the_most_health_of_a_mob_does_not_heal_it() {
    let (mut host, dog) =
        kennel([0.0; 3], &format!("health = 1000\npassive = true\nresistances.fire = 0\n{}", content("")));
    let hero = host.join_as("hero", [2.0, 0.0, 0.0]);
    (0..8).for_each(|_| host.zap(hero, "drain", dog));
    host.zap(hero, "dwindle", dog);
    host.run(40);
    assert_eq!((host.health(dog), host.field(dog, "health.max")), (500, Some(1000u32)));
}

#[test]
fn a_reload_that_raises_the_most_health_fills_only_a_mob_that_has_not_been_in_a_fight() {
    let content = |health: u32| {
        let pack = "[spawn.pack]\nmap = 'test'\nmob = 'still'\nat = [0, 0, 0]\ncount = 2";
        format!(
            "{pack}\n[mob.still]\nfaction = 'rivals'\nhealth = {health}\n{}",
            content(&format!("stats.health = {health}"))
        )
    };
    let mut host = Host::new(&content(100));
    let hero = host.join_as("hero", [1.0, 0.0, 0.0]);
    host.run(2);
    let [calm, angry] = host.of_kind("mob.still")[..] else { panic!() };
    host.zap(hero, "mute", angry);
    host.reload(&content(300));
    host.run(2);
    assert_eq!([calm, angry, hero].map(|id| host.health(id)), [300, 100, 1100]);
}
