//! Accounts, their characters and their bans.

mod addresses;
mod export;
mod guests;
mod passwords;
mod sessions;

use serde::{Deserialize, Serialize};
use throng_runtime::{AccountId, message, name_key};

use super::{CharacterId, Db, Request, Requests, Result, StoreError};

pub use addresses::{FindPassword, RememberAddress};
pub use export::{Cell, ExportPage, ReadExport};
pub use guests::{DeleteEmptyGuests, Examined, ReturnGuest};
pub use passwords::{IssueReset, Proof, ReadProof, RedeemReset, ReplacePassword, UpgradeGuest, Upgraded};
pub use sessions::{BeginSession, EndSessions, FindSession, ListSessions, NewSession, SessionRow};

pub(super) fn requests(requests: &mut Requests) {
    requests.add::<CreateAccount>();
    requests.add::<FindAccount>();
    requests.add::<Choose>();
    requests.add::<AddCharacter>();
    requests.add::<Delete>();
    requests.add::<FindCharacter>();
    requests.add::<SetBan>();
    requests.add::<FindPassword>();
    requests.add::<RememberAddress>();
    requests.add::<ReturnGuest>();
    requests.add::<DeleteEmptyGuests>();
    requests.add::<BeginSession>();
    requests.add::<FindSession>();
    requests.add::<EndSessions>();
    requests.add::<ListSessions>();
    requests.add::<ReadProof>();
    requests.add::<UpgradeGuest>();
    requests.add::<ReplacePassword>();
    requests.add::<IssueReset>();
    requests.add::<RedeemReset>();
    requests.add::<FindWhom>();
    requests.add::<ReadExport>();
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Character {
    pub id: CharacterId,
    pub name: String,
    /// The map that it last entered.
    pub map: Option<String>,
    /// The class that it was made with, if not the realm's default.
    pub avatar: Option<String>,
}

/// A character's name. No two have the same `key`, or the same `look`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Name {
    pub shown: String,
    pub key: String,
    pub look: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum AccountKey {
    /// The key of the name that goes with a password.
    Name(String),
    TokenHash([u8; 32]),
    /// What an identity provider calls it.
    Subject(String),
    Id(AccountId),
    Character(CharacterId),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ban {
    pub reason: String,
    /// Unix milliseconds. `None` is for ever.
    pub until: Option<i64>,
    /// Milliseconds from when the store read it, so that no other clock is compared with the database's.
    pub left_ms: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub struct Account {
    pub id: AccountId,
    pub password_hash: Option<String>,
    /// Only one that is in force.
    pub ban: Option<Ban>,
    /// Oldest first.
    pub characters: Vec<Character>,
    /// The one that it last chose.
    pub current: CharacterId,
}

/// Makes an account and its first character. `None` if either's name is taken.
#[derive(Clone, Serialize, Deserialize)]
pub struct CreateAccount {
    pub key: AccountKey,
    pub password_hash: Option<String>,
    pub name: Name,
    pub avatar: Option<String>,
}
message!("store.create_account": CreateAccount => Result<Option<Account>>);

impl Request for CreateAccount {
    type Outcome = Option<Account>;

    fn run(&self, db: &mut Db) -> Result<Option<Account>> {
        if let Some(account) = find(db, &self.key)? {
            // A hash is salted, so an equal one means that this request is being repeated.
            return Ok(Some(account).filter(|account| account.password_hash == self.password_hash));
        }
        if is_taken(db, &self.name)? {
            return Ok(None);
        }
        let (name_key, token_hash, subject) = match self.key.clone() {
            AccountKey::Name(key) => (Some(key), None, None),
            AccountKey::TokenHash(hash) => (None, Some(hash.to_vec()), None),
            AccountKey::Subject(subject) => (None, None, Some(subject)),
            _ => return Err(StoreError("a new account needs a name, a token or a subject".into())),
        };
        let id = AccountId(db.one(
            "INSERT INTO accounts (name_key, password, token_hash, subject, created_at, idle_since)
             VALUES ($1, $2, $3, $4, $5, $5) RETURNING id",
            &[&name_key, &self.password_hash, &token_hash, &subject, &db.now.millis()],
        )?);
        let current = insert_character(db, id, &self.name, &self.avatar)?;
        let first =
            Character { id: current, name: self.name.shown.clone(), map: None, avatar: self.avatar.clone() };
        let password_hash = self.password_hash.clone();
        Ok(Some(Account { id, password_hash, ban: None, characters: vec![first], current }))
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct FindAccount(pub AccountKey);
message!("store.find_account": FindAccount => Result<Option<Account>>);

impl Request for FindAccount {
    type Outcome = Option<Account>;

    fn run(&self, db: &mut Db) -> Result<Option<Account>> {
        find(db, &self.0)
    }
}

/// Makes a character the account's current one.
#[derive(Clone, Serialize, Deserialize)]
pub struct Choose(pub AccountId, pub Choice);
message!("store.choose_character": Choose => Result<std::result::Result<Account, Unchosen>>);

#[derive(Clone, Serialize, Deserialize)]
pub enum Choice {
    Known(CharacterId),
    New { name: Name, avatar: Option<String>, most: usize },
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Unchosen {
    Taken,
    TooMany,
    Gone,
}

impl Request for Choose {
    type Outcome = std::result::Result<Account, Unchosen>;

    fn run(&self, db: &mut Db) -> Result<Self::Outcome> {
        let Choose(account, choice) = self;
        if find(db, &AccountKey::Id(*account))?.is_none() {
            return Ok(Err(Unchosen::Gone));
        }
        let owned: Vec<(CharacterId, String)> = db.all(
            "SELECT id, name_key FROM characters WHERE account = $1 AND deleted_at IS NULL",
            &[&account.0],
        )?;
        let known = owned.iter().find(|(id, key)| match choice {
            Choice::Known(wanted) => id == wanted,
            Choice::New { name, .. } => *key == name.key,
        });
        let chosen = match (known, choice) {
            (Some((id, _)), _) => *id,
            (None, Choice::Known(_)) => return Ok(Err(Unchosen::Gone)),
            (None, Choice::New { most, .. }) if owned.len() >= *most => return Ok(Err(Unchosen::TooMany)),
            (None, Choice::New { name, .. }) if is_taken(db, name)? => return Ok(Err(Unchosen::Taken)),
            (None, Choice::New { name, avatar, .. }) => insert_character(db, *account, name, avatar)?,
        };
        db.execute("UPDATE accounts SET chosen = $2 WHERE id = $1", &[&account.0, &chosen])?;
        Ok(find(db, &AccountKey::Id(*account))?.ok_or(Unchosen::Gone))
    }
}

/// Makes a character, and leaves the account's current one as it is.
#[derive(Clone, Serialize, Deserialize)]
pub struct AddCharacter {
    pub account: AccountId,
    pub name: Name,
    pub avatar: Option<String>,
    pub most: usize,
}
message!("store.add_character": AddCharacter => Result<std::result::Result<Account, Unchosen>>);

impl Request for AddCharacter {
    type Outcome = std::result::Result<Account, Unchosen>;

    fn run(&self, db: &mut Db) -> Result<Self::Outcome> {
        let key = AccountKey::Id(self.account);
        match find(db, &key)? {
            None => return Ok(Err(Unchosen::Gone)),
            Some(account) if account.characters.len() >= self.most => return Ok(Err(Unchosen::TooMany)),
            Some(_) if is_taken(db, &self.name)? => return Ok(Err(Unchosen::Taken)),
            Some(_) => insert_character(db, self.account, &self.name, &self.avatar)?,
        };
        Ok(find(db, &key)?.ok_or(Unchosen::Gone))
    }
}

/// Frees a character's name and its place in the account; its row stays, for the audit trail.
/// `None` if it is the current one, or still on a map.
#[derive(Clone, Serialize, Deserialize)]
pub struct Delete(pub AccountId, pub CharacterId);
message!("store.delete_character": Delete => Result<Option<Account>>);

impl Request for Delete {
    type Outcome = Option<Account>;

    fn run(&self, db: &mut Db) -> Result<Option<Account>> {
        let Delete(account, character) = *self;
        if find(db, &AccountKey::Id(account))?.is_none_or(|account| account.current == character) {
            return Ok(None);
        }
        crate::ownership::trim_lease(db, character)?;
        let deleted = db.execute(
            "UPDATE characters SET deleted_at = coalesce(deleted_at, $3), name_key = NULL, name_look = NULL
             WHERE id = $1 AND account = $2
               AND NOT EXISTS (SELECT 1 FROM instances WHERE instances.id = owner AND lease_until > $3)",
            &[&character, &account.0, &db.now.millis()],
        )?;
        if deleted == 0 {
            return Ok(None);
        }
        db.tables.iter().flat_map(|it| &it.deletions).try_for_each(|then| then(db, character))?;
        find(db, &AccountKey::Id(account))
    }
}

/// By the key of its name.
#[derive(Clone, Serialize, Deserialize)]
pub struct FindCharacter(pub String);
message!("store.find_character": FindCharacter => Result<Option<Named>>);

#[derive(Serialize, Deserialize)]
pub struct Named {
    pub account: AccountId,
    pub character: Character,
    pub ban: Option<Ban>,
}

impl Request for FindCharacter {
    type Outcome = Option<Named>;

    fn run(&self, db: &mut Db) -> Result<Option<Named>> {
        let Some(id) = db.optional("SELECT id FROM characters WHERE name_key = $1", &[&self.0])? else {
            return Ok(None);
        };
        Ok(find(db, &AccountKey::Character(id))?.and_then(|account| {
            let character = account.characters.into_iter().find(|character| character.id == id)?;
            Some(Named { account: account.id, character, ban: account.ban })
        }))
    }
}

/// How an operator names an account. A character may have the name of another's account, so it says which it means.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Whom {
    Character(String),
    Login(String),
    Account(AccountId),
}

impl Whom {
    pub(crate) fn find(&self, db: &mut Db) -> Result<Option<AccountId>> {
        match self {
            Self::Character(name) => Ok(db.character_named(name)?.map(|it| it.1)),
            Self::Login(name) if name.contains('\0') => Ok(None),
            Self::Login(name) => {
                db.optional("SELECT id FROM accounts WHERE name_key = $1", &[&name_key(name)])
            }
            Self::Account(id) => db.optional("SELECT id FROM accounts WHERE id = $1", &[id]),
        }
    }
}

/// Answers its id, and the account unless it is erased.
#[derive(Clone, Serialize, Deserialize)]
pub struct FindWhom(pub Whom);
message!("store.find_whom": FindWhom => Result<Option<(AccountId, Option<Account>)>>);

impl Request for FindWhom {
    type Outcome = Option<(AccountId, Option<Account>)>;

    fn run(&self, db: &mut Db) -> Result<Self::Outcome> {
        self.0.find(db)?.map(|id| Ok((id, find(db, &AccountKey::Id(id))?))).transpose()
    }
}

/// With a reason and its seconds, if it has an end. A ban ends the account's sessions.
#[derive(Clone, Serialize, Deserialize)]
pub struct SetBan(pub AccountId, pub Option<(String, Option<u64>)>);
message!("store.set_ban": SetBan => Result<()>);

impl Request for SetBan {
    type Outcome = ();

    fn run(&self, db: &mut Db) -> Result<()> {
        let (reason, seconds) = self.1.clone().unzip();
        let until = seconds.flatten().map(|seconds| db.now.millis() + seconds as i64 * 1000);
        if reason.is_some() {
            EndSessions(self.0).run(db)?;
        }
        let update = "UPDATE accounts SET ban_reason = $2, banned_until = $3 WHERE id = $1";
        db.execute(update, &[&self.0.0, &reason, &until]).map(drop)
    }
}

impl Db<'_> {
    /// The character that has this name, in any case: its id, its account, and the name as it is spelt.
    pub fn character_named(&mut self, name: &str) -> Result<Option<(CharacterId, AccountId, String)>> {
        // No name holds one, and the store would call it an error.
        if name.contains('\0') {
            return Ok(None);
        }
        self.optional("SELECT id, account, name FROM characters WHERE name_key = $1", &[&name_key(name)])
    }
}

fn is_taken(db: &mut Db, name: &Name) -> Result<bool> {
    let rivals = "SELECT id FROM characters WHERE name_key = $1 OR name_look = $2 LIMIT 1";
    Ok(db.optional::<CharacterId>(rivals, &[&name.key, &name.look])?.is_some())
}

fn insert_character(
    db: &mut Db,
    account: AccountId,
    name: &Name,
    avatar: &Option<String>,
) -> Result<CharacterId> {
    db.one(
        "INSERT INTO characters (account, name, name_key, name_look, avatar, created_at)
         VALUES ($1, $2, $3, $4, $5, $6) RETURNING id",
        &[&account.0, &name.shown, &name.key, &name.look, avatar, &db.now.millis()],
    )
}

fn find(db: &mut Db, key: &AccountKey) -> Result<Option<Account>> {
    macro_rules! by {
        ($condition:literal, $value:expr) => {
            db.optional(
                concat!(
                    "SELECT id, password, ban_reason, banned_until, chosen FROM accounts WHERE erased_at IS NULL AND ",
                    $condition
                ),
                &[$value],
            )
        };
    }
    type Row = (i64, Option<String>, Option<String>, Option<i64>, Option<CharacterId>);
    let row: Option<Row> = match key {
        AccountKey::Name(key) => by!("name_key = $1", key),
        AccountKey::TokenHash(hash) => by!("token_hash = $1", hash),
        AccountKey::Subject(subject) => by!("subject = $1", subject),
        AccountKey::Id(id) => by!("id = $1", &id.0),
        AccountKey::Character(id) => by!("id = (SELECT account FROM characters WHERE id = $1)", id),
    }?;
    let Some((id, password_hash, reason, until, chosen)) = row else { return Ok(None) };
    let rows: Vec<(CharacterId, String, Option<String>, Option<String>)> = db.all(
        "SELECT id, name, map, avatar FROM characters WHERE account = $1 AND deleted_at IS NULL ORDER BY id",
        &[&id],
    )?;
    let characters: Vec<_> =
        rows.into_iter().map(|(id, name, map, avatar)| Character { id, name, map, avatar }).collect();
    let current = chosen.or(characters.first().map(|first| first.id));
    let current = current.ok_or_else(|| StoreError(format!("account {id} has no character")))?;
    let in_force = until.is_none_or(|until| until > db.now.millis());
    let left_ms = until.map(|until| until.abs_diff(db.now.millis()));
    let ban = reason.filter(|_| in_force).map(|reason| Ban { reason, until, left_ms });
    Ok(Some(Account { id: AccountId(id), password_hash, ban, characters, current }))
}
