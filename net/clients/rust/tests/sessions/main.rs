//! Clients against a real shard: on a virtual clock, in memory and through QUIC, and on loopback.

mod bad_input;
mod browser;
mod certificates;
mod clock;
mod commands;
mod congestion;
mod entering;
mod fetching;
mod game;
mod https;
mod loopback;
mod orders;
mod prediction;
mod realm;
mod reconnecting;
mod stage;
mod steering;
mod timeouts;
mod wire;
