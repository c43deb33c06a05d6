//! From a role's `[bus]` table to a connection. No error here quotes the URL, which may hold a secret.

use std::time::Duration;

use async_nats::{ConnectOptions, ServerAddr};

use crate::RealmError;
use crate::limits::{NATS_CONNECT, NATS_PING};
use crate::role::BusSettings;

const FORM: &str = "give the bus as in-process, nats://HOST:PORT or tls://HOST:PORT, \
                    with USER:PASSWORD@ or TOKEN@ before the host if it asks for them";

fn error(cause: impl std::fmt::Display) -> RealmError {
    RealmError(format!("bus: {cause}"))
}

fn unescape(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// The servers, without credentials, and the options, with them.
pub(super) fn read(settings: &BusSettings) -> Result<(Vec<ServerAddr>, ConnectOptions), RealmError> {
    let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
    if !(1..=64).contains(&settings.realm.len()) || !settings.realm.bytes().all(plain) {
        return Err(error("`realm` takes 1 to 64 letters, digits, `_` and `-`"));
    }
    let mut options = ConnectOptions::new()
        .no_echo()
        // A server that has frozen closes no socket, and shows only by not answering these.
        .ping_interval(NATS_PING)
        .connection_timeout(NATS_CONNECT)
        .reconnect_to_server_callback(|servers, _| super::failover::choose(servers))
        .reconnect_delay_callback(|attempts| Duration::from_millis(100 * (attempts.clamp(1, 6) - 1) as u64));
    let (mut servers, mut first_login) = (Vec::new(), None);
    for url in settings.remote().unwrap_or_default().split(',').map(str::trim) {
        let Some((scheme @ ("nats" | "tls"), rest)) = url.split_once("://") else { return Err(error(FORM)) };
        let (login, host) = rest.rsplit_once('@').unwrap_or(("", rest));
        if host.trim_end_matches('/').contains(['/', '?', '#']) {
            return Err(error(
                "its URL takes no path and no parameters; for TLS, write tls:// and set `bus.ca`",
            ));
        }
        if !login.is_empty() && *first_login.get_or_insert(login) != login {
            return Err(error("its URLs hold different credentials, and one set is used for all servers"));
        }
        options = match login.split_once(':') {
            Some((user, password)) => options.user_and_password(unescape(user), unescape(password)),
            None if login.is_empty() => options,
            None => options.token(unescape(login)),
        };
        if scheme == "tls" {
            options = options.require_tls(true);
        }
        let server = format!("{scheme}://{host}").parse().ok().filter(|_| !host.trim_matches('/').is_empty());
        servers.push(server.ok_or_else(|| error(FORM))?);
    }
    for path in
        [&settings.credentials, &settings.ca, &settings.certificate, &settings.key].into_iter().flatten()
    {
        std::fs::File::open(path).map_err(|cause| error(format_args!("{}: {cause}", path.display())))?;
    }
    if let Some(path) = &settings.credentials {
        let text = std::fs::read(path)
            .map(|bytes| throng_text::decode_lossy(&bytes).into_owned())
            .unwrap_or_default();
        options = match text.trim() {
            seed if seed.starts_with("SU") && !seed.contains('\n') => options.nkey(seed.into()),
            _ => options.credentials(&text).map_err(|_| {
                error(format_args!("{}: it is neither a .creds file nor a user's NKey seed", path.display()))
            })?,
        };
    }
    if let Some(ca) = &settings.ca {
        options = options.add_root_certificates(ca.clone()).require_tls(true);
    }
    match (&settings.certificate, &settings.key) {
        (Some(certificate), Some(key)) => {
            Ok((servers, options.add_client_certificate(certificate.clone(), key.clone()).require_tls(true)))
        }
        (None, None) => Ok((servers, options)),
        _ => Err(error("give `certificate` and `key` together")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn servers(lines: &str) -> Result<usize, String> {
        let text = format!("version = 1\n[services]\n[bus]\n{lines}");
        let settings = crate::Role::parse("test.toml", text.as_bytes()).unwrap().outline().unwrap().bus;
        read(&settings).map(|(servers, _)| servers.len()).map_err(|error| error.to_string())
    }

    #[test]
    fn what_would_be_passed_over_in_a_url_is_refused() {
        assert_eq!(servers("url = 'nats://ann:sesame@a/, nats://b:4223,tls://ann:sesame@[::1]'"), Ok(3));
        for (url, cause) in [
            ("nats://ann:sesame@a?tls=true", "no parameters"),
            ("nats://a:4222/sesame", "no path"),
            ("nats://ann:sesame@a,nats://bob:sesame@b", "different credentials"),
            ("nats://ann:sesame@", "nats://HOST:PORT"),
            ("nats://ann:open,sesame@a", "nats://HOST:PORT"),
        ] {
            let error = servers(&format!("url = '{url}'")).unwrap_err();
            assert!(error.contains(cause) && !error.contains("sesame"), "{url}: {error}");
        }
    }
}
