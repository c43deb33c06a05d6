//! The edges of an account's life cycle, in the store and on a virtual clock.

use std::time::Duration;

use throng_net::wire::{Credentials, Reason};
use throng_realm_core::account::ExportPart;
use throng_realm_core::limits::EXPORTS_PER_HOUR;
use throng_realm_core::player::Denied;
use throng_store::internal::{
    AccountKey, BeginSession, Cell, EraseAccount, Erasure, FindAccount, IssueReset, NewSession, ReadExport,
    RedeemReset, Written,
};
use throng_store::limits::EXPORT_PAGE;
use throng_store::{Item, Operation, Tables};

use crate::company::Company;
use crate::conformance::{Subject, account, conformance, save};

conformance!(
    a_reset_code_is_good_once_and_for_a_time,
    a_plugin_exports_and_erases_its_own_rows,
    a_long_ledger_is_exported_whole,
);

fn a_reset_code_is_good_once_and_for_a_time(s: &mut Subject) {
    let ann = s.run(account("Ann")).unwrap();
    let (account, lasts) = (ann.id, Duration::from_secs(60));
    let issue = |s: &mut Subject, code| s.run(IssueReset { account, code_hash: [code; 32], lasts }).unwrap();
    let redeem = |s: &mut Subject, code| {
        s.run(RedeemReset { code_hash: [code; 32], password_hash: Some("new".into()) }).is_some()
    };
    issue(s, 1);
    s.now = s.now + lasts;
    assert!(!redeem(s, 1));
    issue(s, 2);
    issue(s, 3);
    assert_eq!([2, 3, 3].map(|code| redeem(s, code)), [false, true, false]);
    // A login that checked the old password before the reset.
    let session = NewSession { token_hash: [0; 32], lasts, origin: None };
    assert!(!s.run(BeginSession { account, password_hash: ann.password_hash, session }));
}

fn export(s: &mut Subject, name: &str, section: &str) -> Vec<Vec<Cell>> {
    let account = s.run(FindAccount(account(name).key)).unwrap().id;
    let (mut next, mut rows) = (ReadExport::first(account), Vec::new());
    while let Some(page) = s.run(next) {
        rows.extend(page.rows.into_iter().filter(|_| page.section == section));
        next = page.next;
    }
    rows
}

fn a_plugin_exports_and_erases_its_own_rows(s: &mut Subject) {
    let tables = Tables::new("diary")
        .migration(
            "CREATE TABLE pages (account BIGINT NOT NULL REFERENCES accounts (id), words TEXT NOT NULL)",
        )
        .exported("pages", "words", "SELECT words FROM pages WHERE account = $1")
        .sanction(|db, account| db.optional("SELECT 'a curse' FROM pages WHERE account = $1", &[&account]))
        .on_account_erased(|db, person| {
            let words: String =
                db.one("DELETE FROM pages WHERE account = $1 RETURNING words", &[&person.account])?;
            db.execute("UPDATE pages SET words = $1", &[&person.redact(&words)]).map(drop)
        });
    s.tables = vec![tables];
    s.reopen();
    let instance = s.instance();
    let [ann, _] = ["Ann", "Bob"].map(|name| s.player(name, instance));
    let mut db = s.begin();
    db.execute("INSERT INTO pages SELECT account, name || ' met Anna' FROM characters", &[]).unwrap();
    db.commit().unwrap();
    assert_eq!(export(s, "Ann", "diary.pages"), [[Cell::Text("Ann met Anna".into())]]);

    let account = s.run(FindAccount(AccountKey::Character(ann.character))).unwrap().id;
    let (sanctions, characters) = (vec!["a curse".to_owned()], vec![ann.character]);
    let erase = |force| EraseAccount { account, force, entry: None };
    assert_eq!(s.run(erase(false)), Erasure::Refused { sanctions: sanctions.clone() });
    assert_eq!(s.run(save(ann, 1, b"before")), Written::Done);
    assert_eq!(s.run(erase(true)), Erasure::Done { characters, sanctions });
    assert_eq!(s.run(save(ann, 2, b"after")), Written::Fenced);
    assert_eq!(export(s, "Bob", "diary.pages"), [[Cell::Text("(erased) met Anna".into())]]);
}

fn a_long_ledger_is_exported_whole(s: &mut Subject) {
    let ann = s.run(account("Ann")).unwrap().current;
    let mut db = s.begin();
    // With three lines each, a page would end within an operation.
    for key in 0..EXPORT_PAGE / 2 {
        let add = |all: Operation, asset| all.add(ann, asset, 1);
        db.apply(&["a", "b", "c"].into_iter().fold(Operation::new(key.to_string(), "test"), add)).unwrap();
    }
    db.apply(&Operation::new("item", "test").create(ann, Item { kind: "crown".into(), data: vec![7] }))
        .unwrap();
    db.commit().unwrap();
    assert_eq!(export(s, "Ann", "ledger").len() as u32, EXPORT_PAGE / 2 * 3 + 1);
    assert_eq!(export(s, "Ann", "items")[0][2..], [Cell::Text("crown".into()), Cell::Bytes(vec![7])]);
}

#[test]
fn an_upgrade_is_refused_with_its_cause_and_guesses_at_the_password_are_throttled() {
    let mut company = Company::new(2, 2);
    assert_eq!(company.errand(0, "change_password", &("", "long enough")).unwrap(), "no_password");
    company.does(1, "upgrade_account", &("Bill", "long enough"));
    company.does(1, "create_character", &("Bob", None::<String>));
    for (name, password, code) in [
        ("BILL", "long enough", "name_taken"),
        ("B0b", "long enough", "name_taken"),
        ("a b", "long enough", "bad_name"),
        ("Ann", "short", "bad_password"),
        ("Ann", &"x".repeat(513), "bad_password"),
    ] {
        assert_eq!(company.errand(0, "upgrade_account", &(name, password)).unwrap(), code);
    }
    assert_eq!(company.errand(1, "upgrade_account", &("Ann", "long enough")).unwrap(), "no_guest");

    let mut change = |old| company.errand(1, "change_password", &(old, "longer still"));
    (0..5).for_each(|_| assert_eq!(change("a guess").unwrap(), "bad_credentials"));
    assert_eq!(change("long enough").unwrap(), "throttled");
    let name = company.name(1);
    assert_eq!(company.errand(1, "erase_account", &("long enough", name)).unwrap(), "throttled");
    company.world.run(12.0);
    company.does(1, "change_password", &("long enough", "longer still"));

    let mut closed = Company::with(1, &["account.registration=false"]);
    assert_eq!(closed.errand(0, "upgrade_account", &("Ann", "long enough")).unwrap(), "refused");
}

#[test]
fn an_export_comes_in_parts_and_only_a_few_times_an_hour() {
    let mut company = Company::new(1, 1);
    (0..100).for_each(|_| _ = company.grant(0, "gold", 1).unwrap());
    for _ in 0..EXPORTS_PER_HOUR {
        company.post(0, "export_account", &());
        company.world.run(1.0);
        let parts = company.take::<ExportPart>(0);
        assert!(parts.len() > 1 && parts.iter().position(|it| it.last) == Some(parts.len() - 1));
        let export: serde_json::Value =
            serde_json::from_str(&String::from_iter(parts.iter().map(|it| &*it.text))).unwrap();
        assert_eq!(export["ledger"].as_array().unwrap().len(), 100);
    }
    assert!(company.attempt(0, "export_account", &()).unwrap().contains("too many exports"));
}

#[test]
fn a_guest_erases_itself_with_its_token_though_a_request_to_the_store_is_lost() {
    let mut company = Company::new(2, 2);
    let (client, name) = (company.members[0].client, company.name(0));
    let Credentials::Token(token) = company.world.token(client) else { panic!("a guest has a token") };
    let mut is_first = true;
    company.world.lose(move |it| {
        format!("{:?}", it.subject).contains("store.erase_account") && std::mem::take(&mut is_first)
    });
    company.post(0, "erase_account", &(&token, &name));
    company.world.until(20.0, |world| world.client(client).closed.is_some());
    assert!(company.take::<Denied>(0).is_empty());
    company.world.run(30.0);
    assert!(company.world.copies(client) == 0 && company.is_playing(1));
    assert_eq!(company.world.refusal(Credentials::Token(token), None).0, Reason::BadCredentials);
}
