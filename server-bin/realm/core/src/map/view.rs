//! A map instance, as the modules that plugins attach to it see it.

use glam::Vec3;
use serde::Serialize;
use throng_kernel::{Game, Proposal};
use throng_net::shard::InstanceId;
use throng_runtime::{CharacterId, Context, Module, Session};
use throng_schema::EntityId;
use throng_store::{Fence, Settled, Transfer};

use super::escrow::Wish;
use super::instance::Instance;
use crate::denial::Denial;

/// What a map instance [raises](crate::Routes::on_event) for its modules.
#[non_exhaustive]
pub enum MapEvent {
    /// It comes every [`HEARTBEAT`](crate::HEARTBEAT).
    Heartbeat,
    /// A character's avatar or connection may have come, changed or gone.
    Changed(CharacterId),
    /// An avatar has reserved for a deal. Its other operations now wait, until the module that proposed the deal
    /// [commits](MapView::commit), [concludes](MapView::conclude) or [abandons](MapView::abandon) it. Every module
    /// hears this, and must leave the deals of others alone.
    Reserved {
        /// The right to write its character.
        fence: Fence,
        /// The proposal's.
        deal: u64,
    },
    /// An avatar's rules have refused a deal.
    Declined {
        /// Whose avatar it is.
        character: CharacterId,
        /// The proposal's.
        deal: u64,
        /// Why.
        denial: Denial,
    },
    /// The store has answered a commit, and the avatar has been told.
    Settled {
        /// Whose avatar it is.
        character: CharacterId,
        /// The proposal's.
        deal: u64,
        /// The store's answer.
        settled: Settled,
    },
}

/// The map instance that a module is [attached](crate::ServiceRegistry::attach) to.
#[derive(Clone, Copy)]
pub struct MapView<'a>(&'a Instance);

impl<'a> MapView<'a> {
    /// Panics unless the module is attached to `map`.
    pub fn of<M: Module>(cx: &Context<'a, M>) -> Self {
        Self(cx.module().expect("this module is attached to `map`"))
    }

    /// Which instance it is.
    pub fn instance(self) -> InstanceId {
        self.0.id
    }

    /// The name of its map.
    pub fn name(self) -> &'a str {
        &self.0.map
    }

    /// From 1, or 0 for a private copy.
    pub fn channel(self) -> u32 {
        self.0.watch.spec.channel
    }

    /// The game, as it was last loaded.
    pub fn game(self) -> Game {
        self.0.resources.game.get()
    }

    /// The characters that it holds, in order, also those that are coming or going.
    pub fn characters(self) -> impl ExactSizeIterator<Item = CharacterId> + 'a {
        self.0.residents.keys().copied()
    }

    /// Whether a character is one of those.
    pub fn holds(self, character: CharacterId) -> bool {
        self.0.residents.contains_key(&character)
    }

    /// The entity of a character that is in play here.
    pub fn avatar(self, character: CharacterId) -> Option<EntityId> {
        self.0.avatar_of(character)
    }

    /// The connection of a character that it holds, if that has one.
    pub fn session(self, character: CharacterId) -> Option<Session> {
        self.0.residents.get(&character)?.session
    }

    /// Where an avatar is. On a seamless map that may be half a second old.
    pub fn position(self, avatar: EntityId) -> Option<Vec3> {
        self.0.driver.position(avatar)
    }

    /// How much of an asset a character that it holds has, as the store last said.
    pub fn balance(self, character: CharacterId, asset: &str) -> i64 {
        self.0.residents.get(&character).and_then(|it| it.writes.balances.get(asset).copied()).unwrap_or(0)
    }

    /// Gives an entity a message in the next tick, as a logged input.
    ///
    /// Panics if the game has not registered it.
    pub fn send<M: Module, T: Serialize + 'static>(self, cx: &mut Context<M>, to: EntityId, message: &T) {
        cx.raise(Wish::Input(self.game().message(to, message)));
    }

    /// Asks a character's avatar to reserve for a deal. [`MapEvent::Reserved`] or [`MapEvent::Declined`] follows,
    /// unless the avatar has gone or no rule answers.
    pub fn propose<M: Module>(self, cx: &mut Context<M>, character: CharacterId, proposal: Proposal) {
        cx.raise(Wish::Propose(character, proposal));
    }

    /// Ends a deal that is reserved for: sends the store a transfer until it answers, also across a stop. It may
    /// have legs of characters on other instances. One with no legs learns the outcome of another instance's
    /// transfer of the same id, or voids that for good.
    pub fn commit<M: Module>(
        self,
        cx: &mut Context<M>,
        character: CharacterId,
        deal: u64,
        transfer: Transfer,
    ) {
        cx.raise(Wish::Commit(character, deal, transfer));
    }

    /// Ends a deal that is reserved for, once the store has answered the module's own [request](crate::store::Request)
    /// for it, which should check [the fence](crate::store::Db::fence_holds). The avatar is told its balances.
    pub fn conclude<M: Module>(self, cx: &mut Context<M>, character: CharacterId, deal: u64) {
        cx.raise(Wish::Conclude(character, deal));
    }

    /// Ends a deal with no change, unless it is being committed. The avatar's reservation is released.
    pub fn abandon<M: Module>(self, cx: &mut Context<M>, character: CharacterId, deal: u64) {
        cx.raise(Wish::Abandon(character, deal));
    }
}
