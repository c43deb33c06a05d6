//! The store's requests, as SQLite runs them.

use std::fs::File;

use sqlx::{Connection, SqliteConnection, query, query_as, query_scalar};
use throng_net::shard::InstanceId;
use tokio::runtime::Runtime;

use super::{
    Account, Balance, Character, CharacterId, Claim, Claimed, CreateAccount, Fence, FindAccount,
    OpenInstance, Renew, Result, Save, Settled, Store, StoreError, Transaction, Transfer, Written, ledger,
};
use crate::clock::Time;
use crate::limits::LEASE;

pub(crate) struct Sqlite {
    /// `None` only while it is dropped.
    pub(super) connection: Option<SqliteConnection>,
    pub(super) runtime: Runtime,
    /// Locked until the process ends, however it ends.
    pub(super) _lock: File,
}

impl Drop for Sqlite {
    fn drop(&mut self) {
        // Closing folds the write-ahead log into the database, which leaves one file to copy.
        if let Some(connection) = self.connection.take() {
            let _ = self.runtime.block_on(connection.close());
        }
    }
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        match error.as_database_error() {
            Some(error) => Self(error.message().into()),
            None => Self(error.to_string()),
        }
    }
}

impl Store for Sqlite {
    fn begin(&mut self, now: Time) -> Result<Box<dyn Transaction + '_>> {
        let connection = self.connection.as_mut().expect("an open store has a connection");
        self.runtime.block_on(query("BEGIN IMMEDIATE").execute(&mut *connection))?;
        let times = Times { now: now.millis(), lease_until: (now + LEASE).millis() };
        Ok(Box::new(Open { connection, runtime: &self.runtime, times, committed: false }))
    }
}

#[derive(Clone, Copy)]
struct Times {
    now: i64,
    lease_until: i64,
}

/// Not sqlx's transaction, which loses count when SQLite rolls back by itself, as on a full disk.
struct Open<'a> {
    connection: &'a mut SqliteConnection,
    runtime: &'a Runtime,
    times: Times,
    committed: bool,
}

impl Drop for Open<'_> {
    fn drop(&mut self) {
        if !self.committed {
            let _ = self.runtime.block_on(query("ROLLBACK").execute(&mut *self.connection));
        }
    }
}

impl Transaction for Open<'_> {
    fn create_account(&mut self, request: &CreateAccount) -> Result<Option<Character>> {
        self.runtime.block_on(create_account(self.connection, self.times, request))
    }

    fn find_account(&mut self, request: &FindAccount) -> Result<Option<Account>> {
        self.runtime.block_on(find_account(self.connection, request))
    }

    fn open_instance(&mut self, request: &OpenInstance) -> Result<InstanceId> {
        let insert = query("INSERT INTO instances (map, opened_at, lease_until) VALUES (?, ?, ?)")
            .bind(&request.map)
            .bind(self.times.now)
            .bind(self.times.lease_until);
        Ok(InstanceId(
            self.runtime.block_on(insert.execute(&mut *self.connection))?.last_insert_rowid() as u64
        ))
    }

    fn renew(&mut self, Renew(instance): &Renew) -> Result<()> {
        let update = query("UPDATE instances SET lease_until = ? WHERE id = ?")
            .bind(self.times.lease_until)
            .bind(instance.0 as i64);
        self.runtime.block_on(update.execute(&mut *self.connection))?;
        Ok(())
    }

    fn claim(&mut self, request: &Claim) -> Result<Claimed> {
        self.runtime.block_on(claim(self.connection, self.times, request))
    }

    fn save(&mut self, request: &Save) -> Result<Written> {
        self.runtime.block_on(save(self.connection, request))
    }

    fn transfer(&mut self, request: &Transfer) -> Result<Settled> {
        self.runtime.block_on(transfer(self.connection, self.times, request))
    }

    fn commit(mut self: Box<Self>) -> Result<()> {
        self.runtime.block_on(query("COMMIT").execute(&mut *self.connection))?;
        self.committed = true;
        Ok(())
    }
}

async fn create_account(
    db: &mut SqliteConnection,
    times: Times,
    new: &CreateAccount,
) -> Result<Option<Character>> {
    let account = query(
        "INSERT INTO accounts (name_key, password, token_hash, created_at) SELECT ?1, ?2, ?3, ?4
         WHERE NOT EXISTS (SELECT 1 FROM accounts WHERE name_key = ?1)
           AND NOT EXISTS (SELECT 1 FROM characters WHERE name_key = ?1)",
    )
    .bind(&new.name_key)
    .bind(&new.password_hash)
    .bind(new.token_hash.as_ref().map(|hash| &hash[..]))
    .bind(times.now)
    .execute(&mut *db)
    .await?;
    if account.rows_affected() == 0 {
        return Ok(None);
    }
    let character = query("INSERT INTO characters (account, name, name_key, created_at) VALUES (?, ?, ?, ?)")
        .bind(account.last_insert_rowid())
        .bind(&new.name)
        .bind(&new.name_key)
        .bind(times.now)
        .execute(db)
        .await?;
    Ok(Some(Character { id: CharacterId(character.last_insert_rowid()), name: new.name.clone(), map: None }))
}

async fn find_account(db: &mut SqliteConnection, find: &FindAccount) -> Result<Option<Account>> {
    let account = match find {
        FindAccount::NameKey(key) => {
            query_as("SELECT id, password FROM accounts WHERE name_key = ?").bind(key)
        }
        FindAccount::TokenHash(hash) => {
            query_as("SELECT id, password FROM accounts WHERE token_hash = ?").bind(&hash[..])
        }
    };
    let Some::<(i64, _)>((id, password_hash)) = account.fetch_optional(&mut *db).await? else {
        return Ok(None);
    };
    let rows = query_as("SELECT id, name, map FROM characters WHERE account = ? ORDER BY id").bind(id);
    let rows = rows.fetch_all(db).await?.into_iter();
    let characters = rows.map(|(id, name, map)| Character { id: CharacterId(id), name, map }).collect();
    Ok(Some(Account { password_hash, characters }))
}

async fn claim(db: &mut SqliteConnection, times: Times, claim: &Claim) -> Result<Claimed> {
    let granted = query_as(
        "UPDATE characters
         SET epoch = iif(owner IS ?2, epoch, epoch + 1), revision = iif(owner IS ?2, revision, 0),
             owner = ?2, map = (SELECT map FROM instances WHERE id = ?2)
         WHERE id = ?1
           AND (owner IS NULL OR owner = ?2 OR (SELECT lease_until FROM instances WHERE id = owner) <= ?3)
         RETURNING epoch, saved",
    )
    .bind(claim.character.0)
    .bind(claim.instance.0 as i64)
    .bind(times.now)
    .fetch_all(&mut *db)
    .await?;
    let Some((epoch, saved)) = granted.into_iter().next() else {
        let holder = query_as("SELECT owner, map FROM characters WHERE id = ?").bind(claim.character.0);
        return Ok(match holder.fetch_optional(db).await? {
            Some::<(i64, _)>((owner, map)) => Claimed::Held { instance: InstanceId(owner as u64), map },
            None => Claimed::Unknown,
        });
    };
    let holdings = query_as("SELECT asset, balance FROM holdings WHERE character = ? ORDER BY asset")
        .bind(claim.character.0)
        .fetch_all(db)
        .await?;
    Ok(Claimed::Granted { fence: Fence { character: claim.character, epoch }, saved, holdings })
}

async fn save(db: &mut SqliteConnection, save: &Save) -> Result<Written> {
    let update = query(
        "UPDATE characters SET revision = ?3, saved = coalesce(?4, saved), owner = iif(?5, NULL, owner)
         WHERE id = ?1 AND epoch = ?2 AND owner IS NOT NULL AND revision < ?3",
    )
    .bind(save.fence.character.0)
    .bind(save.fence.epoch)
    .bind(save.revision)
    .bind(&save.saved)
    .bind(save.release);
    if update.execute(&mut *db).await?.rows_affected() == 1 {
        return Ok(Written::Done);
    }
    let repeated = query("SELECT 1 FROM characters WHERE id = ? AND epoch = ? AND revision >= ?")
        .bind(save.fence.character.0)
        .bind(save.fence.epoch)
        .bind(save.revision);
    Ok(if repeated.fetch_optional(db).await?.is_some() { Written::Done } else { Written::Fenced })
}

async fn transfer(db: &mut SqliteConnection, times: Times, transfer: &Transfer) -> Result<Settled> {
    // Before the fence: an operation that happened must say so, also to an owner who has since lost the character.
    if let Some(settled) = settled_before(db, transfer).await? {
        return Ok(settled);
    }
    for leg in &transfer.legs {
        let owned = query("SELECT 1 FROM characters WHERE id = ? AND epoch = ? AND owner IS NOT NULL")
            .bind(leg.fence.character.0)
            .bind(leg.fence.epoch);
        if owned.fetch_optional(&mut *db).await?.is_none() {
            return Ok(Settled::Fenced);
        }
    }
    let mut changes = Vec::new();
    for ((character, asset), amount) in transfer.net() {
        let before = query_scalar("SELECT balance FROM holdings WHERE character = ? AND asset = ?")
            .bind(character.0)
            .bind(asset);
        let before = before.fetch_optional(&mut *db).await?.unwrap_or(0);
        changes.push(ledger::apply(asset, before, amount).map(|after| (character, asset, before, after)));
    }
    let changes: std::result::Result<Vec<_>, _> = changes.into_iter().collect();
    // A refusal is recorded too, or a late copy could succeed after its sender was told that it failed.
    let operation = query(
        "INSERT INTO operations (instance, entity, tick, seq, reason, refusal, made_at) VALUES (?, ?, ?, ?, ?, ?, ?)",
    )
    .bind(transfer.id.instance.0 as i64)
    .bind(transfer.id.entity as i64)
    .bind(transfer.id.tick as i64)
    .bind(transfer.id.seq)
    .bind(&transfer.reason)
    .bind(changes.as_ref().err())
    .bind(times.now);
    let operation = operation.execute(&mut *db).await?.last_insert_rowid();
    let changes = match changes {
        Ok(changes) => changes,
        Err(refusal) => return Ok(Settled::Refused(refusal)),
    };
    let mut balances = Vec::new();
    for (character, asset, before, after) in changes {
        query("INSERT INTO holdings VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET balance = ?3")
            .bind(character.0)
            .bind(asset)
            .bind(after)
            .execute(&mut *db)
            .await?;
        query("INSERT INTO audit (operation, character, asset, amount, balance) VALUES (?, ?, ?, ?, ?)")
            .bind(operation)
            .bind(character.0)
            .bind(asset)
            .bind(after - before)
            .bind(after)
            .execute(&mut *db)
            .await?;
        balances.push(Balance { character, asset: asset.into(), balance: after });
    }
    Ok(Settled::Committed(balances))
}

async fn settled_before(db: &mut SqliteConnection, transfer: &Transfer) -> Result<Option<Settled>> {
    let known = query_as(
        "SELECT id, refusal FROM operations WHERE instance = ? AND entity = ? AND tick = ? AND seq = ?",
    )
    .bind(transfer.id.instance.0 as i64)
    .bind(transfer.id.entity as i64)
    .bind(transfer.id.tick as i64)
    .bind(transfer.id.seq);
    let operation: i64 = match known.fetch_optional(&mut *db).await? {
        None => return Ok(None),
        Some((_, Some(refusal))) => return Ok(Some(Settled::Refused(refusal))),
        Some((operation, None)) => operation,
    };
    let rows =
        query_as("SELECT character, asset, balance FROM audit WHERE operation = ? ORDER BY character, asset");
    let rows = rows.bind(operation).fetch_all(db).await?.into_iter();
    let balances =
        rows.map(|(character, asset, balance)| Balance { character: CharacterId(character), asset, balance });
    Ok(Some(Settled::Committed(balances.collect())))
}
