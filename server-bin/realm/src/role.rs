//! Role files: which services a process runs, and their settings.

use std::net::{Ipv4Addr, SocketAddr};
use std::ops::RangeInclusive;

use serde::de::Error;
use serde::{Deserialize, Deserializer};

use crate::RealmError;
use crate::limits::{CLIENTS, HASHERS};

/// The format of role files that this build reads.
const VERSION: u64 = 1;
const WHOLE: &str = "expected a whole number, without quotes";

/// The services that one process runs, and their settings.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Role {
    #[serde(rename = "version")]
    _version: u64,
    #[serde(default)]
    http: HttpSettings,
    pub(crate) services: Services,
}

/// Each is required: the bus reaches no other process.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Services {
    pub(crate) store: StoreSettings,
    pub(crate) account: AccountSettings,
    pub(crate) balancer: BalancerSettings,
    pub(crate) host: HostSettings,
    pub(crate) gateway: GatewaySettings,
}

macro_rules! settings {
    ($($name:ident { $($(#[$attribute:meta])* $field:ident: $kind:ty = $default:expr,)* })*) => {$(
        #[derive(Clone, Debug, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub(crate) struct $name {
            $($(#[$attribute])* pub(crate) $field: $kind,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }
    )*};
}

settings! {
    HttpSettings {
        listen: SocketAddr = (Ipv4Addr::LOCALHOST, 8080).into(),
    }
    StoreSettings {
        url: Option<String> = None,
    }
    AccountSettings {
        guests: bool = false,
        registration: bool = true,
        #[serde(deserialize_with = "within::<_, _, 1, HASHERS>")]
        hashers: usize = 1,
    }
    BalancerSettings {
        #[serde(deserialize_with = "within::<_, _, 1, 4096>")]
        max_instances: usize = 256,
        #[serde(deserialize_with = "within::<_, _, 1, CLIENTS>")]
        max_players_per_instance: Option<usize> = None,
        #[serde(deserialize_with = "within::<_, _, 1, 86_400>")]
        retire_seconds: usize = 30,
    }
    HostSettings {
        #[serde(deserialize_with = "within::<_, _, 1, 3600>")]
        save_seconds: usize = 4,
    }
    GatewaySettings {
        listen: SocketAddr = (Ipv4Addr::LOCALHOST, 4433).into(),
        #[serde(deserialize_with = "within::<_, _, 1, { *Role::SHELL_THREADS.end() }>")]
        shell_threads: Option<usize> = None,
        #[serde(deserialize_with = "within::<_, _, 1, CLIENTS>")]
        max_clients: usize = 10_000,
    }
}

fn within<'de, D: Deserializer<'de>, T: From<usize>, const LEAST: usize, const MOST: usize>(
    deserializer: D,
) -> Result<T, D::Error> {
    let value = i64::deserialize(deserializer)?;
    let fitting = usize::try_from(value).ok().filter(|value| (LEAST..=MOST).contains(value));
    fitting.map(T::from).ok_or_else(|| D::Error::custom(format!("{value} is not from {LEAST} to {MOST}")))
}

impl Role {
    /// How many threads the shell may have.
    pub const SHELL_THREADS: RangeInclusive<usize> = 1..=throng_net::limits::SHARDS;

    /// Reads a role file. Errors name `file`, the line and the cause.
    pub fn parse(file: &str, bytes: &[u8]) -> Result<Self, RealmError> {
        #[derive(Deserialize)]
        struct Header {
            version: toml::Spanned<u64>,
        }

        let text =
            decode(bytes).ok_or_else(|| RealmError(format!("{file}: not Unicode text; save it as UTF-8")))?;
        let error = |offset: usize, cause: &str| {
            let line = text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1;
            let cause = cause.replace("expected u64", WHOLE).replace("expected i64", WHOLE);
            let hidden = text.lines().nth(line - 1).is_some_and(|line| line.contains('\u{a0}'));
            let hint = if hidden { " (this line has a no-break space; type a plain one)" } else { "" };
            RealmError(format!("{file}:{line}: {cause}{hint}"))
        };
        let explain = |it: toml::de::Error| error(it.span().map_or(0, |span| span.start), it.message());
        // The version first, or a newer file would be refused for some key that is new in it.
        let Header { version } = toml::from_str(&text).map_err(explain)?;
        if *version.get_ref() != VERSION {
            let cause =
                format!("this is a role of version {}, and this build reads {VERSION}", version.get_ref());
            return Err(error(version.span().start, &cause));
        }
        toml::from_str(&text).map_err(explain)
    }

    /// Where the role wants HTTP to listen.
    pub fn http_address(&self) -> SocketAddr {
        self.http.listen
    }

    /// Sets where the gateway listens.
    pub fn set_quic_address(&mut self, address: SocketAddr) {
        self.services.gateway.listen = address;
    }

    /// Sets the number of the shell's threads, clamped to [`Role::SHELL_THREADS`].
    pub fn set_shell_threads(&mut self, threads: usize) {
        let range = Self::SHELL_THREADS;
        self.services.gateway.shell_threads = Some(threads.clamp(*range.start(), *range.end()));
    }

    /// Sets the store's URL.
    pub fn set_store_url(&mut self, url: impl Into<String>) {
        self.services.store.url = Some(url.into());
    }
}

/// Text as editors save it: UTF-8, or UTF-16 with its mark, and any line ends.
fn decode(bytes: &[u8]) -> Option<String> {
    let wide = |units: &[u8], unit: fn([u8; 2]) -> u16| {
        let (pairs, []) = units.as_chunks() else { return None };
        String::from_utf16(&pairs.iter().copied().map(unit).collect::<Vec<_>>()).ok()
    };
    let text = match bytes {
        [0xff, 0xfe, units @ ..] => wide(units, u16::from_le_bytes)?,
        [0xfe, 0xff, units @ ..] => wide(units, u16::from_be_bytes)?,
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => String::from_utf8(rest.to_vec()).ok()?,
    };
    Some(text.replace("\r\n", "\n").replace('\r', "\n"))
}
