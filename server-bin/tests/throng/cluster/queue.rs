//! A rush of logins at both fronts. `THRONG_TEST_LOGINS` lowers it from 3,000.

use std::time::Duration;

use throng_client::Server;

use super::harness::Cluster;
use crate::rush::rush;

#[test]
#[ignore = "needs nats-server, PostgreSQL and both cores"]
fn three_thousand_logins_queue_in_order_while_a_thousand_keep_their_tick_rate() {
    let count = std::env::var("THRONG_TEST_LOGINS").map_or(3000, |count| count.parse().unwrap());
    let cluster = Cluster::start(&[
        &format!("balancer.capacity={}", count / 3),
        "balancer.max_players_per_instance=250",
    ]);
    let fronts: Vec<_> = cluster.servers().split(',').map(|url| Server::discover(url).unwrap()).collect();
    let rates = rush(&fronts, count, Duration::from_secs(10));
    let skipped = cluster.total("host", "throng_ticks_skipped_total");
    println!("{count} logins: {rates:?}, and {skipped} ticks were skipped");
    assert_eq!(cluster.total("hub", "throng_queue_inside"), (count / 3) as f64);
    // During the rush the clients' own handshakes compete for the same cores.
    assert!(rates.during_the_rush >= 27.0 && rates.when_full >= 29.0, "{rates:?}");
    cluster.assert_clean_logs();
}
