//! A plugin's tables and ledger operations, on each database.

use std::time::Duration;

use throng_realm::CharacterId;
use throng_realm::store::{Applied, Item, ItemId, Operation, Request, Settled, Tables};
use throng_store::internal::{
    AccountKey, CreateAccount, DeleteEmptyGuests, Examined, LoadObject, ReadInbox, Renew, Save, Sqlite,
    StoreObject,
};
use throng_store::limits::INBOX;

use crate::conformance::{Subject, account, conformance, pay, save};
use crate::plugin::{Apply, Post};

conformance!(
    an_operation_happens_whole_and_once_between_any_owners,
    an_item_has_one_owner_and_keeps_its_data,
    an_inbox_is_bounded_and_only_a_written_save_empties_it,
    of_one_instances_writes_of_an_object_the_latest_holds,
    rows_and_legs_commit_together_and_keep_a_guest,
);

fn offline(s: &mut Subject, name: &str) -> CharacterId {
    s.run(account(name)).unwrap().current
}

fn an_operation_happens_whole_and_once_between_any_owners(s: &mut Subject) {
    let (ann, guild) = (offline(s, "Ann"), "guild:O'Hara; --");
    let gift = Operation::new("gift", "a test").add(ann, "gold", 100).transfer(ann, guild, "gold", 30);
    assert_eq!(
        [s.run(Apply(gift.clone())), s.run(Apply(gift))],
        [Applied::Now(vec![]), Applied::Before(vec![])]
    );
    let dues = |key, amount| {
        Apply(Operation::new(key, "dues").add(guild, "seals", 1).transfer(ann, guild, "gold", amount))
    };
    let poor = Applied::Refused("not enough gold".into());
    assert_eq!(
        [s.run(dues("a", 71)), s.run(dues("b", u64::MAX)), s.run(dues("a", 1))],
        [poor.clone(), poor.clone(), poor]
    );
    let stranger = Operation::new("c", "a test").transfer(ann, CharacterId(99), "gold", 1);
    assert_eq!(s.run(Apply(stranger)), Applied::Refused("there is no character 99".into()));
    s.reopen();
    let mut db = s.begin();
    assert_eq!(
        [db.holdings(ann).unwrap(), db.holdings(guild).unwrap()],
        [70, 30].map(|gold| vec![("gold".into(), gold)])
    );
    assert!(db.apply(&Operation::new("k".repeat(201), "a test")).unwrap_err().0.contains("1 to 200 bytes"));
}

fn an_item_has_one_owner_and_keeps_its_data(s: &mut Subject) {
    let instance = s.instance();
    let (ann, bob) = (s.player("Ann", instance), s.player("Bob", instance));
    let sword = Item { kind: "sword".into(), data: b"\x01\0\xff".into() };
    let forge = Operation::new("forge", "a test").create(ann.character, sword.clone());
    let Applied::Now(made) = s.run(Apply(forge.clone())) else { panic!("it was not made") };
    assert_eq!(s.run(Apply(forge)), Applied::Before(made.clone()));
    let id = made[0];

    let unique = format!("the item {id} is unique, and must come from its owner");
    assert_eq!(
        s.run(Apply(Operation::new("copy", "a test").add("chest", id, 1))),
        Applied::Refused(unique.clone())
    );
    let of_item = |tick, legs: &[_]| {
        let mut transfer = pay(instance, tick, legs);
        transfer.legs.iter_mut().for_each(|leg| leg.asset = id.to_string());
        transfer
    };
    assert_eq!(s.run(of_item(1, &[(bob, 1)])), Settled::Refused(unique));
    assert!(matches!(s.run(of_item(2, &[(ann, -1), (bob, 1)])), Settled::Committed(_)));
    let stow = |key, from| Apply(Operation::new(key, "a test").transfer(from, "chest", id, 1));
    assert_eq!(s.run(stow("ann", ann.character)), Applied::Refused(format!("not enough {id}")));
    assert_eq!(s.run(stow("bob", bob.character)), Applied::Now(vec![]));

    let mut db = s.begin();
    assert_eq!((db.item(id).unwrap(), db.item(ItemId(99)).unwrap()), (Some(sword), None));
    assert!(db.set_item_data(id, b"\x01worn").unwrap() && db.set_item_data(id, &[0; 65_537]).is_err());
    assert_eq!(db.item(id).unwrap().unwrap().data, b"\x01worn");
    let held = [db.holdings(ann.character), db.holdings(bob.character), db.holdings("chest")]
        .map(|it| it.unwrap().len());
    assert_eq!(held, [0, 0, 1]);
}

fn an_inbox_is_bounded_and_only_a_written_save_empties_it(s: &mut Subject) {
    let (first, second) = (s.instance(), s.instance());
    let old = s.player("Ann", first);
    let mut db = s.begin();
    let sent = (1..=INBOX as u32 + 1).map(|number| Post(old.character, Some(number)).run(&mut db).unwrap());
    assert_eq!(sent.filter(|&sent| sent).count(), INBOX);
    db.commit().unwrap();
    assert_eq!((s.run(Renew(first)), s.run(Renew(second))), (vec![old.character], vec![]));
    let handled =
        Vec::from_iter(s.run(ReadInbox(old)).unwrap().letters.iter().map(|letter| letter.id).take(3));
    assert_eq!(s.run(Renew(first)), []);

    s.now = s.now + Duration::from_secs(60);
    let new = s.claim(old.character, second).0;
    s.run(Save { handled: handled.clone(), ..save(old, 1, b"stale") });
    assert_eq!((s.run(Renew(second)), s.run(ReadInbox(old))), (vec![old.character], None));
    assert_eq!(s.run(ReadInbox(new)).unwrap().letters.len(), INBOX);
    s.run(Save { handled, ..save(new, 1, b"current") });
    assert_eq!(s.run(ReadInbox(new)).unwrap().letters.len(), INBOX - 3);
}

fn of_one_instances_writes_of_an_object_the_latest_holds(s: &mut Subject) {
    let (first, second) = (s.instance(), s.instance());
    let writes = [(first, 5, 1), (first, 5, 2), (first, 5, 1), (first, 4, 9), (second, 1, 1)];
    let held = [0, 1, 2, 3, 4].map(|index| {
        s.run(StoreObject {
            key: "door".into(),
            message: ("door".into(), vec![index]),
            written: writes[usize::from(index)],
        });
        s.run(LoadObject("door".into())).unwrap().1[0]
    });
    assert_eq!((held, s.run(LoadObject("gate".into()))), ([0, 1, 1, 1, 4], None));
}

const BETS: &str =
    "CREATE TABLE bets (character BIGINT NOT NULL REFERENCES characters (id), slip BYTEA, note TEXT)";

fn rows_and_legs_commit_together_and_keep_a_guest(s: &mut Subject) {
    s.tables = vec![Tables::new("bets").migration(BETS)];
    s.reopen();
    let [ann, _] = [1, 2].map(|n| {
        s.run(CreateAccount { key: AccountKey::TokenHash([n; 32]), ..account(&format!("Guest{n}")) })
            .unwrap()
            .current
    });
    for commits in [false, true] {
        let mut db = s.begin();
        assert_eq!(
            db.apply(&Operation::new("bet", "a test").add("pot", "gold", 5)).unwrap(),
            Applied::Now(vec![])
        );
        db.execute("INSERT INTO bets VALUES ($1, $2, $3)", &[&ann, b"007", &"007"]).unwrap();
        commits.then(|| db.commit().unwrap());
    }
    s.now = s.now + Duration::from_secs(60);
    assert_eq!(
        s.run(DeleteEmptyGuests { idle: Duration::from_secs(1), transient: vec![] }),
        Examined { guests: 2, deleted: 1 }
    );
    s.tables = vec![
        Tables::new("bets")
            .migration(BETS)
            .migration("ALTER TABLE bets ADD COLUMN odds BIGINT NOT NULL DEFAULT 3"),
    ];
    s.reopen();
    let mut db = s.begin();
    let rows: Vec<(CharacterId, Vec<u8>, String, i64)> = db.all("SELECT * FROM bets", &[]).unwrap();
    assert_eq!((rows, db.balance("pot", "gold").unwrap()), (vec![(ann, b"007".into(), "007".into(), 3)], 5));
}

#[test]
fn migrations_that_are_not_the_databases_are_refused_with_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    let open = |tables: Tables| {
        Sqlite::open_with(&folder.path().join("realm.db"), &[tables]).map(drop).map_err(|it| it.0)
    };
    let first = || Tables::new("bets").migration(BETS);
    assert!(open(first().migration("DROP TABLE absent")).unwrap_err().contains("no such table: absent"));
    assert_eq!(open(first().migration("DELETE FROM bets")), Ok(()));
    assert_eq!(
        open(first()).unwrap_err(),
        "it has migration 2 of `bets`, and this build only 1; use a newer one"
    );
    assert!(
        open(first().migration("SELECT 1")).unwrap_err().starts_with("migration 2 of `bets` has changed")
    );
}

#[test]
#[cfg(unix)]
#[ignore = "needs PostgreSQL"]
fn a_plugins_tables_and_items_move_to_postgres() {
    let (folder, tables) = (tempfile::tempdir().unwrap(), vec![Tables::new("bets").migration(BETS)]);
    let (path, server) = (
        folder.path().join("realm.db"),
        throng_faults::daemons::Postgres::start(&folder.path().join("pg")).unwrap(),
    );
    let forge = |key| {
        Apply(Operation::new(key, "a test").create("chest", Item { kind: "sword".into(), data: vec![] }))
    };
    let file = path.clone();
    let mut old = Subject::new(move |tables| Box::new(Sqlite::open_with(&file, tables).unwrap()));
    old.tables = tables.clone();
    old.reopen();
    let ann = offline(&mut old, "Ann");
    old.run(forge("first"));
    let mut db = old.begin();
    db.execute("INSERT INTO bets VALUES ($1, NULL, NULL)", &[&ann]).unwrap();
    db.commit().unwrap();
    drop(old);

    let rows = throng_realm::store::move_to_postgres(&path, &server.url(), &tables).unwrap();
    assert_eq!(["bets", "items", "owner_holdings"].map(|table| rows[table]), [1; 3]);
    let mut new = Subject::new(move |_| {
        Box::new(throng_store::internal::Postgres::open_with(&server.url(), &tables).unwrap())
    });
    assert_eq!(
        [new.run(forge("first")), new.run(forge("second"))],
        [Applied::Before(vec![ItemId(1)]), Applied::Now(vec![ItemId(2)])]
    );
}
