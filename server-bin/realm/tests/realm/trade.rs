use throng_runtime::threads::lock;
use throng_social::relay::{TradeRequested, TradeWithdrawn};
use throng_social::trade::{Closed, Table};
use throng_store::internal::ReadStatement;

use super::company::{ANVIL, Company, PEBBLE, goods};
use super::game::EARN;

/// Member 0 offers three pebbles for 40 of member 1's gold.
pub(super) fn bargain(a_channel: usize) -> Company {
    let mut company = Company::new(2, a_channel);
    company.grant(0, PEBBLE, 5).unwrap();
    company.grant(1, "gold", 100).unwrap();
    company.open_trade(0, 1);
    company.send(0, "trade_item", &("pebble", 3u32));
    company.send(1, "trade_gold", &40i64);
    company
}

/// Both accept, and it gives what both were told.
#[track_caller]
fn conclude(company: &mut Company) -> Result<(), String> {
    for who in 0..2 {
        let revision = company.table(who).revision;
        company.send(who, "trade_accept", &revision);
    }
    company.world.run(0.2);
    verdict(company)
}

#[track_caller]
fn verdict(company: &mut Company) -> Result<(), String> {
    let [one, other] = [0, 1].map(|who| <[Closed; 1]>::try_from(company.take(who)).unwrap()).map(|[it]| it);
    assert_eq!((one.done, &one.reason), (other.done, &other.reason));
    if one.done { Ok(()) } else { Err(one.reason) }
}

#[track_caller]
pub(super) fn assert_bargain(company: &mut Company, done: bool) {
    let expected = match done {
        true => [goods([(PEBBLE, 2), ("gold", 40)]), goods([(PEBBLE, 3), ("gold", 60)])],
        false => [goods([(PEBBLE, 5)]), goods([("gold", 100)])],
    };
    assert_eq!([0, 1].map(|who| company.holdings(who)), expected);
    (0..2).for_each(|who| company.assert_unreserved(who));
}

#[test]
fn goods_change_hands_in_one_audited_operation_on_one_channel_or_two() {
    for a_channel in [1, 2] {
        let mut company = bargain(a_channel);
        assert_eq!(company.map(0) == company.map(1), a_channel == 2);
        assert_eq!(
            company.take::<TradeRequested>(1),
            [TradeRequested { from: company.name(0), seconds: 60 }]
        );
        assert_eq!(conclude(&mut company), Ok(()));
        let store = company.world.directory().all("store")[0];
        let lines = company.world.call(store, ReadStatement(company.members[0].character)).unwrap().lines;
        let lines: Vec<_> = lines.iter().map(|line| (&*line.1, &*line.2, line.3, line.4)).collect();
        assert_eq!(lines, [("trade", "gold", 40, 40), ("trade", PEBBLE, -3, 2), ("grant", PEBBLE, 5, 5)]);
        assert_bargain(&mut company, true);
    }
}

#[test]
fn a_change_of_offer_voids_both_acceptances_even_if_it_is_undone() {
    let mut company = bargain(1);
    let seen = company.table(0).revision;
    company.send(0, "trade_accept", &seen);
    assert!(company.table(1).theirs.accepted);
    company.send(1, "trade_gold", &4i64);
    company.send(1, "trade_gold", &40i64);
    assert_eq!(company.attempt(0, "trade_accept", &seen).unwrap(), "the offers have changed");
    let Table { revision, theirs, .. } = company.table(1);
    assert!(!theirs.accepted);
    company.send(1, "trade_accept", &revision);
    company.world.run(3.0);
    assert_eq!(company.take::<Closed>(1), []);
    company.send(0, "trade_cancel", &());
    assert_eq!(verdict(&mut company), Err(format!("{} has cancelled", company.name(0))));
    assert_bargain(&mut company, false);
}

#[test]
fn a_swap_that_crosses_the_last_acceptance_cheats_nobody() {
    for swindler in 0..2 {
        let mut company = bargain(1);
        let revision = company.table(0).revision;
        company.send(swindler, "trade_accept", &revision);
        company.post(1 - swindler, "trade_accept", &revision);
        match swindler {
            0 => company.post(0, "trade_item", &("pebble", 1u32)),
            _ => company.post(1, "trade_gold", &1i64),
        }
        company.post(swindler, "trade_accept", &(revision + 1));
        company.world.run(1.0);
        // If the swap was too late, the trade is the one that both saw.
        let done = verdict(&mut company).is_ok();
        assert_bargain(&mut company, done);
    }
}

#[test]
fn a_trade_into_a_full_bag_or_past_the_gold_cap_changes_nothing() {
    for (who, asset, reason) in
        [(1, ANVIL, "your bags are full"), (0, "gold", "you cannot hold that much gold")]
    {
        let mut company = bargain(1);
        company.holdings(who);
        let (slots, ..): (u32, Vec<(String, u32)>, Vec<String>) = company.latest(who, "bags").unwrap();
        company.grant(who, asset, if asset == ANVIL { slots.into() } else { i64::MAX - 39 }).unwrap();
        let before = [0, 1].map(|who| company.holdings(who));
        assert_eq!(conclude(&mut company), Err(format!("{}: {reason}", company.name(who))));
        assert_eq!([0, 1].map(|who| company.holdings(who)), before);
        (0..2).for_each(|who| company.assert_unreserved(who));
    }
}

#[test]
fn goods_that_were_spent_after_they_were_offered_are_not_traded() {
    let mut company = bargain(1);
    company.world.command(company.members[1].client, EARN, &-70i64);
    company.world.run(0.2);
    assert_eq!(conclude(&mut company), Err(format!("{}: not enough gold", company.name(1))));
    assert_eq!([0, 1].map(|who| company.holdings(who)), [goods([(PEBBLE, 5)]), goods([("gold", 30)])]);
}

#[test]
fn totals_are_conserved_at_the_largest_amounts() {
    let mut company = Company::new(2, 1);
    company.grant(1, "gold", i64::MAX).unwrap();
    for (offers, after) in [
        ([0, i64::MAX], [i64::MAX, 0]),
        ([i64::MAX - 1, 0], [1, i64::MAX - 1]),
        ([1, i64::MAX - 1], [i64::MAX - 1, 1]),
    ] {
        company.open_trade(0, 1);
        (0..2).for_each(|who| company.send(who, "trade_gold", &offers[who]));
        assert_eq!(conclude(&mut company), Ok(()));
        assert_eq!([0, 1].map(|who| company.holdings(who).remove("gold").unwrap_or(0)), after);
    }
}

#[test]
fn repeating_an_acceptance_rapidly_trades_once() {
    let mut company = bargain(1);
    let revision = company.table(0).revision;
    for round in 0..30 {
        company.post(round % 2, "trade_accept", &revision);
        company.world.run(0.01);
    }
    assert_eq!(verdict(&mut company), Ok(()));
    assert_bargain(&mut company, true);
}

#[test]
fn only_what_one_holds_can_be_offered_to_one_partner() {
    let mut company = Company::new(3, 1);
    company.grant(0, "gold", 10).unwrap();
    assert_eq!(company.attempt(0, "trade_gold", &1i64).unwrap(), "no trade is open");
    company.open_trade(0, 1);
    assert_eq!(company.attempt(0, "trade_accept", &0u32).unwrap(), "nothing would change hands");
    assert_eq!(company.attempt(0, "trade_gold", &11i64).unwrap(), "you do not have that much");
    assert_eq!(company.attempt(0, "trade_gold", &i64::MIN).unwrap(), "an offer cannot be less than nothing");
    assert_eq!(company.attempt(0, "trade_item", &("<b>", 1u32)).unwrap(), "you do not have that much");
    assert_eq!(company.attempt(0, "trade_request", &company.name(2)).unwrap(), "you are already trading");
    company.send(2, "trade_request", &company.name(0));
    assert_eq!(company.take::<Closed>(2)[0].reason, "that player is busy");
}

#[test]
fn requests_can_cross_be_declined_and_be_withdrawn() {
    let mut company = Company::new(2, 1);
    company.send(0, "trade_request", &company.name(1));
    company.send(1, "trade_cancel", &());
    assert_eq!(company.take::<Closed>(0)[0].reason, format!("{} has declined", company.name(1)));
    company.send(0, "trade_request", &company.name(1));
    company.send(0, "trade_cancel", &());
    company.send(1, "trade_request", &company.name(0));
    assert!(company.take::<Table>(0).is_empty() && company.take::<Table>(1).is_empty());
    company.send(1, "trade_cancel", &());

    (0..2).for_each(|who| company.post(who, "trade_request", &company.name(1 - who)));
    company.world.run(3.0);
    assert!((0..2).all(
        |who| company.table(who).with == company.name(1 - who) && company.take::<Closed>(who).is_empty()
    ));
}

#[test]
fn a_decline_ends_only_what_there_is_with_that_player() {
    for a_channel in [1, 3] {
        let mut company = Company::new(3, a_channel);
        let [me, partner, other] = [0, 1, 2].map(|who| company.name(who));
        company.send(2, "trade_request", &me);
        company.open_trade(1, 0);
        company.send(0, "trade_decline", &other.to_uppercase());
        let [declined] = <[Closed; 1]>::try_from(company.take(2)).unwrap();
        assert_eq!([declined.with, declined.code, declined.who], [&me, "declined", &me]);
        assert_eq!(company.attempt(0, "trade_decline", &other).unwrap(), "that request has lapsed");
        assert!((0..2).all(|who| company.take::<Closed>(who).is_empty()));
        company.send(0, "trade_decline", &partner);
        assert_eq!(verdict(&mut company), Err(format!("{me} has cancelled")));

        company.send(2, "trade_request", &me);
        company.send(2, "trade_request", &partner);
        assert_eq!(company.take::<TradeWithdrawn>(0), [TradeWithdrawn { from: other }]);
    }
}

#[test]
fn a_trade_ends_when_a_player_loses_the_connection() {
    let mut company = bargain(1);
    company.drop_line(1);
    company.world.run(0.1);
    assert_eq!(company.take::<Closed>(0)[0].reason, format!("{} has left", company.name(1)));
    company.come_back(1);
    assert_bargain(&mut company, false);
}

#[test]
fn a_trade_waits_out_an_outage_of_the_store() {
    let mut company = bargain(1);
    *lock(&company.world.disk.broken) = true;
    let revision = company.table(0).revision;
    (0..2).for_each(|who| company.send(who, "trade_accept", &revision));
    company.world.run(30.0);
    assert!((0..2).all(|who| company.take::<Closed>(who).is_empty()));
    *lock(&company.world.disk.broken) = false;
    company.world.run(2.0);
    let done = [0, 1].map(|who| company.take::<Closed>(who)[0].done);
    assert_eq!(done[0], done[1]);
    assert_bargain(&mut company, done[0]);
}

#[test]
fn a_grant_obeys_the_rules_of_bags() {
    let mut company = Company::new(1, 1);
    assert_eq!(company.grant(0, "item.nonsense", 1), Err("there is no such item".into()));
    assert_eq!(company.grant(0, ANVIL, 1000), Err("your bags are full".into()));
    assert_eq!(company.grant(0, "gold", -1), Err("not enough gold".into()));
    assert_eq!(company.holdings(0), goods([]));
}
