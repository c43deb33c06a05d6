//! A realm with a studio's own rules, which fail or are slow. It runs in this process, on real threads and sockets.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use throng_client::{Credentials, Login, Reason, Session};
use throng_net::transport::{Quic, Transport, Udp};
use throng_realm::{Realm, Role};
use throng_schema::movement::{FOOTING, Footing};
use throng_schema::{Delivery, record};
use throng_sim::rules::Purse;
use throng_sim::{Assets, Game, Plugins, Registry};

use crate::process::{Folder, local_role, wait_for};

record! {
    #[derive(Serialize, Deserialize)]
    struct Trip {}
}

record! {
    #[derive(Serialize, Deserialize)]
    struct Dawdle { ms: u16 }
}

/// The milliseconds that each of its turns takes.
#[derive(bevy_ecs::component::Component, Clone, Serialize, Deserialize)]
struct Dawdling(u16);

fn flawed(registry: &mut Registry) {
    registry.command::<Trip>("trip", Delivery::Stream);
    registry.on_command::<Trip, &Purse>("trip", |_, _, _| panic!("a flaw in a rule"));
    registry.command::<Dawdle>("dawdle", Delivery::Stream);
    registry.component::<Dawdling>("dawdling");
    registry.on_command::<Dawdle, &Purse>("begin_to_dawdle", |turn, dawdle, _| {
        turn.insert(Dawdling(dawdle.ms));
        turn.wake_at(0);
        Ok(())
    });
    registry.rule::<&Dawdling>("dawdle", |turn, dawdling| {
        std::thread::sleep(Duration::from_millis(dawdling.0.into()));
        turn.wake_at(0);
        Ok(())
    });
    registry.on_start(|map| match map.key() == throng_sim::Key::new("plaza") {
        true => panic!("a flaw outside any rule"),
        false => Ok(Vec::new()),
    });
}

fn start(folder: &Folder) -> Realm {
    start_on(folder, 1)
}

fn start_on(folder: &Folder, nodes: u8) -> Realm {
    let mut assets = Assets::from_files(throng_assets::files());
    assets.set(&format!("map.meadow.nodes={nodes}"));
    let game = Game::load(Plugins::stock().with(flawed), assets).unwrap();
    let mut role = Role::parse("local.toml", local_role().as_bytes()).unwrap();
    role.set("a test", "gateway.listen", "127.0.0.1:0");
    Realm::start(game, &role, &folder.path("data")).unwrap()
}

struct Player(Quic<Udp>, Session);

impl Player {
    fn connect(realm: &Realm, map: &str) -> Self {
        let mut quic = Quic::client(Udp::towards(realm.quic_address().unwrap()).unwrap());
        let link = quic
            .connect(
                Instant::now(),
                realm.quic_address().unwrap(),
                &realm.monitor().endpoint().unwrap().certificates,
            )
            .unwrap();
        let mut login = Login::new(Credentials::Guest);
        login.map = Some(map.into());
        Self(quic, Session::new(Instant::now(), link, login))
    }

    fn until<T>(&mut self, happened: impl Fn(&Session) -> Option<T>) -> T {
        wait_for(|| {
            let now = Instant::now();
            self.0.pump(now);
            while let Some((_, event)) = self.0.poll(now) {
                self.1.handle(now, event);
            }
            self.1.flush(now, &mut self.0);
            happened(&self.1)
        })
    }
}

fn avatar(session: &Session) -> Option<throng_schema::EntityId> {
    let stay = session.stay()?;
    stay.replica().own::<Footing>(session.schema()?.field(FOOTING)?).map(|_| stay.avatar())
}

#[test]
fn a_rule_that_panics_gives_its_player_a_new_avatar_on_the_same_connection() {
    let folder = Folder::new();
    let realm = start(&folder);
    let mut player = Player::connect(&realm, "meadow");
    let first = player.until(avatar);
    player.1.command("trip", &Trip {}).unwrap();
    player.until(|session| avatar(session).filter(|&second| second != first));
    assert_eq!(player.1.closed(), None);
    realm.stop().unwrap();
}

#[test]
fn a_map_that_panics_takes_no_other_with_it() {
    let folder = Folder::new();
    let realm = start(&folder);
    let mut bystander = Player::connect(&realm, "meadow");
    bystander.until(avatar);
    Player::connect(&realm, "plaza").until(|session| session.closed().cloned());
    Player::connect(&realm, "meadow").until(avatar);
    let monitor = realm.monitor();
    assert!(!monitor.prometheus().contains("\nthrong_service_panics_total 0\n"));
    realm.stop().unwrap();
    assert_eq!(bystander.until(|session| session.closed().cloned()).reason, Reason::Shutdown);
    assert!(monitor.prometheus().contains("\nthrong_players 0\n"), "everyone is saved and released");
}

fn metric(realm: &Realm, name: &str) -> f64 {
    let all = realm.monitor().prometheus();
    all.lines().find_map(|line| line.strip_prefix(name)?.trim().parse().ok()).unwrap_or(0.0)
}

fn hz(session: &Session) -> Option<f64> {
    Some(session.stay()?.clock().hz())
}

#[test]
fn a_seamless_map_whose_ticks_outlast_the_patience_slows_down_and_is_not_lost() {
    let folder = Folder::new();
    let realm = start_on(&folder, 4);
    let mut player = Player::connect(&realm, "meadow");
    let first = player.until(avatar);
    player.1.command("dawdle", &Dawdle { ms: 900 }).unwrap();
    player.until(|session| hz(session).filter(|&hz| hz < 2.0));
    player.1.command("dawdle", &Dawdle { ms: 0 }).unwrap();
    player.until(|session| hz(session).filter(|&hz| hz == 30.0));
    let [rebuilds, lost] =
        ["rebuilds", "lost"].map(|it| metric(&realm, &format!("throng_seamless_{it}_total")));
    assert_eq!((rebuilds > 0.0, lost, avatar(&player.1)), (true, 0.0, Some(first)));
    realm.stop().unwrap();
}

#[test]
fn a_slow_rule_is_named_and_its_map_sheds_work_tells_its_pace_and_recovers() {
    let folder = Folder::new();
    let realm = start(&folder);
    let metric = |name: &str| metric(&realm, name);
    let mut player = Player::connect(&realm, "meadow");
    player.until(avatar);
    player.1.command("dawdle", &Dawdle { ms: 100 }).unwrap();
    player.until(|session| hz(session).filter(|&hz| hz <= 10.0));
    let [seconds, turns] =
        ["seconds", "turns"].map(|it| metric(&format!("throng_rule_{it}_total{{rule=\"dawdle\"}}")));
    assert!(turns > 0.0 && seconds >= 0.09 * turns, "{seconds} s for {turns} turns");
    assert!(metric("throng_ticks_overloaded_total") > 0.0);
    player.until(|_| (metric("throng_net_overloaded_ticks_total") > 0.0).then_some(()));

    player.1.command("dawdle", &Dawdle { ms: 0 }).unwrap();
    player.until(|session| hz(session).filter(|&hz| hz == 30.0));
    assert_eq!(player.1.closed(), None);
    realm.stop().unwrap();
}
