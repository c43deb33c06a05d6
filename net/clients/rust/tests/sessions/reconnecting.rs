//! A persistent session outlives its connections.

use std::{net::TcpListener, time::Duration};

use serde_json::json;
use throng_bots::{Options, Script};
use throng_client::{Client, CommandError, Content, Credentials, Event, Login, Reason, Server};
use throng_net::{
    shard::{ClientId, Order},
    wire::{Endpoint, hex},
};
use throng_schema::encode;

use crate::{
    game::CONTENT,
    realm::{Realm, guest, persistent, play},
    stage::{Carrier, Line, Stage, address},
};

const MINUTE: Duration = Duration::from_secs(60);
const CUT: Line = Line { latency_ms: 0, jitter_ms: 0, loss: 1.0, bottleneck: None };

fn entered(login: Login) -> Stage {
    let mut stage = Stage::new(Carrier::Quic, 3);
    stage.log_in(login, Line::default(), Some(MINUTE));
    stage.until(60, |stage| stage.players[0].session.counts().state_packets > 0);
    stage
}

fn kick(stage: &mut Stage, reason: Reason) {
    stage.order(Order::Kick { client: stage.client(0), reason, detail: String::new() });
    stage.until(10, |stage| !stage.players[0].session.is_playing());
}

fn redirect(client: ClientId, to: Endpoint) -> Order {
    Order::Redirect { client, to, ticket: "ticket".into() }
}

#[test]
fn a_lost_connection_is_noticed_in_four_seconds_and_a_reconnect_leaves_no_ghosts() {
    let mut login = Login::new(Credentials::Guest);
    (login.map, login.avatar) = (Some("yard".into()), Some("mage".into()));
    let mut stage = entered(login);
    let (first, other) = (stage.client(0), stage.enter(Line::default()));
    let ghost = stage.players[other].avatar();
    stage.until(10, |stage| stage.players[0].stay().replica().entity(ghost).is_some());
    stage.set_line(0, CUT);
    stage.players[other].session.leave();
    let noticed = stage.until(300, |stage| !stage.players[0].session.is_playing());
    assert!((110..=125).contains(&noticed), "{noticed} ticks");
    assert_eq!(stage.players[0].session.command("say", &"hi"), Err(CommandError::NotEntered));
    stage.run(300);

    stage.set_line(0, Line::default());
    stage.until(300, |stage| {
        stage.players[0].session.is_playing() && !stage.players[0].stay().replica().is_empty()
    });
    assert!(stage.players[0].stay().replica().entity(ghost).is_none());
    let mut again = Login::new(Credentials::Token("t".into()));
    (again.map, again.character) = (Some("yard".into()), Some(format!("guest{first}")));
    assert_eq!(stage.game.logins.last().unwrap().1, again);
    let told = stage.players[0].events.iter().filter(|event| matches!(event, Event::Reconnecting(_)));
    assert_eq!((told.count(), stage.players[0].session.step(0, 255)), (1, true));
}

#[test]
fn one_who_registered_comes_back_with_the_password_to_wherever_the_avatar_is() {
    let (name, password) = ("ann".to_owned(), "secret".to_owned());
    let mut login = Login::new(Credentials::Register { name: name.clone(), password: password.clone() });
    login.map = Some("a map that it has left since".into());
    let mut stage = entered(login);
    kick(&mut stage, Reason::Shutdown);
    stage.until(60, |stage| stage.players[0].session.is_playing());
    let Login { credentials, map, .. } = stage.game.logins[1].1.clone();
    assert_eq!((credentials, map), (Credentials::Password { name, password }, None));
}

#[test]
fn one_who_was_sent_away_stays_away() {
    for reason in [Reason::Kicked, Reason::Banned, Reason::Replaced, Reason::Flood] {
        let mut stage = entered(Login::new(Credentials::Guest));
        kick(&mut stage, reason);
        stage.run(60);
        assert_eq!((stage.until_closed(0, 0).reason, stage.game.logins.len()), (reason, 1));
    }
}

#[test]
fn attempts_back_off_and_end_with_both_causes() {
    let mut stage = entered(Login::new(Credentials::Guest));
    stage.game.refusal = Some(Reason::Full);
    kick(&mut stage, Reason::Shutdown);
    stage.run(59 * 30);
    assert_eq!(stage.players[0].session.closed(), None);
    let closed = stage.until_closed(6 * 30, 0);
    assert!(closed.reason == Reason::Shutdown && closed.detail.contains("the realm is full"), "{closed}");
    assert!((28..34).contains(&stage.game.logins.len()), "{}", stage.game.logins.len());
}

#[test]
fn a_stall_of_the_game_or_a_map_that_is_slow_to_open_is_no_lost_connection() {
    let mut stage = entered(Login::new(Credentials::Guest));
    stage.players[0].frozen = true;
    stage.run(300);
    stage.players[0].frozen = false;
    stage.order(Order::Close { instance: crate::game::MAP });
    stage.run(900);
    assert_eq!((stage.players[0].session.counts().reconnects, stage.game.logins.len()), (0, 1));
}

#[test]
fn a_lapsed_ticket_falls_back_on_the_credentials() {
    let mut stage = entered(Login::new(Credentials::Guest));
    stage.game.refusal = Some(Reason::BadCredentials);
    stage.order(redirect(stage.client(0), Endpoint::new("here:1", Vec::new())));
    stage.until(60, |stage| stage.game.logins.len() == 2);
    stage.game.refusal = None;
    stage.until(60, |stage| stage.players[0].session.is_playing());
    let credentials = Vec::from_iter(stage.game.logins[1..].iter().map(|it| it.1.credentials.clone()));
    assert_eq!(credentials, [Credentials::Ticket("ticket".into()), Credentials::Token("t".into())]);
}

fn clients_of(realm: &Realm) -> Vec<ClientId> {
    realm.game.lock().unwrap().clients.keys().copied().collect()
}

#[test]
fn a_client_follows_a_redirect_and_finds_another_address_when_that_host_dies() {
    let (mut first, mut second, third) = (Realm::start(|_| ()), Realm::start(|_| ()), Realm::start(|_| ()));
    // It takes connections and never answers, as a frozen host does.
    let frozen = TcpListener::bind(address(0)).unwrap();
    let urls = format!("{}, {},{}", first.http.url, frozen.local_addr().unwrap(), third.http.url);
    let clients = &mut [persistent(&Server::discover(&urls).unwrap(), MINUTE)];
    let playing_on = |clients: &mut [Client], realm: &Realm| {
        play(clients, |_| realm.game.lock().unwrap().commands.len() > 3);
        realm.game.lock().unwrap().logins[0].1.credentials.clone()
    };
    assert_eq!(playing_on(clients, &first), Credentials::Guest);
    first.handle.order(redirect(clients_of(&first)[0], second.handle.endpoint()));
    assert_eq!(playing_on(clients, &second), Credentials::Ticket("ticket".into()));
    drop((first.shell.take(), second.shell.take()));
    assert_eq!(playing_on(clients, &third), Credentials::Token("t".into()));
    let counts = clients[0].session().counts();
    assert_eq!((counts.redirects, counts.reconnects), (1, 1));
}

#[test]
fn bots_follow_redirects_and_come_back_on_a_bad_line() {
    let (first, mut second) = (Realm::start(|_| ()), Realm::start(|_| ()));
    let mut options = Options::new(Script::Roam, 4, 10 * MINUTE);
    (options.conditions.latency, options.conditions.loss) = (Duration::from_millis(40), 0.02);
    options.class = Some("mage".into());
    let walking = |realm: &Realm| {
        let game = realm.game.lock().unwrap();
        let steps = |avatar| game.commands.iter().filter(|command| command.avatar == avatar).count();
        game.clients.values().filter(|&&avatar| steps(avatar) > 30).count() == 4
    };
    let mut redirected = false;
    let report = throng_bots::run(&first.server, &options, |_| {
        if !redirected && walking(&first) {
            redirected = true;
            clients_of(&first)
                .into_iter()
                .for_each(|it| first.handle.order(redirect(it, second.handle.endpoint())));
        } else if walking(&second) {
            // Those whose close frames were lost would still count as walking there.
            first.game.lock().unwrap().commands.clear();
            drop(second.shell.take());
            second.game.lock().unwrap().commands.clear();
        }
        second.shell.is_some() || !walking(&first)
    });
    let report = report.unwrap();
    assert_eq!((report.errors, report.redirects, report.reconnects), (0, 4, 4), "{report:?}");
    assert!(report.round_trip_ms >= 80.0 && report.longest_outage_seconds >= 0.16, "{report:?}");
    assert_eq!(first.game.lock().unwrap().logins[0].1.avatar.as_deref(), Some("mage"));
}

#[test]
fn content_is_fetched_by_its_hash_and_again_only_when_it_has_changed() {
    let realm = Realm::start(|_| ());
    let clients = &mut [guest(&realm.server)];
    play(clients, |clients| clients[0].session().is_playing());
    for range in [20, 20, 30] {
        let json = json!({"version": 1, "resources": {"spell": {"bolt": {"range": range}}}}).to_string();
        let hash = hex(&Content::parse(json.as_bytes()).unwrap().hash());
        realm.http.put(&format!("/content/{hash}"), json);
        realm.handle.order(Order::TellAll { event: CONTENT, payload: encode(&hash) });
        play(clients, |clients| {
            let session = clients[0].session();
            let event = session.next_event();
            event.is_some_and(|it| session.event_value(&it) == Some(("content", json!({"hash": hash}))))
        });
        play(clients, |clients| clients[0].session().wanted_content().is_none());
        assert_eq!(
            clients[0].session().content().unwrap().get("spell", "bolt"),
            Some(&json!({"range": range}))
        );
    }
    assert_eq!(realm.http.requests().iter().filter(|path| path.starts_with("/content/")).count(), 2);
    assert!(Content::parse(br#"{"version": 2}"#).unwrap_err().contains("version 2"));
}
