//! What each reason has made and destroyed, read from a realm's database while it runs.

use std::collections::BTreeMap;
use std::path::Path;

use futures_util::TryStreamExt;
use sqlx::{Connection, query_as};
use throng_runtime::RealmError;

use super::backup::read_only;
use super::sqlite_open::{explain, io};
use super::{Result, StoreError, postgres};
use crate::settings::Location;

/// By reason and asset. All pieces of a unique item count as that item.
pub type Flows = BTreeMap<(String, String), i128>;

const CHARACTERS: &str =
    "SELECT reason, asset, amount FROM audit JOIN operations ON id = operation WHERE made_at >= $1";
const OWNERS: &str =
    "SELECT reason, asset, amount FROM owner_audit JOIN operations ON id = operation WHERE made_at >= $1";

/// Adds up the ledger's lines from a time on, in Unix milliseconds. What only moved between owners comes to nothing,
/// and is left out. `store` is a `store.url`. Nothing is written, and no schema is migrated.
pub fn read_flows(store: &str, since: i64) -> std::result::Result<Flows, RealmError> {
    let mut flows = Flows::new();
    let mut add = |(reason, mut asset, amount): (String, String, i64)| {
        asset.truncate(asset.find('#').filter(|&at| at > 0).unwrap_or(asset.len()));
        *flows.entry((reason, asset)).or_default() += i128::from(amount);
        std::future::ready(Ok(()))
    };
    let location = Location::parse(store)?;
    let read = async {
        match location {
            Location::Sqlite(path) => from_sqlite(&path, since, &mut add)
                .await
                .map_err(|cause| StoreError(format!("{}: {cause}", path.display()))),
            Location::Postgres(url) => {
                let mut connection = postgres::connect_to_read(url).await?;
                let mut snapshot =
                    connection.begin_with("BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY").await?;
                let has_owners = query_as("SELECT to_regclass('owner_audit') IS NOT NULL").persistent(false);
                let (has_owners,): (bool,) = has_owners.fetch_one(&mut *snapshot).await?;
                for sql in [CHARACTERS, OWNERS].into_iter().take(1 + usize::from(has_owners)) {
                    query_as(sql)
                        .persistent(false)
                        .bind(since)
                        .fetch(&mut *snapshot)
                        .try_for_each(&mut add)
                        .await?;
                }
                Ok(snapshot.rollback().await?)
            }
        }
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(io);
    runtime
        .and_then(|it| it.block_on(read))
        .map_err(|error| RealmError(format!("cannot read the ledger: {error}")))?;
    flows.retain(|_, sum| *sum != 0);
    Ok(flows)
}

async fn from_sqlite<F: Future<Output = sqlx::Result<()>>>(
    path: &Path,
    since: i64,
    mut add: impl FnMut((String, String, i64)) -> F,
) -> Result<()> {
    let mut connection = read_only(path).await?;
    let mut snapshot = connection.begin().await.map_err(explain)?;
    // A database of 0.1.0 has no owners but characters.
    let has_owners = query_as("SELECT count(*) FROM sqlite_schema WHERE name = 'owner_audit'");
    let (has_owners,): (i64,) = has_owners.fetch_one(&mut *snapshot).await.map_err(explain)?;
    for sql in [CHARACTERS, OWNERS].into_iter().take(1 + has_owners as usize) {
        query_as(sql).bind(since).fetch(&mut *snapshot).try_for_each(&mut add).await.map_err(explain)?;
    }
    snapshot.rollback().await?;
    Ok(connection.close().await?)
}
