//! `throng pack`: a game as one file.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Context;
use throng_sim::Plugins;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    source: crate::game::Source,
    /// The pack to write. Give it to any command as --assets
    #[arg(long, short, value_name = "FILE", default_value = "game.pack")]
    out: PathBuf,
    /// Also write the part that clients may have, as JSON
    #[arg(long, value_name = "FILE")]
    client: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args, plugins: Plugins) -> anyhow::Result<()> {
    let game = args.source.load(plugins, None)?;
    let (pack, client) = (game.pack()?, game.client_content());
    replace(&args.out, &pack)?;
    args.client.iter().try_for_each(|path| replace(path, client.json()))?;
    let (resources, maps, bytes) = (game.resource_count(), game.map_names().count(), pack.len());
    let text = if args.json {
        let (client_bytes, client_hash) = (client.json().len(), client.hash());
        serde_json::json!({
            "resources": resources, "maps": maps, "bytes": bytes,
            "client_bytes": client_bytes, "client_hash": client_hash,
        })
        .to_string()
    } else {
        format!("{}: {resources} resources and {maps} baked maps in {bytes} bytes", args.out.display())
    };
    Ok(writeln!(std::io::stdout(), "{text}")?)
}

/// Writes a file so that a reader, such as a realm that watches it, finds the old one or the new one.
pub(crate) fn replace(path: &Path, bytes: &[u8]) -> anyhow::Result<()> {
    let write = || {
        // A pipe, a device or a link must stay what it is.
        if path.symlink_metadata().is_ok_and(|facts| !facts.is_file()) {
            return std::fs::write(path, bytes);
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let draft = path.with_file_name(format!(".{name}.{}", std::process::id()));
        let written = std::fs::File::create(&draft).and_then(|mut file| {
            file.write_all(bytes)?;
            file.sync_all()?;
            std::fs::rename(&draft, path)
        });
        written.inspect_err(|_| drop(std::fs::remove_file(&draft)))
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
