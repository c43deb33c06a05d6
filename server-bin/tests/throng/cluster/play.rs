//! A cluster on which nothing goes wrong.

use std::time::Duration;

use throng_client::{Credentials, Login, Server};
use throng_faults::daemons::SIGTERM;
use throng_net::wire::hex;

use super::books::assert_nothing_is_lost_or_doubled;
use super::harness::{Cluster, bot_count};
use crate::play::{HUNT, LOOK, assert_a_dog_died, assert_back_as_it_left};
use crate::process::{Player, cpu_time, wait_for};

#[test]
#[ignore = "needs nats-server and PostgreSQL"]
fn the_dog_dies_and_the_hero_keeps_everything_over_a_restart_of_every_process() {
    let mut cluster = Cluster::start(&[]);
    let hunt = cluster.bots(HUNT);
    assert_a_dog_died(&hunt);
    for name in ["front", "host", "hub", "store"].map(|role| cluster.named(role)).concat() {
        cluster.daemon(&name).end(SIGTERM);
        assert!(cluster.log(&name).contains(r#""message":"stopped""#), "{name}");
    }
    cluster.nodes.values_mut().for_each(|node| node.daemon.spawn().unwrap());
    cluster.wait_until_ready();
    assert_back_as_it_left(&hunt, &cluster.bots(LOOK));
    cluster.assert_clean_logs();
}

#[test]
#[ignore = "needs nats-server and PostgreSQL"]
fn any_process_leads_a_client_in_and_all_idle_once_it_has_left() {
    let cluster = Cluster::start(&["balancer.retire_seconds=1"]);
    for (name, node) in &cluster.nodes {
        let mut options = throng_client::Options::default();
        options.cache = None;
        let (server, login) = (Server::discover(&node.url).unwrap(), Login::new(Credentials::Guest));
        let mut player = Player(throng_client::Client::with_options(&server, login, options).unwrap());
        let terrain = player.until(|player| {
            let session = player.0.session();
            session.content().and(session.stay()?.terrain().map(|terrain| terrain.hash()))
        });
        assert_eq!(cluster.get(name, &format!("/terrain/{}", hex(&terrain))).unwrap().0, 200);
    }
    wait_for(|| (cluster.total("host", "throng_instances") == 0.0).then_some(()));
    let used = || cluster.nodes.values().map(|node| cpu_time(node.daemon.id().unwrap())).collect::<Vec<_>>();
    // Again if a thread has ended meanwhile, and taken its time with it.
    let busiest = wait_for(|| {
        let (before, span) = (used(), Duration::from_secs(5));
        std::thread::sleep(span);
        let spent = used().into_iter().zip(before).map(|(after, before)| after.checked_sub(before));
        Some(spent.collect::<Option<Vec<_>>>()?.iter().max()?.div_duration_f64(span))
    });
    println!("the busiest process of an idle cluster takes {:.2}% of a core", busiest * 100.0);
    assert!(busiest < 0.02);
}

#[test]
#[ignore = "needs nats-server, PostgreSQL and both cores"]
fn a_crowd_fills_four_channels_over_the_hosts_and_whispers_and_trades_across_them() {
    // With every process on one machine a gateway can seem overloaded, and then rightly gets no more of the crowd.
    let (cluster, load) = Cluster::under_load_with(&["balancer.gateway_load_percent=100"]);
    let channels = cluster.sql("SELECT count(*) FROM characters GROUP BY owner").concat();
    assert_eq!(channels, vec![(bot_count() / 4).to_string(); 4]);
    let mut spread: Vec<_> = cluster.named("host").iter().map(|host| cluster.instances(host).len()).collect();
    spread.sort();
    assert_eq!(spread, [1, 1, 2]);
    (0..5).for_each(|_| cluster.wait_for_trades());
    for store in cluster.named("store") {
        let share = cluster.metric(&store, "throng_store_requests_total")
            / cluster.total("store", "throng_store_requests_total");
        assert!(share > 0.1, "{store} has {share} of the requests");
    }
    for metric in [r#"throng_service_frame_seconds_count{service="map"}"#, "throng_bus_sent_bytes_total"] {
        assert!(cluster.metric("host-1", metric) > 0.0);
    }

    let report = load.finish(&cluster);
    assert!(report.reconnects == 0 && report.redirects >= bot_count() as u64);
    // Bots choose partners on other channels when they can.
    assert!(report.whispers as usize > bot_count() / 2 && report.distant_trades > report.trades / 2);
    assert_nothing_is_lost_or_doubled(&cluster, &report);
    cluster.assert_clean_logs();
}
