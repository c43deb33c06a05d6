mod cluster;

use throng_runtime::bus::Subject;
use throng_social::chat::{Announce, Ignored, Remuted};
use throng_social::limits::{LINES, WORLD_LINES, WORLD_TRAFFIC};
use throng_social::relay::{Line, PartyInvited, TradeRequested};
use throng_social::store::SetMute;

use super::company::Company;
use super::game::PLAZA;

fn listeners(company: &mut Company, who: usize, channel: &str) -> Vec<usize> {
    company.send(who, "chat", &(channel, "hello"));
    company.heard().into_iter().map(|(who, _)| who).collect()
}

/// Stores it, and with `push` tells the gateway as the console does.
fn mute(company: &mut Company, who: usize, seconds: u64, push: bool) {
    let mute = Some(("spam".into(), Some(seconds)));
    let [store, gateway] = ["store", "gateway"].map(|kind| company.world.directory().all(kind)[0]);
    let name = company.name(who);
    let (account, mute) = company.world.call(store, SetMute { name, mute }).unwrap().unwrap();
    if push {
        company.world.call(gateway, Remuted(account, mute));
        company.world.run(0.1);
    }
}

#[test]
fn each_channel_reaches_those_whom_it_should() {
    let mut company = Company::new(5, 3);
    let here = company.world.position(company.members[0].client).unwrap();
    for (who, metres) in [(1, 28.0), (2, 32.0)] {
        company.teleport(who, "plaza", Some((here.with_x(here.x - metres * here.x.signum())).into()));
    }
    assert!(company.map(0) == company.map(2) && company.map(0) != company.map(3));
    assert_eq!(listeners(&mut company, 0, "say"), [0, 1]);
    assert_eq!(listeners(&mut company, 0, "map"), [0, 1, 2]);
    assert_eq!(listeners(&mut company, 0, "world"), [0, 1, 2, 3, 4]);
    assert_eq!(company.attempt(0, "chat", &("party", "hello")).unwrap(), "you are in no party");
    company.send(0, "party_invite", &company.name(4));
    company.send(4, "party_accept", &company.name(0));
    assert_eq!(listeners(&mut company, 0, "party"), [0, 4]);
}

#[test]
fn a_whisper_crosses_channels_to_one_player_as_clean_text() {
    let mut company = Company::new(3, 1);
    company.send(0, "whisper", &(company.name(2).to_uppercase(), "<b>\u{202E}hi</b>\nthere"));
    let (from, to) = (company.name(0), company.name(2));
    let line = [Line { channel: "whisper".into(), from, to, text: "<b>hi</b> there".into() }];
    assert_eq!([0, 1, 2].map(|who| company.take::<Line>(who)), [&line[..], &[], &line]);
}

#[test]
fn a_whisper_that_does_not_arrive_is_denied_and_not_echoed() {
    let mut company = Company::new(3, 3);
    company.drop_line(1);
    company.world.run(0.1);
    for name in [company.name(1), "Nobody".into()] {
        assert_eq!(company.attempt(0, "whisper", &(name, "hi")).unwrap(), "nobody of that name is online");
    }
    company.world.lose(|it| matches!(&it.subject, Subject::Call(name, _) if name == "chat.whispered"));
    company.send(0, "whisper", &(company.name(2), "hi"));
    company.world.run(6.0);
    assert_eq!(company.take::<throng_realm_core::player::Denied>(0).len(), 1);
    assert_eq!(company.heard(), []);
}

#[test]
fn nobody_can_speak_as_the_system() {
    let mut company = Company::new(2, 1);
    assert!(company.attempt(0, "chat", &("system", "free gold")).unwrap().starts_with("the channels are"));
    let gateway = company.world.directory().all("gateway")[0];
    assert_eq!(company.world.call(gateway, Announce("noon".into())), 2);
    company.world.run(0.1);
    assert_eq!(company.heard(), [(0, "noon".into()), (1, "noon".into())]);
}

#[test]
fn a_flood_is_cut_to_the_rate_and_logging_in_again_does_not_help() {
    let mut company = Company::new(2, 2);
    (0..15).for_each(|_| company.post(0, "chat", &("map", "spam")));
    company.world.run(0.1);
    assert_eq!(company.take::<Line>(1).len(), LINES.burst as usize);
    company.drop_line(0);
    company.come_back(0);
    assert!(company.attempt(0, "chat", &("map", "spam")).unwrap().contains("too often"));
    company.send(1, "chat", &("map", "others still can"));
    company.world.run(1.0);
    company.send(0, "chat", &("map", "and so can I"));
}

#[test]
fn the_world_channel_is_limited_for_each_and_for_all() {
    let mut company = Company::new(12, 12);
    (0..5).for_each(|_| company.post(0, "chat", &("world", "mine")));
    company.world.run(0.1);
    assert_eq!(company.take::<Line>(1).len(), WORLD_LINES.burst as usize);
    company.world.run(30.0);
    (0..24).for_each(|line| company.post(line / 2, "chat", &("world", "ours")));
    company.world.run(0.1);
    assert_eq!(company.take::<Line>(1).len(), WORLD_TRAFFIC.burst as usize);
}

#[test]
fn an_ignored_player_is_not_heard_nor_told_also_after_a_restart() {
    let mut company = Company::new(3, 3);
    company.send(0, "ignore", &company.name(1).to_uppercase());
    assert_eq!(company.attempt(0, "ignore", &"Nobody\0").unwrap(), "no character has that name");
    company.world = company.world.restart();
    for who in 0..3 {
        company.dial(who);
        company.come_back(who);
    }
    assert_eq!(company.take::<Ignored>(0).pop().unwrap().names, [company.name(1)]);
    assert_eq!(listeners(&mut company, 1, "map"), [1, 2]);
    assert_eq!(listeners(&mut company, 1, "world"), [1, 2]);
    company.send(1, "whisper", &(company.name(0), "psst"));
    assert_eq!(company.heard(), [(1, "psst".into())]);
    company.send(1, "party_invite", &company.name(0));
    company.send(1, "trade_request", &company.name(0));
    assert!(company.take::<PartyInvited>(0).is_empty() && company.take::<TradeRequested>(0).is_empty());

    company.send(0, "unignore", &company.name(1));
    assert_eq!(company.take::<Ignored>(0), [Ignored { names: Vec::new() }]);
    assert_eq!(listeners(&mut company, 1, "map"), [0, 1, 2]);
}

#[test]
fn a_mute_says_why_outlasts_a_login_and_ends_by_itself() {
    let mut company = Company::new(2, 2);
    mute(&mut company, 0, 20, true);
    assert_eq!(company.heard(), [(0, "you are muted for 1 min: spam".into())]);
    company.drop_line(0);
    company.come_back(0);
    company.heard();
    assert!(company.attempt(0, "chat", &("map", "hi")).unwrap().ends_with("spam"));
    assert!(company.attempt(0, "whisper", &(company.name(1), "hi")).unwrap().ends_with("spam"));
    assert_eq!(listeners(&mut company, 1, "map"), [0, 1]);
    company.world.run(20.0);
    assert_eq!(listeners(&mut company, 0, "map"), [0, 1]);
}

#[test]
fn a_mute_lasts_its_length_whatever_the_databases_clock_shows() {
    let mut company = Company::new(2, 2);
    let [store, gateway] = ["store", "gateway"].map(|kind| company.world.directory().all(kind)[0]);
    let set = SetMute { name: company.name(0), mute: Some(("spam".into(), Some(20))) };
    let (account, mut mute) = company.world.call(store, set).unwrap().unwrap();
    // The gateway keeps this copy, since it cannot read another.
    *throng_runtime::threads::lock(&company.world.disk.broken) = true;
    mute.as_mut().unwrap().until = Some(company.world.now().millis() - 3_600_000);
    company.world.call(gateway, Remuted(account, mute));
    company.world.run(15.0);
    assert_eq!(company.heard(), [(0, "you are muted for 1 min: spam".into())]);
    assert!(company.attempt(0, "chat", &("map", "hi")).unwrap().ends_with("spam"));
    company.world.run(5.0);
    assert!(listeners(&mut company, 0, "map").contains(&1));
}

#[test]
fn a_mute_covers_the_accounts_other_characters() {
    let mut company = Company::new(1, 2);
    mute(&mut company, 0, 600, true);
    let mut login = throng_net::wire::Login::new(company.world.token(company.members[0].client));
    (login.character, login.map) = (Some("Second".into()), PLAZA.map(String::from));
    company.members[0].client = throng_runtime::threads::lock(&company.world.shell).connect(login);
    company.come_back(0);
    assert_eq!(company.world.client(company.members[0].client).name.unwrap(), "Second");
    assert!(company.attempt(0, "chat", &("map", "hi")).unwrap().ends_with("spam"));
}

#[test]
fn a_mute_whose_news_is_lost_still_takes_hold() {
    let mut company = Company::new(1, 2);
    mute(&mut company, 0, 600, false);
    company.world.run(31.0);
    company.send(0, "chat", &("map", "the last one"));
    assert!(company.attempt(0, "chat", &("map", "hi")).unwrap().ends_with("spam"));
}

#[test]
fn chat_goes_on_without_the_store() {
    let mut company = Company::new(2, 1);
    *throng_runtime::threads::lock(&company.world.disk.broken) = true;
    company.world.run(31.0);
    company.send(0, "whisper", &(company.name(1), "one"));
    company.send(0, "chat", &("world", "two"));
    assert_eq!(company.take::<Line>(1).len(), 2);
    assert!(company.attempt(0, "ignore", &company.name(1)).unwrap().contains("store"));
}
