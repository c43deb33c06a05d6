//! What the balancer and the social services keep in the store.

use throng_runtime::CharacterId;
use throng_social::limits::IGNORED;
use throng_social::store::{LoadParties, LoadStanding, Mute, SaveMembers, SetIgnored, SetMute};
use throng_store::internal::{LoadCapacity, ReadStatement, SaveCapacity, Statement};

use crate::conformance::{Subject, conformance, pay};

conformance!(
    an_operators_capacity_holds_until_the_setting_changes,
    an_ignore_list_is_bounded_and_safe_to_repeat,
    a_mute_is_replaced_lifted_and_runs_out,
    a_late_save_of_a_party_undoes_no_newer_one,
    a_voided_trade_never_commits_and_a_committed_one_is_never_voided,
);

fn players(s: &mut Subject, count: usize) -> Vec<CharacterId> {
    let instance = s.instance();
    (0..count).map(|number| s.player(&format!("p{number}"), instance).character).collect()
}

fn an_ignore_list_is_bounded_and_safe_to_repeat(s: &mut Subject) {
    let character = players(s, IGNORED + 2)[0];
    let mut set = |number: usize, ignored| {
        s.run(SetIgnored { character, name: format!("p{number}"), ignored })
            .map(|(_, it)| it.ignored.len())
            .map_err(|denial| denial.reason)
    };
    (1..=IGNORED).for_each(|number| assert_eq!(set(number, true), Ok(number)));
    assert_eq!(set(1, true), Ok(IGNORED));
    assert_eq!(set(IGNORED + 1, true), Err("you can ignore at most 100 players".into()));
    assert_eq!([set(1, false), set(1, false), set(0, true)], [Ok(99), Ok(99), Err("that is you".into())]);
}

fn a_mute_is_replaced_lifted_and_runs_out(s: &mut Subject) {
    let characters = players(s, 2);
    let (now, reason) = (s.now.millis(), || "it's; -- spam".to_owned());
    let set = |s: &mut Subject, mute| s.run(SetMute { name: "p0".into(), mute }).unwrap().1;
    let get = |s: &mut Subject| s.run(LoadStanding(characters[0])).mute;
    let for_good = Some(Mute { until: None, left_ms: None, reason: reason() });
    assert_eq!([set(s, Some((reason(), None))), get(s)], [for_good.clone(), for_good]);
    assert_eq!(s.run(LoadStanding(characters[1])).mute, None);
    assert_eq!([set(s, None), get(s)], [None, None]);

    let with = |left| Some(Mute { until: Some(now + 2000), left_ms: Some(left), reason: reason() });
    assert_eq!(set(s, Some((reason(), Some(2)))), with(2000));
    for (millis, mute) in [(1999, with(1)), (1, None)] {
        s.now = s.now + std::time::Duration::from_millis(millis);
        assert_eq!(get(s), mute);
    }
}

fn a_late_save_of_a_party_undoes_no_newer_one(s: &mut Subject) {
    s.tables = vec![throng_social::store::tables()];
    s.reopen();
    let now = s.now.millis();
    assert_eq!(s.run(LoadParties), (now, Vec::new()));
    let [a, b, c] = players(s, 3)[..] else { unreachable!() };
    let older = SaveMembers {
        revision: now + 1,
        members: vec![(a, Some([7, 0, 3])), (b, Some([7, 1, 3])), (c, Some([7, 2, 3]))],
    };
    s.run(older.clone());
    s.run(SaveMembers {
        revision: now + 2,
        members: vec![(a, None), (b, Some([7, 1, 3])), (c, Some([7, 0, 3]))],
    });
    s.run(older);
    assert_eq!(s.run(LoadParties), (now + 2, vec![(7, c, "p2".into(), 3), (7, b, "p1".into(), 3)]));
}

fn a_voided_trade_never_commits_and_a_committed_one_is_never_voided(s: &mut Subject) {
    let instance = s.instance();
    let [one, other] = ["p0", "p1"].map(|name| s.player(name, instance));
    s.run(pay(instance, 1, &[(one, 10)]));
    let trade = |tick| pay(instance, tick, &[(one, -3), (other, 3)]);
    assert_eq!(s.run(pay(instance, 2, &[])), s.run(trade(2)));
    assert_eq!(s.run(trade(3)), s.run(pay(instance, 3, &[])));
    let Statement { holdings, lines } = s.run(ReadStatement(one.character));
    assert_eq!(holdings, [("gold".into(), 7)]);
    assert_eq!(lines.iter().map(|line| (line.3, line.4)).collect::<Vec<_>>(), [(-3, 7), (10, 10)]);
}

fn an_operators_capacity_holds_until_the_setting_changes(s: &mut Subject) {
    let configured = Some(100);
    assert_eq!(s.run(LoadCapacity { configured }), configured);
    for players in [Some(0), None, Some(7)] {
        s.run(SaveCapacity { players, configured });
        assert_eq!(s.run(LoadCapacity { configured }), players);
    }
    assert_eq!(s.run(LoadCapacity { configured: None }), None);
    assert_eq!(s.run(LoadCapacity { configured }), configured, "the old order does not come back");
}
