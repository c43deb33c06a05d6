//! An avatar's answer to what the realm proposes: a trade, a grant, or a dealing with the bank, the mail or the like.

use throng_kernel::{Proposal, Registry, Turn};

use crate::{
    base::{
        identity::Identity,
        refusal::{self, Refusal},
    },
    definitions::{
        currency::currency_of,
        item::{GOLD, item_of},
        piece::Piece,
        recipe::SKILL,
    },
    items::{
        holdings::{Purpose, Trader, TraderItem},
        partner,
    },
};

const SERVICE: &str = "service: ";

/// The reason of a [`Proposal`] that an avatar takes only where it can use this service, such as `bank`.
pub fn at_service(service: &str) -> String {
    format!("{SERVICE}{service}")
}

fn weigh(
    turn: &Turn<'_>,
    trader: &TraderItem<'_, '_>,
    me: &Identity,
    proposal: &Proposal,
) -> Result<(), Refusal> {
    let (content, service) = (turn.map().content(), proposal.reason.strip_prefix(SERVICE));
    service.map_or(Ok(()), |service| partner::use_service(turn, trader.health, me, service))?;
    let takes_bound = service == Some("bank") || proposal.reason.starts_with("grant");
    for (asset, amount) in &proposal.changes {
        let has = |prefix, kind| asset.strip_prefix(prefix).is_some_and(|name| content.contains(kind, name));
        let is_sum = asset == GOLD || currency_of(content, asset).is_some();
        match item_of(content, asset).map(|item| Piece::of(item.0)) {
            Some(Some(piece)) if piece.is_bound && *amount < 0 && !takes_bound => return Err(refusal::BOUND),
            None if !is_sum && !has(SKILL, "profession") && !has("score.", "leaderboard") => {
                return Err(refusal::UNKNOWN_ITEM);
            }
            _ => {}
        }
    }
    trader.admits(content, &proposal.changes)
}

pub(crate) fn register(registry: &mut Registry) {
    registry.on_message::<Proposal, (Trader, &Identity)>(
        "weigh_proposal",
        |turn, _, proposal, (mut trader, me)| {
            match weigh(turn, &trader, me, &proposal) {
                Ok(()) => {
                    let op = turn.agree(&proposal);
                    trader.holdings.expect(op, Purpose::Trade, proposal.changes);
                }
                Err(Refusal { code, reason }) => turn.decline_with_code(&proposal, code, reason),
            }
            Ok(())
        },
    );
}
