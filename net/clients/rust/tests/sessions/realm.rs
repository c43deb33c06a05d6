//! The game behind a real shell and a real HTTP port, on loopback.

use std::{
    collections::HashMap,
    io::{BufRead, BufReader, Write},
    net::{SocketAddr, TcpListener, TcpStream},
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use throng_client::{Client, Credentials, Login, Options, Server};
use throng_net::{
    Certificates,
    shell::{Shell, ShellHandle, ShellOptions},
    wire::{Discovery, Endpoint, hex},
};

use crate::{
    game::{self, Game, TERRAIN},
    stage::{TICK, address},
};

/// A thread that is told to stop, and waited for, when this is dropped.
pub(crate) struct Worker(Arc<AtomicBool>, Option<JoinHandle<()>>);

impl Worker {
    pub(crate) fn repeat(mut work: impl FnMut() + Send + 'static) -> Self {
        let stop = Arc::new(AtomicBool::new(false));
        let stopped = stop.clone();
        let thread = thread::spawn(move || {
            while !stopped.load(SeqCst) {
                work();
            }
        });
        Self(stop, Some(thread))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.0.store(true, SeqCst);
        assert!(self.1.take().unwrap().join().is_ok() || thread::panicking());
    }
}

/// Serves fixed pages.
pub(crate) struct Http {
    pub(crate) url: String,
    /// The paths that were asked for.
    requests: Arc<Mutex<Vec<String>>>,
    pages: Arc<Mutex<HashMap<String, Vec<u8>>>>,
    _worker: Worker,
}

impl Http {
    pub(crate) fn of_realm(quic: SocketAddr, certificates: &[[u8; 32]]) -> Self {
        let listener = TcpListener::bind(address(0)).unwrap();
        listener.set_nonblocking(true).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (pages, requests) = (Arc::<Mutex<HashMap<_, _>>>::default(), Arc::<Mutex<Vec<_>>>::default());
        let (served, counted) = (pages.clone(), requests.clone());
        let worker = Worker::repeat(move || match listener.accept() {
            Ok((stream, _)) => answer(stream, &served, &counted),
            Err(_) => thread::sleep(Duration::from_millis(5)),
        });
        let http = Self { url, requests, pages, _worker: worker };
        http.announce(quic, certificates);
        http.put(&format!("/terrain/{}", hex(&TERRAIN.hash())), TERRAIN.to_bytes());
        http
    }

    pub(crate) fn announce(&self, quic: SocketAddr, certificates: &[[u8; 32]]) {
        let discovery = Discovery::new(&Endpoint::new(quic, certificates.to_vec()));
        self.put("/realm", serde_json::to_vec(&discovery).unwrap());
    }

    pub(crate) fn put(&self, path: &str, body: impl Into<Vec<u8>>) {
        self.pages.lock().unwrap().insert(path.to_owned(), body.into());
    }

    pub(crate) fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }

    pub(crate) fn discover(&self) -> Server {
        Server::discover(&self.url).unwrap()
    }
}

fn answer(mut stream: TcpStream, pages: &Mutex<HashMap<String, Vec<u8>>>, requests: &Mutex<Vec<String>>) {
    stream.set_nonblocking(false).unwrap();
    // A browser opens connections that it may never use.
    stream.set_read_timeout(Some(Duration::from_secs(5))).unwrap();
    let head = Vec::from_iter(
        BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()),
    );
    let Some(path) = head.first().and_then(|line| line.split(' ').nth(1)) else { return };
    requests.lock().unwrap().push(path.to_owned());
    let page = pages.lock().unwrap().get(path).cloned();
    let (status, body) = page.map_or(("404 Not Found", Vec::new()), |body| ("200 OK", body));
    let head = format!("HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n", body.len());
    let _ = stream.write_all(&[head.as_bytes(), &body].concat());
}

pub(crate) struct Realm {
    pub(crate) game: Arc<Mutex<Game>>,
    pub(crate) shell: Option<Shell>,
    pub(crate) handle: ShellHandle,
    pub(crate) http: Http,
    pub(crate) server: Server,
    _ticker: Worker,
}

impl Realm {
    pub(crate) fn start(configure: impl FnOnce(&mut ShellOptions)) -> Self {
        Self::with(&Certificates::generate().unwrap(), 10, configure)
    }

    pub(crate) fn with(
        certificates: &Certificates,
        crowd: u64,
        configure: impl FnOnce(&mut ShellOptions),
    ) -> Self {
        let mut options = ShellOptions::new(address(0));
        configure(&mut options);
        let (reports, mailbox) = std::sync::mpsc::channel();
        let shell =
            Shell::start(&options, certificates, game::schema(), move |batch| drop(reports.send(batch)))
                .unwrap();
        let game = Arc::new(Mutex::new(Game::new(crowd)));
        let (ticked, handle) = (game.clone(), shell.handle());
        handle.order(game.lock().unwrap().open());
        let ticker = Worker::repeat(move || {
            thread::sleep(TICK);
            let mut game = ticked.lock().unwrap();
            mailbox
                .try_iter()
                .flatten()
                .flat_map(|report| game.hear(report))
                .for_each(|order| handle.order(order));
            handle.order(game.advance());
        });
        let http = Http::of_realm(shell.local_addr(), &certificates.hashes());
        Self {
            game,
            handle: shell.handle(),
            shell: Some(shell),
            server: http.discover(),
            http,
            _ticker: ticker,
        }
    }
}

/// One that does not reconnect.
pub(crate) fn guest(server: &Server) -> Client {
    persistent(server, Duration::ZERO)
}

pub(crate) fn persistent(server: &Server, patience: Duration) -> Client {
    let mut options = Options::default();
    (options.cache, options.reconnect) = (None, patience);
    Client::with_options(server, Login::new(Credentials::Guest), options).unwrap()
}

/// Plays a frame of every client, with a step, until `done`. The deadline is for a loaded machine.
#[track_caller]
pub(crate) fn play(clients: &mut [Client], mut done: impl FnMut(&mut [Client]) -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !done(clients) {
        assert!(
            Instant::now() < deadline,
            "{:?}",
            Vec::from_iter(clients.iter_mut().map(|it| it.session().closed().cloned()))
        );
        for client in &mut *clients {
            client.poll().unwrap();
            client.session().step(0, 10);
            client.flush();
        }
        thread::sleep(TICK / 2);
    }
}
