//! The group finder, arenas and raids.

use throng_social::finder::{ArenaResult, Status};
use throng_social::limits::MATCH_PATIENCE;
use throng_social::party::{PARTY, Party, PartyRules};

use super::company::Company;

const NO_ROLE: &[&str] = &[];

fn status(company: &mut Company, who: usize) -> (String, String) {
    company.take::<Status>(who).pop().map(|it| (it.state, it.role)).unwrap_or_default()
}

fn map_of(company: &Company, who: usize) -> String {
    company.world.map(company.members[who].client)
}

/// The team, and whether it may fight.
fn side(company: &Company, who: usize) -> Option<(u64, bool)> {
    let rivalry = company.world.field::<(u64, u64, bool)>(company.members[who].client, "identity.rivalry");
    rivalry.map(|(_, team, pvp)| (team, pvp))
}

fn meet_in_the_ring(company: &mut Company, arena: &str) {
    let all = 0..company.members.len();
    all.clone().for_each(|who| company.send(who, "finder_join", &(arena, NO_ROLE)));
    company.world.run(1.2);
    all.clone().for_each(|who| company.send(who, "finder_accept", &()));
    company.world.run(2.0);
    assert!(all.into_iter().all(|who| map_of(company, who) == "ring" && company.map(who) == company.map(0)));
}

#[test]
fn strangers_are_matched_by_role_and_one_who_is_silent_is_replaced() {
    let mut company = Company::at_market_with(6, &[]);
    assert_eq!(company.errand(0, "finder_join", &("dungeon.crypt", &["bard"][..])).unwrap(), "no_such_role");
    assert_eq!(
        company.errand(0, "finder_join", &("dungeon.moon", &["tank"][..])).unwrap(),
        "no_such_activity"
    );
    for (who, roles) in
        [&["tank", "healer"][..], &["tank"], &["damage"], &["damage"], &["damage"], &["damage"]]
            .iter()
            .enumerate()
    {
        company.send(who, "finder_join", &("dungeon.crypt", roles));
        company.world.run(1.0);
    }
    let roles =
        [0, 1, 4, 5].map(|who| status(&mut company, who)).map(|(state, role)| format!("{state} {role}"));
    assert_eq!(roles, ["ready healer", "ready tank", "ready damage", "waiting "]);
    (0..4).for_each(|who| company.send(who, "finder_accept", &()));
    company.world.run(MATCH_PATIENCE.as_secs_f64());
    assert_eq!([4, 5].map(|who| status(&mut company, who).0), ["none", "ready"]);

    let group = [0, 1, 2, 3, 5];
    group.into_iter().for_each(|who| company.send(who, "finder_accept", &()));
    company.world.run(3.0);
    for who in group {
        assert_eq!((&*map_of(&company, who), company.map(who)), ("crypt", company.map(0)));
        assert_eq!(company.take::<Party>(who).pop().unwrap().members.len(), 5);
        assert_eq!(company.take::<PartyRules>(who).pop().unwrap().loot, "need_greed");
    }
    assert_eq!(map_of(&company, 4), "plaza");
}

#[test]
fn a_party_meets_two_strangers_in_the_ring_and_stays_a_party() {
    let mut company = Company::at_market_with(4, &[]);
    company.does(0, "party_invite", &company.name(1));
    company.send(1, "party_accept", &company.name(0));
    assert_eq!(company.errand(0, "finder_join", &("arena.singles", NO_ROLE)).unwrap(), "party_full");
    meet_in_the_ring(&mut company, "arena.doubles");
    assert_eq!(side(&company, 0), None, "nobody fights before the countdown ends");
    company.world.run(5.0);
    let [a, b, c, d] = [0, 1, 2, 3].map(|who| side(&company, who).unwrap());
    assert!(a == b && c == d && a != c && a.1 && c.1);
    assert_eq!(company.errand(0, "finder_leave", &()).unwrap(), "in_match");

    company.world.hang_up(company.members[2].client);
    company.world.run(1.0);
    assert_eq!(company.take::<ArenaResult>(0), []);
    company.teleport(3, "plaza", None);
    company.world.run(5.0);
    for (who, outcome, change) in [(0, "won", 16), (1, "won", 16), (3, "lost", -16)] {
        let result =
            ArenaResult { arena: "doubles".into(), outcome: outcome.into(), rating: 1500 + change, change };
        assert_eq!(company.take::<ArenaResult>(who), [result]);
    }
    assert_eq!([0, 2].map(|who| company.stored(who).get("currency.laurel").copied()), [Some(2), None]);
    assert_eq!(
        (company.stored(2)["score.doubles"], &*map_of(&company, 0), side(&company, 0)),
        (1484, "meadow", None)
    );
    assert_eq!(company.take::<Party>(0).pop().unwrap().members.len(), 2);
}

#[test]
fn a_bout_is_won_by_a_kill() {
    let mut company = Company::at_market_with(2, &[]);
    meet_in_the_ring(&mut company, "arena.singles");
    company.world.run(5.0);
    company.world.command(company.members[1].client, super::game::PERISH, &());
    company.world.run(5.0);
    assert_eq!([0, 1].map(|who| company.take::<ArenaResult>(who).remove(0).outcome), ["won", "lost"]);
    assert_eq!([0, 1].map(|who| map_of(&company, who)), ["meadow"; 2]);
}

#[test]
fn time_running_out_is_a_draw_and_nobody_stays_in_the_ring_when_its_service_dies() {
    let mut company = Company::at_market_with(2, &[]);
    meet_in_the_ring(&mut company, "arena.singles");
    company.world.run(30.0);
    assert_eq!([0, 1].map(|who| company.take::<ArenaResult>(who).remove(0).outcome), ["draw"; 2]);
    meet_in_the_ring(&mut company, "arena.singles");
    company.kill(PARTY);
    company.world.run(75.0);
    assert_eq!(
        [0, 1].map(|who| (map_of(&company, who), company.stored(who)["score.singles"])),
        [(); 2].map(|()| ("meadow".into(), 1500))
    );
}

#[test]
fn a_raid_takes_forty_and_outlives_its_service() {
    let mut company = Company::with(41, &[]);
    for guest in 1..41 {
        let refusal = company.attempt(0, "party_invite", &company.name(guest));
        assert_eq!(refusal.is_some(), guest == 5 || guest == 40, "{guest}");
        if guest == 5 {
            assert!(company.attempt(1, "party_raid", &true).is_some());
            company.send(0, "party_raid", &true);
            company.send(0, "party_loot", &"round_robin");
            company.kill(PARTY);
            company.world.run(3.0);
            company.send(0, "party_invite", &company.name(guest));
        }
        company.attempt(guest, "party_accept", &company.name(0));
        company.world.run(1.9);
    }
    assert_eq!(company.take::<Party>(39).pop().unwrap().members.len(), 40);
    assert_eq!(
        company.take::<PartyRules>(39).pop(),
        Some(PartyRules { raid: true, loot: "round_robin".into() })
    );
    assert_eq!(
        company.attempt(0, "party_raid", &false).unwrap(),
        "the raid has too many members for a party"
    );
}
