//! `throng codegen`: typed client bindings for the whole schema.

mod cpp;
mod csharp;
mod js;
mod model;
mod names;
#[cfg(test)]
mod tests;

use std::{fs, io::Write, path::PathBuf};

use anyhow::Context;
use throng_schema::Schema;
use throng_sim::Plugins;

/// Begins every file, after the language's mark for a comment.
const NOTICE: &str =
    "Written by `throng codegen`. Run it again when the schema changes, and do not edit this.";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The language
    #[arg(long, value_name = "NAME")]
    lang: Language,
    /// The folder for bindings.js, bindings.hpp or Bindings.cs; it is made if it is missing
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    source: crate::game::Source,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Language {
    Js,
    Cpp,
    Csharp,
}

impl Language {
    /// The file's name and its text.
    fn generate(self, schema: &Schema) -> (&'static str, String) {
        match self {
            Self::Js => ("bindings.js", js::generate(schema)),
            Self::Cpp => ("bindings.hpp", cpp::generate(schema)),
            Self::Csharp => ("Bindings.cs", csharp::generate(schema)),
        }
    }
}

pub(crate) fn run(args: Args, plugins: Plugins, services: &crate::Services) -> anyhow::Result<()> {
    let schema = services.schema(&args.source.load(plugins, None)?)?;
    let (name, text) = args.lang.generate(&schema);
    let file = args.out.join(name);
    let old = fs::read(&file).ok().map(|old| String::from_utf8_lossy(&old).into_owned());
    anyhow::ensure!(
        old.as_ref().is_none_or(|old| old.is_empty() || old.contains("`throng codegen`")),
        "{}: this file was not generated, so it is left alone; choose another folder with --out",
        file.display()
    );
    // An engine recompiles whatever has a new date.
    if old.as_ref() != Some(&text) {
        fs::create_dir_all(&args.out)
            .and_then(|()| fs::write(&file, text))
            .with_context(|| format!("{}: cannot write the bindings", file.display()))?;
    }
    Ok(writeln!(std::io::stdout(), "{}", file.display())?)
}
