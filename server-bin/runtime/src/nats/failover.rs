//! Choosing the NATS server to reconnect to.
//!
//! A frozen server still accepts connections, so trying it costs a whole timeout. To leave out the one
//! that was lost would not do, since the pool may hold it under both its name and its address.

use std::time::Duration;

use async_nats::{ReconnectToServer, Server, ServerAddr};
use futures_util::future::select_ok;
use tokio::io::AsyncReadExt;
use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};

use crate::limits::NATS_CONNECT;

/// The lead of a server over one that has failed more often, so that one which greets and then refuses
/// does not win every time.
const HEAD_START: Duration = Duration::from_millis(50);

/// The first server to greet. `None` leaves it to async-nats, which tries each in turn.
pub(super) async fn choose(servers: Vec<Server>) -> Option<ReconnectToServer> {
    // At the start, async-nats would give up after the one that we chose.
    if servers.len() < 2 || !servers.iter().any(|server| server.did_connect) {
        return None;
    }
    let greetings = servers.iter().map(|server| {
        let better = servers.iter().filter(|other| other.failed_attempts < server.failed_attempts).count();
        Box::pin(greeting(server.addr.clone(), HEAD_START * better as u32))
    });
    let (addr, _) = timeout(NATS_CONNECT, select_ok(greetings)).await.ok()?.ok()?;
    Some(ReconnectToServer { addr, delay: None })
}

async fn greeting(server: ServerAddr, delay: Duration) -> std::io::Result<ServerAddr> {
    sleep(delay).await;
    TcpStream::connect((server.host(), server.port())).await?.read_u8().await?;
    Ok(server)
}
