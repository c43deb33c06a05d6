//! Headless Chromium over WebTransport, on the port that native clients use.

use std::{
    env,
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use tempfile::TempDir;
use throng_client::Reason;
use throng_net::{
    Certificates,
    shard::{ClientId, Order},
    wire::Discovery,
};
use throng_schema::encode;

use crate::{
    certificates::{Own, in_days},
    game::{AIM, NOTE, SAY},
    realm::{Realm, guest, play},
};

/// A page that does what `browser.js` has verbs for.
struct Page<'a> {
    realm: &'a Realm,
    chromium: Child,
    steps: usize,
    _profile: TempDir,
}

impl<'a> Page<'a> {
    fn open(realm: &'a Realm, flags: &[String]) -> Self {
        let html = format!("<!DOCTYPE html><script type=module>{}</script>", include_str!("browser.js"));
        realm.http.put("/", html);
        realm.http.put("/realm", serde_json::to_vec(&Discovery::new(&realm.handle.endpoint())).unwrap());
        let profile = tempfile::tempdir().unwrap();
        let chromium = Command::new(env::var_os("CHROMIUM").unwrap_or("chromium".into()))
            .args(["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"])
            .args(["--no-proxy-server", "--remote-debugging-port=0"])
            .arg("--host-resolver-rules=MAP localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .args(flags)
            .arg(&realm.http.url)
            .stderr(Stdio::null())
            .spawn()
            .expect("Chromium is on the PATH, or named by CHROMIUM");
        Self { realm, chromium, steps: 0, _profile: profile }
    }

    #[track_caller]
    fn does(&mut self, step: &str) {
        self.realm.http.put(&format!("/step/{}", self.steps), step);
        self.says(&format!("done {}", self.steps));
        self.steps += 1;
    }

    #[track_caller]
    fn says(&self, words: &str) {
        let deadline = Instant::now() + Duration::from_secs(90);
        loop {
            let paths = self.realm.http.requests();
            let said = Vec::from_iter(paths.iter().filter_map(|path| path.strip_prefix("/said/")));
            if said.iter().any(|said| said.replace("%20", " ").starts_with(words)) {
                return;
            }
            assert!(Instant::now() < deadline, "not {words:?}, but {said:?}");
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    /// Opens a session, and waits until it is on the map.
    #[track_caller]
    fn enters(&mut self, name: &str) -> ClientId {
        self.does(&format!("connect {name}"));
        self.does(&format!("hear {name} packets 2"));
        self.realm.game.lock().unwrap().logins.last().unwrap().0
    }
}

impl Drop for Page<'_> {
    fn drop(&mut self) {
        let _ = self.chromium.kill().and_then(|()| self.chromium.wait());
    }
}

fn gone(realm: &Realm, client: ClientId) -> Reason {
    let reason = || realm.game.lock().unwrap().gone.iter().find(|gone| gone.0 == client).map(|gone| gone.1);
    play(&mut [], |_| reason().is_some());
    reason().unwrap()
}

#[test]
#[ignore = "needs Chromium"]
fn a_browser_plays_beside_a_native_client_within_the_same_limits_and_learns_why_it_was_closed() {
    let realm = Realm::with(&Certificates::generate().unwrap(), 400, |options| options.shards = 2);
    let mut page = Page::open(&realm, &[]);
    let client = page.enters("a");
    page.does("hear a longest 1120");
    page.does("stream a 0701010103026869");
    page.does("datagram a 000100000002040000803f");
    let native = &mut [guest(&realm.server)];
    play(native, |native| {
        let game = realm.game.lock().unwrap();
        let avatar = game.clients[&client];
        native[0].session().stay().is_some_and(|stay| stay.replica().entity(avatar).is_some())
            && game.given::<String>(avatar, SAY) == ["hi"]
            && game.given::<f32>(avatar, AIM) == [1.0]
    });
    let long = || Order::Tell { client, event: NOTE, payload: encode(&"x".repeat(8000)) };
    (0..12).for_each(|_| realm.handle.order(long()));
    page.does("hear a streamed 96000");
    (0..20).for_each(|_| realm.handle.order(long()));
    realm.handle.order(Order::Kick { client, reason: Reason::Banned, detail: "até logo".into() });
    page.says("a closed 21 at%C3%A9 logo");

    page.enters("b");
    page.does(&format!("datagram b {}", "00".repeat(1025)));
    page.says("b closed 5 a datagram may have 1024 bytes");
    page.does("connect c 1");
    page.says("c closed 1 the server speaks protocol 2");

    for (name, code, reason) in [("d", 0, Reason::Left), ("e", 8, Reason::Idle), ("f", 17, Reason::Left)] {
        let client = page.enters(name);
        page.does(&format!("leave {name} {code}"));
        assert_eq!(gone(&realm, client), reason);
    }
}

#[test]
#[ignore = "needs Chromium"]
fn a_browser_outlasts_a_certificates_turn_and_is_told_of_a_full_or_stopping_server() {
    let certificates = Certificates::generate().unwrap();
    let mut realm = Realm::with(&certificates, 3, |options| options.max_clients = 2);
    let shell = realm.shell.take().unwrap();
    let mut page = Page::open(&realm, &[]);
    page.enters("a");
    certificates.renew(in_days(5)).unwrap();
    page.enters("b");
    page.does("hear a packets 5");
    page.does("connect c");
    page.says("c closed 16 the server takes no more connections");
    shell.stop();
    page.says("a closed 3");
    page.says("b closed 3");
}

#[test]
#[ignore = "needs Chromium"]
fn a_browser_trusts_an_operators_certificate_by_its_name() {
    let (own, folder) = (Own::new(), tempfile::tempdir().unwrap());
    let port = std::net::UdpSocket::bind("127.0.0.1:0").and_then(|it| it.local_addr()).unwrap().port();
    let realm = Realm::with(&own.open(folder.path()), 3, |options| {
        options.address.set_port(port);
        options.public_address = Some(format!("localhost:{port}"));
    });
    // These stand in for a public authority.
    let trust = format!("--ignore-certificate-errors-spki-list={}", own.public);
    Page::open(&realm, &[trust, "--webtransport-developer-mode".into()]).enters("a");
    assert_eq!(realm.handle.metrics().connections_opened, 1);
}
