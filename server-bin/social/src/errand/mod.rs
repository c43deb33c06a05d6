//! What the bank, the mail, auctions, friends and guilds share.
//!
//! None of them has a service or any state outside the store. A command that changes something is an [`Errand`], which a
//! module of the player's map takes to the store. One that only looks is a `Query`, which the gateway takes there.

mod books;
mod clerk;
mod goods;
mod query;
mod sweeper;

use serde::{Deserialize, Serialize};
use throng_realm_core::store::{self, Db, Fence, Request, Tables};
use throng_realm_core::{
    Call, CharacterId, Context, Denial, Message, Module, Routes, ServiceRegistry, Value, tell_each,
};
use throng_rules::Economy;

pub(crate) use self::books::{Books, Done, Stop, is_name};
pub(crate) use self::clerk::Clerk;
pub use self::goods::Good;
pub(crate) use self::goods::{Changes, GOLD, ITEM, check_goods, gains, losses, percent};
pub(crate) use self::query::{Query, register_query};
pub(crate) use self::sweeper::{Sweep, Swept, register_sweeper};
use crate::denial;
use crate::relay::words;

words! {
    "outdated": Outdated { topic: String }
}

pub(crate) type Verdict<T = ()> = Result<T, Denial>;

/// Who should look again, and at what.
pub(crate) type News = Vec<(String, Vec<CharacterId>)>;

/// A player's command that changes something in the store.
pub trait Errand {
    /// Checks it, and gives the service that the player must be able to use, with what their avatar gives and gets.
    /// With `None` the avatar is not asked.
    fn side(&self, _terms: &Economy) -> Verdict<Option<(&'static str, Changes)>> {
        Ok(None)
    }

    /// Carries it out, after [`side`](Self::side) has passed it. A denial undoes all that it did.
    fn run(&self, books: &mut Books<'_, '_>, me: CharacterId) -> Done;
}

/// All the errands of one feature. `errands!` implements it.
pub trait Errands: Message + Clone {
    /// With its command's name.
    fn get(&self) -> (&'static str, &dyn Errand);
    fn routes(routes: &mut Routes<Clerk<Self>>);
    fn commands(registry: &mut ServiceRegistry);
}

macro_rules! errands {
    ($name:literal: $all:ident = $($errand:ident)|*) => {
        #[derive(Clone, serde::Serialize, serde::Deserialize)]
        pub enum $all { $($errand($errand)),* }
        throng_realm_core::message!($name: $all);

        impl $crate::errand::Errands for $all {
            fn get(&self) -> (&'static str, &dyn $crate::errand::Errand) {
                match self { $(Self::$errand(it) => (<$errand as throng_realm_core::Message>::NAME, it)),* }
            }

            fn routes(routes: &mut throng_realm_core::Routes<$crate::errand::Clerk<Self>>) {
                $(routes.on(|this, cx, _, asked: throng_realm_core::Asked<$errand>| {
                    this.take(cx, asked.player, Self::$errand(asked.command));
                });)*
            }

            fn commands(registry: &mut throng_realm_core::ServiceRegistry) {
                use throng_realm_core::Recipient;
                $(registry.command::<$errand>(Recipient::Map);)*
            }
        }
    };
}
pub(crate) use errands;

/// Adds a feature's errands. Gives back its tables, which now take them.
pub(crate) fn register_errands<E: Errands>(registry: &mut ServiceRegistry, tables: Tables) -> Tables {
    registry.attach("map", |_| Ok(Clerk::<E>::new));
    E::commands(registry);
    tables.request::<Run<E>>()
}

/// An errand on its way to the store.
#[derive(Clone, Serialize, Deserialize)]
pub struct Run<E> {
    pub key: String,
    pub me: CharacterId,
    /// If its avatar has reserved for it.
    pub fence: Option<Fence>,
    pub terms: Economy,
    pub errand: E,
}

impl<E: Errands> Message for Run<E> {
    const NAME: &'static str = E::NAME;
}

impl<E: Errands + Value> Call for Run<E> {
    type Answer = store::Result<Verdict<Receipt>>;
}

/// What an errand that was committed leaves to be told. A repeat has none of it.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    /// Whom it concerned, as the name is spelt.
    pub(crate) name: String,
    pub(crate) news: News,
}

impl<E: Errands> Request for Run<E> {
    type Outcome = Verdict<Receipt>;

    fn run(&self, db: &mut Db) -> store::Result<Self::Outcome> {
        let ((command, errand), mut receipt) = (self.errand.get(), Receipt::default());
        let verdict = db.once(&self.key, command, |db| {
            let is_owner = self.fence.map_or(Ok(true), |fence| db.fence_holds(fence))?;
            let mut books = Books::new(db, &self.key, &self.terms);
            let done = if is_owner { errand.run(&mut books, self.me) } else { Err(denial::NO_MAP.into()) };
            receipt = books.receipt;
            match done {
                Ok(()) => Ok(Ok(())),
                Err(Stop::Denied(Denial { code, reason })) => Ok(Err(format!("{code}: {reason}"))),
                Err(Stop::Failed(error)) => Err(error),
            }
        })?;
        Ok(verdict.map(|()| receipt).map_err(|refusal| {
            let (code, reason) = refusal.split_once(": ").unwrap_or(("unavailable", &refusal));
            Denial { code: code.to_owned().into(), reason: reason.to_owned().into() }
        }))
    }

    fn character(&self) -> Option<CharacterId> {
        Some(self.me)
    }
}

/// Those among a gateway's clients whose friends have changed. Its module sends them the list.
#[derive(Serialize, Deserialize)]
pub(crate) struct Befriended(pub(crate) throng_realm_core::ClientId);
throng_realm_core::message!("friends.changed": Befriended);

pub(crate) const FRIENDS: &str = "friends";

pub(crate) fn publish<M: Module>(cx: &mut Context<M>, news: News) {
    for (topic, characters) in news {
        cx.locate(characters, move |_, cx, found| {
            let sessions = found.into_iter().filter_map(|it| it.session);
            if topic == FRIENDS {
                sessions.for_each(|it| cx.send(it.gateway, Befriended(it.client)));
            } else {
                tell_each(cx, sessions, &Outdated { topic });
            }
        });
    }
}

/// A migration for each database, from SQL in which `SERIAL` is a key that counts up, and `BYTEWISE` is text that sorts by its bytes.
macro_rules! migrate {
    ($tables:expr, $($part:tt)*) => {
        $tables.migration_for_each(
            concat!($($crate::errand::dialect!(sqlite $part)),*),
            concat!($($crate::errand::dialect!(postgres $part)),*),
        )
    };
}
pub(crate) use migrate;

macro_rules! dialect {
    (sqlite SERIAL) => {
        "INTEGER PRIMARY KEY AUTOINCREMENT"
    };
    (postgres SERIAL) => {
        "BIGINT GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY"
    };
    (sqlite BYTEWISE) => {
        "TEXT"
    };
    (postgres BYTEWISE) => {
        "TEXT COLLATE \"C\""
    };
    ($any:ident $sql:literal) => {
        $sql
    };
}
pub(crate) use dialect;
