//! Role files: which services a process runs, their modules and their settings.
//!
//! A role keeps its text, and each service reads its own table from it. So a mistake in any
//! service's settings, a studio's too, is reported with its line, or with the flag that made it.

use std::collections::BTreeMap;
use std::fmt;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::ops::{Range, RangeInclusive};
use std::path::PathBuf;

use serde::de::{DeserializeOwned, Error, IgnoredAny};
use serde::{Deserialize, Deserializer};
use toml::Spanned;
use toml::de::{DeTable, DeValue, ValueDeserializer};

use crate::RealmError;
use crate::token::Token;

/// The format of role files that this build reads.
const VERSION: u64 = 1;
const WHOLE: &str = "expected a whole number, without quotes";
/// The tables that are the process's own.
const OWN: [&str; 3] = ["node", "http", "bus"];

/// The services that one process runs, and their settings.
#[derive(Clone)]
pub struct Role {
    file: String,
    text: String,
    overrides: Vec<Override>,
}

#[derive(Clone)]
struct Override {
    source: String,
    path: Vec<String>,
    value: String,
}

impl fmt::Debug for Role {
    /// Only the name, since settings may be secret.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Role").field("file", &self.file).finish_non_exhaustive()
    }
}

/// A setting that stays out of logs and errors.
#[derive(Clone, PartialEq, Eq)]
pub struct Secret(String);

impl Secret {
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("(secret)")
    }
}

impl<'de> Deserialize<'de> for Secret {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(Self).map_err(|_| D::Error::custom("expected text in quotes"))
    }
}

/// Declares tables of settings, in which every key has a default and an unknown one is a mistake.
#[macro_export]
#[doc(hidden)]
macro_rules! settings {
    ($($name:ident { $($(#[$attribute:meta])* $field:ident: $kind:ty = $default:expr,)* })*) => {$(
        #[derive(Clone, Debug, serde::Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name {
            $($(#[$attribute])* pub $field: $kind,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }
    )*};
}
pub use settings;

settings! {
    NodeSettings {
        name: Option<String> = None,
        without: Vec<Spanned<String>> = Vec::new(),
    }
    HttpSettings {
        listen: SocketAddr = (Ipv4Addr::LOCALHOST, 8080).into(),
        #[serde(deserialize_with = "public_url")]
        public_url: Option<String> = None,
        tls_listen: Option<SocketAddr> = None,
        redirect_listen: Option<SocketAddr> = None,
        certificate: Option<PathBuf> = None,
        key: Option<PathBuf> = None,
        #[serde(deserialize_with = "domain")]
        domain: Option<String> = None,
        acme_directory: String = "https://acme-v02.api.letsencrypt.org/directory".into(),
        proxies: Vec<IpAddr> = Vec::new(),
        metrics_token: Option<Token> = None,
        shop_token: Option<Token> = None,
    }
    BusSettings {
        url: Option<Secret> = None,
        realm: String = "throng".into(),
        credentials: Option<PathBuf> = None,
        ca: Option<PathBuf> = None,
        certificate: Option<PathBuf> = None,
        key: Option<PathBuf> = None,
    }
}

/// A role, without the services' own settings.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Outline {
    #[serde(rename = "version")]
    _version: u64,
    #[serde(default)]
    pub node: NodeSettings,
    #[serde(default)]
    pub http: HttpSettings,
    #[serde(default)]
    pub bus: BusSettings,
    pub services: BTreeMap<Spanned<String>, Listed>,
}

#[derive(Deserialize)]
#[serde(expecting = "a table")]
pub struct Listed {
    #[serde(default)]
    pub modules: BTreeMap<Spanned<String>, IgnoredAny>,
}

fn public_url<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    let url = String::deserialize(deserializer)?;
    let rest = url.strip_prefix("http://").or(url.strip_prefix("https://"));
    let authority = rest.and_then(|rest| rest.split('/').next()).filter(|it| !it.is_empty());
    if authority.is_none_or(|it| is_unspecified(it) || is_unspecified(&format!("{it}:80"))) {
        return Err(D::Error::custom(
            "expected where others reach this process, as in https://play.example.com",
        ));
    }
    Ok(Some(url))
}

/// It becomes a file's name too, so nothing but a host's name passes.
fn domain<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    let text = String::deserialize(deserializer)?.to_ascii_lowercase();
    let name = text.strip_suffix('.').unwrap_or(&text);
    let is_label = |label: &str| {
        (1..=63).contains(&label.len())
            && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    if name.len() > 240 || !name.split('.').all(is_label) || name.parse::<IpAddr>().is_ok() {
        return Err(D::Error::custom(
            "expected a name alone, as in play.example.com; write one with other letters in its xn-- form",
        ));
    }
    Ok(Some(name.into()))
}

/// Whether a `HOST:PORT` has `0.0.0.0` or `[::]` for its host.
pub fn is_unspecified(address: &str) -> bool {
    address.parse().is_ok_and(|address: SocketAddr| address.ip().to_canonical().is_unspecified())
}

impl BusSettings {
    /// `None` if the realm is this process alone.
    pub fn remote(&self) -> Option<&str> {
        self.url.as_ref().map(Secret::expose).filter(|&url| url != "in-process")
    }
}

pub fn within<'de, D: Deserializer<'de>, T: From<usize>, const LEAST: usize, const MOST: usize>(
    deserializer: D,
) -> Result<T, D::Error> {
    let value = i64::deserialize(deserializer)?;
    let fitting = usize::try_from(value).ok().filter(|value| (LEAST..=MOST).contains(value));
    fitting.map(T::from).ok_or_else(|| D::Error::custom(format!("{value} is not from {LEAST} to {MOST}")))
}

impl Role {
    /// How many threads the shell may have.
    pub const SHELL_THREADS: RangeInclusive<usize> = 1..=throng_net::limits::SHARDS;

    /// Reads a role file. Errors name `file`, the line and the cause. The services' settings are
    /// read later, by `Services::check` or when the realm starts.
    pub fn parse(file: &str, bytes: &[u8]) -> Result<Self, RealmError> {
        #[derive(Deserialize)]
        struct Header {
            version: Spanned<u64>,
        }

        let text = throng_text::decode(bytes)
            .map_err(|it| RealmError(format!("{file}:{}: {it}", it.line)))?
            .into_owned();
        let role = Self { file: file.into(), text, overrides: Vec::new() };
        // The version first, or a newer file would be refused for some key that is new in it.
        let Header { version } = role.read(&[])?;
        if *version.get_ref() != VERSION {
            let cause =
                format!("this is a role of version {}, and this build reads {VERSION}", version.get_ref());
            return Err(role.error(version.span(), &cause));
        }
        role.outline()?;
        Ok(role)
    }

    /// Overrides a setting such as `gateway.listen` or `bus.url`; the last one wins. `value` is TOML,
    /// or bare text. An error in it will name `source`.
    ///
    /// A setting of a service that the role does not list is passed over, so that all of a realm's
    /// processes can share one environment.
    pub fn set(&mut self, source: &str, key: &str, value: &str) {
        let mut path: Vec<String> = key.split('.').map(|part| part.trim().into()).collect();
        if !OWN.contains(&&*path[0]) && (path[0] != "services" || path.len() == 1) {
            path.insert(0, "services".into());
        }
        self.overrides.push(Override { source: source.into(), path, value: value.into() });
    }

    /// Where the role wants HTTP to listen.
    pub fn http_address(&self) -> Result<SocketAddr, RealmError> {
        Ok(self.outline()?.http.listen)
    }

    /// Gives a setting another default: the role's file and every override still win.
    pub fn prefer(&mut self, source: &str, key: &str, value: &str) -> Result<(), RealmError> {
        let mut with = self.clone();
        with.set(source, key, value);
        let path = Vec::from_iter(with.overrides[self.overrides.len()].path.iter().map(String::as_str));
        let (key, table) = path.split_last().expect("a split gives a part");
        if !self.read::<BTreeMap<String, IgnoredAny>>(table)?.contains_key(*key) {
            *self = with;
        }
        Ok(())
    }

    /// The file's name, without its folder and ending.
    pub fn name(&self) -> &str {
        std::path::Path::new(&self.file).file_stem().and_then(|stem| stem.to_str()).unwrap_or_default()
    }

    pub fn outline(&self) -> Result<Outline, RealmError> {
        self.read(&[])
    }

    /// The services that overrides name, each with a span for [`Role::error`].
    pub fn overridden(&self) -> impl Iterator<Item = (&str, Range<usize>)> {
        let services = self.overrides.iter().enumerate().filter(|(_, it)| it.path[0] == "services");
        services.map(|(index, it)| (&*it.path[1], self.span_of(index)))
    }

    /// The table at `path`, without its modules.
    pub fn read<T: DeserializeOwned>(&self, path: &[&str]) -> Result<T, RealmError> {
        let mut as_text = Vec::new();
        let mut mistakes = BTreeMap::new();
        loop {
            let error = match self.try_read(path, &as_text) {
                Ok(value) => return Ok(value),
                Err(error) => error,
            };
            let span = error.span().unwrap_or_default();
            let error = self.error(span.clone(), error.message());
            let Some(index) = self.override_at(&span) else { return Err(error) };
            // `12345` may be a password, so an override that does not fit is tried as text too.
            if let Some(first) = mistakes.insert(index, error) {
                return Err(first);
            }
            as_text.push(index);
        }
    }

    fn try_read<T: DeserializeOwned>(&self, path: &[&str], as_text: &[usize]) -> Result<T, toml::de::Error> {
        let mut root = DeTable::parse(&self.text)?.into_inner();
        for (index, Override { path, value, .. }) in self.overrides.iter().enumerate() {
            let listed = root.get("services").and_then(|services| services.get_ref().get(&**path.get(1)?));
            if path[0] != "services" || listed.is_some() {
                let typed = DeValue::parse(value).ok().filter(|_| !as_text.contains(&index));
                let value = typed.map_or(DeValue::String(value.into()), Spanned::into_inner);
                insert(&mut root, path, value, &self.span_of(index));
            }
        }
        let mut found = Spanned::new(0..0, DeValue::Table(root));
        for &key in path {
            let empty = Spanned::new(found.span(), DeValue::Table(DeTable::new()));
            found = found.get_ref().get(key).cloned().unwrap_or(empty);
        }
        if let (DeValue::Table(table), ["services", _]) = (found.get_mut(), path) {
            table.remove("modules");
        }
        T::deserialize(ValueDeserializer::from(found))
    }

    /// Overrides lie past the end of the text, a byte each.
    fn span_of(&self, index: usize) -> Range<usize> {
        let start = self.text.len() + 1 + index;
        start..start + 1
    }

    fn override_at(&self, span: &Range<usize>) -> Option<usize> {
        span.start.checked_sub(self.text.len() + 1)
    }

    pub fn error(&self, span: Range<usize>, cause: &str) -> RealmError {
        if let Some(index) = self.override_at(&span) {
            let cause = cause.replace("expected i64", "expected a whole number");
            return RealmError(format!("{}: {cause}", self.overrides[index].source));
        }
        let line = self.text.bytes().take(span.start).filter(|&byte| byte == b'\n').count() + 1;
        let cause = cause.replace("expected u64", WHOLE).replace("expected i64", WHOLE);
        let hint = self.text.lines().nth(line - 1).map_or("", throng_text::toml_hint);
        RealmError(format!("{}:{line}: {cause}{hint}", self.file))
    }
}

fn insert<'a>(table: &mut DeTable<'a>, path: &'a [String], value: DeValue<'a>, span: &Range<usize>) {
    let [key, rest @ ..] = path else { return };
    let value = if rest.is_empty() {
        value
    } else if let Some(DeValue::Table(inner)) = table.get_mut(&**key).map(Spanned::get_mut) {
        return insert(inner, rest, value, span);
    } else {
        let mut inner = DeTable::new();
        insert(&mut inner, rest, value, span);
        DeValue::Table(inner)
    };
    table.insert(Spanned::new(span.clone(), key.into()), placed(value, span));
}

/// Gives a value and all inside it one span.
fn placed<'a>(value: DeValue<'a>, span: &Range<usize>) -> Spanned<DeValue<'a>> {
    let inner = |value: Spanned<DeValue<'a>>| placed(value.into_inner(), span);
    let value = match value {
        DeValue::Array(items) => DeValue::Array(items.into_iter().map(inner).collect()),
        DeValue::Table(table) => DeValue::Table(
            table
                .into_iter()
                .map(|(key, it)| (Spanned::new(span.clone(), key.into_inner()), inner(it)))
                .collect(),
        ),
        plain => plain,
    };
    Spanned::new(span.clone(), value)
}
