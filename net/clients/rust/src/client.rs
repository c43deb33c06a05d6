//! One session on a socket of its own, for a game loop.

use std::time::Instant;

use throng_net::{
    transport::{Quic, Transport, Udp},
    wire::Login,
};

use crate::{Error, Server, Session, Terrains};

/// A [`Session`] with its socket and its terrain. Nothing in it blocks. Dropping it leaves the realm.
///
/// ```no_run
/// use throng_client::{Client, Credentials, Event, Login, Server};
///
/// let server = Server::discover("http://127.0.0.1:8080")?;
/// let mut client = Client::connect(&server, Login::new(Credentials::Guest))?;
/// loop {
///     client.poll()?;
///     while let Some(event) = client.session().next_event() {
///         if let Event::Closed(closed) = event {
///             return Err(closed.into());
///         }
///     }
///     client.session().step(0, 255);
///     client.flush();
///     std::thread::sleep(std::time::Duration::from_millis(33));
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Client {
    quic: Quic<Udp>,
    session: Session,
    terrains: Terrains,
}

impl Client {
    /// Begins to connect, and keeps terrain in the [default folder](Terrains::default_folder).
    pub fn connect(server: &Server, login: Login) -> Result<Self, Error> {
        Self::with_terrains(server, login, Terrains::new(server.clone(), Terrains::default_folder()))
    }

    /// Begins to connect, and takes terrain from `terrains`.
    pub fn with_terrains(server: &Server, login: Login, terrains: Terrains) -> Result<Self, Error> {
        let (mut quic, now) = (Quic::client(Udp::towards(server.quic())?), Instant::now());
        let link = quic.connect(now, server.quic(), server.certificates())?;
        Ok(Self { quic, session: Session::new(now, link, login), terrains })
    }

    /// Takes in what has arrived. An error is about the terrain, which the next call fetches again;
    /// the end of the connection is an [`Event`](crate::Event).
    pub fn poll(&mut self) -> Result<(), Error> {
        let now = Instant::now();
        self.quic.read(now);
        while let Some((_, event)) = self.quic.poll(now) {
            self.session.handle(now, event);
        }
        if let Some(hash) = self.session.wanted_terrain()
            && let Some(terrain) = self.terrains.poll(hash)?
        {
            self.session.set_terrain(terrain);
        }
        Ok(())
    }

    /// The session, to read and to give commands to.
    pub fn session(&mut self) -> &mut Session {
        &mut self.session
    }

    /// Sends what the session has been given.
    pub fn flush(&mut self) {
        let now = Instant::now();
        self.session.flush(now, &mut self.quic);
        self.quic.advance(now);
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.session.leave();
        self.flush();
    }
}
