//! The `throng` binary as users run it: real processes, real sockets on loopback, real files.

// They send signals.
#![cfg(unix)]

mod admin;
mod balance;
mod bots;
mod check;
#[cfg(target_os = "linux")]
mod cluster;
mod content;
mod crowds;
mod logins;
mod new;
mod play;
mod process;
mod reload;
mod replay;
mod rush;
mod serve;
mod services;
mod studio;
mod vocabulary;
