use std::collections::BTreeSet;

use throng_realm::Services;
use throng_realm_core::account::startup::AccountSettings;
use throng_realm_core::gateway_settings::GatewaySettings;
use throng_runtime::Role;

use super::world::local_role_text;

fn error(text: &str) -> String {
    Role::parse("mine.toml", text.as_bytes())
        .and_then(|role| Services::stock().check(&role))
        .unwrap_err()
        .to_string()
}

fn line_of(needle: &str) -> usize {
    local_role_text().lines().position(|line| line.contains(needle)).unwrap() + 1
}

#[test]
fn a_role_reads_the_same_however_it_was_saved() {
    let text = local_role_text();
    let read = |bytes: &[u8]| Role::parse("local.toml", bytes).unwrap().read::<toml::Table>(&[]).unwrap();
    let wide = |unit: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(unit).collect();
    let forms: [Vec<u8>; 5] = [
        format!("\u{feff}{text}").into(),
        text.replace('\n', "\r\n").into(),
        text.replace('\n', "\r").into(),
        wide(u16::to_le_bytes),
        wide(u16::to_be_bytes),
    ];
    for form in forms {
        assert_eq!(read(&form), read(text.as_bytes()));
    }
}

#[test]
fn a_mistake_names_the_file_the_line_and_the_cause() {
    for (right, wrong, cause) in [
        ("guests = ", "gusts = ", "unknown field `gusts`"),
        ("hashers = 2", "hashers = 0", "0 is not from 1 to 64"),
        ("save_seconds = 4", "save_seconds = -4", "-4 is not from 1 to 3600"),
        ("hashers = 2", "hashers = '2'", "invalid type: string \"2\", expected a whole number"),
        ("127.0.0.1:4433", "4433", "invalid socket address"),
        ("[services.host]", "[services.jester]", "there is no service `jester`"),
        ("version = 1", "version = 2\nnovelty = true", "this is a role of version 2"),
    ] {
        let error = error(&local_role_text().replace(right, wrong));
        assert!(error.starts_with(&format!("mine.toml:{}: {cause}", line_of(right))), "{error}");
    }
    assert!(error("version =\u{a0}1").contains("unusual space"));
    assert!(error(&local_role_text().replace("[services.store]", "")).contains("lacks [services.store]"));
}

#[test]
fn a_bare_role_stays_on_loopback_and_admits_no_guests() {
    let text = "version = 1\nservices = { store = {}, account = {}, balancer = {}, host = {}, gateway = {} }";
    let role = Role::parse("bare.toml", text.as_bytes()).unwrap();
    assert!(
        role.http_address().unwrap().ip().is_loopback()
            && role.read::<GatewaySettings>(&["services", "gateway"]).unwrap().listen.ip().is_loopback()
    );
    assert!(!role.read::<AccountSettings>(&["services", "account"]).unwrap().admits_guests());
}

pub(super) fn stock_role(name: &str) -> Role {
    let files = throng_assets::files();
    let (file, bytes) = files.iter().find(|file| file.0 == format!("roles/{name}.toml")).unwrap();
    Role::parse(file, bytes).unwrap()
}

#[test]
fn the_roles_of_a_cluster_together_run_all_that_local_does() {
    let kinds = |name| {
        let role = stock_role(name);
        Services::stock().check(&role).unwrap();
        role.outline().unwrap().services.into_keys().map(toml::Spanned::into_inner)
    };
    let cluster = ["front", "hub", "host", "store"].into_iter().flat_map(kinds);
    assert_eq!(BTreeSet::from_iter(cluster), BTreeSet::from_iter(kinds("local")));
    assert!(!stock_role("front").read::<AccountSettings>(&["services", "account"]).unwrap().admits_guests());
}

#[test]
fn an_override_wins_and_is_a_number_or_text_as_its_setting_needs() {
    let mut role = stock_role("front");
    for (key, value) in [
        ("account.hashers", "9"),
        ("services.account.hashers", "3"),
        ("gateway.listen", "[::1]:7"),
        ("node.name", "1e5"),
        ("bus.realm", "007"),
        ("store.url", "for another process"),
    ] {
        role.set("a test", key, value);
    }
    Services::stock().check(&role).unwrap();
    assert_eq!(role.read::<AccountSettings>(&["services", "account"]).unwrap().hashers, 3);
    assert_eq!(role.read::<GatewaySettings>(&["services", "gateway"]).unwrap().listen.port(), 7);
    let outline = role.outline().unwrap();
    assert_eq!((outline.node.name.unwrap(), outline.bus.realm), ("1e5".into(), "007".into()));
    assert!(!outline.services.contains_key("store"));
}

#[test]
fn a_mistake_in_an_override_names_where_it_came_from() {
    for (key, value, cause) in [
        ("account.hashers", "0", "0 is not from 1 to 64"),
        ("account.hashers", "[1]", "invalid type: sequence, expected a whole number"),
        ("account.guests", "yes", "invalid type: string \"yes\", expected a boolean"),
        ("account.gusts", "true", "unknown field `gusts`"),
        ("acount.guests", "true", "there is no service `acount`"),
        ("account", "1", "invalid type: integer `1`, expected a table"),
        ("bus.urls", "x", "unknown field `urls`"),
        ("host.modules.jester.hat", "1", "there is no module `jester`"),
        ("", "", "there is no service ``"),
    ] {
        let mut role = stock_role("local");
        role.set("THE_SOURCE", key, value);
        let error = Services::stock().check(&role).unwrap_err().to_string();
        assert!(error.starts_with(&format!("THE_SOURCE: {cause}")), "{error}");
    }
}

#[test]
fn a_secret_is_in_no_error_and_no_debug_text() {
    for line in ["url = 7357357", "url = ['7357357']", "url = \"7357357"] {
        let error = error(&format!("version = 1\n[bus]\n{line}\n[services]"));
        assert!(error.starts_with("mine.toml:3") && !error.contains("7357357"), "{error}");
    }
    let mut role = stock_role("host");
    role.set("a test", "bus.url", "nats://sesame@here");
    assert!(!format!("{role:?} {:?}", role.outline().unwrap().bus).contains("sesame"));
}
