//! `throng cluster` and `throng move-store`.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use throng_client::{Client, Credentials, Login, Options, Server};
use throng_faults::daemons::{Daemon, Postgres, SIGINT, SIGKILL};
use throng_schema::movement::{FOOTING, Footing};

use super::harness::get;
use super::stopping::enter;
use crate::play::{HUNT, LOOK, assert_a_dog_died, assert_back_as_it_left, walk};
use crate::process::{Folder, Player, binary, is_alive, kill, wait_for};

const NOBODY: u32 = 65_534;

struct Local {
    daemon: Daemon,
    url: String,
    ready: Value,
    /// With NATS and PostgreSQL.
    children: Vec<u32>,
}

impl Local {
    fn start(folder: &Folder, program: &Path, user: Option<u32>) -> Self {
        Self::start_with(folder, program, user, &[])
    }

    fn start_with(folder: &Folder, program: &Path, user: Option<u32>, args: &[&str]) -> Self {
        let (mut command, log) = (Command::new("env"), folder.path("cluster.log"));
        command.arg("--default-signal=HUP").arg(program).env("THRONG_HOST__SAVE_SECONDS", "3600");
        command.args(["cluster", "--json", "--http", "127.0.0.1:0"]).args(args).current_dir(folder.path(""));
        user.inspect(|&user| _ = command.uid(user).gid(user));
        fs::write(&log, "").unwrap();
        let mut daemon = Daemon::new(command, &log, SIGINT).unwrap();
        daemon.spawn().unwrap();
        let ready = || {
            fs::read_to_string(&log)
                .unwrap()
                .lines()
                .find_map(|line| serde_json::from_str::<Value>(line).ok())
        };
        daemon.wait_until(|| ready().is_some()).unwrap();
        let parent = format!(" {} ", daemon.id().unwrap());
        let stats = fs::read_dir("/proc")
            .unwrap()
            .filter_map(|it| fs::read_to_string(it.ok()?.path().join("stat")).ok());
        let children = stats
            .filter(|stat| stat.rsplit_once(") ").is_some_and(|(_, rest)| rest[1..].starts_with(&parent)));
        let children = children.map(|stat| stat.split(' ').next().unwrap().parse().unwrap()).collect();
        let ready = ready().unwrap();
        Self { daemon, url: format!("http://{}", ready["http"].as_str().unwrap()), ready, children }
    }

    fn bots(&self, folder: &Folder, args: &str) -> Value {
        folder.json(&["bots", "--server", &self.url].into_iter().chain(args.split(' ')).collect::<Vec<_>>())
    }
}

#[test]
#[ignore = "needs nats-server and PostgreSQL"]
fn a_cluster_with_an_identity_provider_admits_no_guests() {
    let folder = Folder::new();
    let key = format!(r#"{{"kty": "OKP", "crv": "Ed25519", "x": "{}"}}"#, "A".repeat(43));
    folder.write("keys.json", format!(r#"{{"keys": [{key}]}}"#));
    let settings = ["account.jwt_issuer=id", "account.jwt_audience=game", "account.jwt_keys=keys.json"];
    let local = Local::start_with(&folder, &binary(), None, &settings.map(|it| ["--set", it]).concat());
    let (server, mut options) = (Server::discover(&local.url).unwrap(), Options::default());
    options.cache = None;
    let mut guest = Player(Client::with_options(&server, Login::new(Credentials::Guest), options).unwrap());
    assert!(guest.closed().to_string().contains("no guests"));
}

#[test]
#[ignore = "needs nats-server and PostgreSQL"]
fn one_command_runs_a_cluster_that_keeps_its_realm_and_leaves_nothing_running() {
    let (folder, program) = (Folder::new(), &binary());
    // As root's home is, which PostgreSQL's user cannot enter.
    fs::set_permissions(folder.path(""), fs::Permissions::from_mode(0o700)).unwrap();
    let mut local = Local::start(&folder, program, None);
    assert_eq!(local.children.len(), 11);
    assert!(folder.failure(&["cluster", "--http", "127.0.0.1:0"]).contains("another cluster is using it"));
    assert_eq!(folder.path("throng-cluster/cluster.env").metadata().unwrap().mode() & 0o777, 0o600);
    let hunt = local.bots(&folder, HUNT);
    assert_a_dog_died(&hunt);
    local.daemon.end(SIGINT);
    assert!(fs::read_to_string(folder.path("cluster.log")).unwrap().trim_end().ends_with("stopped"));
    assert!(!local.children.iter().any(is_alive));

    let mut local = Local::start(&folder, program, None);
    let store = &local.ready["processes"][0];
    kill("KILL", &store["pid"]);
    wait_for(|| {
        fs::read_to_string(folder.path("cluster.log")).unwrap().contains("started again").then_some(())
    });
    wait_for(|| get(&format!("http://{}/readyz", store["http"].as_str().unwrap())).filter(|it| it.0 == 200));
    // A login that is sent to the dead store is refused, so all must have forgotten it.
    for process in local.ready["processes"].as_array().unwrap() {
        let metrics = format!("http://{}/metrics", process["http"].as_str().unwrap());
        wait_for(|| get(&metrics).filter(|it| it.1.contains("\nthrong_nodes 9\n")));
    }
    assert_back_as_it_left(&hunt, &local.bots(&folder, LOOK));
    let admin = ["admin", "--server", &local.url, "--token-file", "throng-cluster/admin.token", "nodes"];
    assert!(folder.output(&admin).contains("host-3"));
    local.daemon.end(SIGKILL);
    wait_for(|| (!local.children.iter().any(is_alive)).then_some(()));
}

#[test]
#[ignore = "needs nats-server and PostgreSQL"]
fn a_cluster_says_why_a_process_keeps_dying_and_saves_everyone_on_a_hangup() {
    let (folder, program) = (Folder::new(), &binary());
    let mut local = Local::start(&folder, program, None);
    let (id, log) = (local.daemon.id().unwrap(), || fs::read_to_string(folder.path("cluster.log")).unwrap());
    let mut ann = enter(&local.url, true);
    let place = walk(&mut ann);

    let hub = local.ready["processes"].as_array().unwrap().iter().find(|it| it["name"] == "hub-2").unwrap();
    // Paused, so that the port is taken before the hub is started again.
    kill("STOP", id);
    kill("KILL", &hub["pid"]);
    let port = ann.until(|_| std::net::TcpListener::bind(hub["http"].as_str().unwrap()).ok());
    kill("CONT", id);
    let told = ann.until(|_| Some(log()).filter(|log| log.contains("error: cannot listen for HTTP")));
    assert!(told.contains("hub-2 ended, and was started again: signal: 9"), "{told}");
    assert!(told.contains("exit status: 1; see throng-cluster/hub-2.log"), "{told}");
    drop(port);
    ann.until(|_| get(&format!("http://{}/readyz", hub["http"].as_str().unwrap())).filter(|it| it.0 == 200));

    // To its whole group, as a terminal sends it.
    kill("HUP", format!("-{id}"));
    wait_for(|| (!local.daemon.is_running()).then_some(()));
    assert!(local.daemon.status().unwrap().success() && !local.children.iter().any(is_alive), "{}", log());
    let local = Local::start(&folder, program, None);
    assert_eq!(enter(&local.url, false).own::<Footing>(FOOTING).unwrap().position, place);
}

#[test]
#[ignore = "needs nats-server and PostgreSQL"]
fn an_ordinary_user_can_run_a_cluster() {
    let folder = Folder::new();
    let user = (folder.path("").metadata().unwrap().uid() == 0).then_some(NOBODY);
    chown(folder.path(""), user, user).unwrap();
    // That user may not be let into the build's folder.
    fs::copy(binary(), folder.path("throng")).unwrap();
    let mut local = Local::start(&folder, &folder.path("throng"), user);
    assert_eq!(local.bots(&folder, "--script roam --seconds 0")["connected"], 1);
    local.daemon.end(SIGINT);
    assert!(!local.children.iter().any(is_alive));
}

#[test]
#[ignore = "needs nats-server and PostgreSQL"]
fn a_cluster_that_cannot_start_says_why() {
    let message =
        Folder::new().failure(&["cluster", "--http", "127.0.0.1:0", "--set", "host.save_seconds=0"]);
    assert!(message.contains("--set host.save_seconds: 0 is not from 1"), "{message}");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_hero_goes_on_after_the_realm_has_moved_to_postgres() {
    let folder = Folder::new();
    let postgres = Postgres::start(&folder.path("postgres")).unwrap();
    let (realm, url) = (folder.serve(&[]), postgres.url());
    let hunt = realm.bots(HUNT);
    assert_a_dog_died(&hunt);
    assert!(folder.failure(&["move-store", "--to", &url]).contains("another server is using it"));
    realm.stop("TERM");
    assert_eq!(folder.json(&["move-store", "--to", &url])["rows"]["characters"], 1);
    assert!(folder.failure(&["move-store", "--to", &url]).contains("already holds a realm"));
    fs::remove_dir_all(folder.path("throng-data")).unwrap();
    assert_back_as_it_left(&hunt, &folder.serve(&["--store", &url]).bots(LOOK));
}
