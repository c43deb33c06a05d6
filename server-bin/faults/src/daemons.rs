//! Private NATS and PostgreSQL servers, by default on loopback, from the programs that are installed: for
//! `throng cluster` and for tests.

pub mod pgbouncer;

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

pub use libc::{SIGCONT, SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGSTOP, SIGTERM};

/// For a program to start or to stop.
const PATIENCE: Duration = Duration::from_secs(90);
const POLL: Duration = Duration::from_millis(25);

/// A port of 127.0.0.1 that is free just now. It is below those that the system hands out, so that
/// no other program's connection takes it while its server is down.
pub fn free_port() -> io::Result<u16> {
    for _ in 0..1000 {
        let port = 10_000 + u16::from_le_bytes(throng_runtime::random().map_err(io::Error::other)?) % 20_000;
        let address = (Ipv4Addr::LOCALHOST, port);
        if TcpListener::bind(address).is_ok() && std::net::UdpSocket::bind(address).is_ok() {
            return Ok(port);
        }
    }
    Err(io::Error::other("no port is free"))
}

/// 256 random bits, in hex.
pub fn secret() -> io::Result<String> {
    Ok(throng_net::wire::hex(&throng_runtime::random().map_err(io::Error::other)?))
}

/// A new file can be read by its owner alone.
pub fn write_private(path: &Path, text: &str) -> io::Result<()> {
    let mut file = OpenOptions::new().write(true).create(true).truncate(true).mode(0o600).open(path)?;
    io::Write::write_all(&mut file, text.as_bytes())
}

/// Looks in `PATH`, and then where packages put it.
fn find(program: &str, package: &str) -> io::Result<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut versions: Vec<_> = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten().collect();
    versions.sort_by_key(|it| std::cmp::Reverse(it.file_name().to_string_lossy().parse::<u32>().ok()));
    let folders = std::env::split_paths(&path).chain(["/usr/sbin".into()]);
    let mut files = folders.chain(versions.iter().map(|it| it.path().join("bin"))).map(|it| it.join(program));
    files.find(|file| file.is_file()).ok_or_else(|| {
        io::Error::other(format!("{program} is not installed; on Debian: apt-get install {package}"))
    })
}

/// A program that is asked to end when this is dropped.
pub struct Daemon {
    command: Command,
    child: Option<Child>,
    status: Option<ExitStatus>,
    log: PathBuf,
    goodbye: i32,
}

impl Daemon {
    /// Both its outputs are appended to `log`, and the signal `goodbye` stops it. It gets a process
    /// group of its own, so that Ctrl-C does not stop it before those who need it.
    pub fn new(mut command: Command, log: &Path, goodbye: i32) -> io::Result<Self> {
        let file = OpenOptions::new().create(true).append(true).open(log)?;
        command.stdin(Stdio::null()).stdout(file.try_clone()?).stderr(file).process_group(0);
        #[cfg(target_os = "linux")]
        #[expect(unsafe_code)]
        // SAFETY: prctl is async-signal-safe, and touches no memory of ours. It makes the program end
        // with the thread that started it, also after `kill -9`.
        unsafe {
            command.pre_exec(move || {
                libc::prctl(libc::PR_SET_PDEATHSIG, goodbye as libc::c_ulong);
                Ok(())
            });
        }
        Ok(Self { command, child: None, status: None, log: log.into(), goodbye })
    }

    /// Starts it, unless it runs.
    pub fn spawn(&mut self) -> io::Result<()> {
        if !self.is_running() {
            self.child = Some(self.command.spawn().map_err(|error| self.failure(&error.to_string()))?);
            self.status = None;
        }
        Ok(())
    }

    /// Waits until `ready`. If the program ends first, the error quotes its log.
    pub fn wait_until(&mut self, mut ready: impl FnMut() -> bool) -> io::Result<()> {
        let began = Instant::now();
        while !ready() {
            if !self.is_running() || began.elapsed() > PATIENCE {
                return Err(self.failure("it did not start"));
            }
            std::thread::sleep(POLL);
        }
        Ok(())
    }

    fn failure(&self, cause: &str) -> io::Error {
        let log = fs::read_to_string(&self.log).unwrap_or_default();
        let lines: Vec<_> = log.lines().collect();
        let (program, last) = (self.command.get_program(), lines[lines.len().saturating_sub(5)..].join("\n"));
        io::Error::other(format!("{}: {cause}; {} ends:\n{last}", program.display(), self.log.display()))
    }

    /// Whether it has been started, and has not ended.
    pub fn is_running(&mut self) -> bool {
        if let Some(ended) = self.child.as_mut().and_then(|child| child.try_wait().transpose()) {
            (self.child, self.status) = (None, ended.ok());
        }
        self.child.is_some()
    }

    /// How it ended, once [`Daemon::is_running`] has seen that.
    pub fn status(&self) -> Option<ExitStatus> {
        self.status
    }

    /// Its process id.
    pub fn id(&self) -> Option<u32> {
        self.child.as_ref().map(Child::id)
    }

    /// Sends it a signal, if it runs.
    pub fn signal(&self, signal: i32) {
        if let Some(id) = self.id() {
            #[expect(unsafe_code)]
            // SAFETY: kill takes no pointers. The child has not been waited for, so the id is still its own.
            unsafe {
                libc::kill(id.cast_signed(), signal)
            };
        }
    }

    /// Sends it a signal and waits until it has ended. One that takes too long is killed.
    pub fn end(&mut self, signal: i32) {
        self.signal(signal);
        self.signal(libc::SIGCONT);
        let began = Instant::now();
        while self.is_running() {
            if began.elapsed() > PATIENCE {
                self.signal(libc::SIGKILL);
            }
            std::thread::sleep(POLL);
        }
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        self.end(self.goodbye);
    }
}

/// A NATS server.
pub struct Nats {
    /// Its process.
    pub daemon: Daemon,
    /// Its port.
    pub port: u16,
    address: Ipv4Addr,
    password: String,
}

impl Nats {
    /// Keeps its files in `folder`, and asks for a random password.
    pub fn start(folder: &Path) -> io::Result<Self> {
        Self::start_at(folder, Ipv4Addr::LOCALHOST, &secret()?, "")
    }

    /// At this address, with this password, and with further lines in its configuration.
    pub fn start_at(folder: &Path, address: Ipv4Addr, password: &str, lines: &str) -> io::Result<Self> {
        let lines = format!("authorization {{ user: throng, password: '{password}' }}\n{lines}");
        let mut nats = Self::launch(folder, address, &lines)?;
        nats.password = password.into();
        Ok(nats)
    }

    /// With these lines in its configuration.
    pub fn configured(folder: &Path, lines: &str) -> io::Result<Self> {
        Self::launch(folder, Ipv4Addr::LOCALHOST, lines)
    }

    fn launch(folder: &Path, address: Ipv4Addr, lines: &str) -> io::Result<Self> {
        fs::create_dir_all(folder)?;
        let (port, file) = (free_port()?, folder.join("nats.conf"));
        write_private(&file, &format!("listen: {address}:{port}\n{lines}\n"))?;
        let mut command = Command::new(find("nats-server", "nats-server")?);
        command.arg("--config").arg(file);
        let daemon = Daemon::new(command, &folder.join("nats.log"), libc::SIGINT)?;
        let mut nats = Self { daemon, port, address, password: String::new() };
        nats.revive().map(|()| nats)
    }

    /// Starts it again on the same port.
    pub fn revive(&mut self) -> io::Result<()> {
        self.daemon.spawn()?;
        let greets = || TcpStream::connect((self.address, self.port))?.read_exact(&mut [0; 4]);
        self.daemon.wait_until(|| greets().is_ok())
    }

    /// What `--bus` takes.
    pub fn url(&self) -> String {
        format!("nats://throng:{}@{}:{}", self.password, self.address, self.port)
    }
}

/// A PostgreSQL server.
pub struct Postgres {
    /// Its process.
    pub daemon: Daemon,
    /// Its port.
    pub port: u16,
    address: Ipv4Addr,
    password: String,
    data: PathBuf,
    _folder: File,
}

impl Postgres {
    /// Keeps its files in `folder`, and goes on with the database that it finds there.
    pub fn start(folder: &Path) -> io::Result<Self> {
        Self::start_at(folder, Ipv4Addr::LOCALHOST)
    }

    /// Listens at this address. Other machines get in once `data/pg_hba.conf` lets them.
    pub fn start_at(folder: &Path, address: Ipv4Addr) -> io::Result<Self> {
        let initdb = find("initdb", "postgresql")?;
        fs::create_dir_all(folder)?;
        let password_file = folder.join("password");
        if !password_file.exists() {
            write_private(&password_file, &secret()?)?;
        }
        let user = unprivileged(folder, &password_file)?;
        let folder = folder.canonicalize()?;
        // The other user may not be let through root's folders, so it is handed this one open.
        let opened = File::open(&folder)?;
        let handed = user.filter(|_| cfg!(target_os = "linux")).map(|_| opened.as_raw_fd());
        let seen = handed.map_or(folder.clone(), |handed| format!("/proc/self/fd/{handed}").into());
        let command = |program: &Path| {
            let mut command = Command::new(program);
            command.current_dir("/").env_remove("PGDATA").env("LC_ALL", "C");
            user.inspect(|&(user, group)| _ = command.uid(user).gid(group));
            if let Some(handed) = handed {
                #[expect(unsafe_code)]
                // SAFETY: fcntl is async-signal-safe, and the descriptor stays open as long as the command.
                unsafe {
                    command.pre_exec(move || {
                        libc::fcntl(handed, libc::F_SETFD, 0);
                        Ok(())
                    });
                }
            }
            command
        };
        let (data, log) = (folder.join("data"), folder.join("postgres.log"));
        if !data.exists() {
            // Under another name, so that an interrupted start leaves nothing that looks finished.
            let fresh = folder.join("fresh");
            let _ = fs::remove_dir_all(&fresh);
            let output = command(&initdb)
                .args([
                    "--username=throng",
                    "--auth=scram-sha-256",
                    "--encoding=UTF8",
                    "--no-sync",
                    "--pwfile",
                ])
                .args([seen.join("password"), seen.join("fresh")])
                .output()?;
            if !output.status.success() {
                return Err(io::Error::other(String::from_utf8_lossy(&output.stderr).trim().to_owned()));
            }
            fs::rename(fresh, &data)?;
        }
        let port = free_port()?;
        let mut server = command(&initdb.canonicalize()?.with_file_name("postgres"));
        server.arg("-D").arg(seen.join("data")).args([
            "-h",
            &address.to_string(),
            "-p",
            &port.to_string(),
            "-k",
            "",
        ]);
        let (daemon, password) =
            (Daemon::new(server, &log, libc::SIGINT)?, fs::read_to_string(password_file)?);
        let mut postgres = Self { daemon, port, address, password, data, _folder: opened };
        postgres.revive().map(|()| postgres)
    }

    /// Starts it again on the same port.
    pub fn revive(&mut self) -> io::Result<()> {
        self.daemon.spawn()?;
        let id = self.daemon.id().unwrap_or_default().to_string();
        self.daemon.wait_until(|| {
            let status = File::open(self.data.join("postmaster.pid")).and_then(io::read_to_string);
            status.is_ok_and(|it| it.lines().next() == Some(&id) && it.trim_end().ends_with("ready"))
        })
    }

    /// What `--store` takes.
    pub fn url(&self) -> String {
        format!("postgres://throng:{}@{}:{}/postgres?sslmode=disable", self.password, self.address, self.port)
    }
}

/// PostgreSQL refuses to run as root. So for root, this gives the files to another user, and names that one.
fn unprivileged(folder: &Path, file: &Path) -> io::Result<Option<(u32, u32)>> {
    #[expect(unsafe_code)]
    // SAFETY: geteuid takes nothing and cannot fail.
    if unsafe { libc::geteuid() } != 0 {
        return Ok(None);
    }
    let users = fs::read_to_string("/etc/passwd")?;
    let ids = |name: &str| {
        let mut fields =
            users.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'))?.split(':');
        Some((fields.nth(1)?.parse().ok()?, fields.next()?.parse().ok()?))
    };
    let found = ids("postgres").or_else(|| ids("nobody"));
    let (user, group) =
        found.ok_or_else(|| io::Error::other("there is no user postgres or nobody to run as"))?;
    for path in [folder, file] {
        std::os::unix::fs::chown(path, Some(user), Some(group))?;
    }
    Ok(Some((user, group)))
}
