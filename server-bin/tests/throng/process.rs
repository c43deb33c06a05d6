//! Starts `throng` processes, and plays on them.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde_json::Value;
use tempfile::TempDir;
use throng_client::{Client, Closed, Credentials, Login, Options, Server};

/// Generous, since other tests and builds share the machine.
const PATIENCE: Duration = Duration::from_secs(120);
pub(crate) const ANY_PORTS: [&str; 4] = ["--quic", "127.0.0.1:0", "--http", "127.0.0.1:0"];

/// `THRONG` names another build, such as the release for tests of load.
pub(crate) fn binary() -> PathBuf {
    std::env::var_os("THRONG").unwrap_or(env!("CARGO_BIN_EXE_throng").into()).into()
}

#[track_caller]
pub(crate) fn wait_for<T>(mut happened: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(value) = happened() {
            return value;
        }
        assert!(began.elapsed() < PATIENCE, "it did not happen within {PATIENCE:?}");
        std::thread::sleep(Duration::from_millis(15));
    }
}

/// How many bots of a report have killed a dog. One may have two, if another finished a dog that it hit first.
pub(crate) fn hunters(report: &Value) -> usize {
    report["bots"].as_array().unwrap().iter().filter(|bot| bot["kills"].as_u64() > Some(0)).count()
}

/// An empty working folder.
pub(crate) struct Folder(TempDir);

impl Folder {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    /// Copies the stock game into `game/`.
    pub(crate) fn with_game(self) -> Self {
        throng_assets::files().iter().for_each(|(name, bytes)| self.write(&format!("game/{name}"), bytes));
        self
    }

    pub(crate) fn throng(&self, args: &[&str]) -> Command {
        self.command(&binary(), args)
    }

    pub(crate) fn command(&self, program: &Path, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command
            .args(args)
            .current_dir(&self.0)
            .env("THRONG_CACHE", self.path("cache"))
            .env_remove("THRONG_LOG");
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    #[track_caller]
    pub(crate) fn output(&self, args: &[&str]) -> String {
        let output = self.throng(args).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    pub(crate) fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.output(&[args, &["--json"]].concat())).unwrap()
    }

    /// The message of a command that must fail without a panic, and print nothing on standard output.
    #[track_caller]
    pub(crate) fn failure(&self, args: &[&str]) -> String {
        let mut child = Running(self.throng(args).spawn().unwrap());
        let mut printed = String::new();
        BufReader::new(child.0.stdout.take().unwrap()).read_line(&mut printed).unwrap();
        assert_eq!(printed, "");
        let message = std::io::read_to_string(child.0.stderr.take().unwrap()).unwrap();
        assert!(matches!(child.0.wait().unwrap().code(), Some(1 | 2)), "{message}");
        message
    }

    #[track_caller]
    pub(crate) fn serve(&self, args: &[&str]) -> Realm<'_> {
        self.start(&[&["serve", "--json"], &ANY_PORTS[..], args].concat())
    }

    /// Any command that prints its addresses and then serves.
    #[track_caller]
    pub(crate) fn start(&self, args: &[&str]) -> Realm<'_> {
        self.launch(self.throng(args))
    }

    #[track_caller]
    pub(crate) fn launch(&self, mut command: Command) -> Realm<'_> {
        let (_, log) = tempfile::NamedTempFile::new_in(&self.0).unwrap().keep().unwrap();
        let mut child = Running(command.stderr(File::create(&log).unwrap()).spawn().unwrap());
        let mut line = String::new();
        BufReader::new(child.0.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let ready: Value =
            serde_json::from_str(&line).unwrap_or_else(|_| panic!("{:?}", fs::read_to_string(&log)));
        let [quic, http] = ["quic", "http"].map(|key| ready[key].as_str().unwrap().to_owned());
        Realm { folder: self, child, log, quic, http }
    }
}

/// Killed when dropped, so that a failed test leaves no process.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Dropping it is `kill -9`.
pub(crate) struct Realm<'a> {
    folder: &'a Folder,
    child: Running,
    log: PathBuf,
    pub(crate) quic: String,
    pub(crate) http: String,
}

impl Realm<'_> {
    pub(crate) fn id(&self) -> u32 {
        self.child.0.id()
    }

    pub(crate) fn url(&self) -> String {
        format!("http://{}", self.http)
    }

    pub(crate) fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    pub(crate) fn get(&self, path: &str) -> (u16, Vec<u8>) {
        let agent = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().new_agent();
        let mut response = agent.get(self.url() + path).call().unwrap();
        (response.status().as_u16(), response.body_mut().read_to_vec().unwrap())
    }

    #[track_caller]
    pub(crate) fn metric(&self, name: &str) -> f64 {
        let text = String::from_utf8(self.get("/metrics").1).unwrap();
        let value = text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' '));
        value.unwrap_or_else(|| panic!("no {name} in {text}")).parse().unwrap()
    }

    /// `args` are split at spaces.
    #[track_caller]
    pub(crate) fn bots(&self, args: &str) -> Value {
        let url = self.url();
        self.folder.json(&["bots", "--server", &url].into_iter().chain(args.split(' ')).collect::<Vec<_>>())
    }

    pub(crate) fn connect(&self, credentials: Credentials) -> Player {
        let server = Server::discover(&self.url()).unwrap();
        let mut options = Options::default();
        (options.cache, options.reconnect) = (None, Duration::ZERO);
        Player(Client::with_options(&server, Login::new(credentials), options).unwrap())
    }

    #[track_caller]
    pub(crate) fn enter(&self, credentials: Credentials) -> Player {
        let mut player = self.connect(credentials);
        player.until(|player| {
            assert_eq!(player.0.session().closed(), None);
            player.own::<i64>("purse.gold").and(player.0.session().stay()?.terrain().map(drop))
        });
        player
    }

    /// Sends the signal, and waits for the end.
    #[track_caller]
    pub(crate) fn end(&mut self, signal: &str) -> ExitStatus {
        kill(signal, self.id());
        wait_for(|| self.child.0.try_wait().unwrap())
    }

    /// Sends the signal, expects a clean exit with nothing more on standard output, and returns the log.
    #[track_caller]
    pub(crate) fn stop(mut self, signal: &str) -> String {
        let status = self.end(signal);
        let log = fs::read_to_string(&self.log).unwrap();
        assert!(status.success() && !log.contains("ERROR") && !log.contains("panicked"), "{status}: {log}");
        assert_eq!(std::io::read_to_string(self.child.0.stdout.take().unwrap()).unwrap(), "");
        log
    }
}

pub(crate) struct Player(pub(crate) Client);

impl Player {
    #[track_caller]
    pub(crate) fn until<T>(&mut self, mut happened: impl FnMut(&mut Self) -> Option<T>) -> T {
        wait_for(|| {
            self.0.poll().unwrap();
            let outcome = happened(self);
            self.0.flush();
            outcome
        })
    }

    #[track_caller]
    pub(crate) fn closed(&mut self) -> Closed {
        self.until(|player| player.0.session().closed().cloned())
    }

    pub(crate) fn own<T: DeserializeOwned>(&mut self, name: &str) -> Option<T> {
        let session = self.0.session();
        session.stay()?.replica().own(session.schema()?.field(name).unwrap())
    }
}

/// A negative id names a process group.
#[track_caller]
pub(crate) fn kill(signal: &str, process: impl std::fmt::Display) {
    assert!(
        Command::new("sh").args(["-c", &format!("kill -{signal} {process}")]).status().unwrap().success()
    );
}

#[cfg(target_os = "linux")]
pub(crate) fn is_alive(process: &u32) -> bool {
    fs::read_to_string(format!("/proc/{process}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

/// What a process's living threads have used.
#[cfg(target_os = "linux")]
pub(crate) fn cpu_time(process: u32) -> Duration {
    let threads = fs::read_dir(format!("/proc/{process}/task")).unwrap().flatten();
    let stats = threads.filter_map(|thread| fs::read_to_string(thread.path().join("schedstat")).ok());
    let nanos = stats.map(|stat| stat.split(' ').next().unwrap().parse::<u64>().unwrap()).sum();
    assert!(nanos > 0, "this kernel keeps no such figures");
    Duration::from_nanos(nanos)
}

pub(crate) fn local_role() -> String {
    let (_, bytes) = throng_assets::files().into_iter().find(|file| file.0 == "roles/local.toml").unwrap();
    String::from_utf8(bytes.into()).unwrap()
}

pub(crate) fn shared_mesh(name: &str) -> String {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/maps").join(name);
    assert!(path.is_file(), "{} is missing", path.display());
    path.display().to_string()
}
