//! Finding a scenario by its path or its name.

use std::{fs::File, io::Read, path::Path};

use anyhow::{Context, Result, bail};
use throng_balance::{Population, Scenario};

pub(super) enum Subject {
    Fight(Box<Scenario>),
    Population(Box<Population>),
}

fn read(label: &str, bytes: &[u8]) -> Result<Subject> {
    Ok(match Population::read(label, bytes)? {
        Some(population) => Subject::Population(Box::new(population)),
        None => Subject::Fight(Box::new(Scenario::read(label, bytes)?)),
    })
}

/// A file; or by its name, one of the game's; or one of the stock game's. If that is for another
/// game, it comes with what to say when it does not fit.
pub(super) fn find(given: &Path, assets: Option<&Path>) -> Result<(Subject, Option<String>)> {
    let name = given.to_str().filter(|_| given.components().count() == 1);
    let name = name.map(|name| format!("scenarios/{}.toml", name.trim_end_matches(".toml")));
    let games = assets.zip(name.as_ref()).map(|(folder, name)| folder.join(name));
    let is_file = |path: &&Path| path.exists() && !path.is_dir();
    if let Some(path) = [Some(given), games.as_deref()].into_iter().flatten().find(is_file) {
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(Scenario::BYTES as u64 + 1).read_to_end(&mut bytes))
            .with_context(|| format!("cannot read {}", path.display()))?;
        return Ok((read(&path.display().to_string(), &bytes)?, None));
    }
    let stock = throng_assets::files();
    if let Some((path, bytes)) = stock.iter().find(|file| Some(&file.0) == name.as_ref()) {
        let label = format!("the stock {path}");
        let why = assets
            .map(|game| format!("That scenario was written for the stock game; {}.", own_scenarios(game)));
        return Ok((read(&label, bytes)?, why));
    }
    let mut names: Vec<_> =
        stock.iter().filter_map(|file| file.0.strip_prefix("scenarios/")?.strip_suffix(".toml")).collect();
    names.sort_unstable();
    let own = assets.map(|game| format!("; {}", own_scenarios(game))).unwrap_or_default();
    bail!("there is no scenario file {}{own}; the stock scenarios are {}", given.display(), names.join(", "))
}

fn own_scenarios(game: &Path) -> String {
    let files = std::fs::read_dir(game.join("scenarios")).into_iter().flatten().flatten();
    let mut names = Vec::from_iter(
        files.filter_map(|file| Some(file.file_name().to_str()?.strip_suffix(".toml")?.to_owned())),
    );
    names.sort_unstable();
    match names.is_empty() {
        true => format!(
            "{} has no scenarios of its own, and `throng new` writes one to start from",
            game.display()
        ),
        false => format!("the scenarios of {} are {}", game.display(), names.join(", ")),
    }
}
