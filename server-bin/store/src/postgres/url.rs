//! A PostgreSQL URL and the `PG*` variables, read as libpq reads them or else refused.
//!
//! Not by sqlx, which passes over what it does not know. No error quotes a value, or anything that
//! may be a piece of a badly escaped password.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use sqlx::ConnectOptions;
use sqlx::postgres::{PgConnectOptions, PgSslMode};

use super::tls::{Roots, Tls};
use crate::limits::{DATABASE_CONNECT_SECONDS, DATABASE_PATIENCE};
use crate::{Result, StoreError};

enum Takes {
    Any,
    /// The values with which libpq would do as we do.
    Only(&'static [&'static str]),
    Nothing,
}

/// Each with the variable that stands in for it.
const PARAMETERS: &[(&str, &str, Takes)] = &[
    ("host", "PGHOST", Takes::Any),
    ("hostaddr", "PGHOSTADDR", Takes::Any),
    ("port", "PGPORT", Takes::Any),
    ("dbname", "PGDATABASE", Takes::Any),
    ("user", "PGUSER", Takes::Any),
    ("password", "PGPASSWORD", Takes::Any),
    ("options", "PGOPTIONS", Takes::Any),
    ("application_name", "PGAPPNAME", Takes::Any),
    ("connect_timeout", "PGCONNECT_TIMEOUT", Takes::Any),
    ("sslrootcert", "PGSSLROOTCERT", Takes::Any),
    ("sslcert", "PGSSLCERT", Takes::Any),
    ("sslkey", "PGSSLKEY", Takes::Any),
    (
        "sslmode",
        "PGSSLMODE",
        Takes::Only(&["disable", "allow", "prefer", "require", "verify-ca", "verify-full"]),
    ),
    // A store writes, so it asks for all three whichever is given.
    ("target_session_attrs", "PGTARGETSESSIONATTRS", Takes::Only(&["any", "read-write", "primary"])),
    ("channel_binding", "PGCHANNELBINDING", Takes::Only(&["disable", "prefer"])),
    ("client_encoding", "PGCLIENTENCODING", Takes::Only(&["UTF8", "utf8", "UTF-8", "utf-8"])),
    ("gssencmode", "PGGSSENCMODE", Takes::Only(&["disable", "prefer"])),
    ("load_balance_hosts", "PGLOADBALANCEHOSTS", Takes::Only(&["disable"])),
    ("ssl_min_protocol_version", "PGSSLMINPROTOCOLVERSION", Takes::Only(&["TLSv1.2"])),
    ("sslcertmode", "PGSSLCERTMODE", Takes::Only(&["allow"])),
    ("sslcompression", "PGSSLCOMPRESSION", Takes::Only(&["0"])),
    ("sslnegotiation", "PGSSLNEGOTIATION", Takes::Only(&["postgres"])),
    ("sslsni", "PGSSLSNI", Takes::Only(&["1"])),
    ("min_protocol_version", "PGMINPROTOCOLVERSION", Takes::Only(&["3.0"])),
    ("require_auth", "PGREQUIREAUTH", Takes::Nothing),
    ("requirepeer", "PGREQUIREPEER", Takes::Nothing),
    ("requiressl", "PGREQUIRESSL", Takes::Nothing),
    ("service", "PGSERVICE", Takes::Nothing),
    ("ssl_max_protocol_version", "PGSSLMAXPROTOCOLVERSION", Takes::Nothing),
    ("sslcrl", "PGSSLCRL", Takes::Nothing),
    ("sslcrldir", "PGSSLCRLDIR", Takes::Nothing),
];

/// Where packages put the server's socket.
const SOCKET_FOLDERS: [&str; 2] = ["/var/run/postgresql", "/tmp"];

type Settings = BTreeMap<String, String>;

pub(super) struct Host {
    /// A name, an address, or the folder of a Unix socket.
    pub(super) name: String,
    pub(super) address: Option<IpAddr>,
    pub(super) port: u16,
}

impl Host {
    pub(super) fn is_socket(&self) -> bool {
        self.address.is_none() && self.name.starts_with('/')
    }
}

impl std::fmt::Display for Host {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.name.contains(':') {
            true => write!(f, "[{}]:{}", self.name, self.port),
            false => write!(f, "{}:{}", self.name, self.port),
        }
    }
}

/// The servers of one database, and how to log in at them.
pub(super) struct Target {
    pub(super) hosts: Vec<Host>,
    pub(super) tls: Tls,
    /// For each address.
    pub(super) connect_timeout: Duration,
    settings: Settings,
}

fn malformed() -> StoreError {
    StoreError(
        "the store's URL is not like postgres://USER:PASSWORD@HOST:PORT/DATABASE?sslmode=MODE; \
         write / ? # & @ in a password or a name as %2F %3F %23 %26 %40"
            .into(),
    )
}

/// Adds the hosts to an error.
pub(super) fn at(hosts: &[Host], cause: impl std::fmt::Display) -> StoreError {
    let hosts: Vec<_> = hosts.iter().map(Host::to_string).collect();
    StoreError(format!("PostgreSQL at {}: {cause}", hosts.join(", ")))
}

impl Target {
    /// `variable` reads the environment.
    pub(super) fn parse(url: &str, variable: &dyn Fn(&str) -> Option<String>) -> Result<Self> {
        let variable = |name: &str| variable(name).filter(|value| !value.is_empty());
        let (mut settings, unknown) = split(url).ok_or_else(malformed)?;
        let mut refusal =
            unknown.map(|name| format!("the URL's parameter {name} is unknown or not supported"));
        // sqlx adds the URL's to the variable's, where libpq would drop the variable's.
        if settings.contains_key("options") && variable("PGOPTIONS").is_some() {
            refusal = Some("give `options` in the URL or as PGOPTIONS, but not both".into());
        }
        for (key, name, takes) in PARAMETERS {
            let source = if settings.contains_key(*key) { key } else { name };
            let Some(value) = settings.remove(*key).or_else(|| variable(name)) else { continue };
            match takes {
                Takes::Only(values) if !values.contains(&&*value) => {
                    refusal = Some(format!("`{source}` is supported only as {}", values.join(", ")));
                }
                Takes::Nothing => refusal = Some(format!("`{source}` is not supported")),
                _ => _ = settings.insert((*key).into(), value),
            }
        }
        let hosts = hosts(&settings)?;
        refusal.map_or(Ok(()), |cause| Err(at(&hosts, cause)))?;
        let folder = match cfg!(windows) {
            true => variable("APPDATA").map(|it| Path::new(&it).join("postgresql")),
            false => variable("HOME").map(|it| Path::new(&it).join(".postgresql")),
        };
        let tls = tls(&settings, folder).map_err(|cause| at(&hosts, cause))?;
        let connect_timeout = match settings.get("connect_timeout").map(|it| it.parse()) {
            None => DATABASE_PATIENCE,
            Some(Ok(seconds)) if DATABASE_CONNECT_SECONDS.contains(&seconds) => Duration::from_secs(seconds),
            Some(_) => {
                let (least, most) = DATABASE_CONNECT_SECONDS.into_inner();
                return Err(at(&hosts, format!("`connect_timeout` takes from {least} to {most} seconds")));
            }
        };
        Ok(Self { hosts, tls, connect_timeout, settings })
    }

    /// For a connection without TLS. Without a password, this reads the password file.
    pub(super) fn options(&self, host: &Host) -> sqlx::Result<PgConnectOptions> {
        let get = |key: &str| self.settings.get(key).map(String::as_str);
        let parameters = [
            // The password file calls a socket so.
            ("host", Some(if host.name.starts_with('/') { "localhost" } else { &host.name })),
            ("user", get("user")),
            ("password", get("password").filter(|it| !it.is_empty())),
            ("dbname", get("dbname").or(get("user"))),
            ("options", get("options")),
            ("application_name", get("application_name").or(Some("throng"))),
        ];
        let mut url = format!("postgres:///?sslmode=disable&port={}", host.port);
        url.extend(parameters.into_iter().filter_map(|(key, value)| {
            Some(format!("&{key}={}", utf8_percent_encode(value?, NON_ALPHANUMERIC)))
        }));
        // sqlx would log a malformed line of the password file.
        let options: PgConnectOptions =
            tracing::subscriber::with_default(tracing::subscriber::NoSubscriber::new(), || url.parse())?;
        // PgBouncer refuses that setting, and no column holds a float.
        let options = options.extra_float_digits(None).disable_statement_logging();
        Ok(if host.is_socket() { options.socket(&host.name) } else { options })
    }
}

/// The URL's settings, and how to name the first parameter that is not one of ours.
fn split(url: &str) -> Option<(Settings, Option<String>)> {
    let decode = |text: &str| {
        percent_decode_str(text).decode_utf8().ok().filter(|it| !it.contains('\0')).map(String::from)
    };
    let rest = url.split_once("://")?.1;
    let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
    let (authority, database) = rest.split_once('/').unwrap_or((rest, ""));
    // Either is most likely a sign that a password has ended early.
    if url.contains('#') || database.contains('@') {
        return None;
    }
    let (login, places) = authority.rsplit_once('@').unwrap_or(("", authority));
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    let places = places.split(',').map(|place| match place.strip_prefix('[') {
        Some(place) => match place.split_once(']')? {
            (host, "") => Some((host, "")),
            (host, port) => Some((host, port.strip_prefix(':')?)),
        },
        None => Some(place.split_once(':').unwrap_or((place, ""))),
    });
    let (hosts, ports): (Vec<_>, Vec<_>) = places.collect::<Option<_>>()?;
    let (hosts, ports) = (hosts.join(","), ports.join(","));
    let mut settings = Settings::new();
    for (key, value) in
        [("user", user), ("password", password), ("host", &hosts), ("port", &ports), ("dbname", database)]
    {
        if !value.is_empty() {
            settings.insert(key.into(), decode(value)?);
        }
    }
    let (mut unknown, mut follows_password) = (None, false);
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        let (key, value) = if pair == "ssl=true" { ("sslmode", "require") } else { pair.split_once('=')? };
        let key = decode(key)?;
        if PARAMETERS.iter().any(|known| known.0 == key) {
            follows_password |= key == "password";
            settings.insert(key, decode(value)?);
        } else if query.contains('@') {
            return None;
        } else {
            unknown.get_or_insert(if follows_password {
                "after `password`".into()
            } else {
                format!("`{key}`")
            });
        }
    }
    Some((settings, unknown))
}

fn hosts(settings: &Settings) -> Result<Vec<Host>> {
    let list = |key: &str| Vec::from_iter(settings.get(key).into_iter().flat_map(|it| it.split(',')));
    let [names, addresses, ports] = ["host", "hostaddr", "port"].map(list);
    let count = names.len().max(addresses.len()).max(1);
    if [names.len(), addresses.len()].iter().any(|&it| it != 0 && it != count)
        || ports.len() > 1 && ports.len() != count
    {
        return Err(StoreError("the store's lists of `host`, `hostaddr` and `port` differ in length".into()));
    }
    let host = |index: usize| {
        let [name, address, port] =
            [names.get(index), addresses.get(index), ports.get(index).or(ports.first())]
                .map(|it| it.copied().filter(|it| !it.is_empty()));
        let port = port.map_or(Some(5432), |it| it.parse().ok()).ok_or_else(malformed)?;
        let socket =
            || SOCKET_FOLDERS.into_iter().find(|it| Path::new(&format!("{it}/.s.PGSQL.{port}")).exists());
        let name = name.or(address).or_else(socket).unwrap_or("localhost").into();
        let address = address.map(str::parse).transpose();
        let address = address.map_err(|_| StoreError("the store's `hostaddr` is no IP address".into()))?;
        Ok(Host { name, address, port })
    };
    (0..count).map(host).collect()
}

/// `folder` is where libpq looks for the files that are not named.
fn tls(settings: &Settings, folder: Option<PathBuf>) -> std::result::Result<Tls, &'static str> {
    // As a variable that was never set leaves it. libpq would go on without checking the server.
    if settings.get("sslrootcert").is_some_and(String::is_empty) {
        return Err("`sslrootcert` is empty");
    }
    let usual = |name: &str| folder.as_ref().map(|folder| folder.join(name)).filter(|path| path.exists());
    let file = |key: &str, name| settings.get(key).map(PathBuf::from).or_else(|| usual(name));
    let mode = settings.get("sslmode").and_then(|mode| mode.parse().ok());
    let (mode, roots) = match (mode, file("sslrootcert", "root.crt")) {
        (Some(PgSslMode::Disable), _) => {
            return Ok(Tls { mode: PgSslMode::Disable, roots: None, identity: None });
        }
        (mode, Some(path)) if path != Path::new("system") => (mode, Some(Roots::File(path))),
        (None, Some(_)) | (Some(PgSslMode::VerifyFull), _) => {
            (Some(PgSslMode::VerifyFull), Some(Roots::System))
        }
        // Anyone can get a certificate that a public root has signed.
        (Some(_), Some(_)) => return Err("`sslrootcert=system` needs `sslmode=verify-full`"),
        (Some(PgSslMode::VerifyCa), None) => return Err("`sslmode=verify-ca` needs `sslrootcert`"),
        (mode, None) => (mode, None),
    };
    if roots.is_some() && usual("root.crl").is_some() {
        return Err("libpq's folder holds a root.crl, and lists of revoked certificates are not supported");
    }
    let identity = match (file("sslcert", "postgresql.crt"), file("sslkey", "postgresql.key")) {
        (Some(certificate), Some(key)) => Some((certificate, key)),
        (None, _) if !settings.contains_key("sslkey") => None,
        _ => return Err("give `sslcert` and `sslkey` together"),
    };
    Ok(Tls { mode: mode.unwrap_or(PgSslMode::Prefer), roots, identity })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(url: &str, variables: &[(&str, &str)]) -> Result<Target> {
        let variable = |name: &str| variables.iter().find(|it| it.0 == name).map(|it| it.1.to_owned());
        Target::parse(&format!("postgres://{url}"), &variable)
    }

    #[test]
    fn hosts_and_ports_pair_up_as_in_libpq() {
        let variables = [("PGHOST", "one,two"), ("PGPORT", "7")];
        for (url, hosts) in [
            ("ann:p@ss@a:1,b,[::1]:3/realm", "a:1 b:5432 [::1]:3"),
            ("a/realm", "a:7"),
            ("/realm", "one:7 two:7"),
            ("a:1?host=b,c&port=2,3", "b:2 c:3"),
            ("%2Frun%2Fpg:9", "/run/pg:9"),
        ] {
            let found: Vec<_> = parse(url, &variables).unwrap().hosts.iter().map(Host::to_string).collect();
            assert_eq!(found.join(" "), hosts);
        }
    }

    #[test]
    fn the_url_outranks_a_variable_and_a_plus_stays_a_plus() {
        let variables = [("PGUSER", "bob"), ("PGAPPNAME", "east"), ("PGSSLMODE", "nonsense")];
        let target =
            parse("db?user=a+b@c&ssl=true&options=-c%20a%3Db&connect_timeout=2", &variables).unwrap();
        let options = target.options(&target.hosts[0]).unwrap();
        assert_eq!((options.get_username(), options.get_database()), ("a+b@c", Some("a+b@c")));
        assert_eq!((options.get_application_name(), options.get_options()), (Some("east"), Some("-c a=b")));
        assert!(matches!(target.tls.mode, PgSslMode::Require) && target.connect_timeout.as_secs() == 2);
    }

    #[test]
    fn what_would_not_be_obeyed_is_refused_and_no_password_is_shown() {
        for (url, variable, cause) in [
            ("ann:sesame@db?ssl_mode=verify-full", None, "at db:5432: the URL's parameter `ssl_mode`"),
            ("db?sslmode=verify_full", None, "`sslmode` is supported only as"),
            ("db?sslmode=", None, "`sslmode` is supported only as"),
            ("db", Some(("PGSSLMODE", "verify_full")), "`PGSSLMODE` is supported only as"),
            ("db?target_session_attrs=standby", None, "only as any, read-write, primary"),
            ("db?channel_binding=require", None, "`channel_binding`"),
            ("db", Some(("PGGSSENCMODE", "require")), "`PGGSSENCMODE`"),
            ("db", Some(("PGSSLCRL", "list.pem")), "`PGSSLCRL` is not supported"),
            ("db", Some(("PGSERVICE", "realm")), "`PGSERVICE` is not supported"),
            ("db?options=-ca%3Db", Some(("PGOPTIONS", "-cc=d")), "not both"),
            ("db?sslmode=verify-ca", None, "needs `sslrootcert`"),
            ("db?sslmode=require&sslrootcert=", None, "`sslrootcert` is empty"),
            ("db?sslmode=require&sslrootcert=system", None, "needs `sslmode=verify-full`"),
            ("db?sslkey=my.key", None, "together"),
            ("db?connect_timeout=0", None, "from 1 to"),
            ("db?hostaddr=db", None, "no IP address"),
            ("a,b,c?port=1,2", None, "differ in length"),
            ("db", Some(("PGPORT", "5432x")), "is not like"),
            ("db?sslmode", None, "is not like"),
            ("ann:sesame", None, "is not like"),
            ("ann:7734/sesame@db", None, "%2F"),
            ("ann:7734?sesame=x@db", None, "%3F"),
            ("ann:open@sesame?x=y@db", None, "%40"),
            ("db?password=open&sesame=1", None, "after `password`"),
        ] {
            let error = parse(url, variable.as_slice()).err().expect(url).0;
            assert!(
                error.contains(cause) && !error.contains("sesame") && !error.contains("7734"),
                "{url}: {error}"
            );
        }
    }

    #[test]
    #[cfg(unix)]
    fn the_files_in_libpqs_own_folder_count() {
        let home = tempfile::tempdir().unwrap();
        let (folder, variables) =
            (home.path().join(".postgresql"), [("HOME", home.path().to_str().unwrap())]);
        let roots = |url| parse(url, &variables).map(|target| target.tls.roots);
        assert_eq!(
            [roots("db?sslmode=require"), roots("db?sslmode=verify-full")],
            [Ok(None), Ok(Some(Roots::System))]
        );
        std::fs::create_dir(&folder).unwrap();
        std::fs::write(folder.join("root.crt"), "").unwrap();
        assert_eq!(roots("db?sslmode=require"), Ok(Some(Roots::File(folder.join("root.crt")))));
        std::fs::write(folder.join("root.crl"), "").unwrap();
        assert!(roots("db?sslmode=require").unwrap_err().0.contains("root.crl"));
    }
}
