//! Opening a WebSocket to a realm, on a thread of its own.

use std::{
    error::Error,
    net::{SocketAddr, TcpStream, ToSocketAddrs},
    sync::{Arc, OnceLock, mpsc},
    thread,
};

use rustls::{ClientConfig, ClientConnection};
use throng_net::transport::{Pipe, WebSockets};
use tungstenite::{HandshakeError, WebSocket, http::Uri};

use crate::limits::{ADDRESSES, WEBSOCKET_TIMEOUT};

pub(crate) type Opened = Result<(WebSocket<Pipe>, SocketAddr), String>;

/// The answer comes once.
pub(crate) fn open(url: String) -> mpsc::Receiver<Opened> {
    let (answer, answers) = mpsc::channel();
    let work = move || drop(answer.send(connect(&url).map_err(|error| format!("{url}: {error}"))));
    // Without a thread there is no sender, which the receiver tells.
    let _ = thread::Builder::new().name("throng-websocket".into()).spawn(work);
    answers
}

fn connect(url: &str) -> Result<(WebSocket<Pipe>, SocketAddr), Box<dyn Error>> {
    let uri: Uri = url.parse()?;
    let host = uri.host().ok_or("it names no host")?.trim_matches(['[', ']']);
    let tls = match uri.scheme_str() {
        Some("wss") => Some(ClientConnection::new(tls()?, host.to_owned().try_into()?)?.into()),
        Some("ws") => None,
        _ => return Err("it begins with neither ws:// nor wss://".into()),
    };
    let port = uri.port_u16().unwrap_or(if tls.is_some() { 443 } else { 80 });
    // Or whoever blocks UDP could read the password.
    let is_safe = |address: &SocketAddr| tls.is_some() || throng_net::is_private(address.ip());
    let mut stream = Err("without TLS, a WebSocket is opened only to a private address".into());
    for address in (host, port).to_socket_addrs()?.filter(is_safe).take(ADDRESSES) {
        stream = TcpStream::connect_timeout(&address, WEBSOCKET_TIMEOUT).map_err(Box::<dyn Error>::from);
        if stream.is_ok() {
            break;
        }
    }
    let stream = stream?;
    stream.set_read_timeout(Some(WEBSOCKET_TIMEOUT))?;
    let peer = stream.peer_addr()?;
    match tungstenite::client::client_with_config(uri, Pipe::new(stream, tls), Some(WebSockets::config())) {
        Ok((socket, _)) => Ok((socket, peer)),
        Err(HandshakeError::Interrupted(_)) => Err(format!("no answer within {WEBSOCKET_TIMEOUT:?}").into()),
        Err(HandshakeError::Failure(error)) => Err(error.into()),
    }
}

/// Made once, since reading the system's roots takes longer than a handshake.
fn tls() -> Result<Arc<ClientConfig>, String> {
    static CONFIG: OnceLock<Result<Arc<ClientConfig>, String>> = OnceLock::new();
    let make = || -> Result<_, Box<dyn Error>> {
        let mut roots = rustls::RootCertStore::empty();
        roots.add_parsable_certificates(crate::http::roots()?);
        let config = ClientConfig::builder_with_provider(crate::http::provider())
            .with_safe_default_protocol_versions()?;
        Ok(Arc::new(config.with_root_certificates(roots).with_no_client_auth()))
    };
    CONFIG.get_or_init(|| make().map_err(|error| error.to_string())).clone()
}
