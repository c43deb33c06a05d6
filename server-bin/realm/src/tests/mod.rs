//! The services under test, filed by behaviour. They are inside the crate because the services are private.

mod admission;
mod bus;
mod cache;
mod directory;
mod durability;
mod game;
mod logins;
#[cfg(unix)]
mod nats;
#[cfg(unix)]
mod postgres;
mod roles;
mod shell;
mod sqlite;
mod world;
