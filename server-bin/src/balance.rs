//! `throng balance`: plays a scenario many times on the real rules, and reports with error bars.

use std::{
    fs::File,
    io::{self, BufWriter, IsTerminal, Read, Write},
    path::{Path, PathBuf},
    sync::Mutex,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use throng_balance::{Amount, Options, Pick, Progress, Scenario, Span, Steps, Study, Sweep};
use throng_sim::{Assets, Plugins};

use crate::game::Source;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A scenario file; or the name of one in the game's scenarios/, such as dummy, duels, boss or grinding
    scenario: PathBuf,
    /// A folder with content/ and maps/, or a pack of one, in place of the stock game
    #[arg(long, value_name = "DIR")]
    assets: Option<PathBuf>,
    /// The seed that all iterations' seeds are made from [default: the scenario's, or 1]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// How many iterations; with --target-error, the most [default: the scenario's, or 1000]
    #[arg(long, value_name = "N")]
    iterations: Option<u64>,
    /// Run until the metric's 95% interval is this narrow on each side, as in 0.5% or 0.1
    #[arg(long, value_name = "ERROR")]
    target_error: Option<Amount>,
    /// Run one iteration, by the seed that a report gave for it
    #[arg(long, value_name = "SEED", conflicts_with_all = ["seed", "iterations", "target_error"])]
    only: Option<u64>,
    /// No figure depends on this [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    /// The figure that the experiments are about, as in mage.dps or red.win_rate [default: the scenario's]
    #[arg(long, value_name = "NAME")]
    metric: Option<String>,
    /// Run one case of a matrix, as in warrior,mage
    #[arg(long, value_name = "CLASSES", value_delimiter = ',')]
    case: Vec<String>,
    /// Run idle ticks too; other results then mean that a rule does not ask for its turns
    #[arg(long)]
    every_tick: bool,

    /// Change a field, and compare with the unchanged game on the same seeds; may be repeated
    #[arg(long, value_name = "KIND.NAME.FIELD=VALUE", help_heading = "Experiments")]
    set: Vec<String>,
    /// Play this folder or pack too, and compare on the same seeds
    #[arg(long, value_name = "DIR", help_heading = "Experiments")]
    compare: Option<PathBuf>,
    /// Try values of a field, as in spell.fireball.cooldown=1..5:0.5 or avatar.mage.health=200,250
    #[arg(long, value_name = "FIELD=VALUES", help_heading = "Experiments")]
    sweep: Option<Sweep>,
    /// Measure what a point of each stat is worth, as in --weights=power=5,armour=20
    #[arg(long, value_name = "STATS", help_heading = "Experiments")]
    #[arg(num_args = 0..=1, default_missing_value = "power=5,critical=5,haste=10")]
    weights: Option<Steps>,
    /// Find the value at which the metric meets the goal, as in avatar.mage.health=150..400
    #[arg(long, value_name = "FIELD=LOW..HIGH", help_heading = "Experiments")]
    solve: Option<Span>,
    /// What --solve aims at [default: 50%, for a rate]
    #[arg(long, requires = "solve", help_heading = "Experiments")]
    goal: Option<Amount>,

    /// Print JSON, and no tables
    #[arg(long, help_heading = "Output")]
    json: bool,
    /// Write every figure to a CSV file
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    csv: Option<PathBuf>,
    /// Write a page with charts
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    html: Option<PathBuf>,
    /// Save one iteration for `throng replay`
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    record: Option<PathBuf>,
    /// Which one: best, median or worst. For any other, use --only
    #[arg(long, default_value = "median", requires = "record", help_heading = "Output")]
    pick: Pick,
}

pub(crate) fn run(args: Args, plugins: Plugins) -> Result<()> {
    let (scenario, borrowed) = find(&args.scenario, args.assets.as_deref())?;
    let mut options = Options::default();
    (options.seed, options.iterations, options.target_error) =
        (args.seed, args.iterations, args.target_error);
    (options.only, options.threads, options.every_tick) = (args.only, args.threads, args.every_tick);
    (options.metric, options.case, options.set) = (args.metric, args.case, args.set);
    (options.sweep, options.weights, options.solve, options.goal) =
        (args.sweep, args.weights, args.solve, args.goal);
    options.compare = args.compare.as_deref().map(Assets::open).transpose()?;
    let assets = Source { assets: args.assets, set: Vec::new() }.open()?;
    let explain = |error: throng_balance::Error| match &borrowed {
        Some(why) => anyhow!("{error}\n{why}"),
        None => error.into(),
    };
    let study = Study::new(scenario, plugins, assets, options).map_err(explain)?;
    if args.record.is_some() {
        study.single_case("--record")?;
    }
    // A mistyped folder must not cost a long run.
    for path in [&args.csv, &args.html, &args.record].into_iter().flatten() {
        let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
        ensure!(folder.is_dir(), "cannot write {}: there is no folder {}", path.display(), folder.display());
        ensure!(!path.is_dir(), "cannot write {}: it is a folder", path.display());
    }

    let (stop, bar) = (crate::signals::Stop::watch_until_repeated()?, Mutex::new(Bar::new()));
    let report = study.run(&|progress| {
        bar.lock().into_iter().for_each(|mut bar| bar.show(progress));
        !stop.is_requested()
    });
    drop(bar);
    let report = report.map_err(explain)?;

    let cannot_write = |path: &Path| format!("cannot write {}", path.display());
    if let Some(path) = &args.csv {
        std::fs::write(path, report.csv()).with_context(|| cannot_write(path))?;
    }
    if let Some(path) = &args.html {
        std::fs::write(path, report.html()).with_context(|| cannot_write(path))?;
    }
    let text = if args.json { format!("{}\n", serde_json::to_string(&report)?) } else { report.text() };
    // Judged last, so that a closed terminal does not cost the recording.
    let printed = io::stdout().write_all(text.as_bytes());
    if let Some(path) = &args.record {
        let seed = args.only.or(report.seed_of(args.pick));
        let seed = seed.context("there is nothing to record: the metric applied in no iteration")?;
        study.record(seed, BufWriter::new(File::create(path).with_context(|| cannot_write(path))?))?;
        writeln!(io::stderr(), "The iteration with seed {seed} is in {}.", path.display())?;
    }
    crate::output::unless_unread(printed)?;
    ensure!(!report.was_interrupted(), "interrupted");
    let unmet = report.unmet();
    ensure!(unmet.is_empty(), "expectations were not met:\n  {}", unmet.join("\n  "));
    Ok(())
}

/// A file; or by its name, one of the game's; or one of the stock game's. If that is for another
/// game, it comes with what to say when it does not fit.
fn find(given: &Path, assets: Option<&Path>) -> Result<(Scenario, Option<String>)> {
    let name = given.to_str().filter(|_| given.components().count() == 1);
    let name = name.map(|name| format!("scenarios/{}.toml", name.trim_end_matches(".toml")));
    let games = assets.zip(name.as_ref()).map(|(folder, name)| folder.join(name));
    let is_file = |path: &&Path| path.exists() && !path.is_dir();
    if let Some(path) = [Some(given), games.as_deref()].into_iter().flatten().find(is_file) {
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(Scenario::BYTES as u64 + 1).read_to_end(&mut bytes))
            .with_context(|| format!("cannot read {}", path.display()))?;
        return Ok((Scenario::read(&path.display().to_string(), &bytes)?, None));
    }
    let stock = throng_assets::files();
    if let Some((path, bytes)) = stock.iter().find(|file| Some(&file.0) == name.as_ref()) {
        let label = format!("the stock {path}");
        let why = assets
            .map(|game| format!("That scenario was written for the stock game; {}.", own_scenarios(game)));
        return Ok((Scenario::read(&label, bytes)?, why));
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

/// A progress bar on a terminal, and elsewhere a line now and then.
struct Bar {
    is_terminal: bool,
    shown: Instant,
    stage: (String, Instant),
}

impl Bar {
    const WIDTH: usize = 20;

    fn new() -> Self {
        let now = Instant::now();
        Self { is_terminal: io::stderr().is_terminal(), shown: now, stage: (String::new(), now) }
    }

    fn show(&mut self, Progress { stage, done, total, .. }: Progress<'_>) {
        let now = Instant::now();
        if done == 1 {
            self.stage = (stage.chars().filter(|letter| !letter.is_control()).take(32).collect(), now);
        }
        if done == 1 || now - self.shown < Duration::from_millis(if self.is_terminal { 100 } else { 10_000 })
        {
            return;
        }
        self.shown = now;
        let left = (now - self.stage.1).as_secs_f64() * (total - done) as f64 / (done - 1) as f64;
        let filled = "#".repeat((Self::WIDTH as u64 * done / total) as usize);
        let line =
            format!("[{filled:.<0$}] {done}/{total}, {left:.0} s left  {1}", Self::WIDTH, self.stage.0);
        let _ = if self.is_terminal {
            write!(io::stderr(), "\r{line}\x1b[K")
        } else {
            writeln!(io::stderr(), "{line}")
        };
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        if self.is_terminal {
            let _ = write!(io::stderr(), "\r\x1b[K");
        }
    }
}
