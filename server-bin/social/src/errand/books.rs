//! An errand's part of a transaction.

use throng_realm_core::store::{Applied, Db, Operation, Owner, StoreError};
use throng_realm_core::{CharacterId, Denial};
use throng_rules::Economy;

use super::{GOLD, Good, Receipt};
use crate::denial;
use crate::limits::BANK_SLOTS;

pub enum Stop {
    Denied(Denial),
    Failed(StoreError),
}

impl From<Denial> for Stop {
    fn from(denial: Denial) -> Self {
        Self::Denied(denial)
    }
}

impl From<StoreError> for Stop {
    fn from(error: StoreError) -> Self {
        Self::Failed(error)
    }
}

/// For work that nobody asked for, and that cannot be refused unless the books are wrong.
impl From<Stop> for StoreError {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Denied(denial) => Self(denial.reason.into()),
            Stop::Failed(error) => error,
        }
    }
}

pub(crate) type Done<T = ()> = Result<T, Stop>;

/// Whether a player's text can be looked up. The store takes some text for an error, and an errand is sent until it has none.
pub(crate) fn is_name(text: &str) -> bool {
    (1..=100).contains(&text.len()) && !text.contains(char::is_control)
}

pub struct Books<'a, 'b> {
    pub(crate) db: &'a mut Db<'b>,
    pub(crate) terms: &'a Economy,
    /// The database's, in Unix milliseconds.
    pub(crate) now: i64,
    pub(crate) receipt: Receipt,
    key: String,
    operations: u32,
}

impl<'a, 'b> Books<'a, 'b> {
    /// Its operations' keys are made from `key`.
    pub(crate) fn new(db: &'a mut Db<'b>, key: &str, terms: &'a Economy) -> Self {
        Self { now: db.now.millis(), db, terms, receipt: Receipt::default(), key: key.into(), operations: 0 }
    }

    pub(crate) fn apply(&mut self, reason: &str, legs: impl FnOnce(Operation) -> Operation) -> Done {
        self.operations += 1;
        match self.db.apply(&legs(Operation::new(format!("{}/{}", self.key, self.operations), reason)))? {
            Applied::Refused(refusal) => Err(denial::GONE.saying(refusal).into()),
            _ => Ok(()),
        }
    }

    pub(crate) fn carry(
        &mut self,
        reason: &str,
        from: impl Into<Owner>,
        to: impl Into<Owner>,
        goods: &[Good],
    ) -> Done {
        let (from, to) = (from.into(), to.into());
        let leg =
            |all: Operation, it: &Good| all.transfer(from.clone(), to.clone(), &it.asset, it.amount as u64);
        if goods.is_empty() { Ok(()) } else { self.apply(reason, |none| goods.iter().fold(none, leg)) }
    }

    /// Destroys gold. It is an operation of its own, so that the audit trail names each sink.
    pub(crate) fn charge(&mut self, sink: &str, payer: impl Into<Owner>, gold: i64) -> Done {
        if gold == 0 { Ok(()) } else { self.apply(sink, |it| it.add(payer, GOLD, -gold)) }
    }

    /// Puts goods into a bank.
    pub(crate) fn deposit(&mut self, reason: &str, from: CharacterId, bank: Owner, goods: &[Good]) -> Done {
        self.carry(reason, from, bank.clone(), goods)?;
        if self.db.holdings(bank)?.len() > BANK_SLOTS { Err(denial::BANK_FULL.into()) } else { Ok(()) }
    }

    /// The character whom `me` means by a name.
    pub(crate) fn other(&mut self, me: CharacterId, name: &str) -> Done<CharacterId> {
        let (other, _, name) = self.db.character_named(name.trim())?.ok_or(denial::NO_SUCH_NAME)?;
        self.receipt.name = name;
        if other == me { Err(denial::YOURSELF.into()) } else { Ok(other) }
    }

    pub(crate) fn ignores(&mut self, who: CharacterId, whom: CharacterId) -> Done<bool> {
        let ignores = "SELECT 1 FROM ignores WHERE character = $1 AND other = $2";
        Ok(self.db.optional::<i64>(ignores, &[&who, &whom])?.is_some())
    }

    /// Refuses words that others would read, from an account that is muted.
    pub(crate) fn may_speak(&mut self, me: CharacterId) -> Done {
        let muted = "SELECT 1 FROM mutes JOIN characters ON characters.account = mutes.account
                     WHERE characters.id = $1 AND (mutes.until IS NULL OR mutes.until > $2)";
        self.db.optional::<i64>(muted, &[&me, &self.now])?.map_or(Ok(()), |_| Err(denial::MUTED.into()))
    }

    pub(crate) fn outdate(&mut self, topic: &str, characters: impl IntoIterator<Item = CharacterId>) {
        let news = &mut self.receipt.news;
        let index = news.iter().position(|it| it.0 == topic).unwrap_or(news.len());
        news.extend((index == news.len()).then(|| (topic.into(), Vec::new())));
        let told = &mut news[index].1;
        told.extend(characters);
        told.sort_unstable();
        told.dedup();
    }
}
