//! What one player puts on another's screen. It passes the receiver's gateway, which knows whom that one ignores.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use throng_realm_core::{CharacterId, ClientId, Context, Module, Player, Session, Whereabouts, message};

use crate::denial::{self, Denial};

/// Declares commands or events, each a record that is routed by its name in the schema.
macro_rules! words {
    ($($name:literal: $(#[$meta:meta])* $word:ident { $($member:ident: $ty:ty),* })*) => {$(
        throng_schema::record! {
            #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
            $(#[$meta])*
            pub struct $word { $(pub $member: $ty),* }
        }
        throng_realm_core::message!($name: $word);
    )*};
}
pub(crate) use words;

words! {
    "chat": Line { channel: String, from: String, to: String, text: String }
    "party_invited": PartyInvited { from: String, seconds: u32 }
    "trade_requested": TradeRequested { from: String, seconds: u32 }
    "trade_withdrawn": TradeWithdrawn { from: String }
}

impl Line {
    pub(crate) fn system(text: String) -> Self {
        Self { channel: "system".into(), from: String::new(), to: String::new(), text }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Word {
    Line(Line),
    Invited(PartyInvited),
    Requested(TradeRequested),
    Withdrawn(TradeWithdrawn),
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Relay {
    pub(crate) from: CharacterId,
    pub(crate) to: Vec<ClientId>,
    pub(crate) word: Word,
}
message!("chat.relay": Relay);

/// Sends a word to those who do not ignore its sender.
pub fn relay<M: Module>(
    cx: &mut Context<M>,
    from: CharacterId,
    to: impl IntoIterator<Item = Session>,
    word: &Word,
) {
    let mut gateways = BTreeMap::<_, Vec<_>>::new();
    to.into_iter().for_each(|session| gateways.entry(session.gateway).or_default().push(session.client));
    for (gateway, to) in gateways {
        cx.send(gateway, Relay { from, to, word: word.clone() });
    }
}

type Other = Result<(Whereabouts, Session), Denial>;

/// The connected player whom `player` means by `name`. It is for a service that runs once, and so knows everyone.
pub(crate) fn other_player<M: Module>(cx: &Context<M>, player: &Player, name: &str) -> Other {
    as_other(player, cx.whereabouts_of(name.trim()))
}

/// The same for any module. `then` runs later.
pub(crate) fn find_other_player<M: Module>(
    cx: &mut Context<M>,
    player: Player,
    name: &str,
    then: impl FnOnce(&mut M, &mut Context<M>, Player, Other) + Send + 'static,
) {
    cx.locate_named(name.trim(), |module, cx, found| {
        let other = found.map_or(Err(denial::PLAYER_UNREACHABLE), |found| as_other(&player, found));
        then(module, cx, player, other);
    });
}

fn as_other(player: &Player, found: Option<Whereabouts>) -> Other {
    let other = found.ok_or(denial::NOT_ONLINE)?;
    let session = other.session.ok_or(denial::NOT_ONLINE)?;
    if other.character == player.character { Err(denial::YOURSELF) } else { Ok((other, session)) }
}
