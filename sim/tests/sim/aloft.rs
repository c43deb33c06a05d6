//! Jumping, falling, swimming, climbing, riding and flying, by honest clients and by liars.

use throng_schema::{
    EntityId,
    movement::{Action, Maneuver, Mode, Move},
};

use crate::host::{Damaged, Host, quick};

const SOUTH: u16 = 0;
const EAST: u16 = 0x4000;
const NORTH: u16 = 0x8000;
const WEST: u16 = 0xc000;

fn highlands(content: &str, class: &str, at: [f32; 3]) -> (Host, EntityId) {
    let mut host = Host::strict(content, "highlands");
    let avatar = host.join_as(class, at);
    host.run(2);
    (host, avatar)
}

fn hurts(host: &Host) -> Vec<(u32, String)> {
    host.seen::<Damaged>("damaged").into_iter().map(|blow| (blow.1.0, blow.1.3)).collect()
}

#[test]
fn a_jump_is_as_high_as_the_class_says_and_clears_a_fence_that_stops_a_walker() {
    let (mut host, ada) = highlands("", "adventurer", [-6.0, 0.0, -12.0]);
    let heights = Vec::from_iter((0..25).map(|tick| {
        host.go(ada, EAST, 0, if tick == 0 { Action::Up } else { Action::None }, 1);
        host.position(ada).y
    }));
    assert!((heights.iter().copied().fold(0.0, f32::max) - 1.1).abs() < 0.01, "{heights:?}");
    assert!(!host.make_for(ada, [0.0, -12.0], 40));
    host.go(ada, EAST, 255, Action::Up, 1);
    assert!(host.make_for(ada, [0.0, -12.0], 40) && host.mode(ada).is_none());
    assert_eq!((hurts(&host), host.suspicions()), (vec![], vec![]));
}

#[test]
fn a_fall_hurts_by_its_height_unless_it_ends_in_water_and_one_who_cannot_jump_keeps_to_the_ledge() {
    let (mut host, ada) =
        highlands("[avatar.lame]\nextends = 'adventurer'\njump = 0", "adventurer", [-11.0, 8.0, 4.0]);
    let [bo, cy] =
        [("adventurer", [14.0, 8.0, 4.0]), ("lame", [-12.0, 8.0, 4.0])].map(|it| host.join_as(it.0, it.1));
    for _ in 0..70 {
        [ada, bo, cy].into_iter().for_each(|id| host.maneuver(id, NORTH, 255, Action::None));
        host.tick();
    }
    let [(points, cause)] = &hurts(&host)[..] else { panic!("{:?}", hurts(&host)) };
    // Two metres past the safe six, of the 24 that would kill.
    assert!((13..=22).contains(points) && cause == "fall" && host.health(ada) == 200 - points, "{points}");
    assert_eq!([ada, bo, cy].map(|id| host.mode(id)), [None, Some(Mode::Swimming), None]);
    assert_eq!([ada, cy].map(|id| host.position(id).y.round()), [0.0, 8.0]);
}

#[test]
fn a_diver_drowns_when_its_breath_is_gone_and_a_swimmer_does_not() {
    let mut assets = crate::host::assets("");
    assets.insert(
        "content/realm.toml",
        include_str!("../../../assets/content/realm.toml").replace("reach = 4", "breath = 2"),
    );
    let mut host =
        Host::on(throng_sim::Game::load(throng_sim::Plugins::stock(), assets).unwrap(), "highlands", 1);
    let ada = host.join([0.0, 0.0, -4.0]);
    assert!(host.make_for(ada, [14.0, -4.0], 200));
    host.run(120);
    assert_eq!((host.mode(ada), host.health(ada)), (Some(Mode::Swimming), 200));
    assert!((host.position(ada).y + 1.5).abs() < 0.01, "it floats");
    host.go(ada, EAST, 0, Action::Down, 30);
    assert!(host.position(ada).y < -3.9 && host.field::<u64>(ada, "breath.until").is_some());
    host.run(70);
    assert_eq!(hurts(&host), [(20, "drowning".into()), (20, "drowning".into())]);
    host.go(ada, EAST, 0, Action::Up, 21);
    host.run(60);
    assert_eq!((hurts(&host).len(), host.field::<u64>(ada, "breath.until")), (2, None));
    assert!(host.make_for(ada, [0.0, -4.0], 200) && host.mode(ada).is_none());
}

#[test]
fn a_lift_boards_one_who_stands_still_and_a_ferry_and_a_ladder_get_others_across_and_up() {
    let (mut host, ada) = highlands("", "adventurer", [-6.0, 0.0, -3.0]);
    host.until(200, |host| host.sim.now() > 100);
    assert!(host.make_for(ada, [-6.0, 0.0], 30) && host.mode(ada).is_none());
    host.until(400, |host| host.position(ada).y > 8.05);
    assert!(host.make_for(ada, [-6.0, 5.0], 50) && host.mode(ada).is_none() && host.position(ada).y > 7.9);

    let bo = host.join([-16.0, 0.0, 0.0]);
    host.go(bo, SOUTH, 255, Action::None, 15);
    host.go(bo, SOUTH, 255, Action::Up, 110);
    host.go(bo, SOUTH, 255, Action::None, 25);
    assert!(host.mode(bo).is_none() && host.position(bo).y > 7.9, "{}", host.position(bo));

    let cy = host.join([17.5, 0.0, -28.5]);
    host.until(700, |host| host.position(cy).z > -16.8);
    assert_eq!((host.mode(cy), hurts(&host)), (Some(Mode::Riding), vec![]));
}

#[test]
fn flight_needs_its_buff_and_a_sky_and_ends_with_the_buff() {
    let content = quick("wings", "target = 'self'\neffects = [{ buff = 'griffon' }]")
        + "[avatar.bird]\nextends = 'adventurer'\nspells = ['wings']";
    for (map, casts, flies) in [("highlands", true, true), ("highlands", false, false), ("test", true, false)]
    {
        let mut host = Host::strict(&content, map);
        let ada = host.join_as("bird", [-10.0, 0.0, -25.0]);
        host.zap(ada, if casts { "wings" } else { "none" }, ada);
        host.go(ada, WEST, 0, Action::Up, 60);
        assert_eq!(host.position(ada).y > 10.0, flies, "{map} {casts}");
        host.ask(ada, "cancel_buff", &"griffon");
        host.run(50);
        assert_eq!((host.mode(ada), host.health(ada) < 200), (None, flies));
    }
}

#[test]
fn a_liar_neither_hovers_nor_jumps_higher_nor_dodges_sooner_nor_is_spared_a_fall() {
    let (mut host, ada) = highlands("", "adventurer", [-30.0, 0.0, -12.0]);
    // It jumps, and then sends nothing, or only steps that are void.
    for sends_void in [false, true] {
        host.go(ada, EAST, 0, Action::Up, 1);
        let ticks = host.until(40, |host| {
            (0..u8::from(sends_void)).for_each(|_| host.step_in(ada, 77, 0, 255));
            host.mode(ada).is_none()
        });
        assert!(ticks <= 20 + 9, "{ticks}");
    }
    // It asks for every action, many times in each tick.
    let (start, mut seq, mut top) = (host.position(ada), host.footing(ada).seq, 0.0f32);
    for (action, ticks, metres) in [(1, 60, 10.0), (200, 60, 20.0), (3, 90, 35.0 + 4.0 - 1.5)] {
        for _ in 0..ticks {
            for _ in 0..4 {
                seq += 1;
                host.command(
                    ada,
                    "maneuver",
                    &Maneuver { step: Move { seq, epoch: 0, heading: NORTH, pace: 255 }, action },
                );
            }
            host.tick();
            top = top.max(host.position(ada).y);
        }
        assert!(start.z - host.position(ada).z < metres + 0.01, "{action}: {}", host.position(ada));
    }
    assert!(top < 1.15 && !host.suspicions().is_empty());

    let bo = host.join([-11.0, 8.0, 3.0]);
    host.go(bo, NORTH, 255, Action::None, 14);
    host.run(60);
    assert!(host.position(bo).y < 0.1 && host.health(bo) < 190);
}

#[test]
fn a_throw_carries_over_a_ledge_and_one_who_is_stuck_gets_out_but_not_twice() {
    let content = quick("toss", "effects = [{ throw = { metres = 6, height = 2 } }]")
        + "[avatar.giant]\nextends = 'rival'\nspells = ['toss']";
    let (mut host, ada) = highlands(&content, "adventurer", [-12.0, 8.0, 4.0]);
    let giant = host.join_as("giant", [-12.0, 8.0, 6.0]);
    host.zap(giant, "toss", ada);
    host.until(70, |host| host.position(ada).y < 0.1);
    assert!(host.position(ada).z < -2.0);
    host.run(3);
    assert_eq!(host.ask(ada, "unstuck", &()).as_deref(), Some("in_a_fight"));
    assert_eq!(host.ask(giant, "unstuck", &()).as_deref(), Some("in_a_fight"));
    host.run(150);
    assert_eq!(host.ask(giant, "unstuck", &()), None);
    assert!(host.position(giant).distance([-9.0, 0.0, -12.0].into()) < 2.1);
    let giant = host.relog(giant);
    assert_eq!(host.ask(giant, "unstuck", &()).as_deref(), Some("not_ready"));
}

#[test]
fn one_who_logs_out_on_the_cliff_comes_back_there() {
    let (mut host, ada) = highlands("", "adventurer", [-12.0, 8.0, 6.0]);
    host.go(ada, EAST, 0, Action::Up, 8);
    let ada = host.relog(ada);
    assert!(host.position(ada).distance([-12.0, 8.0, 6.0].into()) < 0.1);
}

#[test]
fn one_who_leans_on_the_cliff_under_the_lift_is_taken_up_and_gets_off() {
    for wait in (0..280).step_by(40) {
        let (mut host, ada) = highlands("", "rogue", [-6.0, 0.0, -3.0]);
        host.run(wait);
        assert!(host.make_for(ada, [-6.0, 4.0], 450), "{wait}: {} {:?}", host.position(ada), host.mode(ada));
        assert!(host.make_for(ada, [-2.0, 11.0], 90), "{wait}: {} {:?}", host.position(ada), host.mode(ada));
    }
}

#[test]
fn one_who_leaves_the_lift_late_gets_off_then_or_next_time() {
    for late in 0..75 {
        let mut host = Host::on(crate::host::game(throng_sim::Plugins::stock(), ""), "highlands", 1);
        let ada = host.join_as("rogue", [-6.0, 0.0, -0.2]);
        host.until(400, |host| host.position(ada).y > 8.09);
        host.run(late);
        assert!(
            host.make_for(ada, [-6.0, 4.0], 400) && host.make_for(ada, [-2.0, 11.0], 90),
            "{late}: {} {:?}",
            host.position(ada),
            host.mode(ada)
        );
    }
}
