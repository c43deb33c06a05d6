//! A client with no manners: it sends whatever it is given, and keeps every byte that it gets.

use std::time::Instant;

use throng_client::{Closed, Credentials, Login, Server, Session};
use throng_net::transport::{Link, LinkEvent, Quic, Transport, Udp};
use throng_net::wire::{Endpoint, ToServer, frame};

use crate::process::wait_for;

pub(crate) struct Bare {
    quic: Quic<Udp>,
    link: Link,
    /// It reads what comes, but sends only in [`Bare::until`].
    pub(crate) session: Session,
    /// The stream, and then the datagrams, after decryption.
    pub(crate) heard: [Vec<u8>; 2],
}

impl Bare {
    /// Sends the first packet of a handshake.
    pub(crate) fn knock(to: &Endpoint, credentials: Credentials) -> Self {
        let (address, now) = (to.quic.parse().unwrap(), Instant::now());
        let mut quic = Quic::client(Udp::towards(address).unwrap());
        let link = quic.connect(now, address, &to.certificates).unwrap();
        quic.outlet().flush();
        Self {
            quic,
            link,
            session: Session::new(now, link, Login::new(credentials)),
            heard: Default::default(),
        }
    }

    pub(crate) fn door(url: &str) -> Endpoint {
        let server = Server::discover(url).unwrap();
        Endpoint::new(server.quic(), server.certificates().to_vec())
    }

    #[track_caller]
    pub(crate) fn enter(to: &Endpoint, credentials: Credentials) -> Self {
        let mut bare = Self::knock(to, credentials);
        bare.until(|bare| {
            assert_eq!(bare.session.closed(), None);
            bare.session.own_value("purse.gold")
        });
        bare
    }

    pub(crate) fn listen(&mut self) {
        let now = Instant::now();
        self.quic.pump(now);
        while let Some((_, event)) = self.quic.poll(now) {
            match &event {
                LinkEvent::Stream(bytes) => self.heard[0].extend_from_slice(bytes),
                LinkEvent::Datagram(bytes) => self.heard[1].extend_from_slice(bytes),
                _ => {}
            }
            self.session.handle(now, event);
        }
    }

    /// Behaves as a client should, until something has happened.
    #[track_caller]
    pub(crate) fn until<T>(&mut self, mut happened: impl FnMut(&mut Self) -> Option<T>) -> T {
        wait_for(|| {
            self.listen();
            self.session.flush(Instant::now(), &mut self.quic);
            self.quic.outlet().flush();
            happened(self)
        })
    }

    #[track_caller]
    pub(crate) fn closed(&mut self) -> Closed {
        self.until(|bare| bare.session.closed().cloned())
    }

    /// Sends without reading, and drops what the stream does not take.
    pub(crate) fn send(&mut self, messages: &[ToServer], datagram: Option<&[u8]>) {
        let mut bytes = Vec::new();
        messages.iter().for_each(|message| frame(message, &mut bytes));
        self.quic.write(self.link, &bytes);
        self.quic.transmit(Instant::now(), self.link, datagram);
        self.quic.outlet().flush();
    }

    pub(crate) fn has_heard(&self, bytes: &[u8]) -> bool {
        self.heard.iter().any(|heard| heard.windows(bytes.len()).any(|window| window == bytes))
    }
}
