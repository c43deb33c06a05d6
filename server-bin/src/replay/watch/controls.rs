//! The commands and events that a viewer has beside the game's.

use serde::{Deserialize, Serialize};
use throng_net::shard::{ClientId, Order};
use throng_schema::{Audience, CommandSpec, Delivery, Describe, EntityId, EventSpec, Schema, encode, record};

pub(super) trait Named: Describe {
    const NAME: &str;
}

macro_rules! named {
    ($($name:literal: $type:ident { $($member:ident: $ty:ty),* })*) => {$(
        record! {
            #[derive(Clone, PartialEq, Serialize, Deserialize)]
            pub(super) struct $type { $(pub(super) $member: $ty),* }
        }

        impl Named for $type {
            const NAME: &str = $name;
        }
    )*};
}

named! {
    "replay_seek": Seek { tick: u64 }
    "replay_pace": Pace { percent: u16 }
    "replay_follow": Follow { entity: EntityId }
    "replay": Playhead { tick: u64, first: u64, last: u64, percent: u16, diverged: bool }
    "replay_players": Players { players: Vec<Player> }
    "content": Content { hash: String }
}

record! {
    #[derive(Clone, PartialEq, Serialize, Deserialize)]
    pub(super) struct Player { pub(super) entity: EntityId, pub(super) name: String }
}

pub(super) fn extend(game: &Schema) -> Schema {
    fn command<C: Named>() -> CommandSpec {
        // So that one which crosses a change of avatar is not dropped.
        CommandSpec::new(C::NAME, C::describe(), Delivery::Realm)
    }
    fn event<E: Named>() -> EventSpec {
        EventSpec::new(E::NAME, E::describe(), Audience::Owner)
    }
    let mut schema = game.clone();
    schema.commands.extend([command::<Seek>(), command::<Pace>(), command::<Follow>()]);
    schema.events.extend([event::<Playhead>(), event::<Players>(), event::<Content>()]);
    schema
}

/// What a client was last told of one thing.
pub(super) struct Told<E>(Option<E>);

impl<E> Default for Told<E> {
    fn default() -> Self {
        Self(None)
    }
}

impl<E: Named + Serialize + PartialEq> Told<E> {
    /// An order to tell it, if it is news.
    pub(super) fn tell(&mut self, client: ClientId, schema: &Schema, value: E) -> Option<Order> {
        if self.0.as_ref() == Some(&value) {
            return None;
        }
        Some(Order::Tell { client, event: schema.event(E::NAME)?, payload: encode(self.0.insert(value)) })
    }
}
