//! The engine's tables, and then each plugin's, whose migrations are counted in a table of their own.

use sqlx::migrate::{Migrate, MigrateError, Migration, MigrationType, Migrator};
use sqlx::{AssertSqlSafe, SqlSafeStr};

use super::{Result, StoreError, Tables};

macro_rules! files {
    ($($name:literal)*) => {
        &[$([include_str!(concat!("../migrations/sqlite/", $name)), include_str!(concat!("../migrations/postgres/", $name))]),*]
    };
}

/// Numbered from 1, in this order. Each is for SQLite and for PostgreSQL.
pub const MIGRATIONS: &[[&str; 2]] = files!("0001_realm.sql" "0002_logins.sql" "0003_capacity.sql" "0004_plugins.sql" "0005_item_moves.sql"
        "0006_life_cycle.sql" "0007_operators.sql");

#[derive(Clone, Copy)]
pub(super) enum Dialect {
    Sqlite,
    Postgres,
}

fn migrations(dialect: Dialect, name: &'static str, texts: &[[&str; 2]]) -> impl Iterator<Item = Migration> {
    texts.iter().zip(1..).map(move |(both, version)| {
        // A checkout with other line ends must give the same checksum.
        let sql = AssertSqlSafe(both[dialect as usize].replace("\r\n", "\n")).into_sql_str();
        Migration::new(version, name.into(), MigrationType::Simple, sql, false)
    })
}

pub(super) async fn run(dialect: Dialect, connection: &mut impl Migrate, plugins: &[Tables]) -> Result<()> {
    let migrator = Migrator::with_migrations(migrations(dialect, "realm", MIGRATIONS).collect());
    migrator.run_direct(None, &mut *connection, false).await.map_err(|error| match error {
        MigrateError::VersionMissing(version) => StoreError(format!(
            "a newer Throng wrote it (format {version}; this build reads up to {}); use that release",
            MIGRATIONS.len()
        )),
        other => StoreError(other.to_string()),
    })?;
    for Tables { name, migrations: texts, .. } in plugins.iter().filter(|it| !it.migrations.is_empty()) {
        let mut migrator = Migrator::with_migrations(migrations(dialect, name, texts).collect());
        migrator.dangerous_set_table_name(format!("_sqlx_migrations_{name}"));
        migrator.run_direct(None, &mut *connection, false).await.map_err(|error| {
            StoreError(match error {
                MigrateError::VersionMissing(version) => {
                    format!("it has migration {version} of `{name}`, and this build only {}; use a newer one", texts.len())
                }
                MigrateError::VersionMismatch(version) => {
                    format!("migration {version} of `{name}` has changed since it ran; put it back, and add another")
                }
                other => format!("the tables of `{name}`: {other}"),
            })
        })?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The start of each released migration's checksum. Another would lock out every existing database.
    #[test]
    fn released_migrations_keep_their_checksums() {
        for (dialect, released) in [(Dialect::Sqlite, [0x917c_fd69_u32]), (Dialect::Postgres, [0x18f0_52f0])]
        {
            for (migration, start) in migrations(dialect, "realm", MIGRATIONS).zip(released) {
                assert_eq!(migration.checksum[..4], start.to_be_bytes(), "add a migration, and change none");
            }
        }
    }
}
