//! Whether two builds that understand each other's messages can also be one realm.

use serde::{Deserialize, Serialize};
use throng_kernel::Game;
use throng_kernel::recording::RULES_VERSION;
use throng_kernel::region::edition;
use throng_schema::Schema;
use throng_store::Tables;
use throng_store::internal::MIGRATIONS;

use super::hash_value;

/// What must be alike in all processes that run one edition of the content.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Build {
    migrations: [u8; 32],
    schema: [u8; 32],
    rules: (u32, u64),
}

impl Build {
    /// `schema` has the services' commands and events too.
    pub(super) fn of(game: &Game, schema: &Schema, tables: &[Tables]) -> Self {
        let plugins = tables.iter().map(|it| (it.name(), it.sqlite_migrations().count()));
        Self {
            migrations: hash_value(&(MIGRATIONS.len(), Vec::from_iter(plugins.filter(|it| it.1 > 0)))),
            schema: hash_value(schema),
            rules: (RULES_VERSION, edition(game)),
        }
    }

    /// An error names the first difference.
    pub(super) fn check(&self, other: &Self) -> Result<(), String> {
        let differences = [
            (self.migrations != other.migrations, "it has other migrations of the database"),
            (self.schema != other.schema, "it has other fields, commands or events"),
            (self.rules != other.rules, "it has other rules"),
        ];
        differences.into_iter().find(|it| it.0).map_or(Ok(()), |it| Err(it.1.into()))
    }
}
