//! A realm of many processes on NATS and PostgreSQL. `THRONG_TEST_BOTS` lowers the load from 1,000
//! bots, for a machine that is busy with other things.

mod band;
mod books;
mod commands;
mod company;
mod drills;
mod economy;
mod failures;
pub(crate) mod harness;
mod play;
mod queue;
mod scout;
mod seamless;
mod stopping;
mod tickets;
mod upgrades;
