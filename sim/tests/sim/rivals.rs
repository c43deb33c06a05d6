//! Duels, PvP and safe zones, resurrection, and what a logout does not end.

use throng_schema::EntityId;

use crate::host::{Host, duellists, hurts, quick};

fn friends(content: &str) -> (Host, EntityId, EntityId) {
    let spells = [
        quick("zap", &hurts(400)),
        quick("raise", "target = 'fallen'\neffects = [{ resurrect = 25 }]"),
        quick("curse", "effects = [{ buff = 'cursed' }]"),
        "[buff.cursed]\nharmful = true\nduration = 10\nperiod = 2\neffects = [{ damage = { school = 'fire', min = 1, max = 1 } }]\n".into(),
    ];
    let mut host = Host::strict(
        &[duellists("'zap', 'raise', 'curse'", ""), spells.concat(), content.into()].concat(),
        "test",
    );
    let (ada, bo) = (host.join_as("hero", [0.0; 3]), host.join_as("hero", [2.0, 0.0, 0.0]));
    host.run(2);
    (host, ada, bo)
}

fn zap(host: &mut Host, from: EntityId, to: EntityId) -> Option<String> {
    host.ask(from, "cast", &("zap", Some(to)))
}

#[test]
fn a_duel_needs_both_and_a_countdown_and_ends_at_a_point_of_health() {
    let (mut host, ada, bo) = friends("");
    let cy = host.join_as("hero", [0.0, 0.0, 2.0]);
    assert_eq!(host.ask(ada, "duel", &bo), None);
    host.run(100);
    assert_eq!(zap(&mut host, ada, bo).as_deref(), Some("wrong_target"));
    host.ask(bo, "duel", &ada);
    assert_eq!(zap(&mut host, ada, bo).as_deref(), Some("wrong_target"));
    host.run(70);
    assert_eq!(zap(&mut host, cy, bo).as_deref(), Some("wrong_target"));
    host.zap(ada, "curse", bo);
    (0..3).for_each(|_| assert_eq!(zap(&mut host, ada, bo), None));
    assert_eq!(
        (zap(&mut host, ada, bo).as_deref(), host.health(bo), host.buffs(bo)),
        (Some("wrong_target"), 1, vec![])
    );
    let states = |id| {
        Vec::from_iter(host.seen::<String>("duel").into_iter().filter(|it| it.0 == id).map(|it| it.1))
            .join(" ")
    };
    assert_eq!([states(ada), states(bo)], ["countdown begun won", "challenged countdown begun lost"]);
}

#[test]
fn friends_are_enemies_in_a_pvp_zone_and_nobody_is_in_a_safe_one_inside_it() {
    let zones = "[zone.field]\nmap = 'test'\nat = [0, 0, 0]\nsize = [20, 5, 20]\npvp = true\n\
                 [zone.tent]\nmap = 'test'\nat = [6, 0, 6]\nsize = [4, 5, 4]\nsafe = true\n\
                 [spawn.boar]\nmap = 'test'\nmob = 'dummy'\nat = [7, 0, 7]\n";
    let (mut host, ada, bo) = friends(zones);
    let [outside, sheltered] =
        [("hero", [12.0, 0.0, 0.0]), ("villain", [6.0, 0.0, 6.0])].map(|it| host.join_as(it.0, it.1));
    host.run(2);
    for (from, to, lands) in [
        (ada, bo, true),
        (ada, outside, false),
        (outside, ada, false),
        (ada, sheltered, false),
        (sheltered, ada, false),
    ] {
        assert_eq!(zap(&mut host, from, to).is_none(), lands);
    }
    let dummy = host.the("mob.dummy");
    assert_eq!(
        host.ask(sheltered, "talk", &dummy).as_deref(),
        Some("wrong_target"),
        "it is hostile to rivals"
    );
    assert!(host.make_for(ada, [5.0, 5.0], 60) && host.ask(ada, "talk", &dummy).is_none());
}

#[test]
fn a_fallen_friend_is_raised_where_it_lies_and_an_enemy_is_not() {
    let (mut host, ada, bo) = friends("");
    let villain = host.join_as("villain", [0.0, 0.0, 3.0]);
    assert_eq!(host.ask(ada, "cast", &("raise", Some(bo))).as_deref(), Some("wrong_target"));
    (0..3).for_each(|_| _ = zap(&mut host, villain, bo));
    assert_eq!(host.ask(villain, "cast", &("raise", Some(bo))).as_deref(), Some("wrong_target"));
    host.ask(ada, "cast", &("raise", Some(bo)));
    assert_eq!((host.health(bo), host.position(bo).x), (250, 2.0));
}

#[test]
fn a_curse_and_a_potion_s_cooldown_outlast_a_logout() {
    let (mut host, _, _) = friends("");
    let villain = host.join_as("villain", [0.0, 0.0, 3.0]);
    let ada = host
        .try_join(|join| {
            (join.avatar, join.holdings) = (Some("hero".into()), vec![("item.healing_potion".into(), 2)])
        })
        .unwrap();
    zap(&mut host, villain, ada);
    assert_eq!(host.ask(ada, "use_item", &"healing_potion"), None);
    host.zap(villain, "curse", ada);
    host.run(100);
    let back = host.relog(ada);
    assert_eq!(host.ask(back, "use_item", &"healing_potion").as_deref(), Some("not_ready"));
    assert_eq!(host.ask(back, "cancel_buff", &"cursed"), None);
    assert_eq!(host.buffs(back), [("cursed", 1)]);
    host.run(175);
    assert_eq!((host.buffs(back), host.blows(ada), host.blows(back)), (vec![], vec![400, 1], vec![1; 4]));
}
