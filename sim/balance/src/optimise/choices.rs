//! What each talent and each item is worth to the best build, on fresh seeds.

use super::{Space, trials::Trials};
use crate::{
    Error,
    plan::Plan,
    report::{Choice, Standing},
    role::Build,
    run::Run,
    statistics::Estimate,
};

/// A talent is overpowered if a point in it is clearly worth this many times the median of the others that help.
const OVERPOWERED: f64 = 3.0;

/// A choice is judged by two builds that differ only in it.
struct Pair<'a> {
    name: &'a str,
    with: Build,
    without: Build,
    /// For a talent: its place, and the ranks that it is tried at.
    talent: Option<(usize, u8)>,
}

/// A talent is tried alone, with what it requires, since it would otherwise take its points from another.
fn pairs<'a>(space: &'a Space<'_>, best: &Build) -> Vec<Pair<'a>> {
    let mut all = Vec::new();
    for (place, &(name, def)) in space.talents.iter().enumerate() {
        let mut ranks = vec![0; space.talents.len()];
        space.open_up(&mut ranks, place);
        let count = space.unspent(&ranks).clamp(0, def.ranks.into()) as u8;
        let without = space.with_ranks(best, &ranks);
        ranks[place] = count;
        let with = space.with_ranks(best, &ranks);
        all.extend((count > 0).then_some(Pair { name, with, without, talent: Some((place, count)) }));
    }
    for (slot, items) in space.slots.iter().enumerate() {
        let pair = |&name| Pair {
            name,
            with: space.wearing(best, slot, Some(name)),
            without: space.wearing(best, slot, None),
            talent: None,
        };
        all.extend(items.iter().map(pair));
    }
    all
}

/// Empty if it is interrupted.
pub(super) fn judge(
    run: &mut Run<'_>,
    space: &Space<'_>,
    fresh: &mut Trials<'_>,
    best: &Build,
    count: usize,
) -> Result<Vec<Choice>, Error> {
    let (plan, pairs): (&Plan, _) = (&run.study.plan, pairs(space, best));
    let builds = Vec::from_iter(pairs.iter().flat_map(|pair| [&pair.with, &pair.without]).chain([best]));
    if !fresh.play(run, "weighing each choice", &builds, count)? {
        return Ok(Vec::new());
    }
    let taken = space.ranks(best);
    let share = |pair: &Pair<'_>| 1.0 / f64::from(pair.talent.map_or(1, |talent| talent.1));
    let merits =
        Vec::from_iter(pairs.iter().map(|it| fresh.lead(&it.with, &it.without, count).times(share(it))));
    let talents = || pairs.iter().zip(&merits).filter_map(|(pair, merit)| Some((pair.talent?.0, *merit)));
    let is_required = |place| (place..taken.len()).any(|it| space.required(it).any(|it| it == place));
    let least_taken = talents().filter(|it| taken[it.0] > 0).map(|it| it.1.low).reduce(f64::min);
    let is_overpowered = |place: usize, merit: Estimate| {
        let mut others =
            Vec::from_iter(talents().filter(|it| it.0 != place && it.1.low > 0.0).map(|it| it.1.mean));
        others.sort_by(f64::total_cmp);
        others.get(others.len().saturating_sub(1) / 2).is_some_and(|median| merit.low > OVERPOWERED * median)
    };
    let choice = |(pair, &merit): (&Pair<'_>, &Estimate)| {
        let standing = match pair.talent {
            Some((place, _)) if is_overpowered(place, merit) => Standing::Overpowered,
            Some((place, _)) if taken[place] > 0 => Standing::Best,
            None if pair.with.toml() == best.toml() => Standing::Best,
            // It may be worth what it opens up.
            Some((place, _)) if is_required(place) && merit.high <= 0.0 => Standing::Outclassed,
            _ if merit.high <= 0.0 => Standing::Useless,
            Some(_) if least_taken.is_some_and(|least| merit.high < least) => Standing::Outclassed,
            None if fresh.lead(&pair.with, best, count).high < 0.0 => Standing::Outclassed,
            _ => Standing::Close,
        };
        Choice {
            kind: if pair.talent.is_some() { "talent" } else { "item" },
            name: pair.name.to_owned(),
            standing,
            worth: fresh.difference(plan, &pair.with, &pair.without).times(share(pair)),
        }
    };
    Ok(pairs.iter().zip(&merits).map(choice).collect())
}
