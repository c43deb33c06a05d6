//! `throng new`: a small game to edit.

use std::io::Write;
use std::path::PathBuf;
use std::{fs, io};

use anyhow::{Context, ensure};
use throng_sim::Plugins;

macro_rules! template {
    ($($path:literal),*) => { [$(($path, include_str!(concat!("../template/", $path)))),*] };
}

const FILES: [(&str, &str); 9] = template![
    "README.md",
    "content/adventurer.toml",
    "content/beasts.toml",
    "content/field.toml",
    "content/mobs.csv",
    "content/realm.toml",
    "maps/field.obj",
    "scenarios/boar.toml",
    "scripts/boar.rhai"
];
const TAPLO: &str = include_str!("../template/taplo.toml");

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The folder to write it in. No file that exists is replaced
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub(crate) fn run(Args { folder }: Args, plugins: Plugins) -> anyhow::Result<()> {
    let schema = plugins.json_schema()?;
    let files: Vec<_> = FILES.into_iter().chain([(".taplo.toml", TAPLO), ("schema.json", &schema)]).collect();
    // Other content would clash with this, whatever its files are called.
    for path in files.iter().map(|file| file.0).chain(["content"]).map(|path| folder.join(path)) {
        ensure!(path.symlink_metadata().is_err(), "{} exists, so nothing was written", path.display());
    }
    for (path, text) in files {
        let path = folder.join(path);
        let write = || -> io::Result<()> {
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::File::create_new(&path)?.write_all(text.as_bytes())
        };
        write().with_context(|| format!("cannot write {}", path.display()))?;
    }
    let folder = folder.display();
    Ok(writeln!(
        io::stdout(),
        "wrote a game in {folder}; run it with `throng serve --assets {folder} --watch`"
    )?)
}
