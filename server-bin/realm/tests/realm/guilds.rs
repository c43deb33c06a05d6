use throng_social::guild::{Bank, Guild, Log, Roster};
use throng_store::internal::Delete;

use super::company::{Company, goods};
use super::market::{BLADE, STORE, good};

/// Member 0 leads the others, who are officers, and the blade is in the bank.
fn guild(count: usize) -> Company {
    let mut company = Company::at_market(count);
    company.does(0, "guild_found", &" Night  Watch");
    for who in 1..count {
        company.does(0, "guild_invite", &company.name(who));
        company.does(who, "guild_accept", &"night watch");
        company.does(0, "guild_assign", &(company.name(who), 1u32));
    }
    company.grant(0, BLADE, 1).unwrap();
    company.does(0, "guild_deposit", &good(BLADE, 1));
    company
}

fn log(company: &mut Company) -> Vec<(String, i64)> {
    company.look::<Log>(0, "guild_bank_open", &()).entries.into_iter().map(|it| (it.who, it.amount)).collect()
}

#[test]
fn each_rank_may_do_just_what_the_leader_has_allowed() {
    let mut company = guild(3);
    let [leader, officer, recruit] = [0, 1, 2].map(|who| company.name(who));
    company.does(0, "guild_define_rank", &(3u32, "Recruit", &["deposit"][..]));
    company.does(1, "guild_motd", &"<i>raid</i> at eight");
    assert_eq!(company.errand(1, "guild_kick", &recruit).unwrap(), "not_permitted", "they are of one rank");
    company.does(0, "guild_assign", &(&recruit, 3u32));
    let refusals = [
        company.errand(1, "guild_assign", &(&recruit, 1u32)),
        company.errand(1, "guild_assign", &(&leader, 3u32)),
        company.errand(1, "guild_define_rank", &(1u32, "Boss", &["kick"][..])),
        company.errand(2, "guild_withdraw", &good(BLADE, 1)),
        company.errand(2, "guild_kick", &officer),
        company.errand(2, "guild_motd", &""),
        company.errand(2, "chat", &("guild", "hi")),
        company.errand(0, "guild_leave", &()),
    ];
    assert_eq!(refusals.map(Option::unwrap), ["not_permitted"; 8]);
    assert_eq!(
        company.errand(0, "guild_define_rank", &(5u32, "Gap", &["speak"][..])).unwrap(),
        "no_such_rank"
    );
    company.does(0, "guild_assign", &(&officer, 0u32));

    let Guild { name, motd, rank, ranks, .. } = company.look(0, "guild_open", &());
    assert_eq!(
        (&*name, &*motd, rank, &*ranks[3].name),
        ("Night Watch", "<i>raid</i> at eight", 1, "Recruit")
    );
    let roster =
        company.take::<Roster>(0).remove(0).members.into_iter().map(|it| (it.name, it.rank, it.online));
    assert_eq!(Vec::from_iter(roster), [(officer, 0, true), (leader, 1, true), (recruit, 3, true)]);
    company.close();
}

#[test]
fn a_guild_is_joined_by_invitation_and_only_its_members_hear_it() {
    let mut company = Company::at_market(3);
    company.does(0, "guild_found", &"Night Watch");
    assert_eq!(company.errand(1, "guild_found", &"NIGHT WATCH").unwrap(), "name_taken");
    assert_eq!(company.errand(1, "guild_found", &"<b>").unwrap(), "bad_name");
    assert_eq!(company.errand(0, "guild_found", &"Day Watch").unwrap(), "in_guild");
    assert_eq!(company.errand(1, "guild_accept", &"Night Watch").unwrap(), "lapsed");
    company.does(0, "guild_invite", &company.name(1));
    assert_eq!(company.look::<Guild>(1, "guild_open", &()).invitations, ["Night Watch"]);
    company.does(1, "guild_accept", &"Night Watch");
    company.send(1, "chat", &("guild", "hi"));
    assert_eq!(company.heard(), [(0, "hi".into()), (1, "hi".into())]);
    company.does(0, "guild_kick", &company.name(1));
    company.send(0, "chat", &("guild", "gone"));
    assert_eq!(company.heard(), [(0, "gone".into())]);

    company.does(0, "guild_deposit", &good("gold", 5));
    assert_eq!(company.errand(0, "guild_leave", &()).unwrap(), "not_empty");
    company.does(0, "guild_withdraw", &good("gold", 5));
    company.does(0, "guild_leave", &());
    company.does(2, "guild_found", &"Night Watch");
    assert_eq!([0, 1, 2].map(|who| company.holdings(who)["gold"]), [900, 1000, 900]);
    company.close();
}

#[test]
fn of_two_officers_who_take_the_last_item_one_gets_it() {
    let mut company = guild(3);
    [1, 2].into_iter().for_each(|who| company.post(who, "guild_withdraw", &good(BLADE, 1)));
    company.world.run(0.3);
    let mut ends = [1, 2].map(|who| (company.verdict(who), company.holdings(who), company.name(who)));
    ends.sort();
    let [(None, winners, winner), (Some(code), losers, _)] = ends else { panic!("{ends:?}") };
    assert_eq!(
        (winners, &*code, losers),
        (goods([("gold", 1000), (BLADE, 1)]), "not_held", goods([("gold", 1000)]))
    );
    assert_eq!(log(&mut company), [(winner, -1), (company.name(0), 1)]);
    company.close();
}

#[test]
fn a_member_who_is_expelled_while_withdrawing_has_the_goods_and_a_line_in_the_log_or_neither() {
    let outcomes = [0.0, 0.01, 0.02, 0.03, 0.04, 0.1].map(|head_start| {
        let mut company = guild(2);
        company.post(1, "guild_withdraw", &good(BLADE, 1));
        company.world.run(head_start);
        company.does(0, "guild_kick", &company.name(1));
        let denied = company.verdict(1);
        let (has_it, lines) = (company.holdings(1).contains_key(BLADE), log(&mut company).len());
        let in_bank = company.take::<Bank>(0).remove(0).goods.len();
        assert!(matches!(
            (denied.as_deref(), has_it, lines, in_bank),
            (None, true, 2, 0) | (Some("no_guild"), false, 1, 1)
        ));
        company.close();
        has_it
    });
    assert!(outcomes.contains(&true) && outcomes.contains(&false), "{outcomes:?}");
}

#[test]
fn an_officer_leads_once_the_leader_is_deleted() {
    let mut company = guild(2);
    let Delete(account, heir) = company.add_character(0, "Heir");
    company.world.hang_up(company.members[0].client);
    company.world.run(40.0);
    let choose = throng_store::internal::Choose(account, throng_store::internal::Choice::Known(heir));
    company.world.call(STORE, choose).unwrap().unwrap();
    assert!(company.world.call(STORE, Delete(account, company.members[0].character)).unwrap().is_some());
    let Guild { rank, size, .. } = company.look(1, "guild_open", &());
    assert_eq!((rank, size), (0, 1));
    company.does(1, "guild_withdraw", &good(BLADE, 1));
    company.close();
}
