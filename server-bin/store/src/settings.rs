//! `[services.store]`

use std::path::{Path, PathBuf};

use throng_runtime::RealmError;
use throng_runtime::role::{Secret, settings, within};

use super::{Postgres, Sqlite, Store, Tables};

/// The database, in a data folder.
pub(crate) const FILE: &str = "realm.db";

settings! {
    StoreSettings {
        url: Option<Secret> = None,
        #[serde(deserialize_with = "within::<_, _, 0, 65_536>")]
        cache_megabytes: usize = 64,
    }
}

pub(crate) enum Location<'a> {
    Sqlite(PathBuf),
    Postgres(&'a str),
}

impl<'a> Location<'a> {
    /// An error shows only the scheme, since the rest of a URL may hold a password.
    pub(crate) fn parse(url: &'a str) -> Result<Self, RealmError> {
        const FORMS: &str = "give the store as sqlite:PATH or postgres://USER:PASSWORD@HOST/DATABASE";
        match url.split_once(':') {
            Some(("postgres" | "postgresql", _)) => Ok(Self::Postgres(url)),
            Some(("sqlite", path)) => match path.strip_prefix("//").unwrap_or(path) {
                path if matches!(path, "" | ":memory:") || path.contains('?') => Err(RealmError(
                    "a SQLite store must be a file, given as sqlite:PATH with no options".into(),
                )),
                // Taken as it is written, it would begin an empty realm in a place that nobody meant.
                path if needs_expanding(path) && !Path::new(path).exists() => Err(RealmError(
                    "sqlite:PATH takes a plain path, in which `~`, `file:` and escapes like %20 are not expanded"
                        .into(),
                )),
                path => Ok(Self::Sqlite(path.into())),
            },
            Some((scheme, rest)) if rest.starts_with("//") && !scheme.contains(['=', ' ', '@']) => {
                Err(RealmError(format!("`{scheme}:` is not supported; {FORMS}")))
            }
            _ => Err(RealmError(FORMS.into())),
        }
    }
}

fn needs_expanding(path: &str) -> bool {
    let unescaped = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
    path.starts_with('~') || path.starts_with("file:") || unescaped != path
}

/// Opens the database that the settings name, or else the one in the folder `data`.
pub fn open(
    settings: &StoreSettings,
    data: &Path,
    alone: bool,
    tables: &[Tables],
) -> Result<Box<dyn Store>, RealmError> {
    let location = match &settings.url {
        Some(url) => Location::parse(url.expose())?,
        None if alone => Location::Sqlite(data.join(FILE)),
        // Each store process would make a database of its own, and each would hold half a realm.
        None => return Err(RealmError("in a cluster, name the database: --store postgres://...".into())),
    };
    match location {
        Location::Sqlite(path) => match Sqlite::open_with(&path, tables) {
            Ok(store) => Ok(Box::new(store)),
            Err(error) => Err(RealmError(format!("{}: {error}", path.display()))),
        },
        Location::Postgres(url) => {
            Ok(Box::new(Postgres::open_with(url, tables).map_err(|error| RealmError(error.0))?))
        }
    }
}
