//! Loads large games from text and from packs, each in a process of its own so that its memory can be told.

use std::{
    hint::black_box,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::Instant,
};

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};
use serde::{Deserialize, Serialize};
use throng_benches::catalogue::{self, Form};
use throng_sim::{Assets, Game, Key, Plugins, rules::SpellDef};

const ROUNDS: usize = 3;
const LOOK_UPS: usize = 2_000_000;

/// Times loading and checking a game, at several sizes.
#[derive(Parser)]
struct Args {
    /// Resources besides the stock game's
    #[arg(long, value_delimiter = ',', default_values_t = [75_000, 150_000, 300_000, 600_000])]
    resources: Vec<usize>,
    /// Print a line of JSON for each load
    #[arg(long)]
    json: bool,
    /// Load this, and print what it took
    #[arg(long, hide = true)]
    child: Option<PathBuf>,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Default, Serialize, Deserialize)]
struct Load {
    form: String,
    input_bytes: u64,
    resources: usize,
    /// From the files in the system's cache to a checked game. A pack's terrain is read too; a folder's is not baked.
    seconds: f64,
    peak_bytes: u64,
    /// Finding a spell by its key, among a few that a fight keeps using.
    look_up_ns: f64,
}

fn load(path: &Path) -> Result<Load> {
    let began = Instant::now();
    let game = Game::load(Plugins::stock(), Assets::open(path)?)?;
    if path.is_file() {
        game.bake()?;
    }
    let seconds = began.elapsed().as_secs_f64();
    let peak_bytes = throng_benches::process_memory("self", "VmHWM:").unwrap_or(0);

    let keys: Vec<Key<SpellDef>> = game.content().all().map(|spell| spell.0).take(64).collect();
    let began = Instant::now();
    let found =
        keys.iter().cycle().take(LOOK_UPS).filter_map(|&key| black_box(game.content()).get(key)).count();
    ensure!(found == LOOK_UPS, "a spell went missing");
    let look_up_ns = began.elapsed().as_secs_f64() * 1e9 / LOOK_UPS as f64;
    Ok(Load { resources: game.resource_count(), seconds, peak_bytes, look_up_ns, ..Load::default() })
}

/// The median of some rounds.
fn measure(path: &Path, form: &str, input_bytes: u64, json: bool) -> Result<usize> {
    let round = |_| {
        let output = Command::new(std::env::current_exe()?)
            .arg("--child")
            .arg(path)
            .stderr(Stdio::inherit())
            .output()?;
        serde_json::from_slice(&output.stdout).context("the load failed")
    };
    let mut loads: Vec<Load> = (0..ROUNDS).map(round).collect::<Result<_>>()?;
    loads.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    let load = Load { form: form.into(), input_bytes, ..loads.swap_remove(ROUNDS / 2) };
    let Load { resources, seconds, peak_bytes, look_up_ns, .. } = load;
    let [input, peak] = [input_bytes, peak_bytes].map(|bytes| bytes as f64 / 1e6);
    let each = seconds * 1e6 / resources as f64;
    if json {
        println!("{}", serde_json::to_string(&load)?);
    } else {
        println!(
            "| {resources} | {form} | {input:.0} | {seconds:.2} | {each:.1} | {peak:.0} | {look_up_ns:.1} |"
        );
    }
    Ok(resources)
}

fn main() -> Result<()> {
    let args = Args::parse();
    if let Some(path) = args.child {
        println!("{}", serde_json::to_string(&load(&path)?)?);
        return Ok(());
    }
    if !args.json {
        println!("| resources | form | input MB | seconds | us a resource | peak MB | look-up ns |");
        println!("|---|---|---|---|---|---|---|");
    }
    for &count in &args.resources {
        for &form in Form::value_variants() {
            let folder = tempfile::tempdir()?;
            catalogue::write(folder.path(), count, form)?;
            let files = std::fs::read_dir(folder.path().join("content"))?;
            let bytes = files.map(|file| Ok(file?.metadata()?.len())).sum::<Result<u64>>()?;
            let name = form.to_possible_value().context("every form has a name")?;
            let resources = measure(folder.path(), name.get_name(), bytes, args.json)?;
            ensure!(resources >= count, "only {resources} resources were loaded");
            if form == Form::Csv {
                let pack = Game::load(Plugins::stock(), Assets::open(folder.path())?)?.pack()?;
                std::fs::write(folder.path().join("game.pack"), &pack)?;
                let packed = measure(&folder.path().join("game.pack"), "pack", pack.len() as u64, args.json)?;
                ensure!(packed == resources, "the pack has {packed} of {resources} resources");
            }
        }
    }
    Ok(())
}
