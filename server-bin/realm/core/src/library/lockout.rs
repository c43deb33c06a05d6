//! Refuses a reload after which stored characters could not enter.

use std::collections::{BTreeMap, BTreeSet};

use throng_kernel::{Game, RealmDef};
use throng_runtime::{Address, CharacterId, RealmError};
use throng_store::internal::CountClasses;
use throng_store::limits::STORE_CALL;

use crate::Monitor;

fn classes(game: &Game) -> BTreeSet<&str> {
    game.content().names_of("avatar").into_iter().collect()
}

/// The store is read only if a class is gone.
pub(super) fn check(monitor: &Monitor, old: &Game, new: &Game) -> Result<(), RealmError> {
    let gone = &classes(old) - &classes(new);
    let Some(first) = gone.first() else { return Ok(()) };
    let default = old.content().get(RealmDef::key()).map_or("", RealmDef::avatar);
    let counts = count(monitor, default).map_err(|cause| {
        RealmError(format!("[avatar.{first}] is gone, and the store cannot say who plays it: {cause}"))
    })?;
    let lines = gone.iter().filter_map(|&class| {
        let characters = match counts.get(class)? {
            1 => "1 character".into(),
            count => format!("{count} characters"),
        };
        Some(format!(
            "[avatar.{class}] is gone, which would lock {characters} out; keep it with `listed = false`, \
             and with `extends` if it has a new name"
        ))
    });
    match Vec::from_iter(lines) {
        lines if lines.is_empty() => Ok(()),
        lines => Err(RealmError(lines.join("\n"))),
    }
}

fn count(monitor: &Monitor, default: &str) -> Result<BTreeMap<String, u64>, Box<dyn std::error::Error>> {
    let runtime = tokio::runtime::Builder::new_current_thread().build()?;
    let (mut counts, mut next) = (BTreeMap::new(), Some(CharacterId(0)));
    while let Some(after) = next {
        let request = CountClasses { after, default: default.into() };
        let page = runtime.block_on(monitor.call(Address::any("store"), request, STORE_CALL))??;
        page.counts.into_iter().for_each(|(class, count)| *counts.entry(class).or_default() += count);
        next = page.last;
    }
    Ok(counts)
}
