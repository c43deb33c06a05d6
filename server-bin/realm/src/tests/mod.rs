//! The services under test, filed by behaviour. They are inside the crate because the services are private.

mod admission;
mod bus;
mod cache;
mod chat;
mod company;
mod directory;
mod durability;
mod game;
mod logins;
#[cfg(unix)]
mod nats;
mod parties;
#[cfg(unix)]
mod postgres;
mod roles;
mod shell;
mod sqlite;
mod trade;
mod trade_faults;
mod world;
