//! `throng backup` and `throng restore`.

use std::io::{Write, stdout};
use std::path::PathBuf;

use serde_json::json;
use throng_realm::Database;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The backup
    file: PathBuf,
    /// The folder that holds the realm's database
    #[arg(long, value_name = "DIR", default_value = "throng-data")]
    data: PathBuf,
    /// The database as sqlite:PATH, if it is not in the data folder
    #[arg(long, value_name = "URL", env = "THRONG_STORE__URL", hide_env_values = true)]
    store: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn back_up(Args { file, data, store, json }: Args) -> anyhow::Result<()> {
    let characters = Database::find(&data, store.as_deref())?.back_up(&file)?;
    let bytes = file.metadata()?.len();
    if json {
        return Ok(writeln!(stdout(), "{}", json!({ "characters": characters, "bytes": bytes }))?);
    }
    Ok(writeln!(stdout(), "{}: {characters} characters in {bytes} bytes", file.display())?)
}

pub(crate) fn restore(Args { file, data, store, json }: Args) -> anyhow::Result<()> {
    let database = Database::find(&data, store.as_deref())?;
    let (characters, kept) = database.restore(&file)?;
    let kept = kept.map(|folder| folder.display().to_string());
    if json {
        return Ok(writeln!(stdout(), "{}", json!({ "characters": characters, "replaced": kept }))?);
    }
    writeln!(stdout(), "{}: restored, with {characters} characters", database.path().display())?;
    Ok(kept.iter().try_for_each(|kept| writeln!(stdout(), "the database that it replaced is in {kept}"))?)
}
