//! What every store must do. [`conformance!`] runs a case on each database.

use std::time::Duration;

use throng_net::shard::InstanceId;
use throng_runtime::{CharacterId, Time};
use throng_store::internal::*;
use throng_store::limits::LEASE;
use throng_store::*;

/// Makes two tests of each `fn(&mut Subject)`.
macro_rules! conformance {
    ($($case:ident),* $(,)?) => {$(
        mod $case {
            use $crate::conformance::Subject;

            #[test]
            fn on_sqlite() {
                super::$case(&mut Subject::sqlite());
            }

            #[test]
            #[cfg(unix)]
            #[ignore = "needs PostgreSQL"]
            fn on_postgres() {
                super::$case(&mut Subject::postgres());
            }
        }
    )*};
}
pub(crate) use conformance;

conformance!(
    a_name_is_taken_once_and_stays_text,
    accounts_are_found_by_name_or_token,
    instance_ids_are_never_reused,
    a_running_lease_keeps_others_out,
    a_lease_from_a_fast_clock_lasts_as_long_as_any_other,
    a_stores_own_clock_neither_lengthens_nor_ends_a_lease,
    expiry_alone_stops_no_write,
    a_takeover_fences_the_old_owner,
    one_of_two_rivals_gets_the_next_term,
    a_release_ends_the_right_to_write,
    a_late_copy_of_a_save_changes_nothing,
    a_repeated_operation_happens_once,
    a_refused_operation_stays_refused,
    a_transfer_happens_whole_or_not_at_all,
    totals_are_conserved_at_the_largest_amounts,
    what_is_not_committed_never_happened,
);

type Open = dyn Fn(&[Tables]) -> Box<dyn Store>;

/// An empty database, and a store on it.
pub(crate) struct Subject {
    store: Option<Box<dyn Store>>,
    open: Box<Open>,
    /// The plugins', from the next opening on.
    pub(crate) tables: Vec<Tables>,
    pub(crate) cache: Cache,
    /// Stands in for the database's clock.
    pub(crate) now: Time,
}

impl Subject {
    /// `open` connects to the same database each time.
    pub(crate) fn new(open: impl Fn(&[Tables]) -> Box<dyn Store> + 'static) -> Self {
        let (cache, now) = (Cache::new(1 << 20, Default::default()), Time(Duration::from_secs(1_000_000)));
        Self { store: Some(open(&[])), open: Box::new(open), tables: Vec::new(), cache, now }
    }

    pub(crate) fn sqlite() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self::new(move |tables| Box::new(Sqlite::open_with(&folder.path().join("realm.db"), tables).unwrap()))
    }

    #[cfg(unix)]
    pub(crate) fn postgres() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let both = (throng_faults::daemons::Postgres::start(&folder.path().join("pg")).unwrap(), folder);
        Self::new(move |tables| {
            let (server, _) = &both;
            Box::new(Postgres::open_with(&server.url(), tables).unwrap())
        })
    }

    pub(crate) fn take_store(&mut self) -> Box<dyn Store> {
        self.store.take().unwrap()
    }

    pub(crate) fn reopen(&mut self) {
        self.store = None;
        self.store = Some((self.open)(&self.tables));
    }

    /// Dropping it undoes all of it.
    pub(crate) fn begin(&mut self) -> Db<'_> {
        let now = self.now;
        let mut db = self.begin_by_real_clock();
        db.now = now;
        db
    }

    /// As a store service does whose own clock shows `now`.
    fn begin_by_real_clock(&mut self) -> Db<'_> {
        Db::begin(&mut **self.store.as_mut().unwrap(), &mut self.cache, self.now, false)
            .unwrap()
            .with_tables(&self.tables)
    }

    pub(crate) fn run<R: Request>(&mut self, request: R) -> R::Outcome {
        let mut db = self.begin();
        let outcome = request.run(&mut db).unwrap();
        db.commit().unwrap();
        outcome
    }

    pub(crate) fn instance(&mut self) -> InstanceId {
        self.run(OpenInstance { map: "meadow".into() })
    }

    pub(crate) fn claim(
        &mut self,
        character: CharacterId,
        instance: InstanceId,
    ) -> (Fence, Option<Vec<u8>>, Vec<(String, i64)>) {
        match self.run(Claim { character, instance }) {
            Claimed::Granted { fence, saved, holdings } => (fence, saved, holdings),
            other => panic!("the claim was not granted: {other:?}"),
        }
    }

    pub(crate) fn player(&mut self, name: &str, instance: InstanceId) -> Fence {
        let character = self.run(account(name)).unwrap().current;
        self.claim(character, instance).0
    }

    pub(crate) fn gold(&mut self, fence: Fence, instance: InstanceId) -> i64 {
        self.claim(fence.character, instance).2.iter().find(|it| it.0 == "gold").map_or(0, |it| it.1)
    }
}

pub(crate) fn account(name: &str) -> CreateAccount {
    let key = throng_realm::name_key(name);
    let (password_hash, name) =
        (Some(format!("hash of {name}")), Name { shown: name.into(), look: key.clone(), key });
    CreateAccount { key: AccountKey::Name(name.key.clone()), password_hash, name, avatar: None }
}

pub(crate) fn save(fence: Fence, revision: i64, saved: &[u8]) -> Save {
    Save { fence, revision, saved: Some(saved.into()), handled: Vec::new(), release: false }
}

pub(crate) fn pay(instance: InstanceId, tick: u64, legs: &[(Fence, i64)]) -> Transfer {
    let legs = legs.iter().map(|&(fence, amount)| Leg { fence, asset: "gold".into(), amount }).collect();
    Transfer { id: OperationId { instance, entity: u64::MAX, tick, seq: 0 }, reason: "a test".into(), legs }
}

pub(crate) fn left(fence: Fence, balance: i64) -> Settled {
    Settled::Committed(vec![Balance { character: fence.character, asset: "gold".into(), balance }])
}

fn a_name_is_taken_once_and_stays_text(s: &mut Subject) {
    let odd = "Zoë'); DROP TABLE accounts; -- 007";
    let made = s.run(account(odd)).unwrap();
    assert_eq!(s.run(account(odd)).unwrap().id, made.id, "the same request can be repeated");
    assert!(s.run(account(&odd.to_uppercase())).is_none());
    assert_eq!(
        s.run(FindAccount(AccountKey::Name(throng_realm::name_key(odd)))).unwrap().characters[0].name,
        odd
    );
}

fn accounts_are_found_by_name_or_token(s: &mut Subject) {
    let ann = s.run(account("Ann")).unwrap().characters.remove(0);
    let guest = s.run(CreateAccount { key: AccountKey::TokenHash([7; 32]), ..account("Guest") }).unwrap();
    let instance = s.instance();
    s.claim(ann.id, instance);
    s.reopen();
    let found = s.run(FindAccount(AccountKey::Name("ann".into()))).unwrap();
    assert_eq!(found.password_hash.as_deref(), Some("hash of Ann"));
    assert_eq!(found.characters, [Character { map: Some("meadow".into()), ..ann }]);
    assert_eq!(s.run(FindAccount(AccountKey::TokenHash([7; 32]))).unwrap().characters, guest.characters);
    assert!(s.run(FindAccount(AccountKey::TokenHash([8; 32]))).is_none());
    assert!(s.run(FindAccount(AccountKey::Name("a%".into()))).is_none());
}

fn instance_ids_are_never_reused(s: &mut Subject) {
    let (first, second) = (s.instance(), s.instance());
    s.reopen();
    assert!(first < second && second < s.instance());
}

fn a_running_lease_keeps_others_out(s: &mut Subject) {
    let (holder, instance) = (s.instance(), s.instance());
    let fence = s.player("Ann", holder);
    for _ in 0..3 {
        s.now = s.now + LEASE / 2;
        s.run(Renew(holder));
        let held = Claimed::Held { instance: holder, map: "meadow".into() };
        assert_eq!(s.run(Claim { character: fence.character, instance }), held);
    }
    assert_eq!(s.claim(fence.character, holder).0, fence);
    assert_eq!(s.run(Claim { character: CharacterId(999), instance }), Claimed::Unknown);
}

fn a_lease_from_a_fast_clock_lasts_as_long_as_any_other(s: &mut Subject) {
    let (right, instance) = (s.now, s.instance());
    s.now = right + Duration::from_secs(3600);
    let dead = s.instance();
    let old = s.player("Ann", dead);
    for now in [right, right + LEASE / 2] {
        s.now = now;
        let held = Claimed::Held { instance: dead, map: "meadow".into() };
        assert_eq!(s.run(Claim { character: old.character, instance }), held);
    }
    s.now = right + LEASE;
    assert_eq!(s.claim(old.character, instance).0.epoch, old.epoch + 1);
}

fn a_stores_own_clock_neither_lengthens_nor_ends_a_lease(s: &mut Subject) {
    let (holder, instance) = (s.instance(), s.instance());
    let character = s.player("Ann", holder).character;
    let before = Time::wall_clock();
    s.now = before + Duration::from_secs(3600);
    let mut db = s.begin_by_real_clock();
    Renew(holder).run(&mut db).unwrap();
    let until: i64 = db.one("SELECT lease_until FROM instances WHERE id = $1", &[&holder]).unwrap();
    assert!(((before + LEASE).millis()..=(Time::wall_clock() + LEASE).millis()).contains(&until));
    db.execute("UPDATE instances SET lease_until = lease_until + 600000", &[]).unwrap();
    assert!(matches!(Claim { character, instance }.run(&mut db), Ok(Claimed::Held { .. })));
}

fn expiry_alone_stops_no_write(s: &mut Subject) {
    let instance = s.instance();
    let fence = s.player("Ann", instance);
    s.now = s.now + LEASE * 10;
    assert_eq!(s.run(save(fence, 1, b"late")), Written::Done);
    assert_eq!(s.run(pay(instance, 1, &[(fence, 5)])), left(fence, 5));
}

fn a_takeover_fences_the_old_owner(s: &mut Subject) {
    let (frozen, heir) = (s.instance(), s.instance());
    let old = s.player("Ann", frozen);
    s.run(save(old, 40, b"old"));
    s.run(pay(frozen, 1, &[(old, 5)]));
    s.now = s.now + LEASE;
    let (new, saved, _) = s.claim(old.character, heir);
    assert_eq!(saved.unwrap(), b"old");

    s.run(Renew(frozen));
    assert_eq!(s.run(save(old, 41, b"stale")), Written::Fenced);
    assert_eq!(s.run(Save { release: true, ..save(old, 42, b"stale") }), Written::Fenced);
    assert_eq!(s.run(pay(frozen, 2, &[(old, 100)])), Settled::Fenced);
    assert_eq!(s.run(pay(frozen, 1, &[(old, 5)])), left(old, 5), "what happened still says so");
    assert_eq!(s.run(save(new, 1, b"new")), Written::Done);
    assert_eq!(s.claim(old.character, heir), (new, Some(b"new".into()), vec![("gold".into(), 5)]));
}

fn one_of_two_rivals_gets_the_next_term(s: &mut Subject) {
    let instance = s.instance();
    let old = s.player("Ann", instance);
    let coordinators = Succeed { instance, term: 0, next: 5, takes_over: false };
    assert_eq!(s.run(coordinators.clone()), Some(Vec::new()));
    assert_eq!(s.run(Succeed { next: 6, takes_over: true, ..coordinators }), None);
    assert_eq!(s.run(save(old, 1, b"kept")), Written::Done);

    let standbys = Succeed { instance, term: 5, next: -7, takes_over: true };
    let new = Fence { epoch: old.epoch + 1, ..old };
    assert_eq!([s.run(standbys.clone()), s.run(standbys)], [Some(vec![new]), Some(vec![new])]);
    assert_eq!(s.run(Succeed { term: 5, next: 8, ..coordinators }), None);
    assert_eq!(
        [s.run(save(old, 2, b"stale")), s.run(save(new, 1, b"new"))],
        [Written::Fenced, Written::Done]
    );
}

fn a_release_ends_the_right_to_write(s: &mut Subject) {
    let (first, second) = (s.instance(), s.instance());
    let fence = s.player("Ann", first);
    s.run(save(fence, 1, b"kept"));
    let release = Save { fence, revision: 2, saved: None, handled: Vec::new(), release: true };
    assert_eq!(s.run(release.clone()), Written::Done);
    assert_eq!(s.run(release.clone()), Written::Done);
    assert_eq!(s.run(save(fence, 3, b"after")), Written::Fenced);
    assert_eq!(s.run(pay(first, 1, &[(fence, 1)])), Settled::Fenced);
    let (next, saved, _) = s.claim(fence.character, second);
    assert_eq!(saved.unwrap(), b"kept");
    assert_eq!(s.run(release), Written::Fenced);
    assert_eq!(s.run(save(next, 1, b"next")), Written::Done);
}

fn a_late_copy_of_a_save_changes_nothing(s: &mut Subject) {
    let instance = s.instance();
    let fence = s.player("Ann", instance);
    s.run(save(fence, 2, b"\0newer\xff"));
    assert_eq!(s.run(save(fence, 1, b"older")), Written::Done);
    assert_eq!(s.claim(fence.character, instance).1.unwrap(), b"\0newer\xff");
}

fn a_repeated_operation_happens_once(s: &mut Subject) {
    let instance = s.instance();
    let fence = s.player("Ann", instance);
    assert_eq!(s.run(pay(instance, 1, &[(fence, 5)])), left(fence, 5));
    assert_eq!(s.run(pay(instance, 2, &[(fence, 2)])), left(fence, 7));
    s.reopen();
    assert_eq!(s.run(pay(instance, 1, &[(fence, 5)])), left(fence, 5));
    assert_eq!(s.gold(fence, instance), 7);
    let other = s.instance();
    assert_eq!(s.run(pay(other, 1, &[(fence, 5)])), left(fence, 12), "entity ids repeat across instances");
}

fn a_refused_operation_stays_refused(s: &mut Subject) {
    let instance = s.instance();
    let fence = s.player("Ann", instance);
    assert_eq!(s.run(pay(instance, 1, &[(fence, -1)])), Settled::Refused("not enough gold".into()));
    s.run(pay(instance, 2, &[(fence, 10)]));
    assert_eq!(s.run(pay(instance, 1, &[(fence, -1)])), Settled::Refused("not enough gold".into()));
    assert_eq!(s.gold(fence, instance), 10);
}

fn a_transfer_happens_whole_or_not_at_all(s: &mut Subject) {
    let instance = s.instance();
    let (ann, bob) = (s.player("Ann", instance), s.player("Bob", instance));
    s.run(pay(instance, 1, &[(ann, 10), (bob, i64::MAX)]));
    assert_eq!(s.run(pay(instance, 2, &[(ann, -1), (bob, 1)])), Settled::Refused("too much gold".into()));
    let stale = Fence { epoch: bob.epoch - 1, ..bob };
    assert_eq!(s.run(pay(instance, 3, &[(ann, 1), (stale, -1)])), Settled::Fenced);
    assert_eq!((s.gold(ann, instance), s.gold(bob, instance)), (10, i64::MAX));
}

fn totals_are_conserved_at_the_largest_amounts(s: &mut Subject) {
    let instance = s.instance();
    let players = ["Ann", "Bob", "Cyd"].map(|name| s.player(name, instance));
    let mut expected = [i64::MAX, i64::MAX, 0];
    s.run(pay(instance, 0, &[(players[0], i64::MAX), (players[1], i64::MAX)]));
    let mut random = fastrand::Rng::with_seed(1);
    let mut committed = 0;
    for tick in 1..=120 {
        let (from, to) = (random.usize(..3), random.usize(..3));
        let amount = [1, i64::MAX, expected[from], random.i64(0..)][random.usize(..4)];
        let possible = from == to || (expected[from] >= amount && expected[to].checked_add(amount).is_some());
        let transfer = pay(instance, tick, &[(players[from], -amount), (players[to], amount)]);
        let settled = s.run(transfer.clone());
        assert_eq!(matches!(settled, Settled::Committed(_)), possible);
        assert_eq!(s.run(transfer), settled);
        if possible && from != to {
            (expected[from], expected[to]) = (expected[from] - amount, expected[to] + amount);
            committed += 1;
        }
    }
    assert!(committed > 10);
    assert_eq!(players.map(|fence| s.gold(fence, instance)), expected);
}

fn what_is_not_committed_never_happened(s: &mut Subject) {
    let instance = s.instance();
    let fence = s.player("Ann", instance);
    let mut transaction = s.begin();
    assert_eq!(pay(instance, 1, &[(fence, 5)]).run(&mut transaction).unwrap(), left(fence, 5));
    save(fence, 1, b"lost").run(&mut transaction).unwrap();
    drop(transaction);
    assert_eq!(s.claim(fence.character, instance), (fence, None, vec![]));
    assert_eq!(s.run(pay(instance, 1, &[(fence, 5)])), left(fence, 5));
}
