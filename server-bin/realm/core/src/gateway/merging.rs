//! A seamless map's frames, which come in pieces from the hosts that own what this gateway's clients see.

use std::sync::Arc;

use throng_kernel::region::FrameMerger;
use throng_net::shard::InstanceId;
use throng_runtime::{Address, Context, Time};
use throng_schema::Scene;

use super::Gateway;
use crate::limits::KEPT_FRAMES;
use crate::map::seamless::{FramePiece, ResendPieces, RetryTimer};

#[derive(Default)]
pub(super) struct Merging {
    merger: FrameMerger,
    scene: Option<Scene>,
    /// While a tick is incomplete.
    retry: Option<RetryTimer>,
}

impl Gateway {
    pub(super) fn merging(
        &mut self,
        cx: &mut Context<Self>,
        _: Address,
        FramePiece(instance, scene, piece): FramePiece,
    ) {
        let Some(feed) = self.feeds.get_mut(&instance) else { return };
        let merging = feed.merging.get_or_insert_default();
        merging.scene = scene.or(merging.scene.take());
        merging.merger.take(Arc::unwrap_or_clone(piece));
        let ticks: Vec<_> = std::iter::from_fn(|| merging.merger.next_frames()).collect();
        let retry = merging.retry.filter(|_| ticks.is_empty()).unwrap_or(RetryTimer::after(cx.now));
        merging.retry = merging.merger.gap().map(|_| retry);
        let scene = merging.scene.clone().filter(|_| ticks.iter().any(|(_, is_keyframe)| *is_keyframe));
        for (frames, is_keyframe) in ticks {
            match scene.clone().filter(|_| is_keyframe) {
                Some(scene) => self.open(cx, instance, scene, Arc::new(frames)),
                None => self.ticked(cx.now, instance, Arc::new(frames)),
            }
        }
    }

    /// Asks for the pieces that are late. Returns when to do so again.
    pub(super) fn request_late_pieces(&mut self, cx: &mut Context<Self>) -> Option<Time> {
        let (mut hopeless, mut wake) = (Vec::<InstanceId>::new(), None);
        for (&instance, feed) in &mut self.feeds {
            let Some(Merging { merger, retry: Some(retry), .. }) = &mut feed.merging else { continue };
            let Some((view, next, newest)) = merger.gap() else { continue };
            if newest - next > KEPT_FRAMES {
                feed.merging = Some(Merging::default());
                hopeless.push(instance);
                continue;
            }
            if retry.fire(cx.now) {
                cx.send(Address::map(instance), ResendPieces(view, next));
            }
            wake = Some(retry.due.min(wake.unwrap_or(retry.due)));
        }
        hopeless.into_iter().for_each(|instance| self.ask_for_keyframe(cx, instance));
        wake
    }
}
