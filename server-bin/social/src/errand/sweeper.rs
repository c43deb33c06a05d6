//! A module beside the balancer, of which a realm has one: it has the store end what has run out.

use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use throng_kernel::Game;
use throng_realm_core::store::{Request, Tables, ask};
use throng_realm_core::{Context, Module, Routes, ServiceRegistry, Time};
use throng_rules::Economy;

use super::{News, publish};
use crate::limits::SWEEPS;

/// It is safe to run twice, and at once.
pub(crate) trait Sweep: Request<Outcome = Swept> + From<Economy> {
    /// Seconds that the most short-lived new thing lasts. A sweeper that sleeps no longer misses none.
    fn shortest(terms: &Economy) -> Option<u32>;
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Swept {
    pub(crate) news: News,
    /// Milliseconds until the next runs out.
    pub(crate) next: Option<i64>,
}

struct Sweeper<S> {
    game: Arc<dyn Fn() -> Game + Send + Sync>,
    due: Option<Time>,
    is_sweeping: bool,
    /// Nothing was waiting to run out. Only players add to that, and while there are any, the balancer has frames.
    is_idle: bool,
    of: PhantomData<S>,
}

impl<S: Sweep> Module for Sweeper<S> {
    fn routes(_: &mut Routes<Self>) {}

    fn frame(&mut self, cx: &mut Context<Self>) -> Option<Time> {
        let [least, most] = SWEEPS;
        if !self.is_sweeping && *self.due.get_or_insert(cx.now + least) <= cx.now {
            self.is_sweeping = true;
            let terms = Economy::of((self.game)().content()).clone();
            let most =
                S::shortest(&terms).map_or(most, |seconds| most.min(Duration::from_secs(seconds.into())));
            ask(cx, S::from(terms), move |this, cx, swept| {
                this.is_idle = matches!(swept, Ok(Swept { next: None, .. }));
                let pause = swept.map_or(5 * least, |Swept { news, next }| {
                    publish(cx, news);
                    match next {
                        Some(..=0) => Duration::ZERO,
                        next => next.map_or(most, |ms| Duration::from_millis(ms as u64).max(least).min(most)),
                    }
                });
                (this.is_sweeping, this.due) = (false, Some(cx.now + pause));
            });
        }
        self.due.filter(|_| !self.is_sweeping && !self.is_idle)
    }
}

/// Gives back the tables, which now take it.
pub(crate) fn register_sweeper<S: Sweep>(registry: &mut ServiceRegistry, tables: Tables) -> Tables {
    registry.attach("balancer", |setup| {
        let game = Arc::new(setup.current_game());
        Ok(move || Sweeper::<S> {
            game: game.clone(),
            due: None,
            is_sweeping: false,
            is_idle: false,
            of: PhantomData,
        })
    });
    tables.request::<S>()
}
