//! The store service under many saves, on a database that is slow or full.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use throng_net::shard::InstanceId;
use throng_runtime::bus::{Body, Bus, Envelope, Subject as About};
use throng_runtime::clock::Clock;
use throng_runtime::directory::{Directory, Node};
use throng_runtime::metrics::Metrics;
use throng_runtime::threads::lock;
use throng_runtime::{Address, BusError, CharacterId, Service, Stage, Time};
use throng_store::internal::{
    Cache, Failure, Field, ReadStatement, Save, Store, StoreModule, Trouble, Written,
};
use throng_store::{Fence, Request, Result, StoreError};

use crate::conformance::{Subject, conformance, left, pay, save};

conformance!(saves_share_statements_and_each_gets_its_own_answer, one_bad_row_fails_no_other_save);

const STORE: Address = Address::single("store");

#[derive(Default)]
struct Disk {
    now: Time,
    /// What writing one save takes.
    row: Duration,
    statements: usize,
    is_full: bool,
}

#[derive(Clone, Default)]
struct Shared(Arc<Mutex<Disk>>);

impl Clock for Shared {
    fn now(&self) -> Time {
        lock(&self.0).now
    }
}

struct Metered(Box<dyn Store>, Shared);

impl Metered {
    fn charge(&self, sql: &str, values: &[Field]) -> std::result::Result<(), Failure> {
        let (mut disk, saves) =
            (lock(&self.1.0), values.iter().filter(|it| matches!(it, Field::Bytes(Some(_)))));
        let rows = saves.count() as u32;
        (disk.now, disk.statements) = (disk.now + disk.row * rows, disk.statements + usize::from(rows > 0));
        if values.contains(&Field::Bytes(Some(b"bad".into()))) {
            return Err(Failure(Trouble::Request, StoreError("a bad row".into())));
        }
        let is_refused = disk.is_full && sql == "COMMIT";
        if is_refused { Err(Failure(Trouble::Outage, StoreError("the disk is full".into()))) } else { Ok(()) }
    }
}

impl Store for Metered {
    fn begin(&mut self, alone: bool) -> std::result::Result<(), Failure> {
        self.0.begin(alone)
    }

    fn execute(&mut self, sql: &'static str, values: Vec<Field>) -> std::result::Result<u64, Failure> {
        self.charge(sql, &values)?;
        self.0.execute(sql, values)
    }

    fn fetch(
        &mut self,
        sql: &'static str,
        values: Vec<Field>,
    ) -> std::result::Result<Vec<Vec<Field>>, Failure> {
        self.charge(sql, &values)?;
        self.0.fetch(sql, values)
    }
}

/// Keeps each answer, with its time.
struct Answers(Mutex<BTreeMap<u64, (Time, Body)>>, Directory, Shared);

impl Bus for Answers {
    fn send(&self, envelope: Envelope) -> std::result::Result<(), BusError> {
        if let About::Answer(call) = envelope.subject {
            lock(&self.0).insert(call, (self.2.now(), envelope.body));
        }
        Ok(())
    }

    fn directory(&self) -> &Directory {
        &self.1
    }
}

/// A store service on a virtual clock.
struct Vault {
    service: Service,
    answers: Answers,
    disk: Shared,
    metrics: Arc<Metrics>,
    mail: Vec<Envelope>,
    calls: u64,
    instance: InstanceId,
}

fn fence(character: usize) -> Fence {
    Fence { character: CharacterId(character as i64), epoch: 0 }
}

impl Vault {
    /// With characters from 1 to `count`, all in play. It has the subject's connection until that is reopened.
    fn new(s: &mut Subject, count: u32) -> Self {
        let (instance, mut db) = (s.instance(), s.begin());
        db.execute("INSERT INTO accounts (id, created_at) VALUES (1, 0)", &[]).unwrap();
        let fill = "WITH RECURSIVE ids (n) AS (SELECT $1 + 0 UNION ALL SELECT n - 1 FROM ids WHERE n > 1)
                    INSERT INTO characters (id, account, name, owner, created_at) SELECT n, 1, 'P', $2, 0 FROM ids";
        db.execute(fill, &[&count, &instance]).unwrap();
        db.commit().unwrap();
        let (disk, metrics) = (Shared::default(), Arc::<Metrics>::default());
        let (store, cache) =
            (Box::new(Metered(s.take_store(), disk.clone())), Cache::new(0, metrics.clone()));
        let module = StoreModule::new(store, cache, Arc::new(disk.clone()), metrics.clone());
        let service = Service::new(STORE, Stage::Vault, [0; 32]).with(module);
        let directory = Directory::new(Node::new(0, "test", "test", Time::default()));
        let answers = Answers(Mutex::default(), directory, disk.clone());
        Self { service, answers, disk, metrics, mail: Vec::new(), calls: 0, instance }
    }

    fn ask<R: Request>(&mut self, request: R) -> u64 {
        self.calls += 1;
        let (subject, body) = (About::Call(R::NAME.into(), self.calls), Body::new(request));
        self.mail.push(Envelope { from: STORE, to: STORE, subject, body });
        self.calls
    }

    /// One frame, and at least a hundredth of a second.
    fn step(&mut self) {
        let now = self.disk.now();
        self.service.frame(now, &self.answers, self.mail.drain(..));
        let mut disk = lock(&self.disk.0);
        disk.now = disk.now.max(now + Duration::from_millis(10));
    }

    fn take<T: throng_runtime::Value>(&self, call: u64) -> Option<(Time, Result<T>)> {
        lock(&self.answers.0).remove(&call).map(|(at, body)| (at, body.open().unwrap()))
    }

    fn write(&mut self, saves: impl IntoIterator<Item = Save>) -> Vec<Result<Written>> {
        let calls = Vec::from_iter(saves.into_iter().map(|save| self.ask(save)));
        (0..30).for_each(|_| self.step());
        calls.into_iter().map(|call| self.take(call).unwrap().1).collect()
    }
}

fn stored(s: &mut Subject, vault: Vault) -> Vec<Option<Vec<u8>>> {
    drop(vault);
    s.reopen();
    s.begin().all("SELECT saved FROM characters ORDER BY id", &[]).unwrap()
}

fn saves_share_statements_and_each_gets_its_own_answer(s: &mut Subject) {
    let mut vault = Vault::new(s, 200);
    let first = vault.write((1..=200).map(|it| save(fence(it), 5, &[it as u8])));
    assert!(first.iter().all(|it| *it == Ok(Written::Done)));
    assert_eq!(lock(&vault.disk.0).statements, 4);
    vault.write([Save { release: true, ..save(fence(3), 6, b"last") }]);
    let [late, stale, released, unknown, newer, newest] = [
        save(fence(1), 4, b"late"),
        save(Fence { epoch: -1, ..fence(2) }, 9, b"stale"),
        save(fence(3), 9, b"released"),
        save(fence(201), 9, b"unknown"),
        save(fence(4), 6, b"newer"),
        save(fence(4), 7, b"newest"),
    ];
    let second = vault.write([late, stale, released, unknown, newest, newer, save(fence(5), 6, b"five")]);
    use Written::{Done, Fenced};
    assert_eq!(second, [Done, Fenced, Fenced, Fenced, Done, Done, Done].map(Ok));
    let mut expected = Vec::from_iter((1..=200).map(|it| Some(vec![it])));
    [expected[2], expected[3], expected[4]] = ["last", "newest", "five"].map(|it| Some(it.into()));
    assert_eq!(stored(s, vault), expected);
}

fn one_bad_row_fails_no_other_save(s: &mut Subject) {
    let mut vault = Vault::new(s, 3);
    let written =
        vault.write((1..).zip(["one", "bad", "two"]).map(|(it, text)| save(fence(it), 1, text.as_bytes())));
    assert_eq!(Vec::from_iter(written.iter().map(Result::is_ok)), [true, false, true]);
    assert_eq!(stored(s, vault), [Some("one".into()), None, Some("two".into())]);
}

#[test]
fn a_store_that_cannot_keep_up_saves_everyone_less_often_and_keeps_the_ledger_quick() {
    const PLAYERS: usize = 2000;
    let mut subject = Subject::sqlite();
    let mut vault = Vault::new(&mut subject, PLAYERS as u32 + 1);
    // It writes 200 of the 500 that are due each second, so a lap takes 10 s.
    lock(&vault.disk.0).row = Duration::from_millis(5);
    let (mut saving, mut written, mut longest_gap) =
        (BTreeMap::new(), [Time::default(); PLAYERS], Duration::ZERO);
    let (mut turns, mut paid, looter) = (0, 0, fence(PLAYERS + 1));
    while vault.disk.now().0 < Duration::from_secs(45) {
        let now = vault.disk.now();
        while turns < now.0.as_millis() as usize / 2 {
            let player = turns % PLAYERS;
            turns += 1;
            saving
                .entry(player)
                .or_insert_with(|| vault.ask(save(fence(player + 1), turns as i64, b"state")));
        }
        paid += 1;
        let loot = vault.ask(pay(vault.instance, paid as u64, &[(looter, 1)]));
        vault.step();
        let (at, settled) = vault.take(loot).expect("it goes before every save");
        assert!(settled == Ok(left(looter, paid)) && at - now < Duration::from_millis(400));
        saving.retain(|&player, call| {
            let Some((at, answer)) = vault.take::<Written>(*call) else { return true };
            if answer.unwrap() == Written::Done {
                longest_gap = longest_gap.max(at - std::mem::replace(&mut written[player], at));
            }
            false
        });
    }
    let longest_gap = written.iter().map(|&at| vault.disk.now() - at).fold(longest_gap, Duration::max);
    assert!(longest_gap < Duration::from_secs(17), "someone went unsaved for {longest_gap:?}");
    assert!(vault.metrics.saves_deferred.get() > 5000 && (4..17).contains(&vault.metrics.save_delay.get()));
    lock(&vault.disk.0).row = Duration::ZERO;
    (0..2100).for_each(|_| vault.step());
    assert_eq!(vault.metrics.save_delay.get(), 0);
}

#[test]
fn a_full_disk_fails_the_writes_and_answers_the_reads_beside_them() {
    let mut subject = Subject::sqlite();
    let mut vault = Vault::new(&mut subject, 1);
    lock(&vault.disk.0).is_full = true;
    let (paying, saving) =
        (vault.ask(pay(vault.instance, 1, &[(fence(1), 5)])), vault.ask(save(fence(1), 1, b"x")));
    let reading = vault.ask(ReadStatement(CharacterId(1)));
    vault.step();
    let statement = vault.take::<throng_store::internal::Statement>(reading).unwrap().1.unwrap();
    assert_eq!(statement.holdings, [], "it shows nothing that was undone");
    let full = StoreError("the disk is full".into());
    assert_eq!(vault.take::<throng_store::Settled>(paying).unwrap().1, Err(full.clone()));
    assert_eq!(vault.take::<Written>(saving).unwrap().1, Err(full));
    assert_eq!(vault.metrics.store_up.get(), 0);
}
