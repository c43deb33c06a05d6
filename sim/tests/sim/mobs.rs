//! The dog.

use throng_schema::EntityId;
use throng_sim::{
    Input, Notice,
    rules::{Experience, Purse},
};

use crate::host::Host;

/// A dog that stays where it is put until something happens.
pub(crate) fn kennel(at: [f32; 3], more: &str) -> (Host, EntityId) {
    let mut host = Host::new(&format!(
        "[spawn.one]\nmap = 'test'\nmob = 'still'\nat = {at:?}\nradius = 0\ncount = 1\nrespawn = 3\n\
         [mob.still]\nextends = 'dog'\nwander_radius = 0\n{more}"
    ));
    host.run(3);
    let dog = host.of_kind("mob.still")[0];
    (host, dog)
}

#[test]
fn a_dog_notices_chases_bites_dies_pays_and_is_replaced() {
    let (mut host, dog) = kennel([0.0; 3], "");
    let me = host.join([0.0, 0.0, -7.5]);
    host.run(100);
    assert_eq!(host.position(dog).z, 0.0);
    (0..6).for_each(|_| host.step(me, 0));
    host.until(50, |host| host.health(me) < 200);
    assert!(host.position(dog).distance(host.position(me)) <= 2.0);

    host.until(200, |host| {
        host.cast(me, "strike", Some(dog));
        host.health(dog) == 0
    });
    host.tick();
    assert_eq!(host.sim.get::<Experience>(me).unwrap().points(), 20);
    assert_eq!(host.sim.get::<Purse>(me).unwrap().gold(), 0, "the purse does not wait for the ledger");
    host.tick();
    assert_eq!((host.field(me, "purse.gold"), host.holds(me, "gold")), (Some(5i64), 5));
    assert_eq!(host.seen("killed"), [(me, ("mob.still".to_owned(), 5i64, 20u64))]);

    // The new dog has a new id, and does not wait for the corpse to go. Two of its 90 ticks have passed.
    let health = host.health(me);
    let ticks = host.until(100, |host| host.of_kind("mob.still").len() == 2);
    assert_eq!((ticks, host.health(dog), host.health(me)), (88, 0, health));
    host.until(300, |host| host.sim.pose(dog).is_none());
    host.run(200);
    assert_eq!(host.of_kind("mob.still").len(), 1);
}

#[test]
fn two_killers_in_one_tick_are_paid_once() {
    let (mut host, dog) = kennel([0.0; 3], "health = 1");
    for x in [1.0, -1.0].map(|x| host.join([x, 0.0, 0.0])) {
        host.cast(x, "strike", Some(dog));
    }
    host.run(5);
    assert_eq!(host.notices.iter().filter(|notice| matches!(notice, Notice::Intent(_))).count(), 1);
}

#[test]
fn a_dog_does_not_notice_through_a_wall_or_a_floor() {
    for (dog_at, player_at) in [([0.0, 0.0, 38.0], [0.0, 0.0, 33.0]), ([50.0, 0.0, -4.0], [50.0, 4.0, -4.0])]
    {
        let (mut host, dog) = kennel(dog_at, "");
        let (home, _) = (host.position(dog), host.join(player_at));
        host.run(200);
        assert_eq!(host.position(dog), home);
    }
}

#[test]
fn a_dog_follows_its_attacker_up_the_ramp_on_the_surface() {
    let (mut host, dog) = kennel([43.0, 0.0, 5.5], "notice_radius = 0");
    let me = host.join([57.0, 4.0, 5.5]);
    host.cast(me, "fireball", Some(dog));
    let terrain = host.game.terrain("test").unwrap();
    host.until(400, |host| {
        if host.position(me).z > -4.0 {
            host.step(me, 32768);
        }
        let at = host.position(dog);
        assert!(terrain.locate(at, 0.02).is_some(), "{at}");
        host.health(me) < 200
    });
    assert!(host.position(dog).y > 3.9);
}

#[test]
fn a_dog_that_no_path_leads_from_turns_immune_and_goes_home_whole() {
    for spell in ["bite", "blast"] {
        let (mut host, dog) = kennel([-25.0, 0.0, 20.0], &format!("health = 1000\nspells = ['{spell}']"));
        let (home, me) = (host.position(dog), host.join([-33.0, 2.0, 20.0]));
        let mut lowest = 1000;
        let ticks = host.until(300, |host| {
            host.cast(me, "fireball", Some(dog));
            lowest = lowest.min(host.health(dog));
            lowest < 1000 && host.health(dog) == 1000
        });
        assert!((150..200).contains(&ticks), "{ticks}");
        assert_eq!((host.health(me), host.position(dog)), (200, home));
    }
}

#[test]
fn a_dog_past_its_leash_takes_no_damage_on_the_way_home() {
    let (mut host, dog) = kennel([-20.0, 0.0, 0.0], "leash_radius = 15\nhealth = 1000\nnotice_radius = 0");
    let (home, me) = (host.position(dog), host.join([2.0, 0.0, 0.0]));
    host.cast(me, "fireball", Some(dog));
    host.until(200, |host| host.position(dog).distance(home) > 15.0);
    let wounded = host.health(dog);
    host.cast(me, "fireball", Some(dog));
    host.until(200, |host| {
        assert!([wounded, 1000].contains(&host.health(dog)));
        host.health(dog) == 1000
    });
    assert!(wounded < 1000 && host.position(dog).distance(home) <= 0.5);
    assert_eq!((host.seen::<String>("cast").len(), host.blows(dog).len()), (2, 1));
}

#[test]
fn a_dog_whose_enemy_leaves_resets() {
    let (mut host, dog) = kennel([0.0; 3], "");
    let me = host.join([6.0, 0.0, 0.0]);
    host.cast(me, "fireball", Some(dog));
    host.until(60, |host| host.health(me) < 200 && host.health(dog) < 60);
    host.leave(me);
    host.until(40, |host| host.health(dog) == 60);
}

#[test]
fn mobs_stroll_while_a_player_is_near_and_otherwise_cost_nothing() {
    let mut host =
        Host::new("[spawn.pack]\nmap = 'test'\nmob = 'dog'\nat = [-15, 0, 0]\nradius = 3\ncount = 20");
    let busy = |host: &mut Host, ticks| (0..ticks).filter(|_| (host.tick(), host.sim.awake()).1 > 0).count();
    host.run(3);
    let far = host.join([50.0, 0.0, 0.0]);
    assert_eq!(busy(&mut host, 300), 0);

    let dogs = host.of_kind("mob.dog");
    let homes: Vec<_> = dogs.iter().map(|&dog| host.position(dog)).collect();
    let near = host.join([20.0, 0.0, 0.0]);
    host.run(300);
    assert!(
        dogs.iter().zip(homes).all(|(&dog, home)| (0.01..5.1).contains(&host.position(dog).distance(home)))
    );

    [near, far].into_iter().for_each(|id| drop(host.leave(id)));
    host.run(500);
    assert_eq!(busy(&mut host, 300), 0);
}

#[test]
fn a_boss_survives_more_blows_in_one_tick_than_a_rule_may_send_messages() {
    let (mut host, boss) = kennel([0.0; 3], "health = 1000000");
    (0..4500).for_each(|_| host.ask_to_join(|join| join.at = Some(glam::Vec3::X)));
    host.tick();
    host.of_kind("avatar.adventurer").into_iter().for_each(|id| host.cast(id, "strike", Some(boss)));
    host.run(2);
    assert_eq!(host.faults(), []);
    assert!((1_000_000 - 4500 * 18..=1_000_000 - 4500 * 12).contains(&host.health(boss)));
}

/// Runs until something has happened, and gives the ticks and the turns that it took.
fn strained(host: &mut Host, is_overloaded: bool, done: impl Fn(&Host, usize) -> bool) -> (usize, usize) {
    let (mut ticks, mut turns) = (0, 0);
    while !done(host, ticks) {
        assert!(ticks < 1000);
        host.inputs.extend(is_overloaded.then_some(Input::Overloaded));
        host.tick();
        (ticks, turns) = (ticks + 1, turns + host.sim.awake());
    }
    (ticks, turns)
}

#[test]
fn on_an_overloaded_map_a_dog_takes_fewer_turns_and_runs_no_slower() {
    let [calm, overloaded] = [false, true].map(|is_overloaded| {
        let (mut host, dog) = kennel([0.0; 3], "notice_radius = 25");
        let me = host.join([0.0, 0.0, -20.0]);
        host.until(100, |host| host.position(dog).z < 0.0);
        strained(&mut host, is_overloaded, |host, _| host.position(dog).distance(host.position(me)) < 3.0)
    });
    assert!(calm.0 > 60 && calm.0.abs_diff(overloaded.0) <= 1, "{calm:?} {overloaded:?}");
    assert!(overloaded.1 <= calm.1 / 2 + 3, "{calm:?} {overloaded:?}");
}

#[test]
fn strolls_wait_until_an_overload_has_passed() {
    let mut host = Host::new("[spawn.one]\nmap = 'test'\nmob = 'dog'\nradius = 0\ncount = 1");
    strained(&mut host, true, |_, ticks| ticks == 3);
    let dog = host.of_kind("mob.dog")[0];
    let home = host.position(dog);
    host.ask_to_join(|join| join.at = Some([0.0, 0.0, -25.0].into()));
    strained(&mut host, true, |_, ticks| ticks == 600);
    assert_eq!(host.position(dog), home);
    host.until(600, |host| host.position(dog) != home);
}
