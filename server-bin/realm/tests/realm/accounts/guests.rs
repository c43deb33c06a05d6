//! Abandoned guests are deleted, and nobody who has anything.

use std::path::Path;
use std::time::Duration;

use throng_net::wire::Credentials::{self, Guest};
use throng_net::wire::Reason;
use throng_realm_core::limits::GUEST_SEARCH_PAUSE;
use throng_store::internal::{
    Account, AccountKey, CreateAccount, DeleteEmptyGuests, Examined, FindAccount, ReturnGuest, Save, SetBan,
    Sqlite,
};
use throng_store::limits::GUEST_BATCH;

use crate::conformance::{Subject, account, conformance, pay, save};
use crate::game::{EARN, game};
use crate::sqlite::sql;
use crate::world::World;

const DAY: Duration = Duration::from_secs(86_400);

fn token_hash(name: &str) -> [u8; 32] {
    std::array::from_fn(|index| name.as_bytes().get(index).copied().unwrap_or_default())
}

fn guest(s: &mut Subject, name: &str) -> Account {
    s.run(CreateAccount {
        key: AccountKey::TokenHash(token_hash(name)),
        password_hash: None,
        ..account(name)
    })
    .unwrap()
}

fn examine_after(s: &mut Subject, days: u32) -> Examined {
    s.now = s.now + days * DAY;
    s.run(DeleteEmptyGuests { idle: 30 * DAY, transient: vec!["health".into()] })
}

fn saved(components: &str) -> String {
    format!(
        r#"{}{{"map":"meadow","avatar":"mage","position":[9,0,9],"facing":7,"components":{components}}}"#,
        '\x01'
    )
}

conformance!(only_a_guest_who_is_away_and_has_nothing_is_deleted);

fn only_a_guest_who_is_away_and_has_nothing_is_deleted(s: &mut Subject) {
    let (instance, mut kept) = (s.instance(), vec![s.run(account("Registered")).unwrap()]);
    let mut gone = vec![guest(s, "never entered")];
    for (save_text, is_empty) in [
        (saved(r#"{"health":{"current":3},"experience":{"points":0},"worn":{"items":[]}}"#), true),
        (saved(r#"{"experience":{"points":1}}"#), false),
        (saved(r#"{"quests":{"active":[{"progress":0}]}}"#), false),
        (saved(r#"{"of a plugin that is gone":{"title":"Sir"}}"#), false),
        ("\x02 from a later release".into(), false),
    ] {
        let player = guest(s, &format!("saved {}", kept.len() + gone.len()));
        let fence = s.claim(player.current, instance).0;
        s.run(Save { release: true, ..save(fence, 1, save_text.as_bytes()) });
        let fate = if is_empty { &mut gone } else { &mut kept };
        fate.push(player);
    }
    let [rich, banned, muted, member, former, ignoring, ignored, online, back] =
        ["rich", "banned", "muted", "member", "former", "ignoring", "ignored", "online", "back"]
            .map(|it| guest(s, it));
    let fence = s.claim(rich.current, instance).0;
    s.run(pay(instance, 1, &[(fence, 1)]));
    s.run(Save { release: true, ..save(fence, 1, saved("{}").as_bytes()) });
    s.run(SetBan(banned.id, Some((String::new(), None))));
    let mut db = s.begin();
    db.execute("INSERT INTO mutes (account, reason) VALUES ($1, '')", &[&muted.id.0]).unwrap();
    let parties = "INSERT INTO party_members VALUES ($1, 1, 0, 1), ($2, NULL, 0, 1)";
    db.execute(parties, &[&member.current, &former.current]).unwrap();
    db.execute("INSERT INTO ignores VALUES ($1, $2)", &[&ignoring.current, &ignored.current]).unwrap();
    db.commit().unwrap();

    s.tables.push(throng_social::store::tables());
    assert_eq!(examine_after(s, 29), Examined { guests: 0, deleted: 0 });
    s.run(ReturnGuest(token_hash("back"))).unwrap();
    let running = s.instance();
    s.claim(online.current, running);
    assert_eq!(examine_after(s, 1), Examined { guests: 14, deleted: 3 });
    assert_eq!(examine_after(s, 0), Examined { guests: 0, deleted: 0 });
    gone.push(former);
    kept.extend([rich, banned, muted, member, ignoring, ignored, online, back]);
    let mut exists = |it: &Account| s.run(FindAccount(AccountKey::Id(it.id))).is_some();
    assert!(kept.iter().all(&mut exists) && !gone.iter().any(&mut exists));
    assert!(guest(s, "never entered").id > kept.last().unwrap().id, "its name is free, and its id is not");
}

#[test]
fn a_guest_of_the_first_release_gets_its_whole_time_from_the_upgrade() {
    let (folder, released) = (tempfile::tempdir().unwrap(), "../tests/released/0.1.0/realm.db");
    let path = folder.path().join("realm.db");
    std::fs::copy(Path::new(env!("CARGO_MANIFEST_DIR")).join(released), &path).unwrap();
    let mut s = Subject::new(move |_| Box::new(Sqlite::open(&path).unwrap()));
    let outcomes = [40_000, 29, 1].map(|days| {
        s.now = s.now + days * DAY;
        s.run(DeleteEmptyGuests { idle: 30 * DAY, transient: game().transient_components() })
    });
    assert_eq!(outcomes.map(|it| (it.guests, it.deleted)), [(1, 0), (0, 0), (1, 1)]);
}

/// Whether an empty guest and one with gold come back after some days, and how many guests are left.
fn after_ten_days(setting: &str) -> ([bool; 2], String) {
    let mut world = World::with(&[setting]);
    let crowd: Vec<_> = (0..GUEST_BATCH + 9).map(|_| world.connect(Guest, None)).collect();
    world.until(5.0, |world| crowd.iter().all(|&it| world.position(it).is_some()));
    world.command(crowd[1], EARN, &1_i64);
    world.run(0.2);
    let tokens: [Credentials; 2] = [0, 1].map(|index| world.token(crowd[index]));
    world.stop();
    sql(&world.disk.path(), "UPDATE accounts SET idle_since = idle_since - 10 * 86400000");
    let mut world = world.restart();
    world.run(GUEST_SEARCH_PAUSE.as_secs_f64() + 5.0);
    let back = tokens.map(|token| {
        let client = world.connect(token, None);
        world
            .settle(client, 1.0)
            .closed
            .inspect(|closed| assert_eq!(closed.0, Reason::BadCredentials))
            .is_none()
    });
    world.stop();
    (back, sql(&world.disk.path(), "SELECT count(*) || '' FROM accounts").remove(0))
}

#[test]
fn the_realm_deletes_abandoned_guests_batch_after_batch_unless_it_is_told_not_to() {
    assert_eq!(after_ten_days("account.empty_guest_days=9"), ([false, true], "1".into()));
    assert_eq!(after_ten_days("account.empty_guest_days=0"), ([true, true], (GUEST_BATCH + 9).to_string()));
}
