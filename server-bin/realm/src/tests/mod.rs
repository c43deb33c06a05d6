//! The services under test, filed by behaviour. They are inside the crate because the services are private.

mod admission;
mod bus;
mod durability;
mod game;
mod logins;
mod roles;
mod shell;
mod sqlite;
mod world;
