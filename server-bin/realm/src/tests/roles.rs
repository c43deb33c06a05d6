use super::world::local_role_text;
use crate::startup::account::AccountSettings;
use crate::startup::gateway::GatewaySettings;
use crate::{Role, Services};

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
        ("guests = true", "gusts = true", "unknown field `gusts`"),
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
    assert!(error("version =\u{a0}1").contains("no-break space"));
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
    assert!(!role.read::<AccountSettings>(&["services", "account"]).unwrap().guests);
}
