//! `throng schema`: the kinds of resource, for editors and for people.

use std::io::Write;
use std::path::PathBuf;

use throng_sim::Plugins;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Write to this file, and not to standard output
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Write a reference in Markdown, and not JSON Schema
    #[arg(long)]
    markdown: bool,
}

pub(crate) fn run(args: Args, plugins: Plugins) -> anyhow::Result<()> {
    let text = if args.markdown { plugins.reference()? } else { plugins.json_schema()? };
    match args.out {
        Some(path) => crate::pack::replace(&path, text.as_bytes()),
        None => Ok(std::io::stdout().write_all(text.as_bytes())?),
    }
}
