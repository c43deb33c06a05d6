//! The services under test, filed by behaviour.

mod accounts;
mod admission;
mod auctions;
mod bus;
mod cache;
mod channels;
mod chat;
mod company;
mod conformance;
mod directory;
mod durability;
mod features;
mod finder;
mod fleet;
mod friends;
mod game;
mod guilds;
mod logins;
mod mail;
mod market;
#[cfg(unix)]
mod nats;
mod operations;
mod outages;
mod parties;
mod pending;
mod plugin;
mod plugin_ledger;
mod plugin_messages;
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
mod stored;
mod terrain;
mod trade;
mod trade_faults;
mod world;
