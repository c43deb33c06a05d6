//! A module of the gateway that tells its clients which content to fetch.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use throng_kernel::Game;
use throng_net::shard::ClientId;
use throng_runtime::{Context, Module, Routes, Session, Time, message};
use throng_schema::record;

use crate::current_game::CurrentGame;
use crate::player::{Presence, PresenceChange, tell, tell_each};
use crate::vocabulary::Vocabulary;

/// How soon a reload is noticed on a gateway that nothing else wakes.
const POLL: Duration = Duration::from_millis(250);

record! {
    #[derive(Serialize, Deserialize)]
    struct Content { hash: String }
}
message!("content": Content);

pub(crate) fn vocabulary(words: &mut Vocabulary) {
    words.event::<Content>();
}

pub(crate) struct ContentAnnouncer {
    current: Arc<CurrentGame>,
    told: Game,
    clients: BTreeSet<ClientId>,
}

impl ContentAnnouncer {
    pub(crate) fn new(current: Arc<CurrentGame>) -> Self {
        let announcer = Self { told: current.get(), current, clients: BTreeSet::new() };
        // Made now, and not in the first login.
        announcer.content();
        announcer
    }

    fn content(&self) -> Content {
        Content { hash: self.told.client_content().hash().into() }
    }

    fn tell_news(&mut self, cx: &mut Context<Self>) {
        if let Some(game) = self.current.after(&self.told) {
            let gateway = cx.address();
            self.told = game;
            tell_each(cx, self.clients.iter().map(|&client| Session { gateway, client }), &self.content());
        }
    }
}

impl Module for ContentAnnouncer {
    fn routes(routes: &mut Routes<Self>) {
        routes.on_event(|this, cx, Presence { player, step }| match step {
            PresenceChange::Accepted => {
                this.tell_news(cx);
                this.clients.insert(player.session.client);
                tell(cx, player.session, &this.content());
            }
            PresenceChange::Entered => {}
            PresenceChange::Redirected | PresenceChange::Left => {
                this.clients.remove(&player.session.client);
            }
        });
    }

    fn frame(&mut self, cx: &mut Context<Self>) -> Option<Time> {
        self.tell_news(cx);
        (!self.clients.is_empty()).then(|| cx.now + POLL)
    }
}
