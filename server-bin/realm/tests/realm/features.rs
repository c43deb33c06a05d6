//! A role that leaves chat, parties or trade out.

use throng_realm::{Role, Services};
use throng_social::relay::{PartyInvited, TradeRequested};

use crate::company::Company;
use crate::world::local_role_text;

const FEATURES: [&str; 3] = ["chat", "party", "trade"];

#[test]
fn each_feature_can_be_left_out_and_the_others_work() {
    for left_out in FEATURES {
        let mut company = Company::with(2, &[&format!("node.without=['{left_out}']")]);
        let other = company.name(1);
        let refusals = [
            company.attempt(0, "chat", &("map", "hello")),
            company.attempt(0, "party_invite", &other),
            company.attempt(0, "trade_request", &other),
        ];
        let expected =
            FEATURES.map(|it| (it == left_out).then(|| "this realm does not take that".to_owned()));
        assert_eq!(refusals, expected);
        let arrived = [
            company.heard().len() / 2,
            company.take::<PartyInvited>(1).len(),
            company.take::<TradeRequested>(1).len(),
        ];
        assert_eq!(arrived, FEATURES.map(|it| usize::from(it != left_out)));
        assert_eq!(company.world.directory().all("party").is_empty(), left_out == "party");
        assert_eq!(company.grant(0, "gold", 5), Ok(5));
    }
}

#[test]
fn a_role_that_names_what_the_build_lacks_is_refused() {
    let check = |services: Services, text: String| {
        services.check(&Role::parse("a.toml", text.as_bytes()).unwrap()).unwrap_err().to_string()
    };
    let error = check(Services::stock(), local_role_text() + "[node]\nwithout = ['duels']\n");
    assert!(
        error.starts_with("a.toml:")
            && error.ends_with("there is no feature `duels`; this build has auction, bank, chat, finder, friends, guild, leaderboard, mail, party, reports, trade"),
        "{error}"
    );
    assert!(check(Services::engine(), local_role_text()).contains("there is no service `party`"));
}

#[test]
fn the_manual_lists_every_code_of_a_refusal() {
    let manual = include_str!("../../../../docs/social.md");
    let sources =
        [include_str!("../../core/src/denial.rs"), include_str!("../../../social/src/denial.rs")].concat();
    let codes =
        Vec::from_iter(sources.split("Denial::new(").skip(1).filter_map(|rest| rest.split('"').nth(1)));
    assert!(codes.len() > 50, "{codes:?}");
    codes.iter().for_each(|code| assert!(manual.contains(&format!("`{code}`")), "{code}"));
}
