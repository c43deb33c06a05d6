//! `throng check`: loads all content, bakes every map, and finds money loops and what is not translated.

use std::io::Write;

use anyhow::{Context, anyhow, ensure};
use throng_balance::MoneyLoops;
use throng_sim::{Game, Plugins};

use crate::locale::Coverage;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    source: crate::game::Source,
    /// Print this resource, with inheritance resolved
    #[arg(long, value_name = "KIND.NAME")]
    show: Option<String>,
    /// Fail if a locale lacks a translation
    #[arg(long)]
    translated: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args, plugins: Plugins) -> anyhow::Result<()> {
    let game = Game::load(plugins, args.source.open()?).and_then(|game| game.bake().map(|()| game));
    // Each on a line of its own, where an editor finds `file:line`.
    let game = game.map_err(|error| match error.problems().len() {
        1 => anyhow!("1 problem\n{error}"),
        count => anyhow!("{count} problems\n{error}"),
    })?;
    game.content().model_warnings().iter().for_each(|warning| tracing::warn!("{warning}"));
    // A designer who mends a loop will want to see its recipe.
    let loops = if args.show.is_some() { MoneyLoops::default() } else { MoneyLoops::of(&game) };
    let (endless, limited): (Vec<_>, Vec<_>) = loops.found.iter().partition(|it| it.limits.is_empty());
    limited.iter().for_each(|warning| tracing::warn!("{warning}"));
    if loops.is_unfinished {
        tracing::warn!(
            "the game has too many recipes for the search for money loops, which may have missed some"
        );
    }
    let lines = Vec::from_iter(endless.iter().map(ToString::to_string));
    ensure!(
        lines.is_empty(),
        "{} money loop{}\n{}",
        lines.len(),
        if lines.len() == 1 { "" } else { "s" },
        lines.join("\n")
    );
    let locales = Coverage::of(&game);
    ensure!(
        !args.translated || locales.is_whole(),
        "translations are missing\n{}",
        locales.to_string().trim_end()
    );
    let shown = args.show.as_deref().map(|name| {
        game.show(name)
            .with_context(|| format!("there is no resource {name:?}; give KIND.NAME, as in mob.dog"))
    });
    let shown = shown.transpose()?;
    let (resources, maps) = (game.resource_count(), game.map_names().count());
    let text = match (shown, args.json) {
        (Some(resource), true) => serde_json::to_string(&resource)?,
        (Some(resource), false) => toml::to_string(&resource)?,
        (None, true) => {
            serde_json::json!({ "resources": resources, "maps": maps, "locales": locales, "money_loops": limited }).to_string()
        }
        (None, false) if maps == 1 => format!("{resources} resources are valid, and 1 map bakes\n{locales}"),
        (None, false) => format!("{resources} resources are valid, and {maps} maps bake\n{locales}"),
    };
    Ok(writeln!(std::io::stdout(), "{}", text.trim_end())?)
}
