//! Round robin, need and greed, and lockouts.

use throng_schema::EntityId;
use throng_sim::{
    Date, Enlist, Key,
    rules::{Damage, Experience, LootMethod},
};

use crate::{gear::pieces, host::Host, items::holder};

const LARDER: &str = "
    mob.ham = { extends = 'dog', health = 1, passive = true, wander_radius = 0, loot = 'ham', corpse = 100 }
    loot.ham = { items = [{ item = 'fang' }, { item = 'copper_blade' }] }
    spawn.hams = { map = 'test', mob = 'ham', at = [0, 0, 1], radius = 1, count = 6, respawn = 600 }
    mob.roast = { extends = 'ham', boss = true, lockout_days = 7, currencies = { laurel = 300 }, scores = { champions = 2 } }
    spawn.roasts = { extends = 'hams', mob = 'roast', count = 3 }
";

fn party(method: LootMethod) -> (Host, [EntityId; 3]) {
    let mut host = Host::strict(LARDER, "test");
    let members = [-1.0, 0.0, 1.0].map(|x| holder(&mut host, "adventurer", [x, 0.0, 0.0], &[]));
    for member in members {
        host.tell(member, &Enlist { party: Some(7) });
        host.tell(member, &method);
    }
    host.run(3);
    (host, members)
}

fn kill(host: &mut Host, killer: EntityId, mobs: &[EntityId]) {
    mobs.iter().for_each(|&mob| host.tell(mob, &Damage::new(killer, Key::new("physical"), 99)));
    host.run(8);
}

#[test]
fn corpses_that_fall_together_go_round_evenly() {
    let (mut host, members) = party(LootMethod::RoundRobin);
    let hams = host.of_kind("mob.ham");
    kill(&mut host, members[0], &hams);
    for ham in hams {
        members.iter().for_each(|&member| _ = host.ask(member, "loot", &ham));
    }
    assert_eq!(members.map(|it| (host.holds(it, "item.fang"), pieces(&host, it).len())), [(2, 2); 3]);
}

#[test]
fn need_beats_greed_a_first_answer_stands_and_silence_passes() {
    let (mut host, [greedy, needy, silent]) = party(LootMethod::NeedGreed);
    let (hams, stranger) = (host.of_kind("mob.ham"), holder(&mut host, "adventurer", [0.0; 3], &[]));
    kill(&mut host, greedy, &hams[..1]);
    let prize = host.the("item.copper_blade");
    assert_eq!(host.seen::<(EntityId, String, u32, u32)>("loot_roll").len(), 3);
    for (who, choice) in [(greedy, "greed"), (greedy, "need"), (needy, "need"), (stranger, "need")] {
        assert_eq!(host.ask(who, "roll", &(prize, choice)), None);
    }
    assert_eq!(host.ask(greedy, "loot", &prize).unwrap(), "not_yours");
    let offers = |host: &Host, who| {
        host.seen::<(EntityId, String, u32, u32)>("loot_roll").iter().filter(|it| it.0 == who).count()
    };
    let before = [greedy, silent].map(|who| offers(&host, who));
    [greedy, silent].into_iter().for_each(|who| _ = host.ask(who, "refresh", &()));
    host.until(60, |host| offers(host, silent) > before[1]);
    assert_eq!(offers(&host, greedy), before[0], "only an open roll is offered again");
    host.until(46 * 30, |host| host.of_kind("item.copper_blade").is_empty());
    assert_eq!([greedy, needy, silent, stranger].map(|it| pieces(&host, it).len()), [0, 1, 0, 0]);
    let told = host.seen::<(EntityId, String, String, String, u32)>("loot_rolled");
    assert!(told.len() == 3 && told.iter().all(|it| it.1.3 == "need"), "{told:?}");
}

#[test]
fn a_prize_waits_for_a_winner_whose_bags_are_full() {
    let (mut host, [first, second, third]) = party(LootMethod::NeedGreed);
    host.tell(
        first,
        &throng_sim::Proposal {
            deal: 1,
            changes: vec![("item.iron_sword".into(), 16)],
            reason: "grant".into(),
        },
    );
    let hams = host.of_kind("mob.ham");
    kill(&mut host, first, &hams[..1]);
    let prize = host.the("item.copper_blade");
    host.command(second, "roll", &(prize, "pass"));
    host.command(third, "roll", &(prize, "pass"));
    assert_eq!(host.ask(first, "roll", &(prize, "greed")).unwrap(), "bags_full");
    assert_eq!(host.ask(second, "loot", &prize).unwrap(), "not_yours");
    host.ask(first, "drop", &("iron_sword", 1u32));
    assert_eq!((host.ask(first, "loot", &prize), pieces(&host, first).len()), (None, 1));
}

#[test]
fn a_boss_pays_once_in_its_period_whatever_logouts_come_between() {
    let mut host = Host::strict(LARDER, "test");
    let me = holder(&mut host, "adventurer", [0.0; 3], &[]);
    host.run(3);
    let (roasts, day) = (host.of_kind("mob.roast"), 7 * 3000 - 2);
    let earned = |host: &Host, me| {
        let experience = host.sim.get::<Experience>(me).unwrap().points() as i64;
        [
            host.holds(me, "gold"),
            experience,
            host.holds(me, "currency.laurel"),
            host.holds(me, "score.champions"),
        ]
    };
    host.tell(me, &Date { hours: day * 24 });
    kill(&mut host, me, &roasts[..1]);
    assert_eq!((earned(&host, me), host.ask(me, "loot", &roasts[0])), ([5, 20, 300, 2], None));

    let me = host.relog(me);
    host.tell(me, &Date { hours: (day + 7) * 24 - 1 });
    host.run(2);
    assert_eq!(host.seen::<Vec<(String, u32)>>("lockouts").pop().unwrap().1, [("roast".into(), 1)]);
    kill(&mut host, me, &roasts[1..2]);
    assert_eq!(
        (earned(&host, me), host.ask(me, "loot", &roasts[1]).unwrap()),
        ([5, 20, 300, 2], "no_loot".into())
    );

    host.tell(me, &Date { hours: (day + 7) * 24 });
    host.run(2);
    kill(&mut host, me, &roasts[2..]);
    assert_eq!((earned(&host, me), host.ask(me, "loot", &roasts[2])), ([10, 40, 500, 4], None));
}
