use std::path::{Path, PathBuf};

use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{ConnectOptions, Connection};
use tempfile::TempDir;
use throng_runtime::CharacterId;
use throng_store::internal::Sqlite;
use throng_store::{Database, Leg, OperationId, Transfer};

use crate::conformance::{Subject, account};

pub(super) fn sql(path: &Path, sql: &'static str) -> Vec<String> {
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
        let mut db =
            SqliteConnectOptions::new().filename(path).create_if_missing(true).connect().await.unwrap();
        let rows = sqlx::query_scalar(sql).fetch_all(&mut db).await.unwrap();
        db.close().await.unwrap();
        rows
    })
}

/// Claims the first character for a new instance, which then earns 5 gold and spends 2.
fn play(path: &Path) {
    let path = path.to_owned();
    let mut store = Subject::new(move |_| Box::new(Sqlite::open(&path).unwrap()));
    store.run(account("Ann"));
    let instance = store.instance();
    let fence = store.claim(CharacterId(1), instance).0;
    for (seq, reason, amount) in [(0, "a kill", 5), (1, "a drink", -2)] {
        let (id, legs) = (
            OperationId { instance, entity: 1, tick: 1, seq },
            vec![Leg { fence, asset: "gold".into(), amount }],
        );
        store.run(Transfer { id, reason: reason.into(), legs });
    }
}

fn played() -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("a folder/50% ?#ü/realm.db");
    play(&path);
    (folder, path)
}

fn assert_refused_untouched(path: &Path, cause: &str) {
    let before = std::fs::read(path).unwrap();
    let error = Sqlite::open(path).err().expect("it opened").0;
    assert!(error.contains(cause), "{error}");
    assert!(std::fs::read(path).unwrap() == before);
}

#[test]
fn every_change_of_a_balance_has_an_audit_row() {
    let (_folder, path) = played();
    let audit =
        "SELECT concat_ws(' ', reason, asset, amount, balance) FROM audit JOIN operations ON id = operation";
    assert_eq!(sql(&path, audit), ["a kill gold 5 5", "a drink gold -2 3"]);
    assert_eq!(sql(&path, "PRAGMA journal_mode"), ["wal"]);
}

#[test]
fn a_restart_ends_the_leases_of_the_former_run() {
    let (_folder, path) = played();
    play(&path);
    assert_eq!(sql(&path, "SELECT concat(balance) FROM holdings"), ["6"]);
}

#[test]
fn a_second_store_on_one_file_is_refused() {
    let (_folder, path) = played();
    let _first = Sqlite::open(&path).unwrap();
    assert_refused_untouched(&path, "another server is using it");
}

#[test]
fn commits_and_checkpoints_flush_the_drives_cache() {
    let mut store = Subject::sqlite();
    let mut db = store.begin();
    let settings = ["PRAGMA synchronous", "PRAGMA fullfsync", "PRAGMA checkpoint_fullfsync"];
    assert_eq!(settings.map(|pragma| db.one::<i64>(pragma, &[]).unwrap()), [2, 1, 1]);
}

#[test]
fn a_backup_makes_its_folders_unless_there_is_nothing_to_copy() {
    let (folder, path) = played();
    let to = folder.path().join("backups/week 1/monday.db");
    Database::find(folder.path(), None).unwrap().back_up(&to).unwrap_err();
    let database = Database::find(path.parent().unwrap(), None).unwrap();
    let error = database.back_up(&folder.path().join("backups/")).unwrap_err().to_string();
    assert!(error.contains("names a folder") && !folder.path().join("backups").exists(), "{error}");
    assert_eq!(database.back_up(&to).unwrap(), 1);
    assert_eq!(sql(&to, "SELECT name FROM characters"), ["Ann"]);
}

#[test]
fn a_url_that_is_no_plain_path_is_refused_unless_that_file_exists() {
    let find = |url: &str| Database::find(Path::new("data"), Some(url)).map(|it| it.path().to_owned());
    for url in ["sqlite:~/realm.db", "sqlite:file:realm.db", "sqlite:///srv/my%20game/realm.db"] {
        assert!(find(url).unwrap_err().to_string().contains("plain path"), "{url}");
    }
    assert!(find("sqlite:realm.db?mode=ro").unwrap_err().to_string().contains("no options"));
    assert!(!find("host=db password=sesame://").unwrap_err().to_string().contains("sesame"));
    assert_eq!(find("sqlite:50% off.db").unwrap(), Path::new("50% off.db"));
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("a%20b.db");
    play(&path);
    assert_eq!(find(&format!("sqlite:{}", path.display())).unwrap(), path);
}

#[test]
fn a_newer_database_is_refused() {
    let (_folder, path) = played();
    sql(&path, "INSERT INTO _sqlx_migrations VALUES (9999, 'the future', 0, 1, x'00', 0)");
    assert_refused_untouched(&path, "a newer Throng wrote it (format 9999");

    let older = TempDir::new().unwrap();
    let older = Database::find(older.path(), None).unwrap();
    play(older.path());
    let error = older.restore(&path).unwrap_err().to_string();
    assert!(error.contains("a newer Throng wrote it"), "{error}");
    Sqlite::open(older.path()).unwrap();
}

#[test]
fn a_log_whose_database_has_gone_is_refused_and_kept() {
    let (folder, path) = played();
    let _running = Sqlite::open(&path).unwrap();
    let (log, orphan) =
        (std::fs::read(path.with_extension("db-wal")).unwrap(), folder.path().join("realm.db-wal"));
    std::fs::write(&orphan, &log).unwrap();
    let error = Sqlite::open(&orphan.with_extension("db")).err().expect("it opened").0;
    assert!(error.contains("its -wal file holds writes") && std::fs::read(orphan).unwrap() == log, "{error}");
}

#[test]
fn a_backup_taken_among_writes_holds_whole_transactions() {
    let (folder, path) = played();
    let database = Database::find(path.parent().unwrap(), None).unwrap();
    let mut store = Subject::new(move |_| Box::new(Sqlite::open(&path).unwrap()));
    let instance = store.instance();
    let fence = store.claim(CharacterId(1), instance).0;
    let copies = [0, 1, 2, 3, 4].map(|number| folder.path().join(number.to_string()));
    std::thread::scope(|scope| {
        let copying = scope.spawn(|| copies.iter().for_each(|copy| _ = database.back_up(copy).unwrap()));
        for seq in (0..).take_while(|_| !copying.is_finished()) {
            let legs = vec![Leg { fence, asset: "gold".into(), amount: 1 }];
            store.run(Transfer {
                id: OperationId { instance, entity: 1, tick: 1, seq },
                reason: "pay".into(),
                legs,
            });
        }
    });
    for copy in copies {
        assert_eq!(
            sql(&copy, "SELECT concat(balance - (SELECT sum(amount) FROM audit)) FROM holdings"),
            ["0"]
        );
    }
}

#[test]
fn a_damaged_database_is_refused() {
    let (_folder, path) = played();
    let sound = std::fs::read(&path).unwrap();
    let mut scribbled = sound.clone();
    scribbled[sound.len() - 8192..].fill(0xa5);
    for damaged in
        [&scribbled[..], &sound[..sound.len() / 2], b"these are my notes, and not a database at all"]
    {
        std::fs::write(&path, damaged).unwrap();
        assert_refused_untouched(&path, "damaged or is not a database");
    }
}

#[test]
fn another_programs_database_is_refused() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("recipes.db");
    sql(&path, "CREATE TABLE recipes (name TEXT)");
    assert_refused_untouched(&path, "another program's database");
}
