//! `throng locale`: writes a game's texts into its gettext files. And what else works with translations.

mod coverage;
pub(crate) mod http;
mod keys;
mod merge;
mod speech;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, anyhow, ensure};
pub(crate) use coverage::Coverage;
use throng_sim::locale::{self, Catalog, po};
use throng_sim::{Assets, Game, Plugins};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Languages to begin or to update, such as de or pt-BR [default: all that the game has]
    #[arg(value_name = "LANGUAGE", value_parser = parse_tag)]
    languages: Vec<String>,
    /// The game's folder
    #[arg(long, value_name = "DIR")]
    assets: PathBuf,
}

fn parse_tag(name: &str) -> Result<String, &'static str> {
    locale::tag(name).ok_or("it is no language's tag, such as de or pt-BR")
}

pub(crate) fn run(Args { languages, assets }: Args, plugins: Plugins) -> anyhow::Result<()> {
    ensure!(!assets.is_file(), "{}: a pack cannot be edited; give the game's folder", assets.display());
    let game = Game::load(plugins, Assets::open(&assets)?)?;
    let (keys, folder) = (keys::of(&game), assets.join("locales"));
    let files = list(&folder).with_context(|| format!("cannot read {}", folder.display()))?;
    let languages = if languages.is_empty() { files.keys().cloned().collect() } else { languages };
    ensure!(!languages.is_empty(), "the game has no locales yet; name a language, as in `throng locale de`");
    fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
    for tag in languages {
        let old = files.get(&tag).map(|path| read(path)).transpose()?.unwrap_or_default();
        let path = files.get(&tag).cloned().unwrap_or_else(|| folder.join(format!("{tag}.po")));
        let mut stock = stock(&tag);
        // The stock game's own words may mean something else in this one.
        let engine = keys.iter().filter(|key| key.origin == keys::Origin::Code);
        let stock = engine.filter_map(|key| stock.remove_entry(&key.source)).collect();
        crate::pack::replace(&path, merge::merge(&tag, &old, &keys, &stock).as_bytes())?;
        let left = keys::missing(&keys, &finished(read(&path)?)).len();
        writeln!(io::stdout(), "{}: {} texts, {left} to translate", path.display(), keys.len())?;
    }
    Ok(())
}

/// The locales' files by their tags, which their names may spell otherwise.
fn list(folder: &Path) -> io::Result<BTreeMap<String, PathBuf>> {
    let mut files = BTreeMap::new();
    for entry in folder.is_dir().then(|| folder.read_dir()).transpose()?.into_iter().flatten() {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        files.extend(name.strip_suffix(".po").and_then(locale::tag).map(|tag| (tag, path)));
    }
    Ok(files)
}

fn read(path: &Path) -> anyhow::Result<Vec<po::Entry>> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    po::read(&bytes).map_err(|(line, cause)| anyhow!("{}:{line}: {cause}", path.display()))
}

fn finished(entries: Vec<po::Entry>) -> Catalog {
    let entries =
        entries.into_iter().filter(|it| !it.is_obsolete && !it.is_fuzzy() && !it.translation.is_empty());
    entries.map(|entry| (entry.source, entry.translation)).collect()
}

/// The stock game's locale for the language, which has the page's words and the server's reasons.
fn stock(tag: &str) -> Catalog {
    let path = format!("locales/{}.po", tag.split('-').next().unwrap_or(tag));
    let file = throng_assets::files().into_iter().find(|file| file.0 == path);
    file.and_then(|file| po::read(file.1).ok()).map(finished).unwrap_or_default()
}
