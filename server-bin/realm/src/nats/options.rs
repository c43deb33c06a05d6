//! From a role's `[bus]` table to a connection. No error here quotes the URL, which may hold a secret.

use std::time::Duration;

use async_nats::{ConnectOptions, ServerAddr};

use crate::RealmError;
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
        .ping_interval(Duration::from_secs(1))
        .connection_timeout(Duration::from_secs(5))
        .reconnect_delay_callback(|attempts| Duration::from_millis(100 * attempts.min(5) as u64));
    let mut servers = Vec::new();
    for url in settings.remote().unwrap_or_default().split(',').map(str::trim) {
        let Some((scheme @ ("nats" | "tls"), rest)) = url.split_once("://") else { return Err(error(FORM)) };
        let (login, host) = rest.rsplit_once('@').unwrap_or(("", rest));
        options = match login.split_once(':') {
            Some((user, password)) => options.user_and_password(unescape(user), unescape(password)),
            None if login.is_empty() => options,
            None => options.token(unescape(login)),
        };
        if scheme == "tls" {
            options = options.require_tls(true);
        }
        servers.push(format!("{scheme}://{host}").parse().map_err(|_| error(FORM))?);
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
