//! Loops of buying, crafting and selling that make money from nothing.

mod simplex;

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use serde::Serialize;
use throng_sim::{
    Game,
    rules::catalogue::{Catalogue, Exchange, ExchangeKind},
};

use self::simplex::Exhausted;
use crate::{
    limits::{LOOP_WORK, LOOPS},
    options::tidy,
};

/// A loop is shown in whole numbers if doing its rarest step at most this often gives them.
const MULTIPLES: u32 = 1000;

/// One way to make money from nothing. It displays as a line that begins with the file and the line to blame.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct MoneyLoop {
    /// `gold` or `currency.NAME`.
    pub currency: String,
    /// What one round makes, on average.
    pub gain: f64,
    /// What one round is, such as `buy 6 copper`.
    pub steps: Vec<String>,
    /// What keeps a player from going round at will, if anything does.
    pub limits: Vec<String>,
    message: String,
}

impl fmt::Display for MoneyLoop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// The money loops of a game.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct MoneyLoops {
    /// Each is through a recipe, or another such step, of its own.
    pub found: Vec<MoneyLoop>,
    /// The game is too large for the search, which may have missed some.
    pub is_unfinished: bool,
}

/// Those of which some exchange gives every input.
fn supplied(mut all: Vec<&Exchange>) -> Vec<&Exchange> {
    loop {
        let made = BTreeSet::from_iter(
            all.iter().flat_map(|it| &it.changes).filter(|it| *it.1 > 0.0).map(|it| it.0),
        );
        let before = all.len();
        // Money is left to the programme, which would find that none is made.
        all.retain(|it| {
            it.changes.iter().all(|(asset, &amount)| amount > 0.0 || !is_item(asset) || made.contains(asset))
        });
        if all.len() == before {
            return all;
        }
    }
}

fn is_item(asset: &str) -> bool {
    asset.starts_with("item.")
}

/// Exchanges that share nothing but the currency are apart, and a loop is within one such group.
fn groups<'a>(all: &[&'a Exchange], currency: &str) -> Vec<Vec<&'a Exchange>> {
    let mut users = BTreeMap::<&str, Vec<usize>>::new();
    for (index, exchange) in all.iter().enumerate() {
        exchange
            .changes
            .keys()
            .filter(|&it| it != currency)
            .for_each(|asset| users.entry(asset).or_default().push(index));
    }
    let (mut groups, mut is_taken) = (Vec::new(), vec![false; all.len()]);
    for first in 0..all.len() {
        let (mut group, mut open) = (Vec::new(), vec![first]);
        while let Some(index) = open.pop() {
            if !std::mem::replace(&mut is_taken[index], true) {
                group.push(index);
                open.extend(
                    all[index].changes.keys().filter_map(|asset| users.remove(asset.as_str())).flatten(),
                );
            }
        }
        group.sort_unstable();
        let pays = group.iter().any(|&it| all[it].changes.get(currency).is_some_and(|&amount| amount > 0.0));
        groups.extend(pays.then(|| group.into_iter().map(|index| all[index]).collect()));
    }
    groups
}

/// The exchanges of the best loop, each with how often it is done.
fn best_loop<'a>(
    group: &[&'a Exchange],
    currency: &str,
    work: &mut u64,
) -> Result<Option<Vec<(&'a Exchange, f64)>>, Exhausted> {
    let mut rows = BTreeMap::from([(currency, 0)]);
    let mut row_of = |asset| {
        let next = rows.len();
        *rows.entry(asset).or_insert(next)
    };
    let columns = Vec::from_iter(
        group
            .iter()
            .map(|it| Vec::from_iter(it.changes.iter().map(|(asset, &amount)| (row_of(asset), amount)))),
    );
    let Some(mix) = simplex::best_mix(&columns, rows.len(), 0, work)? else { return Ok(None) };
    let used = Vec::from_iter(group.iter().copied().zip(mix).filter(|it| it.1 > 1e-12));
    let least = used.iter().map(|it| it.1).fold(f64::MAX, f64::min);
    let is_whole = |scale: &f64| used.iter().all(|it| ((it.1 * scale).round() - it.1 * scale).abs() < 1e-6);
    let scale = (1..=MULTIPLES).map(|it| f64::from(it) / least).find(is_whole).unwrap_or(1.0 / least);
    Ok(Some(
        used.into_iter().map(|(exchange, share)| (exchange, (share * scale * 1e6).round() / 1e6)).collect(),
    ))
}

fn describe(game: &Game, currency: &str, round: &[(&Exchange, f64)], culprit: &Exchange) -> MoneyLoop {
    let step = |&(Exchange { kind, name, .. }, count): &(&Exchange, f64)| {
        let times = if count == 1.0 { String::new() } else { format!(" {count} times") };
        match kind {
            ExchangeKind::Buy => format!("buy {count} {name}"),
            ExchangeKind::Sell => format!("sell {count} {name}"),
            ExchangeKind::Use => format!("use {count} {name}"),
            ExchangeKind::Craft => format!("craft recipe.{name}{times}"),
            ExchangeKind::Quest => format!("hand in quest.{name}{times}"),
            ExchangeKind::Cast => format!("cast spell.{name}{times}"),
            ExchangeKind::Device => format!("work device.{name}{times}"),
            _ => format!("answer dialogue.{name}{times}"),
        }
    };
    let gain = round
        .iter()
        .filter_map(|(exchange, count)| Some(exchange.changes.get(currency)? * count))
        .sum::<f64>();
    let (gain, steps) = (tidy((gain * 1e4).round() / 1e4), Vec::from_iter(round.iter().map(step)));
    let limits = Vec::from_iter(round.iter().filter_map(|it| it.0.limit.clone()));
    let but = if limits.is_empty() { String::new() } else { format!(", though {}", limits.join(" and ")) };
    let cause = format!("a loop makes {gain} {currency} from nothing{but}: {}", steps.join(", "));
    MoneyLoop {
        currency: currency.to_owned(),
        gain,
        steps,
        limits,
        message: culprit.error(game.content(), &cause).to_string(),
    }
}

impl MoneyLoops {
    /// Looks for them in gold and in each currency.
    pub fn of(game: &Game) -> Self {
        let (catalogue, mut loops, mut work) = (Catalogue::of(game.content()), Self::default(), LOOP_WORK);
        for currency in catalogue.caps.keys() {
            loops.is_unfinished |= loops.search(game, &catalogue.exchanges, currency, &mut work).is_err();
        }
        loops
    }

    fn search(
        &mut self,
        game: &Game,
        all: &[Exchange],
        currency: &str,
        work: &mut u64,
    ) -> Result<(), Exhausted> {
        let (most, mut blamed) = (self.found.len() + LOOPS, Vec::<&Exchange>::new());
        // Those without limits first, or a better one that has a limit would hide them.
        for with_limits in [false, true] {
            let is_open = |it: &&Exchange| {
                (with_limits || it.limit.is_none()) && !blamed.iter().any(|&other| std::ptr::eq(other, *it))
            };
            for mut group in groups(&supplied(all.iter().filter(is_open).collect()), currency) {
                // A vendor never pays more than it asks.
                let is_suspect = |it: &Exchange| !matches!(it.kind, ExchangeKind::Buy | ExchangeKind::Sell);
                while self.found.len() < most
                    && group.iter().any(|it| is_suspect(it))
                    && let Some(round) = best_loop(&group, currency, work)?
                {
                    let Some(&(culprit, _)) = round.iter().rfind(|it| is_suspect(it.0)) else { break };
                    self.found.push(describe(game, currency, &round, culprit));
                    group.retain(|&it| !std::ptr::eq(it, culprit));
                    blamed.push(culprit);
                }
            }
        }
        Ok(())
    }
}
