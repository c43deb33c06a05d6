//! `throng move-store`: copies a SQLite realm into PostgreSQL.

use std::io::Write;
use std::path::PathBuf;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The SQLite database, or the data folder that holds realm.db. Stop its server first
    #[arg(long, value_name = "PATH", default_value = "throng-data")]
    from: PathBuf,
    /// An empty database, as postgres://USER:PASSWORD@HOST/DATABASE
    #[arg(long, value_name = "URL", env = "THRONG_STORE__URL", hide_env_values = true)]
    to: String,
    /// Print the rows of each table as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args, services: &throng_realm::Services) -> anyhow::Result<()> {
    let from = if args.from.is_dir() { args.from.join("realm.db") } else { args.from };
    let rows = throng_realm::store::move_to_postgres(&from, &args.to, services.all_tables())?;
    let mut out = std::io::stdout().lock();
    if args.json {
        return Ok(writeln!(out, "{}", serde_json::json!({ "rows": rows }))?);
    }
    rows.iter().try_for_each(|(table, rows)| writeln!(out, "{rows:>10}  {table}"))?;
    Ok(writeln!(out, "Copied and verified. Serve it with --store; {} is now only a backup.", from.display())?)
}
