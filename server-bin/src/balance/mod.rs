//! `throng balance`: plays a scenario many times on the real rules, and reports with error bars.

mod bar;
mod finding;
mod live;
mod parts;

use std::{
    fs::File,
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
    sync::Mutex,
};

use anyhow::{Context, Result, anyhow, ensure};
use throng_balance::{
    Amount, Forecast, ForecastReport, Options, Pick, Progress, Report, Share, Skill, Span, Steps, Study,
    Sweep,
};
use throng_sim::{Assets, Plugins};

use self::{bar::Bar, finding::Subject, parts::Folder};
use crate::game::Source;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A scenario file; or the name of one in the game's scenarios/, such as dummy, duels, boss, grinding or month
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
    /// How well the players play: novice, average or expert. With several, the others are shown beside the first
    #[arg(long, value_name = "SKILLS", value_delimiter = ',')]
    skill: Vec<Skill>,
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
    /// Search the first player's talents, gear and priority list for the best build
    #[arg(long, alias = "optimize", conflicts_with_all = ["sweep", "weights", "solve", "only", "record"], help_heading = "Experiments")]
    optimise: bool,

    #[command(flatten, next_help_heading = "A live realm")]
    live: live::Args,

    /// Play one share of the fights, as in 2/4, into the folder of --parts
    #[arg(long, value_name = "I/N", requires = "parts", help_heading = "Sharing out")]
    #[arg(conflicts_with_all = ["merge", "json", "csv", "html", "record", "live"])]
    share: Option<Share>,
    /// Where a share leaves its parts
    #[arg(long, value_name = "DIR", requires = "share", help_heading = "Sharing out")]
    parts: Option<PathBuf>,
    /// Report from the parts that all shares have left in this folder
    #[arg(long, value_name = "DIR", help_heading = "Sharing out")]
    merge: Option<PathBuf>,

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

impl Args {
    fn options(&self) -> Result<Options> {
        let mut options = Options::default();
        (options.seed, options.iterations, options.target_error) =
            (self.seed, self.iterations, self.target_error);
        (options.only, options.threads, options.every_tick) = (self.only, self.threads, self.every_tick);
        (options.metric, options.case, options.set) =
            (self.metric.clone(), self.case.clone(), self.set.clone());
        (options.sweep, options.weights, options.solve) =
            (self.sweep.clone(), self.weights.clone(), self.solve.clone());
        (options.goal, options.skills, options.optimise) = (self.goal, self.skill.clone(), self.optimise);
        options.compare = self.compare.as_deref().map(Assets::open).transpose()?;
        Ok(options)
    }

    /// A mistyped folder must not cost a long run.
    fn prepare_folders(&self) -> Result<()> {
        for path in [&self.csv, &self.html, &self.record].into_iter().flatten() {
            let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
            ensure!(folder.is_dir(), "{}: there is no folder {}", cannot_write(path), folder.display());
            ensure!(!path.is_dir(), "{}: it is a folder", cannot_write(path));
        }
        if let Some(path) = &self.merge {
            ensure!(path.is_dir(), "--merge: there is no folder {}", path.display());
        }
        self.parts
            .iter()
            .try_for_each(|path| std::fs::create_dir_all(path).with_context(|| cannot_write(path)))
    }

    /// Returns how the printing went, which is judged last, so that a closed terminal costs no file.
    fn write<R: serde::Serialize>(
        &self,
        report: &R,
        [text, csv, html]: [fn(&R) -> String; 3],
    ) -> Result<io::Result<()>> {
        for (path, make) in [(&self.csv, csv), (&self.html, html)] {
            path.iter().try_for_each(|path| {
                std::fs::write(path, make(report)).with_context(|| cannot_write(path))
            })?;
        }
        let text = if self.json { format!("{}\n", serde_json::to_string(report)?) } else { text(report) };
        Ok(io::stdout().write_all(text.as_bytes()))
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

pub(crate) fn run(args: Args, plugins: Plugins) -> Result<()> {
    let (subject, borrowed) = finding::find(&args.scenario, args.assets.as_deref())?;
    let (options, assets) =
        (args.options()?, Source { assets: args.assets.clone(), set: Vec::new() }.open()?);
    let explain = |error: throng_balance::Error| match &borrowed {
        Some(why) => anyhow!("{error}\n{why}"),
        None => error.into(),
    };
    args.prepare_folders()?;
    let (stop, bar) = (crate::signals::Stop::watch_until_repeated()?, Mutex::new(Some(Bar::new())));
    let watcher = |progress: Progress<'_>| {
        bar.lock().into_iter().for_each(|mut bar| bar.iter_mut().for_each(|bar| bar.show(progress)));
        !stop.is_requested()
    };
    let hide_bar = || bar.lock().into_iter().for_each(|mut bar| *bar = None);
    let (share, merged) =
        (args.share.zip(args.parts.as_deref().map(Folder)), args.merge.as_deref().map(Folder));
    let shared = |is_whole: bool, share, Folder(folder): &Folder<'_>| {
        hide_bar();
        ensure!(is_whole, "interrupted");
        Ok(writeln!(
            io::stderr(),
            "The share {share} is in {}. Once all are, use --merge.",
            folder.display()
        )?)
    };
    match subject {
        Subject::Fight(scenario) => {
            ensure!(args.live.live.is_empty(), "--live needs a scenario with a [population], such as month");
            let study = Study::new(*scenario, plugins, assets, options).map_err(explain)?;
            if args.record.is_some() {
                study.single_case("--record")?;
            }
            let report = match (&share, &merged) {
                (Some((share, parts)), _) => {
                    return shared(study.share(*share, parts, &watcher).map_err(explain)?, *share, parts);
                }
                (_, Some(parts)) => study.merge(parts, &watcher),
                _ => study.run(&watcher),
            };
            hide_bar();
            conclude(&args, &study, &report.map_err(explain)?)
        }
        Subject::Population(population) => {
            ensure!(args.record.is_none(), "--record is for a fight, and this scenario is a population");
            let forecast = Forecast::new(*population, plugins.clone(), assets, options).map_err(explain)?;
            let live = live::read(&args.live, &plugins, &|| !stop.is_requested())?;
            let report = match (&share, &merged) {
                (Some((share, parts)), _) => {
                    return shared(forecast.share(*share, parts, &watcher).map_err(explain)?, *share, parts);
                }
                (_, Some(parts)) => forecast.merge(parts, live.as_ref(), &watcher),
                _ => forecast.run(live.as_ref(), &watcher),
            };
            hide_bar();
            let forms = [ForecastReport::text, ForecastReport::csv, ForecastReport::html];
            Ok(crate::output::unless_unread(args.write(&report.map_err(explain)?, forms)?)?)
        }
    }
}

fn conclude(args: &Args, study: &Study, report: &Report) -> Result<()> {
    let printed = args.write(report, [Report::text, Report::csv, Report::html])?;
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
