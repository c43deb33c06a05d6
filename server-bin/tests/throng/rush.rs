//! Many real clients who log in at the same instant, against a realm that has no room for all of them.

use std::time::{Duration, Instant};

use throng_client::{Cache, Credentials, Destination, Event, Login, Server, Session};
use throng_net::transport::{Quic, Transport, Udp};

use crate::process::Folder;

const TICK: Duration = Duration::from_nanos(1_000_000_000 / 30);
const PATIENCE: Duration = Duration::from_secs(180);
const CLIENTS_A_SOCKET: usize = 100;
/// Logins that were accepted closer together than this may have reached the queue in either order.
const SAME_TIME: Duration = Duration::from_secs(3);

struct Guest {
    session: Session,
    accepted: Option<Instant>,
    /// What the latest `queue` event said.
    queue: Option<(u32, Option<u32>)>,
    has_left: bool,
}

impl Guest {
    fn plays(&self) -> bool {
        !self.has_left && self.session.is_playing()
    }

    fn waits(&self) -> Option<u32> {
        self.queue.filter(|_| !self.has_left && !self.session.is_playing()).map(|queue| queue.0)
    }
}

struct Socket {
    quic: Quic<Udp>,
    guests: Vec<Guest>,
}

impl Socket {
    /// Those on a map take a step.
    fn serve(&mut self, cache: &Cache, heading: u16) {
        let Self { quic, guests } = self;
        let now = Instant::now();
        quic.read(now);
        while let Some((link, event)) = quic.poll(now) {
            let guest = guests.iter_mut().find(|guest| guest.session.link() == link);
            guest.into_iter().for_each(|guest| guest.session.handle(now, event.clone()));
        }
        for Guest { session, accepted, queue, has_left } in guests {
            if let Some(Destination::Endpoint(to)) = session.wanted_link(now) {
                let link = quic.connect(now, to.quic.parse().unwrap(), &to.certificates).unwrap();
                session.set_link(now, Ok(link));
            }
            while let Some(event) = session.next_event() {
                match event {
                    Event::Accepted { .. } => _ = accepted.get_or_insert(now),
                    Event::Owner { kind, payload, .. }
                        if session.schema().unwrap().event("queue") == Some(kind) =>
                    {
                        *queue = Some(throng_schema::decode(&payload).unwrap());
                    }
                    Event::Closed(closed) => assert!(*has_left, "{closed}"),
                    _ => {}
                }
            }
            if let Some(hash) = session.wanted_terrain() {
                session.set_terrain(cache.terrain(hash).unwrap());
            }
            session.step(heading, 255);
            session.flush(now, quic);
        }
        quic.advance(now);
        quic.outlet().flush();
    }
}

struct Crowd<'a> {
    fronts: &'a [Server],
    cache: Cache,
    sockets: Vec<Socket>,
    heading: u16,
}

impl<'a> Crowd<'a> {
    fn guests(&self) -> impl Iterator<Item = &Guest> {
        self.sockets.iter().flat_map(|socket| &socket.guests)
    }

    fn log_in(&mut self, count: usize) {
        for (index, first) in (0..count).step_by(CLIENTS_A_SOCKET).enumerate() {
            let mut quic = Quic::client(Udp::towards(self.fronts[0].quic()).unwrap().batched());
            let guests = (first..count.min(first + CLIENTS_A_SOCKET)).map(|number| {
                let (front, now) = (&self.fronts[(index + number) % self.fronts.len()], Instant::now());
                let mut login = Login::new(Credentials::Guest);
                login.map = Some("plaza".into());
                let link = quic.connect(now, front.quic(), front.certificates()).unwrap();
                let session = Session::new(now, link, login).persistent(Duration::ZERO).shallow();
                Guest { session, accepted: None, queue: None, has_left: false }
            });
            let guests = guests.collect();
            self.sockets.push(Socket { quic, guests });
        }
    }

    fn tick(&mut self) {
        self.heading = self.heading.wrapping_add(700);
        let (mut served, (early, others)) = (Instant::now(), self.sockets.split_first_mut().unwrap());
        early.serve(&self.cache, self.heading);
        for socket in others {
            socket.serve(&self.cache, self.heading);
            // The handshakes of the others take this thread seconds, and those who play must not wait for that.
            if served.elapsed() >= TICK {
                served = Instant::now();
                early.serve(&self.cache, self.heading);
            }
        }
    }

    /// Returns the state packets a second that the median of those who played all along got meanwhile.
    #[track_caller]
    fn until(&mut self, mut done: impl FnMut(&Self) -> bool) -> f64 {
        // What has piled up before is not counted.
        self.sockets[0].serve(&self.cache, self.heading);
        let packets = |guest: &Guest| guest.plays().then(|| guest.session.counts().state_packets);
        let (before, began): (Vec<_>, _) = (self.guests().map(packets).collect(), Instant::now());
        let mut next = began;
        while !done(self) {
            assert!(began.elapsed() < PATIENCE, "{} play and {} wait", self.playing(), self.line().len());
            next = (next + TICK).max(Instant::now());
            std::thread::sleep(next.saturating_duration_since(Instant::now()));
            self.tick();
        }
        let got = self.guests().zip(before).filter_map(|(guest, before)| Some(packets(guest)? - before?));
        let mut got: Vec<_> = got.collect();
        got.sort_unstable();
        got.get(got.len() / 2).map_or(0.0, |&packets| packets as f64 / began.elapsed().as_secs_f64())
    }

    fn playing(&self) -> usize {
        self.guests().filter(|guest| guest.plays()).count()
    }

    /// The position and the number of each who waits, in order.
    fn line(&self) -> Vec<(u32, usize)> {
        let mut line: Vec<_> =
            self.guests().enumerate().filter_map(|(at, it)| Some((it.waits()?, at))).collect();
        line.sort_unstable();
        line
    }

    /// Waits until the realm is full, and each of the rest has a position of its own.
    #[track_caller]
    fn settle(&mut self, capacity: usize, waiting: usize, at_least: Duration) -> f64 {
        let began = Instant::now();
        self.until(|crowd| {
            assert!(crowd.playing() <= capacity, "{} play", crowd.playing());
            let is_numbered = || crowd.line().iter().map(|it| it.0).eq(1..=waiting as u32);
            crowd.playing() == capacity && began.elapsed() >= at_least && is_numbered()
        })
    }
}

/// State packets a second of those who play.
#[derive(Debug)]
pub(crate) struct Rates {
    pub(crate) during_the_rush: f64,
    pub(crate) when_full: f64,
}

/// `count` log in at once to a realm whose capacity is a third of that, and where a tenth of the capacity play.
pub(crate) fn rush(fronts: &[Server], count: usize, measured: Duration) -> Rates {
    let mut crowd =
        Crowd { fronts, cache: Cache::new(fronts[0].clone(), None), sockets: Vec::new(), heading: 0 };
    let (capacity, early) = (count / 3, count / 30);
    crowd.log_in(early);
    crowd.settle(early, 0, Duration::ZERO);
    crowd.log_in(count);
    let waiting = early + count - capacity;
    let during_the_rush = crowd.settle(capacity, waiting, measured);
    let when_full = crowd.settle(capacity, waiting, measured);

    let (line, accepted): (_, Vec<_>) =
        (crowd.line(), crowd.guests().map(|it| it.accepted.unwrap()).collect());
    let mut latest = crowd.guests().filter(|it| it.plays()).filter_map(|it| it.accepted).max().unwrap();
    for &(position, guest) in &line {
        assert!(
            accepted[guest] + SAME_TIME >= latest,
            "position {position} came {:?} earlier",
            latest - accepted[guest]
        );
        latest = latest.max(accepted[guest]);
    }

    // Half of those who play leave, in two waves.
    let wave = capacity / 4;
    for called in [wave, 2 * wave] {
        let guests = crowd.sockets.iter_mut().flat_map(|socket| &mut socket.guests);
        for guest in guests.filter(|guest| guest.plays() && guest.queue.is_none()).take(wave) {
            guest.session.leave();
            guest.has_left = true;
        }
        crowd.settle(capacity, waiting - called, Duration::ZERO);
        assert!(
            crowd.line().iter().map(|it| it.1).eq(line[called..].iter().map(|it| it.1)),
            "some entered out of turn"
        );
    }
    crowd.until(|crowd| {
        crowd.guests().filter(|it| it.waits().is_some()).all(|it| it.queue.unwrap().1.is_some())
    });
    Rates { during_the_rush, when_full }
}

/// No capacity is set, so only the gateway's own load can hold the crowd back. `THRONG_TEST_LOGINS` sets its size.
#[test]
#[ignore = "needs both cores"]
fn a_rush_that_would_overload_the_gateway_waits_while_those_inside_keep_their_rate() {
    const EARLY: usize = 100;
    const WINDOW: Duration = Duration::from_secs(2);
    let count = std::env::var("THRONG_TEST_LOGINS").map_or(2500, |count| count.parse().unwrap());
    let folder = Folder::new();
    let realm = folder.serve(&["--shell-threads", "1"]);
    let fronts = &[Server::discover(&realm.url()).unwrap()];
    let mut crowd =
        Crowd { fronts, cache: Cache::new(fronts[0].clone(), None), sockets: Vec::new(), heading: 0 };
    crowd.log_in(EARLY);
    crowd.settle(EARLY, 0, Duration::ZERO);
    crowd.log_in(count);
    // A guest whose handshake or connection ends fails the test as it is served.
    let rates = [(); 20].map(|()| {
        let began = Instant::now();
        let rate = crowd.until(|_| began.elapsed() >= WINDOW);
        println!("{rate:.1} packets a second; {} play, and {} wait", crowd.playing(), crowd.line().len());
        rate
    });
    crowd.until(|crowd| crowd.playing() + crowd.line().len() == EARLY + count);
    assert!(crowd.playing() >= (EARLY + count).min(500), "only {} were let in", crowd.playing());
    let settled = rates[10..].iter().sum::<f64>() / 10.0;
    assert!(rates.iter().all(|&rate| rate >= 25.0) && settled >= 29.0, "{rates:.1?}");
    assert_eq!(realm.metric("throng_net_inputs_lost_total"), 0.0);
    realm.stop("TERM");
}
