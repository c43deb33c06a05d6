//! Mobs in a fight: threat, helping, fleeing, patrols and priority lists.

use throng_schema::EntityId;
use throng_sim::{Enlist, rules::Experience};

use crate::{
    host::{Host, duellists, hurts, quick},
    mobs::kennel,
};

fn arena(mob: &str) -> (Host, EntityId, [EntityId; 2]) {
    let spells = [
        quick("tap", &hurts(10)),
        quick("nuke", &hurts(1000)),
        quick("taunt", "effects = [{ buff = 'challenged' }]"),
        quick("burn", "effects = [{ buff = 'burning' }]"),
        quick("cure", "target = 'friend'\nheal = { min = 500, max = 500 }"),
        quick("stun", "effects = [{ buff = 'out' }]\n[buff.out]\nduration = 60\nstun = true"),
        duellists("'tap', 'nuke', 'taunt', 'burn', 'cure', 'stun'", ""),
    ];
    let fields = format!("notice_radius = 0\nresistances.fire = 0\n{mob}\n{}", spells.concat());
    let (mut host, dog) = kennel([0.0; 3], &fields);
    let heroes = [1.5, -1.5].map(|x| host.join_as("hero", [x, 0.0, 0.0]));
    (host, dog, heroes)
}

/// Whom the mob bites next.
fn victim(host: &mut Host, mob: EntityId) -> EntityId {
    host.run(4);
    host.events.clear();
    host.until(100, |host| host.events.iter().any(|event| event.other == Some(mob)));
    host.events.iter().find(|event| event.other == Some(mob)).unwrap().subject
}

#[test]
fn a_mob_turns_only_to_one_who_passes_its_target_by_a_tenth() {
    let (mut host, dog, [first, second]) = arena("health = 100000");
    (0..10).for_each(|_| host.zap(first, "tap", dog));
    (0..11).for_each(|_| host.zap(second, "tap", dog));
    assert_eq!(victim(&mut host, dog), first);
    host.zap(second, "tap", dog);
    assert_eq!(victim(&mut host, dog), second);
}

#[test]
fn a_taunt_takes_the_mob_and_keeps_it_afterwards() {
    let (mut host, dog, [tank, mage]) = arena("health = 100000");
    host.zap(mage, "nuke", dog);
    host.zap(tank, "taunt", dog);
    assert_eq!(victim(&mut host, dog), tank);
    host.run(120);
    assert_eq!(victim(&mut host, dog), tank);
}

#[test]
fn healing_draws_the_anger_of_the_patients_attackers() {
    let (mut host, dog, [tank, healer]) = arena("health = 100000");
    host.zap(tank, "tap", dog);
    host.until(900, |host| host.health(tank) < 960);
    host.zap(healer, "cure", tank);
    assert_eq!(victim(&mut host, dog), healer);
}

#[test]
fn when_everyone_on_the_threat_list_is_stunned_the_mob_keeps_fighting_the_top_one() {
    let (mut host, dog, [low, high]) = arena("health = 100000");
    let villain = host.join_as("villain", [0.0, 0.0, 9.0]);
    [(low, "tap"), (high, "nuke")].into_iter().for_each(|(id, spell)| host.zap(id, spell, dog));
    [low, high].into_iter().for_each(|id| host.zap(villain, "stun", id));
    host.run(300);
    assert_eq!((victim(&mut host, dog), host.health(dog)), (high, 98_990));
}

#[test]
fn when_the_only_attacker_dies_while_their_burn_runs_the_mob_resets_at_once() {
    let (mut host, dog, [hero, _]) = arena("health = 100000");
    let villain = host.join_as("villain", [0.0, 0.0, 9.0]);
    ["burn", "tap"].into_iter().for_each(|spell| host.zap(hero, spell, dog));
    host.zap(villain, "nuke", hero);
    assert!(host.until(30, |host| host.health(dog) == 100_000) <= 6);
    host.run(400);
    assert_eq!((host.buffs(dog), host.blows(dog)), (vec![], vec![10]));
}

#[test]
fn a_mobs_own_hits_do_not_renew_its_leash() {
    let (mut host, dog, [hero, _]) = arena("health = 100000\nleash_radius = 12");
    host.zap(hero, "tap", dog);
    host.until(900, |host| {
        host.step_in(hero, 0, 0, 50);
        host.health(dog) == 100_000
    });
    assert!(host.blows(hero).len() > 5 && host.position(hero).z < 18.0, "{}", host.position(hero));
}

#[test]
fn a_stunned_mob_neither_bites_nor_gives_up_but_a_boss_shrugs_it_off() {
    for boss in [false, true] {
        let (mut host, dog, [hero, _]) = arena(&format!("health = 100000\nboss = {boss}"));
        ["stun", "tap"].into_iter().for_each(|spell| host.zap(hero, spell, dog));
        host.run(400);
        assert_eq!((host.blows(hero).len() > 5, host.health(dog)), (boss, 99_990));
    }
}

#[test]
fn a_neutral_mob_attacks_only_when_hit_and_a_passive_one_never() {
    for (fields, bites) in [("faction = 'wildlife'", true), ("passive = true", false)] {
        let (mut host, dog) = kennel([0.0; 3], fields);
        let me = host.join([1.5, 0.0, 0.0]);
        host.run(100);
        assert_eq!(host.health(me), 200);
        host.zap(me, "strike", dog);
        host.run(10);
        assert_eq!((host.health(me) < 200, host.health(dog) < 60), (bites, true));
    }
}

fn more(name: &str, at: [f32; 3]) -> String {
    format!("[spawn.{name}]\nmap = 'test'\nmob = 'still'\nat = {at:?}\n")
}

#[test]
fn friends_in_sight_assist_and_call_nobody_else() {
    // One in sight, one behind the long wall, and one near the first only.
    let others =
        [more("a", [6.0, 0.0, 32.0]), more("b", [0.0, 0.0, 38.0]), more("c", [13.0, 0.0, 30.0])].concat();
    let (mut host, _) =
        kennel([0.0, 0.0, 32.0], &format!("notice_radius = 0\nassist_radius = 8\nhealth = 999\n{others}"));
    let mut dogs = host.of_kind("mob.still");
    dogs.sort_by_key(|&dog| (host.position(dog).z + host.position(dog).x * 100.0) as i32);
    let (homes, me) =
        (dogs.iter().map(|&dog| host.position(dog)).collect::<Vec<_>>(), host.join([0.0, 0.0, 20.0]));
    host.cast(me, "fireball", Some(dogs[0]));
    host.run(100);
    let came: Vec<_> = dogs.iter().zip(homes).map(|(&dog, home)| host.position(dog) != home).collect();
    assert_eq!(came, [true, false, true, false]);
}

#[test]
fn a_hurt_mob_flees_once_within_its_leash_and_comes_back() {
    let (mut host, dog, [hero, _]) =
        arena("health = 1200\nflee = { below = 20, seconds = 4 }\nleash_radius = 15");
    host.zap(hero, "nuke", dog);
    host.run(118);
    assert!((-12.1..-9.0).contains(&host.position(dog).x), "{}", host.position(dog));
    assert_eq!((victim(&mut host, dog), host.health(dog)), (hero, 200));
    host.zap(hero, "tap", dog);
    host.run(60);
    assert!(host.position(dog).distance(host.position(hero)) < 2.0);
}

#[test]
fn mobs_that_come_from_one_spot_keep_apart_and_all_bite() {
    let pack = "[spawn.pack]\nmap = 'test'\nmob = 'still'\nat = [0, 0, 0]\ncount = 4\n";
    let (mut host, _) = kennel([0.0; 3], &format!("{pack}{}", duellists("", "")));
    let (dogs, hero) = (host.of_kind("mob.still"), host.join_as("hero", [6.0, 0.0, 0.0]));
    host.run(200);
    host.events.clear();
    host.run(50);
    for &dog in &dogs {
        let gaps = dogs
            .iter()
            .filter(|&&other| other != dog)
            .map(|&other| host.position(other).distance(host.position(dog)));
        assert!(gaps.fold(9.0, f32::min) > 0.8);
        assert!(host.events.iter().any(|event| (event.subject, event.other) == (hero, Some(dog))));
    }
}

#[test]
fn a_mob_chooses_by_its_priority_list() {
    let list = "health = 2000\nspells = ['bite', 'bandage', 'web']\npriorities = [\
        { spell = 'bandage', on = 'ally', when = 'ally.health < 60' },\
        { spell = 'web', when = 'time > 3 and not target.buff.webbed' }, { spell = 'bite' }]";
    let (mut host, dog, [hero, _]) = arena(list);
    host.zap(hero, "tap", dog);
    host.run(140);
    assert_eq!(host.buffs(hero), [("webbed", 1)]);
    host.zap(hero, "nuke", dog);
    host.run(80);
    let casts: Vec<_> =
        host.seen::<String>("cast").into_iter().filter(|cast| cast.0 == dog).map(|cast| cast.1).collect();
    assert_eq!(casts[..6], ["bite", "bite", "bite", "web", "bite", "bandage"]);
    assert!(host.health(dog) >= 990 + 30);
}

#[test]
fn a_patrol_walks_its_route_and_goes_on_from_where_it_was_disturbed() {
    let mut host = Host::new(
        "[route.round]\nmap = 'test'\npoints = [[0, 0, 33], [0, 0, 38], [14, 0, 30]]\n\
         [mob.guard]\nextends = 'dog'\nstroll_speed = 6\nleash_radius = 5\nnotice_radius = 3\n\
         [spawn.guard]\nmap = 'test'\nmob = 'guard'\nat = [0, 0, 33]\nroute = 'round'",
    );
    host.join([0.0, 0.0, 10.0]);
    host.run(2);
    let (guard, terrain) = (host.of_kind("mob.guard")[0], host.game.terrain("test").unwrap());
    let reach = |host: &mut Host, point: [f32; 3]| {
        host.until(400, |host| {
            assert!(terrain.locate(host.position(guard), 0.02).is_some());
            host.position(guard).distance(point.into()) < 0.3
        })
    };
    reach(&mut host, [0.0, 0.0, 38.0]);
    let me = host.join([14.0, 0.0, 28.0]);
    host.until(400, |host| host.health(me) < 200);
    host.leave(me);
    [[14.0, 0.0, 30.0], [0.0, 0.0, 33.0], [0.0, 0.0, 38.0]]
        .into_iter()
        .for_each(|point| _ = reach(&mut host, point));
}

#[test]
fn the_first_attacker_has_the_credit_and_shares_it_exactly_with_their_party_nearby() {
    let (mut host, dog, [first, thief]) = arena("health = 500\ngold = 11\nexperience = 101");
    let [near, far] = [20.0, 55.0].map(|x| host.join([x, 0.0, 0.0]));
    [first, near, far].into_iter().for_each(|id| host.tell(id, &Enlist { party: Some(7) }));
    host.zap(first, "tap", dog);
    host.zap(thief, "nuke", dog);
    host.run(3);
    let earned = |id| (host.sim.get::<Experience>(id).unwrap().points(), host.holds(id, "gold"));
    let mut shares = [first, near].map(earned);
    shares.sort_unstable();
    assert_eq!((shares, [thief, far].map(earned)), ([(50, 5), (51, 6)], [(0, 0); 2]));
}

#[test]
fn all_who_fought_a_boss_have_the_whole_credit_even_the_dead() {
    let (mut host, dog, [first, second]) = arena("health = 1500\nboss = true");
    let villain = host.join_as("villain", [0.0, 0.0, 9.0]);
    [(first, "tap", dog), (second, "nuke", dog), (villain, "nuke", first)]
        .into_iter()
        .for_each(|(a, spell, b)| host.zap(a, spell, b));
    host.run(30);
    host.zap(second, "nuke", dog);
    host.run(3);
    assert_eq!([first, second, villain].map(|id| host.holds(id, "gold")), [5, 5, 0]);
}

#[test]
fn experience_brings_levels_which_bring_stats_and_are_kept() {
    let (mut host, dog) = kennel([0.0; 3], "health = 1\nexperience = 350");
    let me = host.join_as("warrior", [1.5, 0.0, 0.0]);
    host.run(20);
    host.zap(me, "slash", dog);
    host.tick();
    assert_eq!((host.seen("levelled"), host.health(me)), (vec![(me, 3u16)], 360));
    let saved = host.leave(me);
    let me = host.try_join(|join| join.saved = Some(saved)).unwrap();
    assert_eq!((host.field(me, "body.level"), host.health(me)), (Some(3u16), 360));
}
