//! Quests and portals.

use throng_schema::EntityId;
use throng_sim::{Game, Notice, Plugins, Summon, rules::Experience};

use crate::{
    host::{Host, assets},
    items::{CAMP, attempt, holder},
};

const ERRAND: &str = "
    [spawn.giver]
    map = 'test'
    mob = 'elder'
    at = [0, 0, -2]
    [mob.rat]
    faction = 'wildlife'
    health = 1
    corpse = 0
    [spawn.rats]
    map = 'test'
    mob = 'rat'
    at = [2, 0, 0]
    respawn = 0
    [place.yard]
    map = 'test'
    at = [20, 0, 0]
    [quest.errand]
    giver = 'elder'
    objectives = [{ kill = 'rat', count = 2 }, { gather = 'fang', count = 3 }, { talk = 'merchant' }, { reach = 'yard' }]
    reward = { gold = 10, experience = 70, items = { oak_staff = 1 } }
    [quest.sequel]
    giver = 'elder'
    requires = ['errand']
";

type Log = (Vec<(String, Vec<u32>)>, Vec<String>);
type Dialog = (String, Vec<String>, Vec<String>, Vec<String>);

fn log(host: &Host) -> Log {
    host.seen("quests").pop().unwrap().1
}

fn kill_a_rat(host: &mut Host, me: EntityId) {
    host.run(30);
    host.zap(me, "strike", host.of_kind("mob.rat")[0]);
    host.run(2);
}

/// One who has done all of the errand, and has yet to hand it in.
fn errand(fangs: i64) -> (Host, EntityId, EntityId) {
    let mut host = Host::new(&format!("{CAMP}{ERRAND}"));
    let me = holder(&mut host, "pauper", [0.0; 3], &[("item.fang", fangs), ("item.hide", 1)]);
    host.tick();
    let [elder, merchant] = ["mob.elder", "mob.merchant"].map(|kind| host.of_kind(kind)[0]);
    kill_a_rat(&mut host, me);
    assert_eq!(
        attempt(&mut host, me, "accept_quest", &(elder, "sequel")).unwrap(),
        "you are not ready for that quest"
    );
    assert_eq!(
        attempt(&mut host, me, "accept_quest", &(merchant, "errand")).unwrap(),
        "they know of no such quest"
    );
    assert_eq!(attempt(&mut host, me, "accept_quest", &(elder, "errand")), None);
    assert_eq!(log(&host).0[0].1, [0, 3, 0, 0]);
    (0..3).for_each(|_| kill_a_rat(&mut host, me));
    attempt(&mut host, me, "talk", &merchant);
    assert_eq!(
        attempt(&mut host, me, "complete_quest", &(elder, "errand")).unwrap(),
        "that quest is not done"
    );
    for x in [18.0, 0.0] {
        host.tell(me, &Summon { to: [x, 0.0, 0.0].into() });
        host.run(3);
    }
    assert_eq!(log(&host).0[0].1, [2, 3, 1, 1]);
    (host, me, elder)
}

#[test]
fn a_quest_counts_each_kind_of_objective_pays_once_and_opens_the_next() {
    let (mut host, me, elder) = errand(3);
    attempt(&mut host, me, "talk", &elder);
    let (_, (_, offers, completes, _)) = host.seen::<Dialog>("dialog").pop().unwrap();
    assert_eq!((offers, completes), (vec!["strays".to_owned()], vec!["errand".to_owned()]));
    for _ in 0..5 {
        (0..2).for_each(|_| host.command(me, "complete_quest", &(elder, "errand")));
        host.command(me, "abandon_quest", &"errand");
        host.command(me, "accept_quest", &(elder, "errand"));
        host.tick();
    }
    let held = ["gold", "item.fang", "item.oak_staff", "quest.errand"].map(|asset| host.holds(me, asset));
    assert_eq!((held, host.sim.get::<Experience>(me).unwrap().points()), ([10, 0, 1, 1], 70));
    assert_eq!(log(&host), (vec![], vec!["errand".to_owned()]));
    assert_eq!(attempt(&mut host, me, "accept_quest", &(elder, "sequel")), None);
}

#[test]
fn a_reward_that_does_not_fit_changes_nothing() {
    let (mut host, me, elder) = errand(4);
    assert_eq!(attempt(&mut host, me, "complete_quest", &(elder, "errand")).unwrap(), "your bags are full");
    assert_eq!((host.holds(me, "item.fang"), log(&host).0.len()), (4, 1));
}

#[test]
fn progress_is_saved_and_a_quest_committed_after_the_last_save_still_pays_its_experience() {
    let (mut host, me, _) = errand(3);
    let saved = host.leave(me);
    for (holdings, points, active) in
        [(("item.fang", 2), 0, vec![vec![2, 2, 1, 1]]), (("quest.errand", 1), 70, vec![])]
    {
        let holdings = vec![(holdings.0.to_owned(), holdings.1)];
        let me = host.try_join(|join| (join.saved, join.holdings) = (Some(saved.clone()), holdings)).unwrap();
        assert_eq!(host.sim.get::<Experience>(me).unwrap().points(), points);
        assert_eq!(log(&host).0.into_iter().map(|quest| quest.1).collect::<Vec<_>>(), active);
    }
}

#[test]
fn progress_follows_its_objective_when_a_reload_reorders_them() {
    let (mut host, ..) = errand(3);
    host.reload(&format!(
        "{CAMP}{}",
        ERRAND.replace("[{ kill = 'rat', count = 2 },", "[{ kill = 'dog' }, { kill = 'rat', count = 5 },")
    ));
    host.tick();
    assert_eq!(log(&host).0[0].1, [0, 2, 3, 1, 1]);
}

/// `q0` to `q{count - 1}`, each with these fields.
fn quests(count: usize, fields: impl Fn(usize) -> String) -> String {
    (0..count).map(|n| format!("quest.q{n} = {{ giver = 'merchant', {} }}\n", fields(n))).collect()
}

fn refusal(content: &str) -> Option<String> {
    Game::load(Plugins::stock(), assets(content)).err().map(|error| error.to_string())
}

#[test]
fn a_circle_of_quests_is_refused_wherever_it_lies_and_however_long_it_is() {
    // Each requires the two before it, so a search that forgot where it had been would never end.
    let story = quests(5000, |n| {
        format!("requires = {:?}", Vec::from_iter((n.saturating_sub(2)..n).map(|n| format!("q{n}"))))
    });
    assert_eq!(refusal(&story), None);
    let pair = "quest.egg = { giver = 'elder', requires = ['hen', 'q4999'] }\n\
        quest.hen = { giver = 'elder', requires = ['egg', 'q4999'] }";
    let error = refusal(&format!("{story}{pair}")).unwrap();
    let is_named = error.ends_with("egg -> hen -> egg") || error.ends_with("hen -> egg -> hen");
    assert!(is_named && error.starts_with("content/test.toml:500") && error.lines().count() == 1, "{error}");

    let ring = |count| refusal(&quests(count, |n| format!("requires = ['q{}']", (n + 1) % count))).unwrap();
    assert!(
        ring(1).ends_with("quest.q0.requires: it goes round in a circle, so nobody could begin: q0 -> q0")
    );
    assert!(ring(5000).contains(" -> 4992 more -> "));
}

#[test]
fn more_offers_at_once_than_a_dialog_holds_are_refused() {
    assert_eq!(refusal(&quests(20, |_| "level = 1".into())), None);
    let error = refusal(&quests(21, |_| "level = 1".into())).unwrap();
    assert!(error.contains("mob.merchant would offer 21 quests at once, and the limit is 20"), "{error}");
}

#[test]
fn offers_that_only_some_players_have_too_many_of_are_reported_in_play() {
    let offers = quests(21, |n| format!("requires = [{}]", if n == 0 { "'q1'" } else { "" }));
    let extra = "quest.extra = { giver = 'merchant', requires = ['q1'] }";
    let mut host = Host::new(&format!("{offers}{extra}\n{CAMP}"));
    for (done, reports) in [(&[][..], 0), (&[("quest.q1", 1)][..], 1)] {
        let me = holder(&mut host, "pauper", [0.0; 3], done);
        let merchant = host.of_kind("mob.merchant")[0];
        assert_eq!(attempt(&mut host, me, "talk", &merchant), None);
        let dialog: Dialog = host.seen("dialog").pop().unwrap().1;
        assert_eq!((dialog.1.len(), crate::scripts::warnings(&host).len()), (20, reports));
    }
}

#[test]
fn a_portal_takes_those_who_stand_by_it_and_are_not_in_a_fight() {
    let mut host = Host::new("[portal.gate]\nmap = 'test'\nat = [0, 0, 2]\nto = 'crypt'\narrive = [0, 0, 3]");
    let [me, far, rival] = [("adventurer", 0.0), ("adventurer", 9.0), ("rival", 1.0)]
        .map(|(class, x)| host.join_as(class, [x, 0.0, 0.0]));
    let gate = host.of_kind("portal.gate")[0];
    assert_eq!(attempt(&mut host, far, "travel", &gate).unwrap(), "out of range");
    assert_eq!(attempt(&mut host, me, "travel", &rival).unwrap(), "that is no portal");
    host.zap(rival, "strike", me);
    assert_eq!(attempt(&mut host, me, "travel", &gate).unwrap(), "you are in a fight");
    host.run(150);
    assert_eq!(attempt(&mut host, me, "travel", &gate), None);
    assert_eq!(
        host.notices.last(),
        Some(&Notice::Travel { avatar: me, map: "crypt".into(), at: Some([0.0, 0.0, 3.0].into()) })
    );
}

#[test]
fn talking_to_the_giver_counts_only_as_reporting_back() {
    let quest = "[quest.report]\ngiver = 'elder'\nobjectives = [{ talk = 'elder' }, { kill = 'rat' }]";
    let mut host = Host::new(&format!("{CAMP}{ERRAND}{quest}"));
    let me = holder(&mut host, "pauper", [0.0; 3], &[]);
    host.tick();
    let elder = host.of_kind("mob.elder")[0];
    assert_eq!(attempt(&mut host, me, "accept_quest", &(elder, "report")), None);
    attempt(&mut host, me, "talk", &elder);
    assert_eq!(log(&host).0[0].1, [0, 0]);
    kill_a_rat(&mut host, me);
    attempt(&mut host, me, "talk", &elder);
    assert_eq!(log(&host).0[0].1, [1, 1]);
}
