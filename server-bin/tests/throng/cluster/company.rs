//! Chat, a party and a trade between players on two hosts, and an operator at work.

use serde_json::{Value, json};
use throng_client::{Client, Login, Options, Server};
use throng_faults::daemons::{SIGKILL, SIGTERM};

use super::harness::Cluster;
use crate::admin::{account, send, told};
use crate::process::{Player, wait_for};

/// It reconnects by itself, as a player's client does.
fn enter(cluster: &Cluster, name: &str) -> Player {
    let (server, mut options) = (Server::discover(&cluster.servers()).unwrap(), Options::default());
    options.cache = None;
    let mut player = Player(Client::with_options(&server, Login::new(account(name, true)), options).unwrap());
    told(&mut player, "party", |party| party["members"] == json!([]));
    wait_for(|| {
        let knows = |node: &String| {
            cluster.order(node, &json!({"command": "players", "matching": name})).unwrap()["total"] == 1
        };
        player.0.poll().unwrap();
        player.0.flush();
        cluster.nodes.keys().all(knows).then_some(())
    });
    player
}

fn has_members(count: usize) -> impl Fn(&Value) -> bool {
    move |party| party["members"].as_array().unwrap().len() == count
}

#[test]
#[ignore = "needs NATS and PostgreSQL"]
fn players_on_two_hosts_talk_and_trade_and_their_party_outlives_its_service() {
    let mut cluster = Cluster::start(&["balancer.max_players_per_instance=1"]);
    let (mut ash, mut birch) = (enter(&cluster, "Ash"), enter(&cluster, "Birch"));
    assert_ne!(cluster.host_of("Ash"), cluster.host_of("Birch"));

    send(&mut ash, "whisper", json!({"to": "birch", "text": "psst"}));
    assert_eq!(told(&mut birch, "chat", |line| line["text"] == "psst")["from"], "Ash");
    send(&mut birch, "chat", json!({"channel": "world", "text": "hello"}));
    told(&mut ash, "chat", |line| line["text"] == "hello");
    send(&mut ash, "party_invite", json!({"name": "Birch"}));
    told(&mut birch, "party_invited", |it| it["from"] == "Ash");
    send(&mut birch, "party_accept", json!({"name": "Ash"}));
    let id = told(&mut ash, "party", has_members(2))["id"].clone();

    // Both hubs, so that no memory of the party service is left.
    cluster.named("hub").iter().for_each(|hub| cluster.daemon(hub).end(SIGKILL));
    send(&mut ash, "chat", json!({"channel": "party", "text": "still here"}));
    told(&mut birch, "chat", |line| line["text"] == "still here");
    cluster.named("hub").iter().for_each(|hub| cluster.daemon(hub).spawn().unwrap());
    let mut asked = None::<std::time::Instant>;
    let party = ash.until(|ash| {
        if asked.is_none_or(|asked| asked.elapsed().as_millis() > 500) {
            asked = Some(std::time::Instant::now());
            send(ash, "party_promote", json!({"name": "Birch"}));
        }
        birch.0.poll().unwrap();
        birch.0.flush();
        let event = ash.0.session().next_event()?;
        Some(ash.0.session().event_value(&event).filter(|it| it.0 == "party" && it.1["leader"] == "Birch")?.1)
    });
    assert!(party["id"] == id && has_members(2)(&party), "{party}");

    let grant = json!({"command": "grant", "name": "Ash", "asset": "gold", "amount": 70});
    cluster.order("front-2", &grant).unwrap();
    send(&mut ash, "trade_request", json!({"name": "Birch"}));
    told(&mut birch, "trade_requested", |_| true);
    send(&mut birch, "trade_request", json!({"name": "Ash"}));
    told(&mut ash, "trade", |_| true);
    send(&mut ash, "trade_gold", json!({"gold": 30}));
    for player in [&mut ash, &mut birch] {
        told(player, "trade", |table| table["revision"] == 1);
        send(player, "trade_accept", json!({"revision": 1}));
    }
    for (player, gold) in [(&mut ash, 40), (&mut birch, 30)] {
        assert_eq!(told(player, "trade_closed", |_| true)["done"], true);
        player.until(|player| (player.own::<i64>("purse.gold")? == gold).then_some(()));
    }

    cluster.order("store-1", &json!({"command": "mute", "name": "Birch", "reason": "spam"})).unwrap();
    told(&mut birch, "chat", |line| line["text"] == "you are muted: spam");
    cluster.order("host-1", &json!({"command": "announce", "text": "noon"})).unwrap();
    for player in [&mut ash, &mut birch] {
        told(player, "chat", |line| line["text"] == "noon");
    }
    cluster.assert_clean_logs();
}

#[test]
#[ignore = "needs NATS and PostgreSQL"]
fn a_rolling_restart_of_every_host_costs_no_connection() {
    // Dogs keep most bots in a fight, for which a drain would wait.
    let mut cluster = Cluster::start(&["balancer.max_players_per_instance=8", "host.drain_seconds=3"]);
    let (servers, log) = (cluster.servers(), cluster.folder.path("bots.log"));
    let args =
        ["bots", "--json", "--script", "social", "--seconds", "900", "--count", "24", "--server", &servers];
    let mut bots = throng_faults::daemons::Daemon::new(cluster.folder.throng(&args), &log, SIGKILL).unwrap();
    bots.spawn().unwrap();
    wait_for(|| cluster.log("bots").contains("24 of 24 bots have entered").then_some(()));

    cluster.folder.write("token", &cluster.token);
    let console = cluster.nodes["front-1"].url.clone();
    let admin = ["admin", "--server", &console, "--token-file", "token"];
    assert_eq!(cluster.folder.json(&[&admin[..], &["nodes"]].concat())["nodes"].as_array().unwrap().len(), 9);
    for host in cluster.named("host") {
        let drained = cluster.folder.output(&[&admin[..], &["drain", &host, "--wait", "2m"]].concat());
        assert_eq!(drained, format!("{host} is empty\n"));
        assert_eq!(cluster.metric(&host, "throng_sessions"), 0.0);
        assert_eq!((cluster.residents(&host).len(), cluster.get(&host, "/readyz").unwrap().0), (0, 503));
        cluster.daemon(&host).end(SIGTERM);
        cluster.daemon(&host).spawn().unwrap();
        cluster.wait_until_ready();
    }

    wait_for(|| (cluster.number("SELECT count(owner) FROM characters") == 24).then_some(()));
    bots.end(SIGTERM);
    let log = cluster.log("bots");
    let report: Value =
        serde_json::from_str(log.lines().rfind(|line| line.starts_with('{')).unwrap()).unwrap();
    assert_eq!([&report["errors"], &report["reconnects"]], [0, 0], "{report}");
    assert!(report["redirects"].as_u64().unwrap() >= 48, "{report}");
    cluster.assert_clean_logs();
}
