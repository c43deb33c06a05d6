//! Plays each recipe of `docs/recipes.md`, as it is printed there.

use glam::Vec3;
use throng_schema::{
    EntityId,
    movement::{Action, SWITCH, Switch},
};
use throng_sim::{
    Date, Game, Plugins,
    rules::{CastAt, Identity, Outfit, Pools, Stats, Variables},
};

use crate::host::{Host, assets};

fn blocks(language: &str) -> String {
    let manual = include_str!("../../../docs/recipes.md").replace("\r\n", "\n");
    manual.split("```").filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

fn plaza(more: &str) -> Host {
    let mut assets = assets(&(blocks("toml") + more));
    assets.insert("scripts/salamander.rhai", blocks("rhai"));
    Host::on(Game::load(Plugins::stock(), assets).unwrap_or_else(|error| panic!("{error}")), "plaza", 1)
        .made_strict()
}

const DOG: &str = "[mob.cur]\nextends = 'dog'\nhealth = 200\nwander_radius = 0\nresistances = { fire = 0 }\n\
                   [spawn.cur]\nmap = 'plaza'\nmob = 'cur'\nat = [0, 0, -15]\nrespawn = 600\n";

fn cast(host: &mut Host, avatar: EntityId, spell: &str, target: EntityId) -> Option<String> {
    let refusal = host.ask(avatar, "cast", &(spell, Some(target)));
    host.run(15);
    refusal
}

fn perceives(host: &Host, watcher: EntityId, other: EntityId) -> bool {
    let me = host.sim.get::<Identity>(watcher).unwrap();
    host.sim.peek(watcher, |turn| me.perceives(turn.pose(), &turn.see(other).unwrap())).unwrap()
}

#[test]
fn a_rogue_sneaks_up_builds_points_spends_them_and_slips_away() {
    let mut host = plaza(DOG);
    let (thief, cur) = (host.join_as("thief", [0.0, 0.0, -5.0]), host.the("mob.cur"));
    cast(&mut host, thief, "hide", thief);
    assert!(host.make_for(thief, [0.0, -10.5], 60));
    host.run(30);
    assert!(host.position(cur).z == -15.0 && !perceives(&host, cur, thief), "it notices others at 7 m");
    assert_eq!(cast(&mut host, thief, "finish", cur).as_deref(), Some("not_enough_points"));
    assert!(host.make_for(thief, [0.0, -12.5], 60));
    (0..3).for_each(|_| assert_eq!(cast(&mut host, thief, "nick", cur), None));
    assert_eq!((host.buffs(thief), host.sim.get::<Pools>(thief).unwrap().points("edge")), (vec![], 3));
    assert_eq!(cast(&mut host, thief, "hide", thief).as_deref(), Some("in_a_fight"));
    cast(&mut host, thief, "finish", cur);
    assert_eq!(
        (host.blows(cur), host.sim.get::<Stats>(thief).unwrap().attribute("cunning")),
        (vec![5, 5, 5, 60], 10_000)
    );
    host.go(thief, 0, 255, Action::None, 60);
    host.cast(thief, "slip_away", None);
    host.go(thief, 0, 255, Action::None, 60);
    host.until(150, |host| host.health(cur) == 200);
}

#[test]
fn a_pet_follows_obeys_earns_its_owner_the_kill_and_comes_back_after_a_logout() {
    let mut host = plaza(DOG);
    let (ada, cur) = (host.join_as("beastmaster", [0.0, 0.0, 10.0]), host.the("mob.cur"));
    let order = |host: &mut Host, ada, order: &str, target: Option<EntityId>| {
        host.ask(ada, "order_pet", &(order, target))
    };
    assert_eq!(order(&mut host, ada, "stay", None).as_deref(), Some("no_pet"));
    host.cast(ada, "call_bear", None);
    host.run(66);
    let bear = host.the("mob.bear");
    assert_eq!(host.field(ada, "keeping.pet"), Some(Some(bear)));
    order(&mut host, ada, "stay", None);
    assert!(host.make_for(ada, [0.0, 0.0], 90) && host.position(bear).z == 10.0);
    order(&mut host, ada, "follow", None);
    host.until(40, |host| host.position(bear).z < 3.1);
    assert_eq!(order(&mut host, ada, "attack", Some(ada)).as_deref(), Some("wrong_target"));
    assert_eq!(order(&mut host, ada, "dance", None).as_deref(), Some("unknown_order"));
    order(&mut host, ada, "attack", Some(cur));
    host.until(1500, |host| host.holds(ada, "gold") == 5);
    host.run(12);
    let hurt = host.health(bear);
    assert!(hurt < 290 && host.blows(ada).is_empty());

    let ada = host.relog(ada);
    host.run(20);
    let again = host.the("mob.bear");
    assert!(again != bear && (hurt..hurt + 31).contains(&host.health(again)));
    let rival = host.join_as("rival", [1.0, 0.0, 0.0]);
    order(&mut host, ada, "passive", None);
    cast(&mut host, rival, "strike", ada);
    cast(&mut host, rival, "strike", again);
    assert!(host.blows(rival).is_empty());
    order(&mut host, ada, "defend", None);
    cast(&mut host, rival, "strike", ada);
    host.until(60, |host| !host.blows(rival).is_empty());
    order(&mut host, ada, "dismiss", None);
    host.run(60);
    assert_eq!(host.of_kind("mob.bear"), []);
}

#[test]
fn a_skill_shot_misses_or_hits_and_talents_and_ranks_make_it_stronger() {
    let mut host = plaza("[spawn.target]\nmap = 'plaza'\nmob = 'dummy'\nat = [0, 0, -15]");
    let (mut ada, dummy) = (host.join_as("archer", [0.0; 3]), host.the("mob.dummy"));
    let shoot = |host: &mut Host, ada, spell: &str, x: f32| {
        let (at, seen) = (Vec3::new(x, 0.0, -15.0), host.sim.now() as u32);
        let refusal = host.ask(ada, "cast_at", &CastAt { spell: spell.into(), at, seen });
        host.run(15);
        refusal
    };
    [("arrow", 2.0), ("arrow", 0.0), ("volley", 2.0)]
        .into_iter()
        .for_each(|it| _ = shoot(&mut host, ada, it.0, it.1));
    assert_eq!(host.ask(ada, "learn_talent", &"steady_hand").as_deref(), Some("talent_locked"));
    for (level, talents) in [(4, &["steady_hand", "steady_hand", "fire_arrow"][..]), (6, &[])] {
        let mut outfit = Outfit::default();
        outfit.level = level;
        host.tell(ada, &outfit);
        host.run(3);
        assert_eq!(host.ask(ada, "learn_talent", &"fire_arrow").as_deref(), Some("talent_locked"));
        talents.iter().for_each(|talent| assert_eq!(host.ask(ada, "learn_talent", talent), None));
        ["arrow", "fire_arrow"]
            .into_iter()
            .for_each(|spell| assert_eq!(shoot(&mut host, ada, spell, 0.0), None));
        ada = host.relog(ada);
    }
    assert_eq!(host.blows(dummy), [20, 10, 30, 20, 30, 50]);
    host.ask(ada, "reset_talents", &());
    assert_eq!(
        (shoot(&mut host, ada, "fire_arrow", 0.0).as_deref(), host.suspicions()),
        (Some("unknown_spell"), vec![])
    );
}

#[test]
fn a_boss_lays_lava_that_warns_first_and_its_death_opens_the_door() {
    let mut host = plaza(
        "[spell.doom]\nrange = 9\ndamage = { school = 'fire', min = 9999, max = 9999 }\n[avatar.god]\nextends = 'adventurer'\nhealth = 5000\nspells = ['doom']",
    );
    let (tank, far) = (host.join_as("god", [20.0, 0.0, 20.0]), host.join([12.0, 0.0, 22.0]));
    let (boss, vault) = (host.the("mob.salamander"), host.the("door.vault"));
    host.until(80, |host| !host.of_kind("hazard.lava").is_empty());
    assert_eq!(host.until(60, |host| !host.blows(far).is_empty()), 46);
    assert!(host.make_for(far, [8.0, 22.0], 29));
    host.until(150, |host| host.of_kind("hazard.lava").is_empty());
    host.until(100, |host| !host.of_kind("hazard.lava").is_empty());
    assert!(host.make_for(far, [4.0, 22.0], 40));
    assert_eq!((cast(&mut host, tank, "doom", boss), host.health(boss)), (None, 0));
    host.run(200);
    assert_eq!(
        (host.blows(far), host.of_kind("mob.dog").len(), host.of_kind("hazard.lava")),
        (vec![30], 1, vec![])
    );
    assert!(host.field::<Switch>(vault, SWITCH).unwrap().is_open && host.holds(tank, "item.vault_key") == 1);
    let tank = host.relog(tank);
    assert_eq!(host.sim.get::<Variables>(tank).unwrap().get("salamanders"), 1);

    let careless = host.join([-20.0, 0.0, 20.0]);
    host.run(35);
    assert_eq!(host.blows(careless), [8, 8]);
}

#[test]
fn a_daily_quest_pays_once_a_day_and_unlocks_the_choice_that_sells_the_key() {
    let mut host = plaza("");
    let mut ada = host.join([-8.0, 0.0, 0.0]);
    let [warden, lever, vault] =
        ["mob.warden", "device.vault_lever", "door.vault"].map(|kind| host.the(kind));
    let choices = |host: &Host| {
        Vec::from_iter(
            host.seen::<(String, Vec<(u8, String)>)>("dialogue")
                .pop()
                .unwrap()
                .1
                .1
                .into_iter()
                .map(|it| it.0),
        )
    };
    assert_eq!(host.ask(ada, "choose", &1u8).as_deref(), Some("no_such_choice"));
    host.ask(ada, "talk", &warden);
    assert_eq!((choices(&host), host.ask(ada, "choose", &0u8).as_deref()), (vec![1], Some("no_such_choice")));

    for (hours, is_offered) in [(480_005, true), (480_023, false), (480_024, true)] {
        ada = host.relog(ada);
        host.tell(ada, &Date { hours });
        assert_eq!(host.ask(ada, "accept_quest", &(warden, "rounds")).is_none(), is_offered, "{hours}");
        if is_offered {
            assert_eq!(
                host.ask(ada, "complete_quest", &(warden, "rounds")).as_deref(),
                Some("quest_not_done")
            );
            assert!(host.make_for(ada, [12.0, 4.0], 130) && host.ask(ada, "interact", &lever).is_none());
            assert!(host.make_for(ada, [8.0, 4.0], 40) && host.make_for(ada, [-8.0, 0.0], 130));
            host.command(ada, "complete_quest", &(warden, "rounds"));
            assert_eq!(
                host.ask(ada, "complete_quest", &(warden, "rounds")).as_deref(),
                Some("quest_not_done")
            );
        }
    }
    assert_eq!((host.holds(ada, "gold"), host.holds(ada, "quest.rounds")), (20, 2));

    assert!(host.make_for(ada, [8.0, 0.0], 130));
    host.until(300, |host| !host.field::<Switch>(vault, SWITCH).unwrap().is_open);
    assert_eq!(host.ask(ada, "interact", &vault).as_deref(), Some("locked"));
    assert!(!host.make_for(ada, [12.0, 0.0], 30) && host.make_for(ada, [-8.0, 0.0], 130));
    host.ask(ada, "talk", &warden);
    host.command(ada, "choose", &0u8);
    host.ask(ada, "choose", &0u8);
    assert_eq!((host.holds(ada, "gold"), host.holds(ada, "item.vault_key")), (10, 1));
    assert_eq!(host.seen::<(String, Vec<(u8, String)>)>("dialogue").pop().unwrap().1.0, "You never met me.");
    assert!(host.make_for(ada, [8.0, 0.0], 130) && host.ask(ada, "interact", &vault).is_none());
    assert!(host.make_for(ada, [12.0, 0.0], 30));
}

#[test]
fn only_those_in_its_phase_meet_the_shade_and_nobody_meets_a_game_master() {
    let mut host = plaza(DOG);
    let (ada, bo) = (host.join([-8.0, 0.0, 1.0]), host.join([-8.0, 0.0, 2.0]));
    let [warden, shade, cur] = ["mob.warden", "mob.shade", "mob.cur"].map(|kind| host.the(kind));
    host.ask(ada, "talk", &warden);
    host.ask(ada, "choose", &1u8);
    let ada = host.relog(ada);
    host.run(2);
    assert_eq!([ada, bo].map(|id| host.ask(id, "talk", &shade)), [None, Some("no_such_target".into())]);

    let master = host
        .try_join(|join| (join.at, join.holdings) = (Some(Vec3::ZERO), vec![("item.gm_cloak".into(), 1)]))
        .unwrap();
    host.ask(master, "use_item", &"gm_cloak");
    let master = host.relog(master);
    let rival = host.join_as("rival", [1.0, 0.0, 0.0]);
    assert_eq!(cast(&mut host, rival, "strike", master).as_deref(), Some("no_such_target"));
    cast(&mut host, rival, "blast", rival);
    assert!(host.make_for(master, [0.0, -14.5], 120) && perceives(&host, master, cur));
    host.run(60);
    assert!(host.blows(master).is_empty());
}

#[test]
fn the_stock_escort_waits_for_its_player_and_the_quest_can_be_done_again() {
    let mut host = Host::strict("", "highlands");
    let (ada, pilgrim) = (host.join([-12.0, 0.0, -6.0]), host.the("mob.pilgrim"));
    let bell = host.the("device.bell");
    for round in 1..=2 {
        assert_eq!(host.ask(ada, "accept_quest", &(pilgrim, "the_pilgrim")), None);
        host.ask(ada, "talk", &pilgrim);
        let brother = host.the("mob.pilgrims_brother");
        host.run(240);
        assert!((14.0..16.0).contains(&host.position(brother).distance(host.position(ada))));
        assert!(host.make_for(ada, [-26.0, 0.0], 120));
        host.until(300, |host| host.of_kind("mob.pilgrims_brother").is_empty());
        for (to, command, target) in
            [([-18.0, 8.0, 12.0], "interact", bell), ([-12.0, 0.0, -6.0], "talk", pilgrim)]
        {
            host.tell(ada, &throng_sim::Summon { to: to.into() });
            host.run(3);
            assert_eq!(host.ask(ada, command, &target), None);
        }
        assert_eq!(host.ask(ada, "complete_quest", &(pilgrim, "the_pilgrim")), None);
        assert_eq!(host.holds(ada, "gold"), 5 * round);
    }
}

#[test]
fn what_a_boss_gives_to_a_pet_goes_to_its_owner() {
    let mut host = plaza(
        "[mob.cub]\nextends = 'salamander'\nhealth = 5\n[spawn.cub]\nmap = 'plaza'\nmob = 'cub'\nat = [0, 0, -15]",
    );
    let (ada, cub) = (host.join_as("beastmaster", [0.0; 3]), host.the("mob.cub"));
    host.cast(ada, "call_bear", None);
    host.run(70);
    host.ask(ada, "order_pet", &("attack", Some(cub)));
    host.until(120, |host| host.holds(ada, "item.vault_key") == 1);
}
