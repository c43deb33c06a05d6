//! Reads a live realm's recordings and ledger.

use std::{
    collections::BTreeSet,
    fs::File,
    path::{Path, PathBuf},
    time::{SystemTime, UNIX_EPOCH},
};

use anyhow::{Context, Result, ensure};
use throng_balance::Live;
use throng_sim::{
    Plugins,
    limits::RECORDING_BYTES,
    recording::{Recording, RecordingError},
};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Recordings of a realm, or folders of them, whose figures go beside a population's
    #[arg(long, value_name = "PATH", num_args = 1..)]
    pub(super) live: Vec<PathBuf>,
    /// That realm's data folder, database file or store URL, for what services made and destroyed too
    #[arg(long, value_name = "STORE", requires = "live")]
    ledger: Option<String>,
    /// Read only so many of the ledger's last days
    #[arg(long, value_name = "N", requires = "ledger", value_parser = clap::value_parser!(u16).range(1..))]
    ledger_days: Option<u16>,
}

/// Each once, however often it is named.
fn recordings(paths: &[PathBuf]) -> Result<BTreeSet<PathBuf>> {
    let mut all = BTreeSet::new();
    for path in paths {
        let cannot_read = || format!("cannot read {}", path.display());
        let whole = path.canonicalize().with_context(cannot_read)?;
        if !whole.is_dir() {
            all.insert(whole);
            continue;
        }
        let files =
            whole.read_dir().and_then(|all| all.map(|file| Ok(file?.path())).collect::<Result<Vec<_>, _>>());
        let files = Vec::from_iter(
            files
                .with_context(cannot_read)?
                .into_iter()
                .filter(|it| it.extension().is_some_and(|it| it == "replay")),
        );
        ensure!(
            !files.is_empty(),
            "{} has no *.replay files; `throng serve --record` writes them",
            path.display()
        );
        all.extend(files);
    }
    Ok(all)
}

fn store_url(given: &str) -> String {
    match Path::new(given) {
        path if path.is_dir() => format!("sqlite:{}", path.join("realm.db").display()),
        _ if given.starts_with("sqlite:") || given.contains("://") => given.to_owned(),
        _ => format!("sqlite:{given}"),
    }
}

pub(super) fn read(args: &Args, plugins: &Plugins, goes_on: &dyn Fn() -> bool) -> Result<Option<Live>> {
    let (files, mut live) = (recordings(&args.live)?, Live::default());
    if let Some(store) = &args.ledger {
        let now = SystemTime::now().duration_since(UNIX_EPOCH)?.as_millis() as i64;
        let since = args.ledger_days.map_or(i64::MIN, |days| now - i64::from(days) * 86_400_000);
        let flows = throng_realm::store::read_flows(&store_url(store), since)?;
        live.set_ledger(
            flows.iter().map(|((reason, asset), sum)| (reason.as_str(), asset.as_str(), *sum as f64)),
        );
    }
    for path in &files {
        let (label, read) = (path.display().to_string(), || {
            let file = File::open(path)?;
            ensure!(
                file.metadata()?.len() <= RECORDING_BYTES,
                RecordingError::TooLarge(RECORDING_BYTES, "bytes")
            );
            Ok(Recording::read(file)?)
        });
        live.add_recording(&label, &read().with_context(|| label.clone())?, plugins.clone(), goes_on)?;
    }
    Ok((!files.is_empty()).then_some(live))
}
