//! Doors, bridges, devices and zones.

use throng_schema::{
    EntityId, encode,
    movement::{SWITCH, Switch},
};
use throng_sim::{Game, Notice, Plugins, Purpose};

use crate::host::{Host, assets, duellists, hurts, quick};

/// It shuts the only way into the meadow's house.
const DOOR: &str = "[door.front]\nmap = 'test'\nat = [40.25, 0, 0]\nsize = [0.3, 4, 6]\n";

fn is_open(host: &Host, door: EntityId) -> bool {
    host.field::<Switch>(door, SWITCH).unwrap().is_open
}

fn house(door: &str, more: &str) -> (Host, EntityId, EntityId) {
    let content = [DOOR, door, "\n", &duellists("'zap'", ""), &quick("zap", &hurts(10)), more].concat();
    let mut host = Host::strict(&content, "test");
    let (hero, door) = (host.join_as("hero", [37.0, 0.0, 0.0]), host.the("door.front"));
    (host, hero, door)
}

#[test]
fn a_shut_door_stops_steps_spells_and_mobs_and_shuts_again_by_itself() {
    let dog = "[mob.guard]\nextends = 'dog'\nwander_radius = 0\nnotice_radius = 12\n[spawn.guard]\nmap = 'test'\nmob = 'guard'\nat = [44, 0, 0]";
    let (mut host, hero, door) = house("returns = 4", dog);
    let guard = host.the("mob.guard");
    assert!(!host.make_for(hero, [42.0, 0.0], 40) && host.position(hero).x < 40.0);
    assert_eq!(host.ask(hero, "cast", &("zap", Some(guard))).as_deref(), Some("not_in_sight"));
    assert_eq!(host.position(guard).x, 44.0);

    assert_eq!(host.ask(hero, "interact", &door), None);
    assert!(is_open(&host, door) && host.make_for(hero, [34.0, 0.0], 60));
    host.until(30, |host| host.health(hero) < 1000);
    host.until(120, |host| !is_open(host, door));
    // The way home is shut now, so it is put there in the end.
    host.leave(hero);
    host.run(200);
    assert!(host.position(guard).x < 40.0);
    host.until(800, |host| host.sim.pose(guard).is_some_and(|it| it.position.x == 44.0));
}

#[test]
fn a_door_that_two_open_within_a_round_trip_stays_open_and_can_be_shut_a_second_later() {
    let (mut host, hero, door) = house("", "");
    let friend = host.join(host.position(hero).into());
    assert_eq!(host.ask(hero, "interact", &door), None);
    host.run(6);
    assert_eq!(host.ask(friend, "interact", &door), None);
    host.run(30);
    assert!(is_open(&host, door));
    assert_eq!(host.ask(friend, "interact", &door), None);
    assert!(!is_open(&host, door));
}

#[test]
fn a_door_is_broken_down_stays_open_and_is_repaired() {
    let (mut host, hero, door) = house("locked = true\nhealth = 20\nfaction = 'rivals'\nrepair = 2", "");
    assert_eq!(host.ask(hero, "interact", &door).as_deref(), Some("locked"));
    host.zap(hero, "zap", door);
    assert!(!is_open(&host, door));
    host.zap(hero, "zap", door);
    assert!(is_open(&host, door));
    assert_eq!(host.until(70, |host| !is_open(host, door)), 60);
    assert_eq!(host.health(door), 20);
}

#[test]
fn a_persistent_door_begins_as_it_was_stored() {
    let outbound = |host: &Host, stores: bool| {
        let mut all = host
            .notices
            .iter()
            .filter_map(|it| if let Notice::Outbound(it) = it { Some(it.clone()) } else { None });
        all.find(|it| matches!(it.purpose, Purpose::Store(_)) == stores).unwrap()
    };
    let (mut host, hero, door) = house("persistent = true", "");
    host.ask(hero, "interact", &door);
    let stored = outbound(&host, true);
    assert!(matches!(&stored.purpose, Purpose::Store(key) if key == "door.front"));
    assert_eq!(stored.payload, encode(&(1u8, true, false)), "version 1, open, and whole");

    let (mut host, _, door) = house("persistent = true", "");
    let asked = outbound(&host, false);
    assert!(!is_open(&host, door));
    host.inputs.extend(host.game.message_named(asked.entity, &asked.name, &stored.payload));
    host.run(2);
    assert!(is_open(&host, door));
}

#[test]
fn those_on_a_bridge_fall_when_it_opens() {
    let content = r#"
        door.trap = { map = "test", at = [50, 3.5, -3], size = [4, 1, 4], bridge = true }
        device.lever = { map = "test", at = [53, 4, -3], effects = [{ toggle = "trap" }], cooldown = 5 }
        spawn.dummy = { map = "test", mob = "dummy", at = [49, 4, -3] }
    "#;
    let mut host = Host::strict(content, "test");
    let (ada, bo) = (host.join([50.5, 4.0, -3.0]), host.join([54.0, 4.0, -3.0]));
    let [lever, dummy] = ["device.lever", "mob.dummy"].map(|kind| host.the(kind));
    assert_eq!(host.ask(bo, "interact", &lever), None);
    assert_eq!(host.ask(bo, "interact", &lever).as_deref(), Some("not_ready"));
    host.run(20);
    assert_eq!([ada, dummy, bo].map(|id| host.position(id).y.round()), [0.0, 0.0, 4.0]);
}

#[test]
fn a_reload_may_change_a_door_s_lock_and_add_a_zone_but_not_move_the_door() {
    let mut host = Host::strict(DOOR, "test");
    let (ada, door) = (host.join([37.0, 0.0, 0.0]), host.the("door.front"));
    host.reload(&format!(
        "{DOOR}locked = true\n[zone.porch]\nname = 'Porch'\nmap = 'test'\nat = [37, 0, 0]\nsize = [3, 3, 3]"
    ));
    assert_eq!(host.ask(ada, "interact", &door).as_deref(), Some("locked"));
    assert_eq!(host.field::<String>(ada, "zone.shown").as_deref(), Some("porch"));
    let moved = host.game.reload(assets(&DOOR.replace("40.25", "30"))).map_err(|error| error.to_string());
    let error = moved.and_then(|game| host.sim.reload(&game).map_err(|error| error.to_string())).unwrap_err();
    assert!(error.contains("cannot be added, moved or removed"), "{error}");
}

#[test]
fn a_zone_acts_on_entering_on_staying_and_on_leaving_and_its_ambush_is_bounded() {
    let content = r#"
        place.den = { map = "test", at = [0, 0, 25] }
        place.far = { map = "test", at = [-20, 0, 0] }
        [zone.pit]
        map = "test"
        at = [3, 0, 0]
        size = [2, 0.2, 2]
        on_enter = [{ add = { variable = "visits", value = 1 } }, { spawn = { mob = "dummy", at = "den" } }]
        effects = [{ damage = { school = "fire", min = 1, max = 1 } }]
        [zone.door]
        map = "test"
        at = [0, 0, 3]
        size = [2, 3, 2]
        on_leave = [{ teleport = "far" }]
    "#;
    let mut host = Host::strict(content, "test");
    let ada = host.join([3.0, 0.0, 0.0]);
    host.run(65);
    assert_eq!(host.blows(ada), [1; 3]);
    (0..20).for_each(|_| assert!(host.make_for(ada, [1.5, 0.0], 20) && host.make_for(ada, [2.5, 0.0], 20)));
    host.run(3);
    assert_eq!(host.sim.get::<throng_sim::rules::Variables>(ada).unwrap().get("visits"), 21);
    assert_eq!(host.of_kind("mob.dummy").len(), 16);
    assert!(host.make_for(ada, [0.0, 3.0], 40));
    host.go(ada, 0, 255, Default::default(), 10);
    assert!(host.position(ada).x == -20.0);
}

#[test]
fn what_could_never_work_is_refused_at_load() {
    for (content, cause) in [
        (
            "device.lever = { map = 'test', at = [0, 0, 0], effects = [{ open = 'gate' }] }",
            "door.gate is on another map",
        ),
        (
            "device.lever = { map = 'highlands', at = [60, 0, -60], effects = [{ open = 'gate' }] }",
            "beyond the map's interaction_range",
        ),
        ("door.far = { map = 'test', at = [500, 0, 0], size = [1, 1, 1] }", "is outside the map"),
        ("avatar.oaf = { extends = 'adventurer', spells = ['gut'] }", "spell.gut costs pool.energy"),
        ("talent.vain = { class = 'rogue', empowers = { sneak = 5 } }", "spell.sneak has no damage"),
    ] {
        let error = Game::load(Plugins::stock(), assets(content))
            .and_then(|game| game.bake())
            .unwrap_err()
            .to_string();
        assert!(error.contains(cause), "{error}");
    }
    let mut assets = assets("");
    assets.insert("scripts/idle.rhai", "fn on_fight() { this.after(2, 1); }");
    let error = Game::load(Plugins::stock(), assets).err().unwrap().to_string();
    assert!(error.contains("idle.rhai:1: `this.after` calls `on_timer`"), "{error}");
}
