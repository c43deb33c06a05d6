use throng_runtime::Address;
use throng_runtime::bus::Subject;
use throng_runtime::threads::lock;
use throng_social::limits::{INVITATION, LEADER_AWAY, MEMBER_AWAY};
use throng_social::party::{PARTY, Party};
use throng_social::relay::PartyInvited;

use super::company::Company;

fn gather(company: &mut Company, members: &[usize]) {
    for &guest in &members[1..] {
        company.send(members[0], "party_invite", &company.name(guest));
        company.send(guest, "party_accept", &company.name(members[0]));
    }
}

/// The members that it was last shown, the leader first. Its avatar must be enlisted in the same party.
#[track_caller]
fn shown(company: &mut Company, who: usize) -> Vec<usize> {
    let party = company.take::<Party>(who).pop().expect("it was shown no party");
    let enlisted = company.world.field::<u64>(company.members[who].client, "party.id");
    assert_eq!(enlisted, Some(party.id).filter(|&id| id != 0));
    assert_eq!(party.leader, party.members.first().map(|it| it.name.clone()).unwrap_or_default());
    let number = |name| company.members.iter().position(|member| member.name == name).unwrap();
    party.members.into_iter().map(|member| number(member.name)).collect()
}

#[test]
fn players_on_different_channels_form_lead_and_leave_a_party() {
    let mut company = Company::new(4, 1);
    company.send(0, "party_invite", &company.name(3));
    assert_eq!(company.take::<PartyInvited>(3), [PartyInvited { from: company.name(0), seconds: 60 }]);
    company.send(3, "party_decline", &company.name(0));
    assert_eq!(company.heard(), [(0, format!("{} has declined your invitation", company.name(3)))]);
    assert_eq!(company.attempt(3, "party_accept", &company.name(0)).unwrap(), "that invitation has lapsed");

    gather(&mut company, &[0, 1, 2, 3]);
    assert_eq!(shown(&mut company, 1), [0, 1, 2, 3]);
    company.send(0, "party_promote", &company.name(2));
    company.send(2, "party_kick", &company.name(3));
    assert_eq!([0, 3].map(|who| shown(&mut company, who)), [&[2, 0, 1][..], &[]]);
    company.send(2, "party_leave", &());
    assert_eq!(shown(&mut company, 1), [0, 1]);
    company.send(1, "party_leave", &());
    assert!((0..3).all(|who| shown(&mut company, who).is_empty()));
}

#[test]
fn only_the_leader_rules_and_only_the_invited_join() {
    let mut company = Company::new(7, 7);
    gather(&mut company, &[0, 1, 2, 3]);
    for (who, command, whom, reason) in [
        (1, "party_invite", 4, "only the leader can invite"),
        (1, "party_kick", 2, "only the leader can do that"),
        (1, "party_promote", 1, "only the leader can do that"),
        (0, "party_kick", 4, "nobody of that name is in the party"),
        (4, "party_accept", 0, "that invitation has lapsed"),
        (4, "party_invite", 1, "that player is in a party"),
        (4, "party_invite", 4, "that is you"),
    ] {
        assert_eq!(company.attempt(who, command, &company.name(whom)).as_deref(), Some(reason));
    }
    company.send(0, "party_invite", &company.name(6));
    company.world.run(INVITATION.as_secs_f64());
    assert_eq!(company.attempt(6, "party_accept", &company.name(0)).unwrap(), "that invitation has lapsed");
    // Two are invited to the last place.
    company.send(0, "party_invite", &company.name(5));
    gather(&mut company, &[0, 4]);
    assert_eq!(company.attempt(5, "party_accept", &company.name(0)).unwrap(), "the party is full");
}

#[test]
fn a_party_survives_a_change_of_map_a_reconnect_and_a_fault() {
    let mut company = Company::new(2, 2);
    gather(&mut company, &[0, 1]);
    let avatar = company.world.seat(company.members[1].client).1;
    assert_eq!(company.take::<Party>(0).pop().unwrap().members[1].avatar, Some(avatar));
    company.take::<Party>(1);
    company.teleport(1, "meadow", None);
    assert_eq!(shown(&mut company, 1), [0, 1]);
    company.world.run(2.0);
    let member = company.take::<Party>(0).pop().unwrap().members.remove(1);
    assert_eq!((member.online, &*member.map, member.avatar), (true, "meadow", None));

    company.drop_line(1);
    company.world.run(2.5);
    assert!(!company.take::<Party>(0).pop().unwrap().members[1].online);
    company.come_back(1);
    assert_eq!(shown(&mut company, 1), [0, 1]);
    company.world.command(company.members[1].client, super::game::FAIL, &());
    company.world.run(0.5);
    assert_eq!(shown(&mut company, 1), [0, 1]);
}

#[test]
fn a_party_survives_the_death_of_its_service_and_of_the_realm() {
    let mut company = Company::new(3, 1);
    gather(&mut company, &[1, 0, 2]);
    let id = company.take::<Party>(0).pop().unwrap().id;
    company.world.kill(PARTY);
    company.world.run(6.0);
    assert_eq!(company.take::<Party>(0), []);
    company.send(1, "party_kick", &company.name(2));
    assert_eq!(shown(&mut company, 0), [1, 0]);

    company.world = company.world.restart();
    for who in 0..3 {
        company.dial(who);
        company.come_back(who);
    }
    assert_eq!([0, 2].map(|who| shown(&mut company, who)), [&[1, 0][..], &[]]);
    assert_eq!(company.take::<Party>(1).pop().unwrap().id, id);
}

#[test]
fn a_change_is_not_shown_until_it_is_stored() {
    let mut company = Company::new(3, 3);
    gather(&mut company, &[0, 1, 2]);
    company.take::<Party>(0);
    *lock(&company.world.disk.broken) = true;
    company.send(2, "party_leave", &());
    company.world.run(5.0);
    assert_eq!(company.take::<Party>(0), []);
    assert!(company.attempt(1, "party_leave", &()).unwrap().contains("waiting for the store"));
    company.send(0, "chat", &("party", "still here"));
    *lock(&company.world.disk.broken) = false;
    company.world.run(2.0);
    assert_eq!(shown(&mut company, 0), [0, 1]);
}

#[test]
fn a_map_that_missed_the_news_catches_up() {
    let mut company = Company::new(2, 1);
    gather(&mut company, &[0, 1]);
    company.world.lose(|it| it.subject == Subject::Tell("map.memberships".into()));
    company.send(0, "party_leave", &());
    assert_eq!(shown(&mut company, 1), [0, 1]);
    company.world.lose(|_| false);
    company.world.run(2.5);
    assert!(shown(&mut company, 1).is_empty());
}

#[test]
fn an_absent_leader_is_replaced_and_later_dropped() {
    let mut company = Company::new(3, 3);
    gather(&mut company, &[0, 1, 2]);
    company.world.hang_up(company.members[0].client);
    company.world.run(LEADER_AWAY.as_secs_f64() + 3.0);
    assert_eq!(shown(&mut company, 2), [1, 0, 2]);
    company.world.run((MEMBER_AWAY - LEADER_AWAY).as_secs_f64());
    assert_eq!(shown(&mut company, 2), [1, 2]);
}

#[test]
fn the_balancer_gives_a_party_one_copy_of_a_groups_map_even_after_its_own_death() {
    let mut company = Company::new(3, 5);
    gather(&mut company, &[0, 1]);
    company.teleport(0, "crypt", None);
    company.world.kill(Address::BALANCER);
    company.world.run(12.0);
    company.teleport(2, "crypt", None);
    company.teleport(1, "crypt", None);
    assert!(company.map(0) == company.map(1) && company.map(0) != company.map(2));
}

#[test]
fn a_party_shares_the_experience_and_the_loot_of_a_kill() {
    let mut company = Company::new(3, 3);
    (0..3).for_each(|who| company.teleport(who, "larder", None));
    gather(&mut company, &[0, 1]);
    let clients = [0, 1, 2].map(|who| company.members[who].client);
    let ham = {
        let (shell, kind) = (lock(&company.world.shell), throng_schema::encode("mob.ham").to_vec());
        let mut entities = shell.mirrors.values().flat_map(|mirror| &mirror.entities);
        *entities.find(|(_, entity)| entity.fields.values().any(|value| *value == kind)).unwrap().0
    };
    company.world.command(clients[0], "cast", &("strike", Some(ham)));
    company.world.run(1.0);
    let experience = clients.map(|client| company.world.field::<u64>(client, "experience.points").unwrap());
    assert_eq!(experience, [15, 15, 0]);
    // The stranger grabs first.
    for who in [2, 1] {
        company.world.command(clients[who], "loot", &ham);
        company.world.run(0.5);
    }
    let goods = super::company::goods;
    let holdings = [0, 1, 2].map(|who| company.holdings(who));
    assert_eq!(holdings[0], goods([("gold", 4)]));
    assert_eq!(holdings[1], super::company::goods([("gold", 4), (super::company::PEBBLE, 1)]));
    assert!(holdings[2].is_empty());
}
