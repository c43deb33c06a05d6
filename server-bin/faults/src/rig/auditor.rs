//! Holds what the database committed against what the maps asked for and what they were told.

use std::collections::{BTreeMap, BTreeSet};

use throng_runtime::bus::{Envelope, Subject};
use throng_runtime::threads::lock;
use throng_runtime::{Address, CharacterId, Message};
use throng_store as store;
use throng_store::internal::{Claim, Claimed, Replay, Save, Written};
use throng_store::{Fence, OperationId, Settled, Transfer};

use super::Journal;
use super::database::Database;

/// The names of the checks, as `docs/simulate.md` lists them.
pub const ONE_AVATAR: &str = "one avatar";
pub const CONSERVATION: &str = "conservation";
pub const DURABILITY: &str = "durability";

const UNFOUNDED: &str = "a balance does not follow from the one before";

/// An [`OperationId`], as the database has it.
type Operation = (i64, i64, i64, i64);
type Balances = BTreeMap<(String, String), Vec<i64>>;
/// An epoch and a revision.
type Age = (i64, i64);

fn operation(OperationId { instance, entity, tick, seq }: OperationId) -> Operation {
    (instance.0 as i64, entity as i64, tick as i64, seq.into())
}

#[derive(Clone, Copy)]
enum Asked {
    Claim(Claim),
    Save(CharacterId, Age),
    Transfer(Operation),
}

#[derive(Default)]
struct Saves {
    sent: BTreeMap<Age, Option<Vec<u8>>>,
    committed: BTreeSet<Age>,
    /// The newest with a state that a map was told is written.
    confirmed: Option<Age>,
}

pub(super) struct Auditor {
    database: Database,
    journal: Journal,
    /// By caller and call.
    asked: BTreeMap<(Address, u64), Asked>,
    saves: BTreeMap<CharacterId, Saves>,
    /// Those that have legs.
    transfers: BTreeMap<Operation, Transfer>,
    /// Each under which an operation was asked for, since a seamless map's next coordinator asks again.
    fences: BTreeSet<(Operation, i64, i64)>,
    committed: BTreeSet<Operation>,
    /// Those of which a map was told that they will never happen.
    denied: BTreeSet<Operation>,
    /// Every balance that there was, by a character's name and asset.
    balances: Balances,
    /// The commits, and the rows of saves and of the audit trail, that have been read.
    read: (u64, i64, i64),
    pub(super) trades: u64,
}

impl Auditor {
    pub(super) fn new(database: Database, journal: Journal) -> Self {
        let (asked, saves, transfers, fences, committed, denied, balances, read) = Default::default();
        Self {
            database,
            journal,
            asked,
            saves,
            transfers,
            fences,
            committed,
            denied,
            balances,
            read,
            trades: 0,
        }
    }

    pub(super) fn operations(&self) -> u64 {
        self.committed.len() as u64
    }

    /// From the zero before its first operation.
    pub(super) fn balances(&self, name: &str, asset: &str) -> &[i64] {
        self.balances.get(&(name.into(), asset.into())).map_or(&[0], Vec::as_slice)
    }

    /// `body` is the envelope's, encoded.
    pub(super) fn overhear(&mut self, envelope: &Envelope, body: &[u8]) {
        match &envelope.subject {
            Subject::Call(name, call) if envelope.to.kind() == "store" => {
                if let Some(asked) = self.hear_call(name, body) {
                    self.asked.insert((envelope.from, *call), asked);
                }
            }
            Subject::Answer(call) if envelope.from.kind() == "store" => {
                if let Some(&asked) = self.asked.get(&(envelope.to, *call)) {
                    self.catch_up();
                    self.hear_answer(asked, body);
                }
            }
            _ => {}
        }
    }

    fn hear_call(&mut self, name: &str, body: &[u8]) -> Option<Asked> {
        match name {
            Claim::NAME => Some(Asked::Claim(read(body))),
            Save::NAME => Some(self.hear_save(read(body))),
            Transfer::NAME => Some(self.hear_transfer(read(body))),
            Replay::NAME => {
                for writes in read::<Replay>(body).0 {
                    writes.transfers.into_iter().for_each(|transfer| _ = self.hear_transfer(transfer));
                    self.hear_save(writes.save);
                }
                None
            }
            _ => None,
        }
    }

    fn hear_save(&mut self, Save { fence: Fence { character, epoch }, revision, saved, .. }: Save) -> Asked {
        self.saves.entry(character).or_default().sent.insert((epoch, revision), saved);
        Asked::Save(character, (epoch, revision))
    }

    fn hear_transfer(&mut self, transfer: Transfer) -> Asked {
        let id = operation(transfer.id);
        self.fences.extend(transfer.legs.iter().map(|leg| (id, leg.fence.character.0, leg.fence.epoch)));
        if !transfer.legs.is_empty() {
            self.transfers.entry(id).or_insert(transfer);
        }
        Asked::Transfer(id)
    }

    fn hear_answer(&mut self, asked: Asked, body: &[u8]) {
        match asked {
            Asked::Claim(Claim { character, instance }) => {
                let Ok(Claimed::Granted { fence, saved, .. }) = read::<store::Result<_>>(body) else {
                    return;
                };
                let (who, epoch) = (self.name(character), fence.epoch);
                self.journal
                    .note("database", format_args!("instance {} has {who} at epoch {epoch}", instance.0));
                let Saves { sent, confirmed, .. } = self.saves.entry(character).or_default();
                let is_current = match saved {
                    Some(_) => sent.range(confirmed.unwrap_or_default()..).any(|it| *it.1 == saved),
                    None => confirmed.is_none(),
                };
                if !is_current {
                    let cause = format!("{who} was loaded from before its last confirmed save");
                    self.journal.violate(DURABILITY, cause);
                }
            }
            Asked::Save(character, age) => {
                let saves = self.saves.entry(character).or_default();
                if read::<store::Result<_>>(body) != Ok(Written::Done) || saves.sent[&age].is_none() {
                    return;
                }
                saves.confirmed = saves.confirmed.max(Some(age));
                // A copy that comes late is answered for by the newer save that overtook it.
                let mut since = saves.committed.range(age..=(age.0, i64::MAX));
                if !since.any(|written| saves.sent.get(written).is_some_and(Option::is_some)) {
                    let (who, epoch) = (self.name(character), age.0);
                    let cause = format!("a save of {who} at epoch {epoch} was confirmed, and never written");
                    self.journal.violate(DURABILITY, cause);
                }
            }
            Asked::Transfer(id) => match read::<store::Result<Settled>>(body) {
                Ok(Settled::Committed(balances)) if !balances.is_empty() => {
                    if !self.committed.contains(&id) {
                        self.journal
                            .violate(DURABILITY, format_args!("{id:?} was confirmed, and never written"));
                    }
                }
                // A deposed coordinator tells nobody, and its successor sends the operation again with a new fence.
                Ok(Settled::Fenced) if !self.is_deal(id) && !self.committed.contains(&id) => {}
                Ok(settled) => {
                    self.journal.note("database", format_args!("denies {id:?}: {settled:?}"));
                    if self.denied.insert(id) && self.committed.contains(&id) {
                        self.journal
                            .violate(CONSERVATION, format_args!("{id:?} was written, and then denied"));
                    }
                }
                Err(_) => {}
            },
        }
    }

    /// Whether a player or an operator waits to be told what became of it.
    fn is_deal(&self, id: Operation) -> bool {
        self.transfers.get(&id).is_none_or(|it| it.reason == "trade" || it.reason.starts_with("grant"))
    }

    fn name(&self, character: CharacterId) -> String {
        let names =
            self.database.look::<(String,)>("SELECT name FROM characters WHERE id = ?", [character.0]);
        names.into_iter().map(|name| name.0).collect()
    }

    /// Judges what has been committed since the last time.
    pub(super) fn catch_up(&mut self) {
        let commits = lock(&self.database.disk).commits;
        if std::mem::replace(&mut self.read.0, commits) != commits {
            self.read_saves();
            self.read_audit();
        }
    }

    fn read_saves(&mut self) {
        let sql = "SELECT rowid, * FROM seen_saves WHERE rowid > ? ORDER BY rowid";
        type Row = (i64, i64, String, i64, Option<i64>, i64, Option<Vec<u8>>);
        for (row, character, name, epoch, owner, revision, saved) in
            self.database.look::<Row>(sql, [self.read.1])
        {
            self.read.1 = row;
            let (saves, age) = (self.saves.entry(CharacterId(character)).or_default(), (epoch, revision));
            if owner.is_none() || !saves.sent.get(&age).is_some_and(|sent| sent.is_none() || *sent == saved) {
                let cause =
                    format!("{name} was saved at epoch {epoch} by an instance that did not have it then");
                self.journal.violate(ONE_AVATAR, cause);
            } else if saves.committed.last().is_some_and(|&newest| newest > age) {
                self.journal.violate(DURABILITY, format_args!("a save of {name} replaced a newer one"));
            }
            saves.committed.insert(age);
        }
    }

    fn read_audit(&mut self) {
        let sql = "SELECT s.rowid, s.*, instance, entity, tick, seq FROM seen_audit s
                   JOIN operations o ON o.id = s.operation WHERE s.rowid > ? ORDER BY s.rowid";
        type Row = (i64, i64, i64, String, i64, String, i64, i64, i64, i64, i64, i64);
        let rows = self.database.look::<Row>(sql, [self.read.2]);
        for rows in rows.chunk_by(|one, other| one.1 == other.1) {
            let (.., instance, entity, tick, seq) = rows[0];
            let id = (instance, entity, tick, seq);
            // A service's, which no map asked for.
            if instance == 0 {
                for (row, _, _, name, _, asset, amount, balance, ..) in rows {
                    self.read.2 = *row;
                    self.journal
                        .note("database", format_args!("a service: {name} {amount:+} {asset} = {balance}"));
                    if !follows(&mut self.balances, (name.clone(), asset.clone()), *amount, *balance) {
                        self.journal
                            .violate(CONSERVATION, format_args!("{UNFOUNDED}: {name} has {balance} {asset}"));
                    }
                }
                if !self.committed.insert(id) {
                    self.journal.violate(CONSERVATION, "a service's operation happened twice");
                }
                continue;
            }
            let Some(Transfer { reason, legs, .. }) = self.transfers.get(&id) else {
                return self.journal.violate(CONSERVATION, format_args!("nobody asked for {id:?}"));
            };
            let changes = rows.iter().map(|it| format!("{} {:+} {} = {}", it.3, it.6, it.5, it.7));
            let what = format!("{reason}, on instance {instance}: {}", Vec::from_iter(changes).join(", "));
            self.journal.note("database", &what);
            let broken = |check, how: &str| self.journal.violate(check, format_args!("{how}: {what}"));
            if !self.committed.insert(id) {
                broken(CONSERVATION, "an operation happened twice");
            } else if self.denied.contains(&id) {
                broken(CONSERVATION, "an operation happened after it was denied");
            }
            let (mut unexplained, mut made) = (BTreeMap::<_, i64>::new(), BTreeMap::<_, i64>::new());
            legs.iter().for_each(|leg| {
                *unexplained.entry((leg.fence.character.0, &leg.asset)).or_default() += leg.amount
            });
            for (row, _, character, name, epoch, asset, amount, balance, ..) in rows {
                self.read.2 = *row;
                *unexplained.entry((*character, asset)).or_default() -= amount;
                *made.entry(asset).or_default() += amount;
                if !self.fences.contains(&(id, *character, *epoch)) {
                    broken(ONE_AVATAR, "an instance changed the holdings of a character that it had lost");
                }
                if !follows(&mut self.balances, (name.clone(), asset.clone()), *amount, *balance) {
                    broken(CONSERVATION, UNFOUNDED);
                }
            }
            if unexplained.values().any(|&amount| amount != 0) {
                broken(CONSERVATION, "the audit trail differs from what was asked");
            }
            if legs.iter().any(|leg| leg.fence != legs[0].fence) {
                self.trades += 1;
                if made.values().any(|&amount| amount != 0) {
                    broken(CONSERVATION, "a trade made or destroyed something");
                }
            }
        }
    }

    /// Compares the holdings with the audit trail.
    pub(super) fn balance_the_books(&mut self) {
        self.catch_up();
        let sql = "SELECT name, asset, balance FROM holdings JOIN characters ON id = character";
        let held = self.database.look::<(String, String, i64)>(sql, []).into_iter();
        let held: BTreeMap<_, _> = held.map(|(name, asset, balance)| ((name, asset), balance)).collect();
        for key @ (name, asset) in held.keys().chain(self.balances.keys()) {
            let (held, audited) =
                (held.get(key).unwrap_or(&0), self.balances(name, asset).last().unwrap_or(&0));
            if held != audited {
                let cause = format!("{name} holds {held} {asset}, and the audit trail adds up to {audited}");
                self.journal.violate(CONSERVATION, cause);
            }
        }
    }
}

/// Adds a balance to a holding's history, and returns whether the amount explains it.
fn follows(all: &mut Balances, holding: (String, String), amount: i64, balance: i64) -> bool {
    let history = all.entry(holding).or_insert(vec![0]);
    let before = history[history.len() - 1];
    history.push(balance);
    before + amount == balance && balance >= 0
}

fn read<T: throng_runtime::Value>(body: &[u8]) -> T {
    postcard::from_bytes(body).expect("the store's messages read back")
}
