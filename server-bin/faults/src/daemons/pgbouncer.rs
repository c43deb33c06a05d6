//! A PgBouncer before one of our PostgreSQL servers.

use super::*;

pub struct PgBouncer {
    _daemon: Daemon,
    _folder: tempfile::TempDir,
    /// What `--store` takes.
    pub url: String,
}

impl PgBouncer {
    /// With its default settings, but for these lines.
    pub fn start(postgres: &Postgres, lines: &str) -> io::Result<Self> {
        let (folder, port) = (tempfile::tempdir()?, free_port()?);
        let [users, settings, log] = ["users", "pgbouncer.ini", "log"].map(|name| folder.path().join(name));
        write_private(&users, &format!("\"throng\" \"{}\"\n", postgres.password))?;
        let text = format!(
            "[databases]\npostgres = host=127.0.0.1 port={}\n[pgbouncer]\nlisten_addr = 127.0.0.1\n\
             listen_port = {port}\nunix_socket_dir =\nauth_file = {}\n{lines}\n",
            postgres.port,
            users.display()
        );
        fs::write(&settings, text)?;
        let mut command = Command::new(find("pgbouncer", "pgbouncer")?);
        command.arg(settings);
        if let Some((user, group)) = unprivileged(folder.path(), &users)? {
            command.uid(user).gid(group);
        }
        let mut daemon = Daemon::new(command, &log, SIGTERM)?;
        daemon.spawn()?;
        daemon.wait_until(|| TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_ok())?;
        let url = postgres.url().replace(&format!(":{}/", postgres.port), &format!(":{port}/"));
        Ok(Self { _daemon: daemon, _folder: folder, url })
    }
}
