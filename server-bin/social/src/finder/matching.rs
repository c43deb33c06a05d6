//! Who plays with whom. Those who have waited longest come first.

use std::time::Duration;

use throng_realm_core::{CharacterId, Time};

use super::Entrant;
use super::activity::Activity;
use crate::limits::{RATING_GAP, RATING_GAP_GROWTH};

/// Tickets that may fail to begin a dungeon's group before it gives up. Only a party can be in the way of those behind it.
const TRIES: usize = 8;

/// A player in a ticket, and then in a match.
#[derive(Clone, Debug)]
pub(super) struct Seat {
    pub(super) character: CharacterId,
    /// Those that it can take. In a match it has one, or in an arena none.
    pub(super) roles: Vec<String>,
    pub(super) rating: i64,
    pub(super) team: usize,
    /// The leader of its party, or itself.
    pub(super) ticket: CharacterId,
}

/// A party, or one player.
pub(super) struct Ticket {
    pub(super) seats: Vec<Seat>,
    waited: Duration,
}

impl Ticket {
    pub(super) fn of(now: Time, entrants: &[&Entrant]) -> Self {
        let ticket = entrants[0].player.character;
        let seat = |it: &&Entrant| Seat {
            character: it.player.character,
            roles: it.roles.clone(),
            rating: it.rating,
            team: 0,
            ticket,
        };
        let waited = entrants.iter().map(|it| now - it.since).min().unwrap_or_default();
        Self { seats: entrants.iter().map(seat).collect(), waited }
    }

    fn rating(&self) -> i64 {
        mean_rating(self.seats.iter())
    }
}

pub(super) fn mean_rating<'a>(seats: impl Iterator<Item = &'a Seat>) -> i64 {
    let (sum, count) = seats.fold((0, 0), |(sum, count), it| (sum + i128::from(it.rating), count + 1));
    (sum / i128::max(count, 1)) as i64
}

pub(super) fn all(activity: &Activity, mut tickets: Vec<Ticket>) -> Vec<Vec<Seat>> {
    tickets.sort_by_key(|it| std::cmp::Reverse(it.waited));
    let (mut matches, mut first) = (Vec::new(), 0);
    while first < tickets.len() && (activity.arena.is_some() || first < TRIES) {
        let found = match &activity.arena {
            Some(arena) => teams(arena.team, &tickets[first..]),
            None => group(&activity.places, &tickets[first..]),
        };
        match &found {
            Some(seats) => tickets.retain(|it| seats.iter().all(|seat| seat.ticket != it.seats[0].ticket)),
            None => first += 1,
        }
        matches.extend(found);
    }
    matches
}

/// Finds a seat a place, moving others to their further roles if it must.
fn place<'a>(seat: &'a Seat, roles: &[String], taken: &mut [Option<&'a Seat>], tried: &mut [bool]) -> bool {
    (0..roles.len()).any(|index| {
        let is_free = seat.roles.contains(&roles[index])
            && !std::mem::replace(&mut tried[index], true)
            && taken[index].is_none_or(|other| place(other, roles, taken, tried));
        if is_free {
            taken[index] = Some(seat);
        }
        is_free
    })
}

fn group(roles: &[String], tickets: &[Ticket]) -> Option<Vec<Seat>> {
    let mut taken = vec![None; roles.len()];
    for ticket in tickets {
        let mut with = taken.clone();
        if ticket.seats.iter().all(|seat| place(seat, roles, &mut with, &mut vec![false; roles.len()])) {
            taken = with;
        }
        if taken.iter().all(Option::is_some) {
            let seats = taken.into_iter().flatten().zip(roles);
            return Some(
                seats.map(|(seat, role)| Seat { roles: vec![role.clone()], ..seat.clone() }).collect(),
            );
        }
    }
    None
}

/// Two teams around the first ticket's rating.
fn teams(size: usize, tickets: &[Ticket]) -> Option<Vec<Seat>> {
    let (rating, gap) =
        (tickets[0].rating(), RATING_GAP + RATING_GAP_GROWTH * tickets[0].waited.as_secs() as i64);
    let mut teams: [Vec<Seat>; 2] = Default::default();
    for ticket in tickets.iter().filter(|it| it.rating().abs_diff(rating) <= gap as u64) {
        let with_room = (0..2).filter(|&team| teams[team].len() + ticket.seats.len() <= size);
        // The fuller one, or single players would leave no room for a party.
        if let Some(team) = with_room.max_by_key(|&team| teams[team].len()) {
            teams[team].extend(ticket.seats.iter().map(|seat| Seat { team, ..seat.clone() }));
        }
        if teams.iter().all(|team| team.len() == size) {
            return Some(teams.concat());
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ticket(waited: u64, members: &[(i64, &str, i64)]) -> Ticket {
        let seat = |&(id, roles, rating): &(i64, &str, i64)| Seat {
            character: CharacterId(id),
            roles: roles.split_whitespace().map(Into::into).collect(),
            rating,
            team: 0,
            ticket: CharacterId(members[0].0),
        };
        Ticket { seats: members.iter().map(seat).collect(), waited: Duration::from_secs(waited) }
    }

    #[test]
    fn one_with_two_roles_makes_way_and_a_party_is_taken_whole_or_not_at_all() {
        let roles = ["tank", "healer", "damage"].map(String::from);
        let tickets = [
            ticket(9, &[(1, "tank healer", 0)]),
            ticket(8, &[(2, "damage", 0), (3, "damage", 0)]),
            ticket(7, &[(4, "tank", 0)]),
            ticket(6, &[(5, "damage", 0)]),
        ];
        let seats = group(&roles, &tickets).unwrap();
        let seats = Vec::from_iter(seats.iter().map(|it| (it.character.0, &*it.roles[0])));
        assert_eq!(seats, [(4, "tank"), (1, "healer"), (5, "damage")]);
        assert!(group(&roles, &tickets[..3]).is_none());
    }

    #[test]
    fn ratings_may_differ_more_the_longer_one_waits() {
        let pair = |waited| [ticket(waited, &[(1, "", 1500)]), ticket(0, &[(2, "", 1700)])];
        assert!(teams(1, &pair(9)).is_none() && teams(1, &pair(10)).is_some());
    }

    #[test]
    fn two_single_players_meet_a_party() {
        let tickets =
            [ticket(3, &[(1, "", 0)]), ticket(2, &[(2, "", 0)]), ticket(1, &[(3, "", 0), (4, "", 0)])];
        let team = |id| teams(2, &tickets).unwrap().iter().find(|it| it.character.0 == id).unwrap().team;
        assert!(team(1) == team(2) && team(3) == team(4) && team(1) != team(3));
    }
}
