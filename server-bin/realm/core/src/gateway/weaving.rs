//! A seamless map's frames, which come in pieces from the hosts that own what this gateway's clients see.

use std::sync::Arc;

use throng_kernel::region::Loom;
use throng_net::shard::InstanceId;
use throng_runtime::{Address, Context, Time};
use throng_schema::Scene;

use super::Gateway;
use crate::limits::KEPT_FRAMES;
use crate::map::seamless::{Mend, Nag, Woven};

#[derive(Default)]
pub(super) struct Weave {
    loom: Loom,
    scene: Option<Scene>,
    /// While a tick is incomplete.
    nag: Option<Nag>,
}

impl Gateway {
    pub(super) fn weave(&mut self, cx: &mut Context<Self>, _: Address, Woven(instance, scene, piece): Woven) {
        let Some(feed) = self.feeds.get_mut(&instance) else { return };
        let weave = feed.weave.get_or_insert_default();
        weave.scene = scene.or(weave.scene.take());
        weave.loom.take(Arc::unwrap_or_clone(piece));
        let ticks: Vec<_> = std::iter::from_fn(|| weave.loom.weave()).collect();
        let nag = weave.nag.filter(|_| ticks.is_empty()).unwrap_or(Nag::after(cx.now));
        weave.nag = weave.loom.gap().map(|_| nag);
        let scene = weave.scene.clone().filter(|_| ticks.iter().any(|(_, is_keyframe)| *is_keyframe));
        for (frames, is_keyframe) in ticks {
            match scene.clone().filter(|_| is_keyframe) {
                Some(scene) => self.open(cx, instance, scene, Arc::new(frames)),
                None => self.ticked(cx.now, instance, Arc::new(frames)),
            }
        }
    }

    /// Asks for the pieces that are late. Returns when to do so again.
    pub(super) fn mend_weaves(&mut self, cx: &mut Context<Self>) -> Option<Time> {
        let (mut hopeless, mut wake) = (Vec::<InstanceId>::new(), None);
        for (&instance, feed) in &mut self.feeds {
            let Some(Weave { loom, nag: Some(nag), .. }) = &mut feed.weave else { continue };
            let Some((view, next, newest)) = loom.gap() else { continue };
            if newest - next > KEPT_FRAMES {
                feed.weave = Some(Weave::default());
                hopeless.push(instance);
                continue;
            }
            if nag.fire(cx.now) {
                cx.send(Address::map(instance), Mend(view, next));
            }
            wake = Some(nag.due.min(wake.unwrap_or(nag.due)));
        }
        hopeless.into_iter().for_each(|instance| self.ask_for_keyframe(cx, instance));
        wake
    }
}
