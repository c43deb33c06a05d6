//! Elo ratings, which are scores in the ledger.

use serde::{Deserialize, Serialize};
use throng_realm_core::store::{self, Db, Operation, Request, ask};
use throng_realm_core::{CharacterId, Context, message};

use super::activity::Arena;
use super::matching::{Seat, mean_rating};
use super::{ArenaResult, BEAT, Finder, inform};

/// That of one with no score.
const FIRST: i64 = 1500;
const STAKE: f64 = 32.0;

fn rating(db: &mut Db, character: CharacterId, score: &str) -> store::Result<i64> {
    db.balance(character, score).map(|held| if held == 0 { FIRST } else { held })
}

#[derive(Serialize, Deserialize)]
pub(super) struct LoadRating(pub(super) CharacterId, pub(super) String);
message!("store.load_rating": LoadRating => store::Result<i64>);

impl Request for LoadRating {
    type Outcome = i64;

    fn run(&self, db: &mut Db) -> store::Result<i64> {
        rating(db, self.0, &self.1)
    }

    fn character(&self) -> Option<CharacterId> {
        Some(self.0)
    }
}

/// Answers the new ratings.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Rate {
    bout: u64,
    score: String,
    reward: Vec<(String, i64, i64)>,
    /// Each with the change of its rating, and its outcome.
    players: Vec<(CharacterId, i64, String)>,
}
message!("store.rate": Rate => store::Result<Vec<i64>>);

impl Request for Rate {
    type Outcome = Vec<i64>;

    fn run(&self, db: &mut Db) -> store::Result<Vec<i64>> {
        let rate = |&(character, change, ref outcome): &(CharacterId, i64, String)| {
            let new = rating(db, character, &self.score)?.saturating_add(change).max(1);
            let key = format!("bout:{:x}:{}", self.bout, character.0);
            let mut operation = Operation::new(key, "arena").add(
                character,
                &self.score,
                new - db.balance(character, &self.score)?,
            );
            for (asset, amount, cap) in self.reward.iter().filter(|_| outcome == "won") {
                operation =
                    operation.add(character, asset, (cap - db.balance(character, asset)?).clamp(0, *amount));
            }
            db.apply(&operation)?;
            rating(db, character, &self.score)
        };
        self.players.iter().map(rate).collect()
    }
}

/// What the first team gains, and the second loses.
fn gain(ratings: [i64; 2], winner: Option<usize>) -> i64 {
    let expected = 1.0 / (1.0 + 10_f64.powf((ratings[1] - ratings[0]) as f64 / 400.0));
    (STAKE * (winner.map_or(0.5, |team| 1.0 - team as f64) - expected)).round() as i64
}

pub(super) fn settle(
    cx: &mut Context<Finder>,
    bout: u64,
    arena: &Arena,
    seats: &[Seat],
    winner: Option<usize>,
) {
    let gain = gain([0, 1].map(|team| mean_rating(seats.iter().filter(|it| it.team == team))), winner);
    let players = seats.iter().map(|seat| {
        let outcome = winner.map_or("draw", |team| if team == seat.team { "won" } else { "lost" });
        (seat.character, if seat.team == 0 { gain } else { -gain }, outcome.into())
    });
    let rate =
        Rate { bout, score: arena.score.clone(), reward: arena.reward.clone(), players: players.collect() };
    write(cx, arena.name.clone(), rate);
}

fn write(cx: &mut Context<Finder>, arena: String, rate: Rate) {
    ask(cx, rate.clone(), move |_, cx, ratings| {
        let Ok(ratings) = ratings else { return cx.after(BEAT, |_, cx| write(cx, arena, rate)) };
        for ((character, change, outcome), rating) in rate.players.into_iter().zip(ratings) {
            announce(cx, character, ArenaResult { arena: arena.clone(), outcome, rating, change }, 10);
        }
    });
}

/// The last to fall is between two maps just now, and listed on neither.
fn announce(cx: &mut Context<Finder>, character: CharacterId, result: ArenaResult, tries: u32) {
    if tries == 0 || cx.whereabouts(character).is_some_and(|at| at.session.is_some()) {
        return inform(cx, character, &result);
    }
    cx.after(BEAT, move |_, cx| announce(cx, character, result, tries - 1));
}

#[test]
fn the_weaker_team_has_more_to_win_and_gains_by_a_draw() {
    assert_eq!([Some(0), Some(1), None].map(|winner| gain([1500, 1500], winner)), [16, -16, 0]);
    assert_eq!([Some(0), Some(1), None].map(|winner| gain([1500, 1900], winner)), [29, -3, 13]);
}
