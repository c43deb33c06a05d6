//! Runs that take minutes. `.ci/drills` starts them, and `.ci/run` leaves them out.

mod cuts;
mod network;
mod soak;
mod upgrades;
mod witnesses;

/// On a busy machine frames are slow whatever the load, and the queue would shut.
const NEVER_SHUT: &str = "balancer.close_frame_ms=60000";

/// A setting that spreads the bots over three hosts.
fn a_third_each() -> String {
    format!("balancer.max_players_per_instance={}", super::harness::bot_count().div_ceil(3))
}
