//! Store services on a real PostgreSQL: several at once, outages, standbys, poolers, and the move from SQLite.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use futures_util::future::join_all;
use sqlx::{AssertSqlSafe, Connection, PgConnection};
use tempfile::TempDir;
use throng_faults::daemons::pgbouncer::PgBouncer;
use throng_faults::daemons::{self, SIGINT, SIGQUIT};
use throng_runtime::bus::{Bus, Envelope};
use throng_runtime::clock::RealClock;
use throng_runtime::metrics::Metrics;
use throng_runtime::outside::{Errands, Outside};
use throng_runtime::service::Runner;
use throng_runtime::threads::Threads;
use throng_runtime::{Address, Service, Stage};
use throng_store as store;
use throng_store::internal::{Cache, OpenInstance, Postgres, Save, Sqlite, StoreModule, Written};
use throng_store::{Request, Settled, move_to_postgres};

use super::bus::{PATIENCE, process, wait_for};
use crate::conformance::{Subject, left, pay, save};

pub(super) struct Database {
    pub(super) server: daemons::Postgres,
    pub(super) folder: TempDir,
}

impl Database {
    pub(super) fn start() -> Self {
        let folder = TempDir::new().unwrap();
        Self { server: daemons::Postgres::start(&folder.path().join("pg")).unwrap(), folder }
    }

    /// A copy that follows this one by streaming replication.
    fn standby(&mut self) -> Self {
        let folder = TempDir::new().unwrap();
        let [from, to] = [&self.folder, &folder].map(|folder| folder.path().join("pg"));
        self.sql(&format!("ALTER SYSTEM SET primary_conninfo = '{}'", self.server.url()));
        self.server.daemon.end(SIGINT);
        assert!(std::process::Command::new("cp").arg("-a").args([&from, &to]).status().unwrap().success());
        self.server.revive().unwrap();
        make_standby(&to);
        Self { server: daemons::Postgres::start(&to).unwrap(), folder }
    }

    /// The URL of this server and then that one.
    fn or(&self, other: &Self) -> String {
        self.server.url().replace("/postgres?", &format!(",127.0.0.1:{}/postgres?", other.server.port))
    }

    fn subject(&self) -> Subject {
        let url = self.server.url();
        Subject::new(move |_| Box::new(Postgres::open(&url).unwrap()))
    }

    pub(super) fn sql(&self, sql: &str) -> Vec<String> {
        tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
            let mut db = PgConnection::connect(&self.server.url()).await.unwrap();
            sqlx::query_scalar(AssertSqlSafe(sql)).fetch_all(&mut db).await.unwrap()
        })
    }
}

fn make_standby(folder: &std::path::Path) {
    use std::os::unix::fs::{MetadataExt, chown};
    let signal = folder.join("data/standby.signal");
    std::fs::write(&signal, "").unwrap();
    chown(signal, Some(folder.metadata().unwrap().uid()), None).unwrap();
}

/// Store services on threads, each with a connection of its own.
struct Stores {
    threads: Threads,
    errands: Arc<Errands>,
    metrics: Arc<Metrics>,
}

const CALLER: Address = Address::single("caller");

impl Stores {
    fn start(url: &str, count: u64) -> Self {
        let ((threads, metrics), errands) =
            (process(0, &Default::default()).unwrap(), Arc::<Errands>::default());
        for index in 0..count {
            let (store, cache) =
                (Box::new(Postgres::open(url).unwrap()), Cache::new(1 << 20, metrics.clone()));
            let module = StoreModule::new(store, cache, Arc::new(RealClock::default()), metrics.clone());
            threads
                .start(Service::new(Address::new("store", index), Stage::Vault, [0; 32]).with(module))
                .unwrap();
        }
        threads.start(Service::new(CALLER, Stage::Lobby, [0; 32]).with(Outside(errands.clone()))).unwrap();
        Self { threads, errands, metrics }
    }

    /// All at once, each of the store with that number.
    fn ask_all<R: Request>(
        &self,
        requests: impl IntoIterator<Item = (u64, R)>,
    ) -> Vec<store::Result<R::Outcome>> {
        let call = |(index, request)| self.errands.call(Address::new("store", index), request, PATIENCE);
        let calls = join_all(requests.into_iter().map(call));
        self.threads.send(Envelope::nudge(CALLER)).unwrap();
        let answers = tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(calls);
        answers.into_iter().map(|answer| answer.unwrap().unwrap()).collect()
    }

    fn ask<R: Request>(&self, request: R) -> store::Result<R::Outcome> {
        self.ask_all([(0, request)]).remove(0)
    }
}

impl Drop for Stores {
    fn drop(&mut self) {
        self.threads.stop(PATIENCE);
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn stores_that_contend_for_the_same_rows_fail_nothing_and_conserve_gold() {
    let database = Database::start();
    contend(&database.server.url());
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_flows_of_a_ledger_are_read_beside_its_store_and_leave_out_what_only_moved() {
    let database = Database::start();
    let mut s = database.subject();
    let instance = s.instance();
    let [ann, bob] = ["Ann", "Bob"].map(|name| s.player(name, instance));
    s.run(pay(instance, 0, &[(ann, 20), (bob, 3)]));
    s.run(pay(instance, 1, &[(ann, -5), (bob, 5)]));
    let flows = |since| Vec::from_iter(store::read_flows(&database.server.url(), since).unwrap());
    assert_eq!(Vec::from_iter(flows(0).iter().map(|((_, asset), sum)| (&**asset, *sum))), [("gold", 23)]);
    assert!(flows(i64::MAX).is_empty());
}

#[test]
#[ignore = "needs PostgreSQL and PgBouncer"]
fn stores_work_through_pgbouncer_with_its_default_settings() {
    let database = Database::start();
    let pooler = PgBouncer::start(&database.server, "").unwrap();
    contend(&pooler.url);
    let url = pooler.url.clone();
    let mut s = Subject::new(move |_| Box::new(Postgres::open(&url).unwrap()));
    s.instance();
    let prepared = s.begin().one::<i64>("SELECT count(*) FROM pg_prepared_statements", &[]);
    assert_eq!(prepared, Ok(2), "a session that is ours keeps its statements");
}

#[test]
#[ignore = "needs PostgreSQL and PgBouncer"]
fn stores_work_through_pgbouncer_when_each_transaction_gets_another_session() {
    let database = Database::start();
    database.sql("ALTER ROLE throng SET synchronous_commit = off");
    let lines = "pool_mode = transaction\ndefault_pool_size = 2\nserver_round_robin = 1";
    let pooler = PgBouncer::start(&database.server, lines).unwrap();
    std::thread::scope(|scope| (0..3).for_each(|_| _ = scope.spawn(|| Postgres::open(&pooler.url).unwrap())));
    contend(&pooler.url);
    let url = pooler.url.clone();
    let mut s = Subject::new(move |_| Box::new(Postgres::open(&url).unwrap()));
    for _ in 0..4 {
        let settings =
            "SELECT current_setting('transaction_isolation'), current_setting('synchronous_commit')";
        assert_eq!(s.begin().one(settings, &[]), Ok(("serializable".to_owned(), "on".to_owned())));
    }
    assert_eq!(database.sql("SELECT count(*)::text FROM pg_locks WHERE locktype = 'advisory'"), ["0"]);

    let pooler = PgBouncer::start(&database.server, "pool_mode = statement").unwrap();
    let error = Postgres::open(&pooler.url).err().unwrap().0;
    assert!(error.contains("statement pooling"), "{error}");
}

fn contend(url: &str) {
    let owned = url.to_owned();
    let mut s = Subject::new(move |_| Box::new(Postgres::open(&owned).unwrap()));
    let instance = s.instance();
    let players = ["Ann", "Bob", "Cyd"].map(|name| s.player(name, instance));
    s.run(pay(instance, 0, &players.map(|fence| (fence, 20))));
    let (stores, mut random) = (Stores::start(url, 3), fastrand::Rng::with_seed(1));
    let mut expected = [20; 3];
    for round in 1..=12 {
        let trades: Vec<_> =
            (0..8).map(|_| (random.usize(..3), random.usize(..3), random.i64(1..15))).collect();
        // Every store is sent every trade, as when answers are lost.
        let copies = trades.iter().zip(round * 100..).flat_map(|(&(from, to, gold), tick)| {
            (0..3).map(move |store| {
                (store, pay(instance, tick, &[(players[from], -gold), (players[to], gold)]))
            })
        });
        for (answers, (from, to, gold)) in stores.ask_all(copies).chunks(3).zip(trades) {
            assert!(answers[0].is_ok() && answers.iter().all(|it| *it == answers[0]), "{answers:?}");
            if matches!(answers[0], Ok(Settled::Committed(_))) {
                expected[from] -= gold;
                expected[to] += gold;
            }
        }
    }
    assert!(stores.metrics.store_conflicts.get() > 0 && expected != [20; 3]);
    assert_eq!(players.map(|fence| s.gold(fence, instance)), expected);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn an_outage_is_reported_and_the_store_comes_back_by_itself() {
    let mut database = Database::start();
    let mut s = database.subject();
    let instance = s.instance();
    let fence = s.player("Ann", instance);
    let stores = Stores::start(&database.server.url(), 1);
    assert_eq!(stores.ask(pay(instance, 1, &[(fence, 5)])), Ok(left(fence, 5)));
    database.server.daemon.end(SIGQUIT);
    wait_for(|| stores.threads.directory().me().store_down);
    assert!(stores.ask(pay(instance, 2, &[(fence, 1)])).unwrap_err().0.contains("out of reach"));
    database.server.revive().unwrap();
    wait_for(|| stores.metrics.store_up.get() == 1);
    assert_eq!(stores.ask(pay(instance, 2, &[(fence, 1)])), Ok(left(fence, 6)));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_store_passes_a_standby_by_and_follows_the_primary_through_a_switchover() {
    let mut first = Database::start();
    let mut s = first.subject();
    let instance = s.instance();
    let fence = s.player("Ann", instance);
    drop(s);
    let second = first.standby();
    for query in ["", "&target_session_attrs=read-write"] {
        let error = Postgres::open(&(second.server.url() + query)).err().unwrap().0;
        assert!(error.contains("it is a standby"), "{error}");
    }
    let stores = [second.or(&first), first.or(&second)].map(|url| Stores::start(&url, 1));
    let ask = |tick| stores.each_ref().map(|stores| stores.ask(pay(instance, tick, &[(fence, 5)])));
    assert_eq!(ask(1), [Ok(left(fence, 5)), Ok(left(fence, 5))]);
    wait_for(|| second.sql("SELECT balance::text FROM holdings") == ["5"]);

    first.sql(&format!("ALTER SYSTEM SET primary_conninfo = '{}'", second.server.url()));
    first.server.daemon.end(SIGINT);
    make_standby(&first.folder.path().join("pg"));
    first.server.revive().unwrap();
    assert!(ask(2).iter().all(Result::is_err));
    for error in ask(2).map(Result::unwrap_err) {
        assert_eq!(error.0.matches("it is a standby").count(), 2, "{error}");
    }
    assert!(stores.iter().all(|stores| stores.metrics.store_up.get() == 0));
    assert_eq!(second.sql("SELECT pg_promote()::text"), ["true"]);
    assert_eq!(ask(2), [Ok(left(fence, 10)), Ok(left(fence, 10))]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_primary_that_turns_read_only_counts_as_down_until_it_takes_writes_again() {
    let database = Database::start();
    let stores = Stores::start(&database.server.url(), 1);
    let open = || stores.ask(OpenInstance { map: "meadow".into() });
    open().unwrap();
    let set_read_only = |value| {
        database.sql(&format!("ALTER SYSTEM SET default_transaction_read_only = {value}"));
        database.sql("SELECT pg_reload_conf()::text");
    };
    set_read_only("on");
    wait_for(|| stores.threads.directory().me().store_down);
    assert!(open().unwrap_err().0.contains("it is read-only"));
    set_read_only("off");
    wait_for(|| stores.metrics.store_up.get() == 1);
    open().unwrap();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_host_that_is_silent_or_gone_is_passed_by() {
    let (database, silent) = (Database::start(), TcpListener::bind("127.0.0.1:0").unwrap());
    let others = format!("@{},127.0.0.1:{},", silent.local_addr().unwrap(), daemons::free_port().unwrap());
    Postgres::open(&(database.server.url().replace('@', &others) + "&connect_timeout=2")).unwrap();
}

/// Passes connections on to `port`. While `cut` is set, it hangs up on a client whose commit has succeeded.
fn relay(port: u16, cut: Arc<AtomicBool>) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let own = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten().take(3) {
            let mut server = TcpStream::connect(("127.0.0.1", port)).unwrap();
            let (mut up, mut from) = (server.try_clone().unwrap(), client.try_clone().unwrap());
            std::thread::spawn(move || std::io::copy(&mut from, &mut up).and(up.shutdown(Shutdown::Both)));
            let mut buffer = [0; 1 << 16];
            while let Ok(length @ 1..) = server.read(&mut buffer) {
                let committed = buffer[..length].windows(7).any(|it| it == b"COMMIT\0");
                if committed && cut.swap(false, SeqCst) || client.write_all(&buffer[..length]).is_err() {
                    break;
                }
            }
            let _ = client.shutdown(Shutdown::Both);
        }
    });
    own
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_commit_whose_outcome_is_unknown_happens_once_when_it_is_sent_again() {
    let database = Database::start();
    let mut s = database.subject();
    let instance = s.instance();
    let fence = s.player("Ann", instance);
    let (cut, port) = (Arc::new(AtomicBool::new(false)), database.server.port);
    let url = database.server.url().replace(&format!(":{port}/"), &format!(":{}/", relay(port, cut.clone())));
    let stores = Stores::start(&url, 1);
    assert_eq!(stores.ask(pay(instance, 1, &[(fence, 1)])), Ok(left(fence, 1)));
    cut.store(true, SeqCst);
    assert!(stores.ask(pay(instance, 2, &[(fence, 5)])).is_err());
    assert_eq!(s.gold(fence, instance), 6, "it did commit");
    assert_eq!(stores.ask(pay(instance, 2, &[(fence, 5)])), Ok(left(fence, 6)));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_store_that_freezes_in_a_transaction_holds_up_no_other_for_long() {
    let database = Database::start();
    let mut s = database.subject();
    let instance = s.instance();
    let fence = s.player("Ann", instance);
    let stores = Stores::start(&database.server.url(), 1);
    let mut frozen = s.begin();
    save(fence, 1, b"frozen").run(&mut frozen).unwrap();
    assert_eq!(stores.ask(Save { release: true, ..save(fence, 2, b"live") }), Ok(Written::Done));
    assert!(frozen.commit().is_err());
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_wrong_password_another_programs_tables_and_a_newer_format_are_refused() {
    let database = Database::start();
    let error = |url: &str| Postgres::open(url).err().expect("it opened").0;
    let url = database.server.url();
    let wrong = error(&url.replace("throng:", "throng:sesame"));
    assert!(wrong.contains("password authentication failed") && !wrong.contains("sesame"), "{wrong}");
    database.sql("CREATE TABLE recipes (name TEXT)");
    assert!(error(&url).contains("another program's"));
    database.sql("DROP TABLE recipes");
    // Several at once, as when a cluster first starts.
    std::thread::scope(|scope| (0..3).for_each(|_| _ = scope.spawn(|| Postgres::open(&url).unwrap())));
    database.sql("INSERT INTO _sqlx_migrations VALUES (9999, 'the future', now(), true, '', 0)");
    assert!(error(&url).contains("a newer Throng wrote it (format 9999"));
}

#[test]
#[ignore = "needs PostgreSQL and PgBouncer"]
fn a_realm_moves_whole_or_not_at_all_and_goes_on_where_it_was() {
    let database = Database::start();
    let (path, url) = (database.folder.path().join("realm.db"), database.server.url());
    let error = || move_to_postgres(&path, &url, &[]).unwrap_err().to_string();
    assert!(error().contains("No such file") && !path.exists());
    let file = path.clone();
    let mut old = Subject::new(move |_| Box::new(Sqlite::open(&file).unwrap()));
    let instance = old.instance();
    let (ann, bob) = (old.player("Zoë'); --", instance), old.player("Bob", instance));
    old.run(save(ann, 1, b"\0save\xff"));
    let mut db = old.begin();
    (0..1200).for_each(|tick| _ = pay(instance, tick, &[(ann, 1), (bob, 2)]).run(&mut db).unwrap());
    db.commit().unwrap();
    let deleted = old.instance();
    assert!(error().contains("another server is using it"));
    drop(old);
    super::sqlite::sql(&path, "DELETE FROM instances WHERE id = 2");

    drop(database.subject());
    database.sql("ALTER TABLE audit ADD CONSTRAINT jam CHECK (balance < 2000)");
    assert!(error().contains("audit"));
    assert_eq!(database.sql("SELECT count(*)::text FROM characters"), ["0"]);
    database.sql("ALTER TABLE audit DROP CONSTRAINT jam");
    let pooler = PgBouncer::start(&database.server, "pool_mode = transaction").unwrap();
    let rows = move_to_postgres(&path, &pooler.url, &[]).unwrap();
    assert_eq!((rows["characters"], rows["operations"], rows["audit"]), (2, 1200, 2400));
    assert!(error().contains("already holds a realm"));

    let mut new = database.subject();
    assert_eq!(
        new.claim(ann.character, instance),
        (ann, Some(b"\0save\xff".into()), vec![("gold".into(), 1200)])
    );
    assert!(new.instance() > deleted && new.player("Cyd", instance).character > bob.character);
    new.run(pay(instance, 0, &[(ann, 1), (bob, 2)]));
    assert_eq!(
        new.run(pay(instance, 5000, &[(bob, 1)])),
        left(bob, 2401),
        "an old operation is not done again"
    );
}
