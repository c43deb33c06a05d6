//! The group finder: queues for dungeons and arenas, and the matches that come of them.
//!
//! It is a module of the party service, whose parties it reads and makes. Only ratings are stored.

mod activity;
mod matches;
mod matching;
mod rating;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use throng_kernel::Game;
use throng_realm_core::store::{Tables, ask};
use throng_realm_core::{
    Asked, CharacterId, Context, MapView, Module, Monitor, Paces, Player, Routes, ServiceRegistry, Table,
    Time, deny, message, tell,
};
use throng_rules::Matched;

use self::activity::Activity;
use self::matches::Match;
use self::matching::Ticket;
use self::rating::{LoadRating, Rate};
use crate::denial;
use crate::errand::Verdict;
use crate::limits::{INVITATIONS, ORDER_CALL, QUEUE_NEWS, QUEUED};
use crate::party::{PARTY, Parties};
use crate::relay::words;

/// How often queues are looked at, and orders to avatars repeated.
const BEAT: Duration = Duration::from_secs(1);
/// How often matches are looked at. Of two teams that die within this, neither wins.
const MATCH_BEAT: Duration = Duration::from_millis(100);
/// Beats offline after which a player has left the queue.
const ABSENCES: u32 = 5;

words! {
    "finder_join": Join { activity: String, roles: Vec<String> }
    "finder_accept": Accept {}
    "finder_leave": Leave {}

    "finder": Status { activity: String, state: String, role: String, seconds: u32, waiting: u32 }
    "arena_result": ArenaResult { arena: String, outcome: String, rating: i64, change: i64 }
}

/// To the map instance that has a character.
#[derive(Serialize, Deserialize)]
struct Order(CharacterId, Matched);
message!("map.matched": Order);

/// The module of each map instance that passes it on.
struct Herald;

impl Module for Herald {
    fn routes(routes: &mut Routes<Self>) {
        routes.on(|_, cx, _, Order(character, matched)| {
            let map = MapView::of(cx);
            if let Some(avatar) = map.avatar(character).filter(|_| map.game().has_message("matched")) {
                map.send(cx, avatar, &matched);
            }
        });
    }
}

#[derive(Serialize, Deserialize)]
struct ShowQueues;
message!("finder.queues": ShowQueues => Vec<Vec<String>>);

pub(crate) fn register(registry: &mut ServiceRegistry) {
    registry.tables(Tables::new("finder").request::<LoadRating>().request::<Rate>());
    registry.attach("party", |setup| {
        let game = Arc::new(setup.current_game());
        Ok(move || Finder::new(game.clone()))
    });
    registry.attach("map", |_| Ok(|| Herald));
    registry.command::<Join>(PARTY);
    registry.command::<Accept>(PARTY);
    registry.command::<Leave>(PARTY);
    registry.event::<Status>();
    registry.event::<ArenaResult>();
    registry.view("queues", "", async |realm: Monitor, _| {
        let rows =
            realm.call(PARTY, ShowQueues, ORDER_CALL).await.map_err(|error| format!("party: {error}"))?;
        Ok(Table { columns: ["activity", "name", "state", "seconds", "rating"].map(Into::into).into(), rows })
    });
}

/// One who is in a queue or a match.
struct Entrant {
    player: Player,
    activity: String,
    roles: Vec<String>,
    rating: i64,
    since: Time,
    is_matched: bool,
    /// Beats for which it has been offline.
    absences: u32,
}

struct Finder {
    game: Arc<dyn Fn() -> Game + Send + Sync>,
    entrants: BTreeMap<CharacterId, Entrant>,
    matches: BTreeMap<u64, Match>,
    joins: Paces<CharacterId>,
    next_matching: Time,
    next_beat: Time,
    next_news: Time,
}

impl Module for Finder {
    fn routes(routes: &mut Routes<Self>) {
        routes.on(|this, cx, _, Asked { player, command }: Asked<Join>| {
            let session = player.session;
            this.join(cx, player, command).unwrap_or_else(|denial| deny::<Join, _>(cx, session, denial));
        });
        routes.on(|this, cx, _, Asked { player, .. }: Asked<Accept>| {
            if !this.matches.values_mut().any(|it| it.accept(cx, player.character)) {
                deny::<Accept, _>(cx, player.session, denial::NO_MATCH);
            }
        });
        routes.on(|this, cx, _, Asked { player, .. }: Asked<Leave>| {
            if this.matches.values().any(|it| it.is_under_way_for(player.character)) {
                return deny::<Leave, _>(cx, player.session, denial::IN_MATCH);
            }
            let activity = this.entrants.remove(&player.character).map(|it| it.activity).unwrap_or_default();
            player.tell(cx, &Status::of(&activity, "none"));
        });
        routes.serve(|this, cx, caller, ShowQueues| {
            let row = |it: &Entrant| {
                let state =
                    if it.is_matched { "matched".into() } else { format!("waiting {}", it.roles.join(" ")) };
                let [seconds, rating] =
                    [(cx.now - it.since).as_secs() as i64, it.rating].map(|it| it.to_string());
                vec![it.activity.clone(), it.player.name.clone(), state, seconds, rating]
            };
            let rows = this.entrants.values().take(crate::limits::RECORDS as usize).map(row).collect();
            cx.answer(caller, rows);
        });
    }

    fn frame(&mut self, cx: &mut Context<Self>) -> Option<Time> {
        // Without the bus, everyone would seem to have left.
        if cx.now >= self.next_beat && cx.is_connected() {
            self.advance_matches(cx);
            if cx.now >= self.next_matching {
                self.next_matching = cx.now + BEAT;
                self.drop_the_absent(cx);
                self.make_matches(cx);
                self.tell_the_waiting(cx);
            }
        }
        if cx.now >= self.next_beat {
            self.next_beat = cx.now + if self.matches.is_empty() { BEAT } else { MATCH_BEAT };
        }
        Some(self.next_beat).filter(|_| !self.entrants.is_empty() || !self.matches.is_empty())
    }
}

impl Status {
    fn of(activity: &str, state: &str) -> Self {
        Self { activity: activity.into(), state: state.into(), role: String::new(), seconds: 0, waiting: 0 }
    }
}

/// By the directory, since a player changes gateway on the way to another host.
fn inform<E: throng_realm_core::Message>(cx: &mut Context<Finder>, character: CharacterId, event: &E) {
    if let Some(session) = cx.whereabouts(character).and_then(|at| at.session) {
        tell(cx, session, event);
    }
}

impl Finder {
    fn new(game: Arc<dyn Fn() -> Game + Send + Sync>) -> Self {
        let (entrants, matches, next_matching, next_beat, next_news) = Default::default();
        Self { game, entrants, matches, joins: Paces::new(INVITATIONS), next_matching, next_beat, next_news }
    }

    fn join(
        &mut self,
        cx: &mut Context<Self>,
        player: Player,
        Join { activity: name, roles }: Join,
    ) -> Verdict {
        let (me, activity) =
            (player.character, Activity::named(&(self.game)(), &name).ok_or(denial::NO_SUCH_ACTIVITY)?);
        let (_, company) =
            cx.module::<Parties>().and_then(|it| it.company(me)).ok_or(denial::PARTIES_WAIT)?;
        let at = cx.whereabouts(me).ok_or(denial::NO_MAP)?;
        activity.admits(&roles, company.len())?;
        if at.map == activity.map || self.entrants.get(&me).is_some_and(|it| it.is_matched) {
            return Err(denial::IN_MATCH);
        } else if self.entrants.len() >= QUEUED {
            return Err(denial::QUEUE_FULL);
        } else if !self.joins.take(cx.now, me) {
            return Err(denial::TOO_FAST);
        }
        let mut entrant = Entrant {
            player,
            activity: name,
            roles,
            rating: 0,
            since: cx.now,
            is_matched: false,
            absences: 0,
        };
        let Some(arena) = activity.arena else {
            self.enqueue(cx, entrant);
            return Ok(());
        };
        ask(cx, LoadRating(me, arena.score), move |this, cx, rating| {
            let Ok(rating) = rating else {
                return deny::<Join, _>(cx, entrant.player.session, denial::NO_STORE);
            };
            entrant.rating = rating;
            this.enqueue(cx, entrant);
        });
        Ok(())
    }

    fn enqueue(&mut self, cx: &mut Context<Self>, mut entrant: Entrant) {
        let me = entrant.player.character;
        match self.entrants.get(&me) {
            Some(known) if known.is_matched => return,
            Some(known) if known.activity == entrant.activity => entrant.since = known.since,
            _ => {}
        }
        let status = Status::of(&entrant.activity, "waiting");
        self.entrants.insert(me, entrant);
        let waiting =
            self.entrants.values().filter(|it| it.activity == status.activity && !it.is_matched).count();
        inform(cx, me, &Status { waiting: waiting as u32, ..status });
    }

    /// A player is listed nowhere for a moment between two maps, so it takes several looks.
    fn drop_the_absent(&mut self, cx: &Context<Self>) {
        self.entrants.retain(|&character, it| {
            let is_here = it.is_matched || cx.whereabouts(character).is_some_and(|at| at.session.is_some());
            it.absences = if is_here { 0 } else { it.absences + 1 };
            it.absences < ABSENCES
        });
    }

    fn tell_the_waiting(&mut self, cx: &mut Context<Self>) {
        if cx.now >= self.next_news {
            self.next_news = cx.now + QUEUE_NEWS;
            let (waiting, mut counts) =
                (self.entrants.iter().filter(|it| !it.1.is_matched), BTreeMap::<_, u32>::new());
            waiting.clone().for_each(|(_, it)| *counts.entry(&it.activity).or_default() += 1);
            for (&character, Entrant { activity, .. }) in waiting {
                inform(
                    cx,
                    character,
                    &Status { waiting: counts[activity], ..Status::of(activity, "waiting") },
                );
            }
        }
    }

    fn make_matches(&mut self, cx: &mut Context<Self>) {
        let Some(parties) = cx.module::<Parties>().filter(|it| it.is_open()) else { return };
        let mut queues = BTreeMap::<String, Vec<Ticket>>::new();
        for (&character, Entrant { activity, .. }) in &self.entrants {
            let Some((_, company)) = parties.company(character).filter(|it| it.1[0] == character) else {
                continue;
            };
            let is_waiting = |it: &&Entrant| !it.is_matched && it.absences == 0 && it.activity == *activity;
            let all: Option<Vec<_>> =
                company.iter().map(|it| self.entrants.get(it).filter(is_waiting)).collect();
            queues.entry(activity.clone()).or_default().extend(all.map(|all| Ticket::of(cx.now, &all)));
        }
        for (name, tickets) in queues {
            let Some(activity) = Activity::named(&(self.game)(), &name) else {
                for seat in tickets.iter().flat_map(|it| &it.seats) {
                    self.entrants.remove(&seat.character);
                    inform(cx, seat.character, &Status::of(&name, "none"));
                }
                continue;
            };
            for seats in matching::all(&activity, tickets) {
                seats.iter().for_each(|seat| {
                    _ = self.entrants.entry(seat.character).and_modify(|it| it.is_matched = true)
                });
                self.matches.insert(crate::party::fresh_id(cx), Match::propose(cx, activity.clone(), seats));
            }
        }
    }

    fn advance_matches(&mut self, cx: &mut Context<Self>) {
        self.matches.retain(|&id, it| it.advance(cx, id, &mut self.entrants));
    }
}
