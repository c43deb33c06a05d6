//! Finding the server that takes writes among a URL's hosts.

use std::net::SocketAddr;

use sqlx::postgres::{PgConnectOptions, PgSslMode};
use sqlx::{ConnectOptions, Connection, PgConnection, Row, raw_sql};
use tokio::time::timeout;

use super::tls;
use super::url::{Host, Target};
use crate::{Result, StoreError};

/// Whether a connection keeps its statements prepared, under names that last as long as the server's session.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Statements {
    Named,
    Unnamed,
}

/// Whether pg_hba.conf turned the login away, as it may do only with TLS or only without.
fn is_turned_away(error: &sqlx::Error) -> bool {
    error.as_database_error().and_then(|error| error.code()).as_deref() == Some("28000")
}

impl Target {
    /// Tries each address of each host, and returns the host's index too. In order and not all at once, so that every
    /// store chooses alike. But the host that has just been `lost` comes last: a dead machine costs a whole timeout.
    pub(super) async fn connect(
        &self,
        statements: Statements,
        lost: Option<usize>,
    ) -> Result<(usize, PgConnection)> {
        let (mut causes, mut hosts) = (Vec::new(), Vec::from_iter(self.hosts.iter().enumerate()));
        hosts.sort_by_key(|&(index, _)| Some(index) == lost);
        for (index, host) in hosts {
            let mut note = |cause: StoreError| causes.push(format!("at {host}: {cause}"));
            for address in self.in_time(addresses(host)).await.map_err(&mut note).unwrap_or_default() {
                match self.in_time(self.writable(host, address, statements)).await {
                    Ok(connection) => return Ok((index, connection)),
                    Err(cause) => note(cause),
                }
            }
        }
        causes.dedup();
        Err(StoreError(format!("PostgreSQL {}", causes.join("; "))))
    }

    async fn in_time<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        timeout(self.connect_timeout, work).await.map_err(|_| StoreError("it does not answer".into()))?
    }

    async fn writable(
        &self,
        host: &Host,
        address: Option<SocketAddr>,
        statements: Statements,
    ) -> Result<PgConnection> {
        let mut options = self.options(host)?;
        if statements == Statements::Unnamed {
            options = options.statement_cache_capacity(0);
        }
        let mut db = match address {
            Some(address) => self.log_in(host, address, options.hostaddr(address.ip())).await?,
            None => options.connect().await?,
        };
        let state = "SELECT pg_is_in_recovery(), current_setting('transaction_read_only')::bool";
        let state = raw_sql(state).fetch_one(&mut db).await?;
        let cause = match (state.try_get(0)?, state.try_get(1)?) {
            (false, false) => return Ok(db),
            (true, _) => "it is a standby, and a store needs the primary",
            (_, true) => "it is read-only",
        };
        let _ = db.close().await;
        Err(StoreError(cause.into()))
    }

    /// Unlike libpq's `prefer`, this does not go on in the clear after a certificate has failed its check.
    async fn log_in(
        &self,
        host: &Host,
        address: SocketAddr,
        options: PgConnectOptions,
    ) -> Result<PgConnection> {
        let mut turned_away = None;
        if matches!(self.tls.mode, PgSslMode::Disable | PgSslMode::Allow) {
            match options.connect().await {
                Err(error) if is_turned_away(&error) && matches!(self.tls.mode, PgSslMode::Allow) => {
                    turned_away = Some(error.into());
                }
                outcome => return Ok(outcome?),
            }
        }
        let may_be_plain = matches!(self.tls.mode, PgSslMode::Prefer);
        match self.tls.handshake(&host.name, address).await.map_err(|error| StoreError(error.to_string()))? {
            Some(stream) => match tls::log_in(stream, options.clone()).await {
                Err(error) if is_turned_away(&error) && may_be_plain => {
                    options.connect().await.map_err(|plain| {
                        StoreError(format!(
                            "{}; without TLS, {}",
                            StoreError::from(error),
                            StoreError::from(plain)
                        ))
                    })
                }
                outcome => Ok(outcome?),
            },
            None if may_be_plain => Ok(options.connect().await?),
            None => {
                Err(turned_away.unwrap_or(StoreError("it offers no TLS, which `sslmode` asks for".into())))
            }
        }
    }
}

/// `None` stands for a Unix socket.
async fn addresses(host: &Host) -> Result<Vec<Option<SocketAddr>>> {
    if host.is_socket() || host.address.is_some() {
        return Ok(vec![host.address.map(|address| (address, host.port).into())]);
    }
    let found = tokio::net::lookup_host((&*host.name, host.port)).await;
    Ok(found.map_err(|error| StoreError(error.to_string()))?.map(Some).collect())
}
