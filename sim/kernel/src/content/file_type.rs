//! What a file of a game's folder is, by its name.

use super::{error::closest, sheet, source::Source};
use crate::limits::STRAY_BYTES;

const CONTENT: [&str; 5] = ["toml", "csv", "tsv", "xlsx", "ods"];
const SCRIPT: &str = "rhai";
const OTHER_WORKBOOKS: [&str; 9] = ["xls", "xlsm", "xlsb", "xltx", "xlt", "fods", "ots", "numbers", "gsheet"];
const OTHER_DATA: [&str; 9] = ["json", "json5", "jsonc", "yaml", "yml", "xml", "ron", "ini", "psv"];
/// These may hold notes as well as resources.
const PLAIN_TEXT: [&str; 7] = ["", "txt", "text", "tab", "dat", "cfg", "conf"];
/// Copies that editors and merges leave, files that were set aside, and what Unity and Godot keep beside a file.
const LEFTOVERS: [&str; 12] =
    ["bak", "orig", "rej", "old", "tmp", "swp", "example", "disabled", "off", "meta", "import", "uid"];
/// Tools' own files, which have the ending of data.
const TOOLS_FILES: [&str; 2] = ["schema.json", "desktop.ini"];

#[derive(Clone, Copy)]
pub(super) enum FileType<'a> {
    Toml,
    /// CSV or TSV.
    Delimited,
    Workbook,
    /// With its `NAME`.
    Script(&'a str),
    /// With its name, which a `.pot` file needs none of.
    Locale(Option<&'a str>),
    Stray(Stray),
}

/// A file that is not read, though its author may think so.
#[derive(Clone, Copy)]
pub(super) enum Stray {
    /// As `wolves.toml.txt`, with the ending that it should have.
    Misnamed(&'static str),
    MisplacedScript,
    MisplacedLocale,
    OtherWorkbook,
    OtherData,
    /// Only its text can tell.
    PlainText,
}

/// Editors and archivers leave twins, such as `._mobs.toml`, and Excel a lock, `~$mobs.xlsx`.
pub(super) fn is_hidden(name: &str) -> bool {
    name.starts_with('.') || name.starts_with("~$")
}

impl<'a> FileType<'a> {
    /// `None` if it is nothing to the loader. The path is from the game's folder, with `/`.
    pub(super) fn of(path: &'a str) -> Option<Self> {
        let (top, rest) = path.split_once('/').filter(|_| !path.split('/').any(is_hidden))?;
        let name = rest.rsplit('/').next()?.to_lowercase();
        let endings: Vec<_> = name.split('.').skip(1).collect();
        let last = endings.last().copied().unwrap_or_default();
        let has = |ending: &str| endings.iter().any(|it| it.split(' ').next() == Some(ending));
        let stray = match (top, last) {
            _ if LEFTOVERS.contains(&last) || TOOLS_FILES.contains(&name.as_str()) => return None,
            ("scripts", _) => match rest.strip_suffix(".rhai") {
                Some(name) => return Some(Self::Script(name)),
                None => has(SCRIPT).then_some(Stray::Misnamed(SCRIPT))?,
            },
            ("locales", "po") => return Some(Self::Locale(rest.rsplit_once('.').map(|(name, _)| name))),
            ("locales", "pot") => return Some(Self::Locale(None)),
            ("locales", _) => (has("po") && !last.ends_with(['~', '#'])).then_some(Stray::Misnamed("po"))?,
            ("content", "po") => Stray::MisplacedLocale,
            ("content", "toml") => return Some(Self::Toml),
            ("content", "csv" | "tsv") => return Some(Self::Delimited),
            ("content", "xlsx" | "ods") => return Some(Self::Workbook),
            ("content", _) if has(SCRIPT) => Stray::MisplacedScript,
            ("content", _) if OTHER_WORKBOOKS.contains(&last) => Stray::OtherWorkbook,
            ("content", _) if OTHER_DATA.contains(&last) => Stray::OtherData,
            ("content", _) => match CONTENT.into_iter().find(|ending| has(ending)) {
                Some(ending) => Stray::Misnamed(ending),
                None if last.ends_with(['~', '#']) => return None,
                None if PLAIN_TEXT.contains(&last) || closest(last, CONTENT.into_iter()).is_some() => {
                    Stray::PlainText
                }
                None => return None,
            },
            _ => return None,
        };
        Some(Self::Stray(stray))
    }

    pub(super) fn has_sheets(self) -> bool {
        matches!(self, Self::Delimited | Self::Workbook)
    }
}

impl Stray {
    /// `None` if it turns out to hold no resources.
    pub(super) fn cause(self, source: &Source, bytes: &[u8]) -> Option<String> {
        let fix = match self {
            Self::Misnamed(ending) => &format!("its name must end in .{ending}"),
            Self::MisplacedScript => "a script is scripts/NAME.rhai",
            Self::MisplacedLocale => "a locale is locales/LANGUAGE.po",
            Self::OtherWorkbook => "save it as .xlsx or .ods",
            Self::OtherData => "content is .toml, .csv, .tsv, .xlsx or .ods",
            Self::PlainText => {
                let text = throng_text::decode_lossy(&bytes[..bytes.len().min(STRAY_BYTES as usize)]);
                let first =
                    text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#'))?;
                let word = first.trim_start_matches('[').split(['.', ']']).next()?;
                if source.kind(word).is_some() && first.contains(['[', '=']) {
                    "its name must end in .toml"
                } else {
                    sheet::has_header(source, &text).then_some("its name must end in .csv or .tsv")?
                }
            }
        };
        Some(format!("it looks like content, and is not read: {fix}; or move it out of this folder"))
    }
}
