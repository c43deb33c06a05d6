//! Brings an avatar what services have sent it, and the balances that they have changed.
//!
//! One message goes in at a time, with a save in the same tick. The store deletes it with that save, so after any
//! crash a character's saved state has had each message once.

use std::collections::{BTreeSet, VecDeque};

use serde::{Deserialize, Serialize};
use throng_kernel::{Input, OpId};
use throng_runtime::{CharacterId, Context};
use throng_schema::{EntityId, Tick};
use throng_store::Fence;
use throng_store::internal::{Letter, ReadInbox, Unread};

use super::instance::Instance;
use super::residents::{Presence, Resident};
use super::writes::insist;

/// No rule has asked for these balances, and none makes an operation before the first tick.
const UNASKED: OpId = OpId { tick: 0, seq: 0 };

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Inbox {
    wants_reading: bool,
    /// It takes its turn among the ledger's operations, since it answers balances too.
    pub(super) is_reading: bool,
    waiting: VecDeque<Letter>,
    /// The letter that the avatar gets in this tick.
    handed: Option<(i64, Tick)>,
    /// Those whose effects the newest save holds, and that the store may still have.
    handled: BTreeSet<i64>,
    /// Those that the avatar cannot take. They stay in the store.
    skipped: BTreeSet<i64>,
}

impl Inbox {
    /// What a standby must know. It reads the rest again.
    pub(super) fn lasting(&self) -> Self {
        Self { handed: self.handed, handled: self.handled.clone(), ..Self::default() }
    }

    /// The avatar was saved at the end of this tick. Returns whether that holds a further letter.
    pub(super) fn saved(&mut self, tick: Tick) -> bool {
        self.handed.take_if(|(_, handed)| *handed <= tick).is_some_and(|(id, _)| self.handled.insert(id))
    }

    /// The letters that a write deletes. One without the state must not.
    pub(super) fn handled(&self, has_state: bool) -> Vec<i64> {
        self.handled.iter().copied().filter(|_| has_state).collect()
    }

    pub(super) fn deleted(&mut self, letters: &[i64]) {
        // A reading that is under way may still show them.
        if !self.is_reading {
            self.handled.retain(|id| !letters.contains(id));
        }
    }

    /// The avatar has failed. Returns the letter that may have caused it.
    pub(super) fn fault(&mut self) -> Option<i64> {
        self.waiting.clear();
        self.handed.take().map(|(id, _)| id).inspect(|id| _ = self.skipped.insert(*id))
    }
}

impl Instance {
    pub(super) fn hear_of_letters(&mut self, cx: &mut Context<Self>, characters: Vec<CharacterId>) {
        for character in characters {
            self.residents.entry(character).and_modify(|it| it.writes.inbox.wants_reading = true);
            self.advance(cx, character);
        }
    }

    pub(super) fn read_inbox(&mut self, cx: &mut Context<Self>, character: CharacterId) {
        if let Some(Resident { presence: Presence::Playing(avatar), writes, .. }) =
            self.residents.get_mut(&character)
            && let Some(fence) = writes.fence.filter(|_| writes.inbox.wants_reading && writes.has_turn())
        {
            let avatar = *avatar;
            self.read_letters(cx, fence, avatar, move |this, cx, is_owner| {
                if is_owner { this.advance(cx, character) } else { this.fenced(cx, character) }
            });
        }
    }

    /// `then` is told whether the fence still held.
    pub(super) fn read_letters(
        &mut self,
        cx: &mut Context<Self>,
        fence: Fence,
        avatar: EntityId,
        then: impl FnOnce(&mut Self, &mut Context<Self>, bool) + Send + 'static,
    ) {
        let character = fence.character;
        if let Some(Resident { writes, .. }) = self.residents.get_mut(&character) {
            (writes.inbox.wants_reading, writes.inbox.is_reading) = (false, true);
        }
        insist(cx, ReadInbox(fence), move |this, cx, unread| {
            this.residents.entry(character).and_modify(|it| it.writes.inbox.is_reading = false);
            let is_owner = unread.map(|unread| this.take_letters(character, avatar, unread)).is_some();
            then(this, cx, is_owner);
        });
    }

    fn take_letters(
        &mut self,
        character: CharacterId,
        avatar: EntityId,
        Unread { mut letters, mut holdings }: Unread,
    ) {
        let Some(Resident { presence, writes, .. }) = self.residents.get_mut(&character) else { return };
        // A unique item that has gone leaves no row.
        let rows = BTreeSet::from_iter(holdings.iter().map(|it| &it.0));
        let gone =
            Vec::from_iter(writes.balances.keys().filter(|it| !rows.contains(it)).map(|it| (it.clone(), 0)));
        holdings.extend(gone);
        holdings.retain(|(asset, balance)| writes.balances.get(asset).unwrap_or(&0) != balance);
        writes.balances.extend(holdings.iter().cloned());
        // Its next avatar is claimed afresh, which marks the letters as unread again.
        if *presence != Presence::Playing(avatar) {
            return;
        }
        if !holdings.is_empty() {
            self.inputs.push(Input::Ledger { avatar, op: UNASKED, outcome: Ok(holdings) });
        }
        let Inbox { waiting, handed, handled, skipped, .. } = &mut writes.inbox;
        letters.retain(|Letter { id, .. }| {
            !handled.contains(id) && !skipped.contains(id) && handed.is_none_or(|handed| handed.0 != *id)
        });
        *waiting = letters.into();
    }

    pub(super) fn hand_over_letter(&mut self, character: CharacterId) {
        let tick = self.coming_tick();
        let Some(&mut Resident { presence: Presence::Playing(avatar), ref mut writes, .. }) =
            self.residents.get_mut(&character)
        else {
            return;
        };
        while writes.inbox.handed.is_none()
            && let Some(Letter { id, message }) = writes.inbox.waiting.pop_front()
        {
            if let Some((name, payload)) = message {
                let Some(input) = self.resources.game.get().message_named(avatar, &name, &payload) else {
                    tracing::error!(
                        character = character.0,
                        name,
                        "a message waits, since the game has no `on_message` rule for it"
                    );
                    writes.inbox.skipped.insert(id);
                    continue;
                };
                self.inputs.push(input);
            }
            self.inputs.push(Input::Save { avatar });
            writes.inbox.handed = Some((id, tick));
        }
    }
}
