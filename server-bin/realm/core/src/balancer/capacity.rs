//! The realm's capacity: the setting, or what an operator has put in its place, which the store keeps.

use throng_runtime::limits::RETRY;
use throng_runtime::{Caller, Context};
use throng_store::ask;
use throng_store::internal::{LoadCapacity, SaveCapacity};

use super::Balancer;
use super::operations::SetCapacity;

impl Balancer {
    fn configured_capacity(&self) -> Option<u32> {
        self.settings.capacity.map(|capacity| capacity as u32)
    }

    /// Until the store answers, no newcomer is let in. None could be claimed without the store anyway.
    pub(super) fn load_capacity(&mut self, cx: &mut Context<Self>) {
        let configured = self.configured_capacity();
        ask(cx, LoadCapacity { configured }, move |this, cx, loaded| match loaded {
            // An operator has set one since.
            _ if this.queue.knows_capacity => {}
            Ok(capacity) => {
                if capacity != configured {
                    tracing::info!(
                        capacity,
                        configured,
                        "an operator's capacity holds in place of the setting"
                    );
                }
                this.queue.set_capacity(capacity);
            }
            Err(_) => cx.after(RETRY, Self::load_capacity),
        });
    }

    pub(super) fn set_capacity(
        &mut self,
        cx: &mut Context<Self>,
        caller: Caller<SetCapacity>,
        set: SetCapacity,
    ) {
        let SetCapacity(players) = set;
        ask(cx, SaveCapacity { players, configured: self.configured_capacity() }, move |this, cx, saved| {
            if saved.is_ok() {
                tracing::info!(capacity = players, "an operator has set the capacity");
                this.queue.set_capacity(players);
            }
            cx.answer(caller, saved.map_err(|error| format!("the capacity could not be stored: {error}")));
        });
    }
}
