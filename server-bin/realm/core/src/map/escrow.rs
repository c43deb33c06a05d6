//! Carries out what an instance's modules ask of it, which is mostly deals that an avatar reserves for.

use throng_kernel::{Input, Intent, Proposal};
use throng_runtime::{CharacterId, Context};
use throng_store::{Settled, Transfer};

use super::instance::Instance;
use super::view::MapEvent;
use super::writes::insist;

const OFF: &str = "the deal is off";

pub(super) enum Wish {
    Input(Input),
    Propose(CharacterId, Proposal),
    Commit(CharacterId, u64, Transfer),
    Abandon(CharacterId, u64),
    Conclude(CharacterId, u64),
}

impl Instance {
    pub(super) fn obey_module(&mut self, cx: &mut Context<Self>, wish: &Wish) {
        match *wish {
            Wish::Input(ref input) => self.inputs.push(input.clone()),
            Wish::Propose(character, ref proposal) => {
                if let Some((avatar, resident)) =
                    self.avatar_of(character).zip(self.residents.get_mut(&character))
                {
                    resident.writes.deals.insert(proposal.deal);
                    self.inputs.push(self.resources.game.get().message(avatar, proposal));
                }
            }
            Wish::Commit(character, deal, ref transfer) => self.commit(cx, character, deal, transfer.clone()),
            Wish::Conclude(character, deal) => self.conclude(cx, character, deal),
            Wish::Abandon(character, deal) => {
                self.residents.entry(character).and_modify(|it| _ = it.writes.deals.remove(&deal));
                if let Some(&Intent { avatar, op, .. }) = self.reservation(character, deal) {
                    self.settled(cx, character, avatar, op, Settled::Refused(OFF.into()));
                }
            }
        }
    }

    /// The one that heads a character's operations, unless the store has been sent something for it.
    fn reservation(&self, character: CharacterId, deal: u64) -> Option<&Intent> {
        let writes = &self.residents.get(&character)?.writes;
        writes.transferring.as_ref().filter(|intent| intent.deal == Some(deal) && writes.sent.is_none())
    }

    /// The balances go in with the release, so that the avatar never believes in room or goods that it has not.
    fn conclude(&mut self, cx: &mut Context<Self>, character: CharacterId, deal: u64) {
        let Some(&Intent { avatar, op, .. }) = self.reservation(character, deal) else { return };
        let Some(fence) = self.residents.get(&character).and_then(|it| it.writes.fence) else {
            return self.settled(cx, character, avatar, op, Settled::Refused(OFF.into()));
        };
        self.read_letters(cx, fence, avatar, move |this, cx, is_owner| {
            let settled = if is_owner { Settled::Refused(OFF.into()) } else { Settled::Fenced };
            this.settled(cx, character, avatar, op, settled);
        });
    }

    fn commit(&mut self, cx: &mut Context<Self>, character: CharacterId, deal: u64, transfer: Transfer) {
        let Some(&Intent { avatar, op, .. }) = self.reservation(character, deal) else {
            return cx.raise(MapEvent::Settled { character, deal, settled: Settled::Fenced });
        };
        self.residents.entry(character).and_modify(|it| it.writes.sent = Some(transfer.clone()));
        insist(cx, transfer, move |this, cx, settled| {
            cx.raise(MapEvent::Settled { character, deal, settled: settled.clone() });
            let own = match settled {
                Settled::Committed(balances) if !balances.is_empty() => Settled::Committed(balances),
                Settled::Refused(reason) => Settled::Refused(reason),
                // It may be another's fence. If it is this one's, the next save finds that out.
                Settled::Committed(_) | Settled::Fenced => Settled::Refused(OFF.into()),
            };
            this.settled(cx, character, avatar, op, own);
        });
    }
}
