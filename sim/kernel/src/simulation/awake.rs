//! Who takes a turn in the coming tick: two bits a slot, so that waking touches nothing of the entity.

use super::Slot;

/// Why a slot may have a turn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cause {
    /// A timer was once set for this tick. It counts only if the entity has not asked for another since.
    Timer,
    /// Mail, a command or a nearby player.
    Woken,
    /// Its turn has begun, and goes on with this rule.
    Resumes(u32),
}

#[derive(Default)]
pub(super) struct Awake {
    /// For 64 slots: those with any cause, and those that were woken.
    words: Vec<[u64; 2]>,
    /// The words that have any.
    filled: Vec<u32>,
}

impl Awake {
    #[inline]
    pub(super) fn add(&mut self, slot: Slot, is_woken: bool) {
        let (index, bit) = (slot as usize / 64, 1 << (slot % 64));
        if self.words.len() <= index {
            self.words.resize(index + 1, [0; 2]);
        }
        let [any, woken] = &mut self.words[index];
        if *any == 0 {
            self.filled.push(index as u32);
        }
        (*any, *woken) = (*any | bit, *woken | if is_woken { bit } else { 0 });
    }

    pub(super) fn is_empty(&self) -> bool {
        self.filled.is_empty()
    }

    /// Moves them all to a list, in the order of their slots.
    pub(super) fn take(&mut self, list: &mut Vec<(Slot, Cause)>) {
        self.filled.sort_unstable();
        for index in self.filled.drain(..) {
            let [mut any, woken] = std::mem::take(&mut self.words[index as usize]);
            while any != 0 {
                let bit = any.trailing_zeros();
                list.push((
                    index * 64 + bit,
                    if woken >> bit & 1 == 1 { Cause::Woken } else { Cause::Timer },
                ));
                any &= any - 1;
            }
        }
    }
}
