//! The tickets with which fronts send clients on to hosts.

use std::time::{Duration, Instant};

use throng_client::{Credentials, Event, Reason};

use super::harness::Cluster;
use crate::bare::Bare;

#[test]
#[ignore = "needs nats-server and PostgreSQL"]
fn a_forged_reused_or_expired_ticket_is_refused_and_no_log_holds_a_secret() {
    let cluster = Cluster::start(&[]);
    let front = Bare::door(&cluster.nodes["front-1"].url);
    let ticket = || {
        Bare::knock(&front, Credentials::Guest).until(|guest| match guest.session.next_event()? {
            Event::Redirected { to, ticket } => Some((to, ticket)),
            _ => None,
        })
    };
    let ((late_host, late), issued) = (ticket(), Instant::now());
    let (host, good) = ticket();
    let assert_refused = |at, ticket: &str, cause| {
        let closed = Bare::knock(at, Credentials::Ticket(ticket.into())).closed();
        assert!(closed.reason == Reason::BadCredentials && closed.detail.contains(cause), "{closed}");
    };
    assert_refused(&front, &good, "not issued here");
    assert_refused(&host, &good.replacen('.', ".1", 1), "not issued here");
    Bare::enter(&host, Credentials::Ticket(good.clone()));
    assert_refused(&host, &good, "has been used");
    std::thread::sleep(Duration::from_secs(16).saturating_sub(issued.elapsed()));
    assert_refused(&late_host, &late, "has expired");

    let urls = [cluster.nats.url(), cluster.postgres.url()];
    let passwords = urls.iter().map(|url| url.split([':', '@']).nth(2).unwrap());
    let signatures = [&good, &late].map(|ticket| ticket.rsplit('.').next().unwrap());
    let logs: String = cluster.nodes.keys().map(|name| cluster.log(name)).collect();
    assert!(logs.contains("opened a map instance"));
    assert!(passwords.chain(signatures).chain([&*cluster.token]).all(|secret| !logs.contains(secret)));
}
