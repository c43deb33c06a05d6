//! `throng new`: a small game to edit, alone or in a crate with a rule of its own.

use std::io::Write;
use std::path::{Path, PathBuf};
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

const CRATE: [(&str, &str); 4] = [
    ("README.md", include_str!("../template/rust/README.md")),
    ("src/main.rs", include_str!("../template/rust/main.rs")),
    ("src/second_wind.rs", include_str!("../template/rust/second_wind.rs")),
    (".gitignore", "/target\n/throng-data\n"),
];
const MANIFEST: &str = include_str!("../template/rust/manifest.toml");

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The folder to write it in. No file that exists is replaced
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Write a Rust crate with a rule and its test, and the game in its folder `assets`
    #[arg(long)]
    rust: bool,
    /// The checkout of Throng that the crate depends on [default: the one that this program was built from]
    #[arg(long, value_name = "DIR", requires = "rust")]
    engine: Option<PathBuf>,
}

pub(crate) fn run(Args { folder, rust, engine }: Args, plugins: Plugins) -> anyhow::Result<()> {
    let (schema, game) = (plugins.json_schema()?, if rust { folder.join("assets") } else { folder.clone() });
    let files = FILES.into_iter().chain([(".taplo.toml", TAPLO), ("schema.json", &schema)]);
    let mut files = Vec::from_iter(files.map(|(path, text)| (game.join(path), text.to_owned())));
    if rust {
        files.extend(CRATE.map(|(path, text)| (folder.join(path), text.to_owned())));
        files.extend(cargo_files(&folder, engine)?);
    }
    // Other content would clash with this, whatever its files are called.
    for path in files.iter().map(|file| &file.0).chain([&game.join("content")]) {
        ensure!(path.symlink_metadata().is_err(), "{} exists, so nothing was written", path.display());
    }
    for (path, text) in files {
        let write = || -> io::Result<()> {
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::File::create_new(&path)?.write_all(text.as_bytes())
        };
        write().with_context(|| format!("cannot write {}", path.display()))?;
    }
    let folder = folder.display();
    let advice = match rust {
        true => {
            format!("a crate in {folder}; run it there with `cargo run -- serve --assets assets --watch`")
        }
        false => format!("a game in {folder}; run it with `throng serve --assets {folder} --watch`"),
    };
    Ok(writeln!(io::stdout(), "wrote {advice}")?)
}

/// The manifest, and the engine's lock file, so that the crate starts on the versions that the engine was tested with.
fn cargo_files(folder: &Path, engine: Option<PathBuf>) -> anyhow::Result<Vec<(PathBuf, String)>> {
    let package = engine.map_or(env!("CARGO_MANIFEST_DIR").into(), |checkout| checkout.join("server-bin"));
    let package = std::path::absolute(package)?;
    ensure!(
        package.join("Cargo.toml").is_file(),
        "Throng's source is not in {}; name a checkout of it with --engine",
        package.display()
    );
    let path = package.to_str().context("Cargo needs the engine's path in UTF-8")?;
    let manifest = MANIFEST.replacen("NAME", &package_name(&std::path::absolute(folder)?), 1).replacen(
        "ENGINE",
        &format!("{{ path = {} }}", toml::Value::from(path)),
        1,
    );
    let lock = fs::read_to_string(package.with_file_name("Cargo.lock")).ok();
    Ok([("Cargo.toml", Some(manifest)), ("Cargo.lock", lock)]
        .into_iter()
        .filter_map(|(name, text)| Some((folder.join(name), text?)))
        .collect())
}

/// The folder's name as far as Cargo allows it, with an ending that keeps it apart from any dependency's.
fn package_name(folder: &Path) -> String {
    let name = folder.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let words = name.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let words = words.skip_while(|word| word.starts_with(|letter: char| letter.is_ascii_digit()));
    Vec::from_iter(words.chain(["server"])).join("-")
}
