//! Offers real store services and a real database the saves of a large realm, beside its loot and its travels.

mod players;
mod samples;

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Parser;
use throng_realm::store::Db;
use throng_realm::store::internal::{Cache, Failure, Field, Postgres, Sqlite, Store, StoreModule};
use throng_realm::{Address, Service, Stage, Time};
use throng_runtime::clock::RealClock;
use throng_runtime::directory::{Directory, Node};
use throng_runtime::metrics::Metrics;
use throng_runtime::service::Runner;
use throng_runtime::threads::Threads;

use crate::players::{Players, ROUND};

/// Every character is in play. Each takes the ids from `$1` to `$2`.
const FILL: [&str; 2] = [
    "WITH RECURSIVE ids (n) AS (SELECT $1 + 0 UNION ALL SELECT n + 1 FROM ids WHERE n < $2)
     INSERT INTO accounts (id, name_key, created_at) SELECT n, 'p' || n, 0 FROM ids",
    "INSERT INTO characters (id, account, name, name_key, name_look, map, owner, saved, created_at)
     SELECT id, id, name_key, name_key, name_key, 'meadow', 1, $3, 0 FROM accounts WHERE id BETWEEN $1 AND $2",
];

/// Measures how many saves a second the store writes, and how long ledger operations and changes of map wait meanwhile.
#[derive(Parser)]
struct Args {
    /// A multiple of 1,000. Each offers a save every 4 s
    #[arg(long, default_value_t = 100_000, value_parser = clap::value_parser!(u32).range(1000..=400_000))]
    players: u32,
    /// Store services on one PostgreSQL, or 0 for one on SQLite
    #[arg(long, default_value_t = 2, value_parser = clap::value_parser!(u8).range(0..=8))]
    stores: u8,
    #[arg(long, default_value_t = 60, value_parser = clap::value_parser!(u16).range(4..=3600))]
    seconds: u16,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

/// Counts the statements that write saves.
struct Counted(Box<dyn Store>, Arc<AtomicUsize>);

impl Counted {
    fn count(&self, values: &[Field]) {
        self.1.fetch_add(values.iter().any(|it| matches!(it, Field::Bytes(Some(_)))).into(), Relaxed);
    }
}

impl Store for Counted {
    fn begin(&mut self, alone: bool) -> Result<(), Failure> {
        self.0.begin(alone)
    }

    fn execute(&mut self, sql: &'static str, values: Vec<Field>) -> Result<u64, Failure> {
        self.count(&values);
        self.0.execute(sql, values)
    }

    fn fetch(&mut self, sql: &'static str, values: Vec<Field>) -> Result<Vec<Vec<Field>>, Failure> {
        self.count(&values);
        self.0.fetch(sql, values)
    }

    fn now(&self) -> Option<Time> {
        self.0.now()
    }

    fn is_remote(&self) -> bool {
        self.0.is_remote()
    }
}

fn fill(store: &mut dyn Store, players: u32, saved: &Vec<u8>) -> Result<()> {
    let mut cache = Cache::new(0, Arc::default());
    for first in (1..=players).step_by(1000) {
        let mut db = Db::begin(store, &mut cache, Time::default(), false).map_err(|it| it.1)?;
        if first == 1 {
            db.execute(
                "INSERT INTO instances (id, map, opened_at, lease_until) VALUES (1, 'meadow', 0, 0)",
                &[],
            )?;
        }
        db.execute(FILL[0], &[&first, &(first + 999)])?;
        db.execute(FILL[1], &[&first, &(first + 999), saved])?;
        db.commit().map_err(|it| it.1)?;
    }
    Ok(())
}

fn spread(mut times: Vec<Duration>) -> String {
    times.sort();
    let at = |percent: usize| times.get(times.len() * percent / 100).map_or(0, Duration::as_millis);
    format!("{} / {}", at(50), at(99))
}

fn main() -> Result<()> {
    let (args, folder) = (Args::parse(), tempfile::tempdir()?);
    ensure!(args.players.is_multiple_of(1000), "--players is a multiple of 1,000");
    let samples = Arc::new(samples::stock_saves()?);
    let server =
        (args.stores > 0).then(|| throng_faults::daemons::Postgres::start(folder.path())).transpose()?;
    let mut stores = Vec::<Box<dyn Store>>::new();
    for _ in 0..args.stores.max(1) {
        stores.push(match &server {
            Some(server) => Box::new(Postgres::open(&server.url())?),
            None => Box::new(Sqlite::open(&folder.path().join("realm.db"))?),
        });
    }
    fill(&mut *stores[0], args.players, &samples[0])?;

    let (clock, metrics) = (Arc::new(RealClock::default()), Arc::<Metrics>::default());
    let directory = Arc::new(Directory::new(Node::new(0, "bench", "bench", Time::default())));
    let (threads, statements) = (Threads::new(clock.clone(), metrics.clone(), directory), Arc::default());
    for (index, store) in (1..).zip(stores) {
        let (store, cache) = (Counted(store, Arc::clone(&statements)), Cache::new(64 << 20, metrics.clone()));
        let module = StoreModule::new(Box::new(store), cache, clock.clone(), metrics.clone());
        threads.start(Service::new(Address::new("store", index), Stage::Vault, [0; 32]).with(module))?;
    }
    let (span, (done, outcome)) = (Duration::from_secs(args.seconds.into()), mpsc::channel());
    let players = Players::new(args.players as usize, samples.clone(), span, done);
    threads.start(Service::new(Address::single("players"), Stage::World, [1; 32]).with(players))?;
    let outcome = outcome.recv()?;
    let (statements, conflicts) = (statements.load(Relaxed), metrics.store_conflicts.get());
    threads.stop(Duration::from_secs(30));

    let bytes = samples.iter().map(Vec::len).sum::<usize>() / samples.len();
    println!("A save has {bytes} bytes. {conflicts} transactions ran again after a conflict.\n");
    println!(
        "| database | saves due a second | written | saves a statement | a crash loses, s | \
         ledger ms, median / p99 | change of map, ms | errors |\n|---|---|---|---|---|---|---|---|"
    );
    println!(
        "| {} | {} | {} | {:.0} | {:.1} | {} | {} | {} |",
        if server.is_some() { format!("PostgreSQL, {} stores", args.stores) } else { "SQLite".into() },
        u64::from(args.players) / ROUND.as_secs(),
        outcome.written / usize::from(args.seconds),
        outcome.written as f64 / statements as f64,
        outcome.most_behind.as_secs_f64(),
        spread(outcome.operations),
        spread(outcome.travels),
        outcome.errors,
    );
    Ok(())
}
