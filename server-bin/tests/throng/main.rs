//! The `throng` binary as users run it: real processes, real sockets on loopback, real files.

// They send signals.
#![cfg(unix)]

mod admin;
mod adventure;
mod balance;
mod bare;
mod bots;
mod check;
#[cfg(target_os = "linux")]
mod cluster;
mod content;
mod crowds;
mod guards;
mod locales;
mod logins;
mod maps;
mod monitoring;
mod new;
mod perception;
mod play;
mod process;
mod released;
mod reload;
mod replay;
mod rush;
mod serve;
mod services;
mod simulate;
#[cfg(target_os = "linux")]
mod stopping;
mod storage;
mod studio;
mod vocabulary;
