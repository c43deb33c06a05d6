//! The services under test, filed by behaviour. They are inside the crate because the services are private.

mod accounts;
mod admission;
mod bus;
mod cache;
mod channels;
mod chat;
mod company;
mod directory;
mod durability;
mod fleet;
mod game;
mod logins;
#[cfg(unix)]
mod nats;
mod operations;
mod outages;
mod parties;
mod pending;
#[cfg(unix)]
mod postgres;
#[cfg(unix)]
mod postgres_tls;
mod providers;
mod queue;
mod roles;
mod seamless;
mod shell;
mod sqlite;
mod stopping;
mod trade;
mod trade_faults;
mod world;
