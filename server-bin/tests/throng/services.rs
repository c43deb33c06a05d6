//! A studio's own service and module, through the public API alone, and how a process is run.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use throng_client::Credentials;
use throng_realm::{Address, BusError, Call, Module, Realm, Role, Routes, Services, Stage, message};
use throng_sim::{Assets, Game, Plugins};

use crate::process::{ANY_PORTS, Folder, local_role, wait_for};

const COUNTER: Address = Address::single("counter");
const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Serialize, Deserialize)]
struct Add(u8);
message!("counter.add": Add => u8);

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Counter {
    from: u8,
}

impl Module for Counter {
    fn routes(routes: &mut Routes<Self>) {
        routes.serve(|this, cx, caller, Add(more)| {
            this.from = this.from.checked_add(more).expect("a flaw in a service");
            cx.answer(caller, this.from);
        });
    }
}

#[derive(Serialize, Deserialize)]
struct Greet;
message!("greeter.greet": Greet => String);

#[derive(Clone, Deserialize)]
struct Greeter {
    word: String,
}

impl Module for Greeter {
    fn routes(routes: &mut Routes<Self>) {
        routes.serve(|_, cx, caller, Greet| {
            cx.call(COUNTER, Add(1), PATIENCE, |this, cx, count| {
                cx.answer(caller, format!("{} {count:?} from {}", this.word, cx.address().kind()));
            });
        });
    }
}

fn services() -> Services {
    Services::stock().module("greeter", Greeter::clone).service("counter", |setup, counter: Counter| {
        setup.single(Stage::Lobby, move |service| Ok(service.with(counter.clone())));
        Ok(())
    })
}

fn role(tables: &str) -> Role {
    let mut role = Role::parse("studio.toml", (local_role() + tables).as_bytes()).unwrap();
    role.set("a test", "gateway.listen", "127.0.0.1:0");
    role
}

fn start(folder: &Folder, role: &Role) -> Realm {
    let game = Game::load(Plugins::stock(), Assets::from_files(throng_assets::files())).unwrap();
    Realm::start_with(&services(), game, role, &folder.path("data")).unwrap()
}

fn block_on<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(future)
}

fn call<C: Call>(realm: &Realm, to: Address, call: C) -> Result<C::Answer, BusError> {
    block_on(realm.monitor().call(to, call, PATIENCE))
}

#[test]
fn a_role_runs_a_studios_service_and_puts_its_module_into_a_stock_one() {
    let folder = Folder::new();
    let mut role =
        role("[services.counter]\nfrom = 10\n[services.account.modules.greeter]\nword = 'hello'\n");
    role.set("a test", "account.modules.greeter.word", "hail");
    let realm = start(&folder, &role);
    assert_eq!(call(&realm, Address::any("account"), Greet).unwrap(), "hail Ok(11) from account");
    assert!(
        realm.monitor().prometheus().contains(r#"throng_service_frame_seconds_count{service="counter"}"#)
    );
    realm.stop().unwrap();
}

#[test]
fn a_mistake_in_a_studios_settings_names_its_line() {
    let line = local_role().lines().count() + 2;
    for (tables, cause) in [
        ("[services.counter]\nform = 1", "unknown field `form`"),
        ("\n[services.host.modules.greeter]", "missing field `word`"),
        ("\n[services.host.modules.greater]", "there is no module `greater`; this build has greeter"),
    ] {
        let error = services().check(&role(tables)).unwrap_err().to_string();
        assert!(error.starts_with(&format!("studio.toml:{line}: {cause}")), "{error}");
    }
}

#[test]
fn a_service_that_panics_starts_afresh_and_one_that_keeps_panicking_stops_the_process() {
    let folder = Folder::new();
    let realm = start(&folder, &role("[services.counter]\nfrom = 10\n"));
    for _ in 0..6 {
        assert_eq!(wait_for(|| call(&realm, COUNTER, Add(1)).ok()), 11);
        assert_eq!(call(&realm, COUNTER, Add(255)), Err(BusError::Absent));
    }
    block_on(realm.monitor().death());
    assert!(realm.monitor().prometheus().contains("\nthrong_service_restarts_total 5\n"));
    assert_eq!(
        realm.stop().unwrap_err().to_string(),
        "the service counter keeps failing: a flaw in a service"
    );
}

#[test]
fn a_flag_overrides_the_environment_which_overrides_the_role() {
    let folder = Folder::new();
    let complaint = |variable: &str, flags: &[&str]| {
        let mut command = folder.throng(&[&["serve", "--assets", "absent"], &ANY_PORTS[..], flags].concat());
        String::from_utf8(command.env("THRONG_ACCOUNT__HASHERS", variable).output().unwrap().stderr).unwrap()
    };
    assert!(complaint("99", &[]).contains("THRONG_ACCOUNT__HASHERS: 99 is not from 1 to 64"));
    assert!(complaint("3", &["--set", "account.hashers=77"]).contains("--set account.hashers: 77 is not"));
    assert!(complaint("99", &["--set", "account.hashers=3"]).contains("absent"), "the role has passed");
    let realm = folder.serve(&["--set", "account.guests=false"]);
    assert!(realm.connect(Credentials::Guest).closed().to_string().contains("no guests"));
}

#[test]
fn a_settings_variable_with_one_underscore_is_refused_and_anothers_variable_is_not() {
    let folder = Folder::new();
    for (role, name, value, expected) in [
        ("local", "THRONG_STORE_URL", "postgres://db/realm", "write THRONG_STORE__URL,"),
        ("local", "THRONG_ACCOUNT_GUESTS", "false", "write THRONG_ACCOUNT__GUESTS,"),
        ("host", "THRONG_BUS_URL", "nats://127.0.0.1:1", "write THRONG_BUS__URL,"),
        // These get as far as the assets.
        ("local", "THRONG_STORE_SERVICE_HOST", "10.0.0.1", "absent"),
        ("local", "THRONG_LOG_FORMAT", "text", "absent"),
    ] {
        let mut command = folder.throng(&["serve", "--role", role, "--assets", "absent"]);
        let complaint = String::from_utf8(command.env(name, value).output().unwrap().stderr).unwrap();
        assert!(complaint.contains(expected), "{name}: {complaint}");
    }
}

#[test]
fn a_json_log_is_json_to_its_last_line() {
    let folder = Folder::new();
    let realm = folder.serve(&["--log-format", "json"]);
    realm.enter(Credentials::Guest);
    assert_eq!(realm.get("/readyz"), (200, b"ok\n".into()));
    let log = realm.stop("TERM")
        + folder.failure(&["serve", "--log-format", "json", "--role", "absent.toml"]).as_str();
    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let opened = lines.iter().find(|line| line["message"] == "opened a map instance").unwrap();
    assert!(opened["map"] == "meadow" && opened["level"] == "INFO" && opened["timestamp"].is_string());
    assert_eq!(lines.last().unwrap()["level"], "ERROR");
}

#[test]
#[cfg(target_os = "linux")]
fn a_process_whose_players_have_left_idles() {
    let folder = Folder::new();
    let realm = folder.serve(&["--set", "balancer.retire_seconds=1"]);
    realm.enter(Credentials::Guest);
    wait_for(|| (realm.metric("throng_instances") == 0.0).then_some(()));
    // A whole second in which it has had less than a thousandth of a core.
    wait_for(|| {
        let before = crate::process::cpu_time(realm.id());
        std::thread::sleep(Duration::from_secs(1));
        (crate::process::cpu_time(realm.id()).saturating_sub(before) < Duration::from_millis(1)).then_some(())
    });
}
