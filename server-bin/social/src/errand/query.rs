//! Commands that only look. A module of each gateway takes them to the store, so no map has work with them.

use std::marker::PhantomData;

use serde::{Deserialize, Serialize};
use throng_realm_core::store::{self, Db, Request, Tables, ask};
use throng_realm_core::{
    Asked, Call, CharacterId, Context, Message, Module, Paces, Recipient, Routes, ServiceRegistry, Session,
    Value, deny,
};
use throng_schema::Describe;

use crate::denial;
use crate::limits::ERRANDS;

pub(crate) trait Query: Message {
    type Found: Value;

    fn find(&self, db: &mut Db, me: CharacterId) -> store::Result<Self::Found>;

    fn show<M: Module>(found: Self::Found, cx: &mut Context<M>, session: Session);
}

#[derive(Serialize, Deserialize)]
struct Look<Q>(CharacterId, Q);

impl<Q: Query> Message for Look<Q> {
    const NAME: &'static str = Q::NAME;
}

impl<Q: Query> Call for Look<Q> {
    type Answer = store::Result<Q::Found>;
}

impl<Q: Query> Request for Look<Q> {
    type Outcome = Q::Found;

    fn run(&self, db: &mut Db) -> store::Result<Q::Found> {
        self.1.find(db, self.0)
    }

    fn character(&self) -> Option<CharacterId> {
        Some(self.0)
    }
}

struct Reader<Q>(Paces<CharacterId>, PhantomData<Q>);

impl<Q: Query> Module for Reader<Q> {
    fn routes(routes: &mut Routes<Self>) {
        routes.on(|this, cx, _, Asked { player, command }: Asked<Q>| {
            if !this.0.take(cx.now, player.character) {
                return deny::<Q, _>(cx, player.session, denial::TOO_FAST);
            }
            ask(cx, Look(player.character, command), move |_, cx, found| match found {
                Ok(found) => Q::show(found, cx, player.session),
                Err(_) => deny::<Q, _>(cx, player.session, denial::NO_STORE),
            });
        });
    }
}

/// Gives back the tables, which now take it.
pub(crate) fn register_query<Q: Query + Describe>(registry: &mut ServiceRegistry, tables: Tables) -> Tables {
    registry.attach("gateway", |_| Ok(|| Reader::<Q>(Paces::new(ERRANDS), PhantomData)));
    registry.command::<Q>(Recipient::Gateway);
    tables.request::<Look<Q>>()
}
