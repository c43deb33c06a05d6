//! Who may write a character: leases, claims and saves.

use serde::{Deserialize, Serialize};
use throng_net::shard::InstanceId;
use throng_runtime::message;

use super::cache::Stamp;
use super::{CharacterId, Db, Owner, Request, Requests, Result};
use crate::limits::LEASE;

/// For a server that has the database to itself, and so knows that they are a former run's. Ending a
/// lease early is safe: epochs do the fencing.
pub const END_LEASES: &str = "UPDATE instances SET lease_until = 0 WHERE lease_until > 0";

pub(super) fn requests(requests: &mut Requests) {
    requests.add::<OpenInstance>();
    requests.add::<Renew>();
    requests.add::<Succeed>();
    requests.add::<Claim>();
}

/// Cuts the lease of a character's owner to the length of a fresh one. A longer one was written before the
/// database's clock went back, or by a store of 0.1.0 whose own clock was fast. Its holder may be alive,
/// so it is not ended.
pub(super) fn trim_lease(db: &mut Db, character: CharacterId) -> Result<()> {
    let trim = "UPDATE instances SET lease_until = $2
                WHERE id = (SELECT owner FROM characters WHERE id = $1) AND lease_until > $2";
    db.execute(trim, &[&character, &(db.now + LEASE).millis()]).map(drop)
}

/// Issues an id that no instance has had, with a lease.
#[derive(Clone, Serialize, Deserialize)]
pub struct OpenInstance {
    pub map: String,
}

/// Extends an instance's lease, also one that has expired. Answers its characters whose inboxes it has yet to read.
#[derive(Clone, Serialize, Deserialize)]
pub struct Renew(pub InstanceId);

/// Begins a seamless map's next term, unless another has. Answers the instance's characters, or `None`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Succeed {
    pub instance: InstanceId,
    pub term: i64,
    /// Random, so that a repeat can be told from a rival.
    pub next: i64,
    /// Raises the characters' epochs, so that the last coordinator can write none of them.
    pub takes_over: bool,
}

/// Makes an instance a character's owner. The owner's own claim keeps the epoch, so it can be repeated.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Claim {
    pub character: CharacterId,
    pub instance: InstanceId,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Claimed {
    Granted {
        fence: Fence,
        saved: Option<Vec<u8>>,
        holdings: Vec<(String, i64)>,
    },
    /// By an instance whose lease still runs.
    Held {
        instance: InstanceId,
        map: String,
    },
    Unknown,
}

/// The right to write a character, until it is released or claimed by another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fence {
    /// Whom it may write.
    pub character: CharacterId,
    /// It rises with each new owner.
    pub epoch: i64,
}

impl Db<'_> {
    /// Whether a fence still gives the right to write its character.
    pub fn fence_holds(&mut self, Fence { character, epoch }: Fence) -> Result<bool> {
        let owned = "SELECT 1 FROM characters WHERE id = $1 AND epoch = $2 AND owner IS NOT NULL";
        Ok(self.optional::<i64>(owned, &[&character, &epoch])?.is_some())
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Save {
    pub fence: Fence,
    /// Rises with each save of an epoch, from 1, so that a late copy cannot undo a newer one.
    pub revision: i64,
    /// `None` keeps what is there.
    pub saved: Option<Vec<u8>>,
    /// The messages of its inbox whose effects `saved` holds.
    pub handled: Vec<i64>,
    /// Gives the character up too.
    pub release: bool,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Written {
    /// Now or before.
    Done,
    Fenced,
    /// The store had no time for this [periodic](Save::is_periodic) save.
    Deferred,
}

impl Save {
    /// Whether a later save can take its place.
    pub fn is_periodic(&self) -> bool {
        self.saved.is_some() && self.handled.is_empty() && !self.release
    }
}

message!("store.open_instance": OpenInstance => Result<InstanceId>);

impl Request for OpenInstance {
    type Outcome = InstanceId;

    fn run(&self, db: &mut Db) -> Result<InstanceId> {
        db.one(
            "INSERT INTO instances (map, opened_at, lease_until) VALUES ($1, $2, $3) RETURNING id",
            &[&self.map, &db.now.millis(), &(db.now + LEASE).millis()],
        )
    }
}

message!("store.renew": Renew => Result<Vec<CharacterId>>);

impl Request for Renew {
    type Outcome = Vec<CharacterId>;

    fn run(&self, db: &mut Db) -> Result<Self::Outcome> {
        let until = (db.now + LEASE).millis();
        db.execute("UPDATE instances SET lease_until = $2 WHERE id = $1", &[&self.0, &until])?;
        db.all("SELECT DISTINCT character FROM inbox WHERE unread_by = $1 ORDER BY character", &[&self.0])
    }

    fn lingers(&self) -> bool {
        true
    }
}

message!("store.succeed": Succeed => Result<Option<Vec<Fence>>>);

impl Request for Succeed {
    type Outcome = Option<Vec<Fence>>;

    fn run(&self, db: &mut Db) -> Result<Self::Outcome> {
        let Self { instance, term, next, takes_over } = self;
        let won = db.execute(
            "UPDATE instances SET term = $3, lease_until = $4 WHERE id = $1 AND term = $2",
            &[instance, term, next, &(db.now + LEASE).millis()],
        )? == 1;
        if db
            .optional::<i64>("SELECT 1 FROM instances WHERE id = $1 AND term = $2", &[instance, next])?
            .is_none()
        {
            return Ok(None);
        }
        if !takes_over {
            return Ok(Some(Vec::new()));
        }
        if won {
            db.execute(
                "UPDATE characters SET epoch = epoch + 1, revision = 0 WHERE owner = $1",
                &[instance],
            )?;
            db.execute(
                "UPDATE inbox SET unread_by = $1 WHERE character IN (SELECT id FROM characters WHERE owner = $1)",
                &[instance],
            )?;
        }
        let owned = db.all("SELECT id, epoch FROM characters WHERE owner = $1 ORDER BY id", &[instance])?;
        Ok(Some(owned.into_iter().map(|(character, epoch)| Fence { character, epoch }).collect()))
    }
}

message!("store.claim": Claim => Result<Claimed>);

impl Request for Claim {
    type Outcome = Claimed;

    fn run(&self, db: &mut Db) -> Result<Claimed> {
        let Self { character, instance } = *self;
        let granted: Option<(i64, Option<i64>, bool)> = db.optional(
            "UPDATE characters
             SET epoch = CASE WHEN owner = $2 THEN epoch ELSE epoch + 1 END,
                 revision = CASE WHEN owner = $2 THEN revision ELSE 0 END,
                 owner = $2, map = (SELECT map FROM instances WHERE id = $2)
             WHERE id = $1 AND deleted_at IS NULL
               AND (owner IS NULL OR owner = $2 OR (SELECT lease_until FROM instances WHERE id = owner) <= $3)
             RETURNING epoch, saved_hash, EXISTS (SELECT 1 FROM inbox WHERE character = $1)",
            &[&character, &instance, &db.now.millis()],
        )?;
        let Some((epoch, stamp, has_messages)) = granted else {
            trim_lease(db, character)?;
            let holder = "SELECT owner, map FROM characters WHERE id = $1 AND deleted_at IS NULL";
            let holder = db.optional(holder, &[&character])?;
            return Ok(holder.map_or(Claimed::Unknown, |(instance, map)| Claimed::Held { instance, map }));
        };
        if has_messages {
            db.execute("UPDATE inbox SET unread_by = $2 WHERE character = $1", &[&character, &instance])?;
        }
        let saved = match stamp.and_then(|stamp| db.cache.get(character, Stamp(stamp))) {
            Some(saved) => Some(saved),
            None => db
                .one::<Option<Vec<u8>>>("SELECT saved FROM characters WHERE id = $1", &[&character])?
                .inspect(|saved| _ = db.cache.put(character, saved)),
        };
        let holdings = db.balances(&Owner::Character(character))?;
        Ok(Claimed::Granted { fence: Fence { character, epoch }, saved, holdings })
    }

    fn character(&self) -> Option<CharacterId> {
        Some(self.character)
    }
}

message!("store.save": Save => Result<Written>);

impl Request for Save {
    type Outcome = Written;

    fn run(&self, db: &mut Db) -> Result<Written> {
        let Fence { character, epoch } = self.fence;
        let stamp = self.saved.as_ref().map(|saved| db.cache.put(character, saved).0);
        let changed = db.execute(
            "UPDATE characters
             SET revision = $3, saved = coalesce($4, saved), saved_hash = coalesce($5, saved_hash),
                 owner = CASE WHEN $6 = 1 THEN NULL ELSE owner END
             WHERE id = $1 AND epoch = $2 AND owner IS NOT NULL AND revision < $3",
            &[&character, &epoch, &self.revision, &self.saved, &stamp, &self.release],
        )?;
        if changed == 1 {
            for id in &self.handled {
                db.execute("DELETE FROM inbox WHERE id = $1", &[id])?;
            }
            return Ok(Written::Done);
        }
        let repeated: Option<i64> = db.optional(
            "SELECT 1 FROM characters WHERE id = $1 AND epoch = $2 AND revision >= $3",
            &[&character, &epoch, &self.revision],
        )?;
        Ok(repeated.map_or(Written::Fenced, |_| Written::Done))
    }

    fn character(&self) -> Option<CharacterId> {
        Some(self.fence.character)
    }

    fn lingers(&self) -> bool {
        !self.release
    }
}
