//! One session on a socket of its own, for a game loop.

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use glam::Vec3;
use throng_net::{
    transport::{Conditions, Link, Transport, Udp},
    wire::{Closed, Login, Reason},
};
use throng_schema::{EntityId, Pose, movement::Action};

use crate::{
    Cache, Carrier, Dialer, Door, Error, Server, Session,
    limits::RECONNECT,
    steering::{Steering, Wish},
};

/// How a [`Client`] behaves.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Where terrain and content are kept. By default, [`Cache::default_folder`].
    pub cache: Option<PathBuf>,
    /// How long it tries to get back in after a lost connection: by default a minute, and never if zero.
    pub reconnect: Duration,
    /// What carries the connection. By default QUIC, and a WebSocket where that gets no answer.
    pub carrier: Carrier,
    /// A bad line to play on, for tests. Only QUIC goes through it, so there is no falling back.
    pub conditions: Conditions,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            cache: Cache::default_folder(),
            reconnect: RECONNECT,
            carrier: Carrier::Auto,
            conditions: Conditions::default(),
        }
    }
}

/// A [`Session`] with its socket, its terrain and its content. It follows redirects and reconnects by
/// itself. Nothing in it blocks. Dropping it leaves the realm.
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
///     client.steer(0, 255);
///     client.flush();
///     std::thread::sleep(std::time::Duration::from_millis(16));
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Client {
    dialer: Dialer,
    session: Session,
    server: Server,
    cache: Cache,
    carrier: Carrier,
    conditions: Conditions,
    steering: Steering,
}

impl Client {
    /// Begins to connect.
    pub fn connect(server: &Server, login: Login) -> Result<Self, Error> {
        Self::with_options(server, login, Options::default())
    }

    /// Begins to connect, with options.
    pub fn with_options(server: &Server, login: Login, options: Options) -> Result<Self, Error> {
        let (Options { cache, reconnect, carrier, conditions }, now) = (options, Instant::now());
        let (dialer, link) = dial(now, &server.door, carrier, conditions)?;
        Ok(Self {
            dialer,
            session: Session::new(now, link, login).persistent(reconnect),
            server: server.clone(),
            cache: Cache::new(server.clone(), cache),
            carrier,
            conditions,
            steering: Steering::default(),
        })
    }

    /// Takes in what has arrived, and takes the steps that are due. An error is about terrain or content,
    /// which a later call fetches again; the end of the session is an [`Event`](crate::Event).
    pub fn poll(&mut self) -> Result<(), Error> {
        let now = Instant::now();
        self.dialer.read(now);
        while let Some((_, event)) = self.dialer.poll(now) {
            self.session.handle(now, event);
        }
        if let Some(door) = self.session.wanted_link(now).and_then(|to| self.server.door(to)) {
            // A new socket, since the way there may be another network's.
            let link = door.and_then(|door| {
                let dialled = dial(now, &door, self.carrier, self.conditions);
                let (dialer, link) =
                    dialled.map_err(|error| Closed::new(Reason::Transport, error.to_string()))?;
                self.dialer = dialer;
                Ok(link)
            });
            self.session.set_link(now, link);
        }
        let supplied = self.cache.supply(&mut self.session);
        self.steering.observe(now, &self.session);
        self.steering.advance(now, &mut self.session);
        supplied
    }

    /// Whether its connection is a WebSocket, on which a lost packet holds up those behind it.
    pub fn is_websocket(&self) -> bool {
        self.dialer.is_websocket(self.session.link())
    }

    /// The session, to read and to give commands to.
    pub fn session(&mut self) -> &mut Session {
        &mut self.session
    }

    /// Has [`poll`](Self::poll) take a step each tick from now on. A pace of 0 turns on the spot.
    pub fn steer(&mut self, heading: u16, pace: u8) {
        self.steering.wish = Wish::Go(heading, pace);
    }

    /// Has [`poll`](Self::poll) walk there, around walls. Returns `false`, and changes nothing, if there
    /// is no way or the terrain has not come.
    pub fn walk_to(&mut self, goal: Vec3) -> bool {
        self.steering.walk_to(&self.session, goal)
    }

    /// Has the next step jump, or dodge along the way that the avatar goes.
    pub fn press(&mut self, action: Action) {
        self.steering.pressed = action;
    }

    /// Has every step rise or sink, in water, in flight and on a ladder, until [`Action::None`] is held.
    pub fn hold(&mut self, action: Action) {
        self.steering.held = action;
    }

    /// Ends the steering or the walk.
    pub fn stop(&mut self) {
        self.steering.wish = Wish::Stand;
    }

    /// Where to draw an entity at that instant: the avatar as predicted, and any other smoothed.
    pub fn pose(&self, id: EntityId, at: Instant) -> Option<Pose> {
        let stay = self.session.stay()?;
        let predicted = (id == stay.avatar()).then(|| self.steering.pose(at, stay)).flatten();
        predicted.or_else(|| Some(stay.smooth_pose(stay.replica().entity(id)?, at)))
    }

    /// Sends what the session has been given.
    pub fn flush(&mut self) {
        let now = Instant::now();
        self.session.flush(now, &mut self.dialer);
        self.dialer.flush(now);
    }
}

fn dial(
    now: Instant,
    door: &Door,
    carrier: Carrier,
    conditions: Conditions,
) -> std::io::Result<(Dialer, Link)> {
    let udp = Udp::towards(door.address)?.impaired(conditions, fastrand::u64(..));
    let mut dialer = Dialer::new(udp, carrier.on(conditions)?);
    dialer.dial(now, door).map(|link| (dialer, link))
}

impl Drop for Client {
    fn drop(&mut self) {
        self.session.leave();
        self.flush();
    }
}
