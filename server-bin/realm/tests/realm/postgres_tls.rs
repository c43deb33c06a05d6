//! TLS to a real PostgreSQL: what each `sslmode` checks.

use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::path::PathBuf;

use rcgen::{BasicConstraints, CertificateParams, IsCa, KeyPair};
use throng_faults::daemons::SIGINT;
use throng_store::internal::{Field, Postgres, Store};

use super::nats::{write_certificates, write_pem};
use super::postgres::Database;

/// Its data folder holds the certificates `server` and `other`.
struct Server(Database);

impl Server {
    fn start() -> Self {
        let server = Self(Database::start());
        ["server", "other"].into_iter().for_each(|name| write_certificates(&server.data(), name));
        server
    }

    fn data(&self) -> PathBuf {
        self.0.folder.path().join("pg/data")
    }

    /// With TLS, and this line as its pg_hba.conf.
    fn restart(&mut self, rule: &str) {
        let data = self.data();
        chown(data.join("server.key"), Some(data.metadata().unwrap().uid()), None).unwrap();
        std::fs::set_permissions(data.join("server.key"), std::fs::Permissions::from_mode(0o600)).unwrap();
        std::fs::write(data.join("pg_hba.conf"), rule).unwrap();
        let settings = "ssl = on\nssl_cert_file = 'server.pem'\nssl_ca_file = 'other-ca.pem'\n";
        std::fs::write(data.join("postgresql.auto.conf"), settings).unwrap();
        self.0.server.daemon.end(SIGINT);
        self.0.server.revive().unwrap();
    }

    /// Whether the server sees TLS. DIR stands for its data folder.
    fn connect(&self, query: &str) -> Result<bool, String> {
        let query = query.replace("DIR", self.data().to_str().unwrap());
        let url = self.0.server.url().replace("sslmode=disable", &query);
        let mut store = Postgres::open(&url).map_err(|error| error.0)?;
        store.begin(false).unwrap();
        let rows = store.fetch("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()", Vec::new());
        Ok(rows.unwrap() == [[Field::Integer(Some(1))]])
    }

    #[track_caller]
    fn assert_refuses(&self, query: &str, cause: &str) {
        let error = self.connect(query).unwrap_err();
        assert!(error.contains(cause), "{query}: {error}");
    }
}

const EITHER: &str = "host all all 127.0.0.1/32 scram-sha-256";
const MISNAMED: &str = "host=db.invalid&hostaddr=127.0.0.1";

#[test]
#[ignore = "needs PostgreSQL"]
fn a_root_certificate_is_checked_in_every_mode_and_the_name_in_verify_full() {
    let mut server = Server::start();
    for mode in ["require", "verify-ca", "verify-full"] {
        server.assert_refuses(&format!("sslmode={mode}&sslrootcert=DIR/server-ca.pem"), "offers no TLS");
    }
    assert_eq!(server.connect(""), Ok(false));
    server.restart(EITHER);
    for mode in ["prefer", "require", "verify-ca", "verify-full"] {
        let with = |file| format!("sslmode={mode}&sslrootcert=DIR/{file}");
        assert_eq!(server.connect(&with("server-ca.pem")), Ok(true), "{mode}");
        server.assert_refuses(&with("other-ca.pem"), "certificate");
        server.assert_refuses(&with("absent.pem"), "absent.pem");
        server.assert_refuses(&with("PG_VERSION"), "no PEM certificate");
    }
    server.assert_refuses("sslmode=verify-full", "certificate");
    server.assert_refuses("sslrootcert=system", "certificate");
    let misnamed = |mode| format!("{MISNAMED}&sslmode={mode}&sslrootcert=DIR/server-ca.pem");
    server.assert_refuses(&misnamed("verify-full"), "not valid for name");
    assert_eq!(server.connect(&misnamed("verify-ca")), Ok(true));
    assert_eq!(
        ["", "sslmode=require", "sslmode=allow"].map(|it| server.connect(it)),
        [Ok(true), Ok(true), Ok(false)]
    );
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_self_signed_certificate_is_its_own_root_until_it_expires() {
    let mut server = Server::start();
    for (year, verdict) in [(4000, true), (2000, false)] {
        let (key, mut own) =
            (KeyPair::generate().unwrap(), CertificateParams::new(["127.0.0.1".into()]).unwrap());
        (own.is_ca, own.not_after) =
            (IsCa::Ca(BasicConstraints::Unconstrained), rcgen::date_time_ymd(year, 1, 1));
        write_pem(&server.data().join("server.pem"), "CERTIFICATE", own.self_signed(&key).unwrap().der());
        write_pem(&server.data().join("server.key"), "PRIVATE KEY", key.serialized_der());
        server.restart(EITHER);
        assert_eq!(server.connect("sslmode=verify-full&sslrootcert=DIR/server.pem").is_ok(), verdict);
        server.assert_refuses("sslmode=require&sslrootcert=DIR/other-ca.pem", "certificate");
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_servers_rules_are_met_with_a_certificate_or_by_trying_the_other_way() {
    let mut server = Server::start();
    server.restart("hostssl all all 127.0.0.1/32 scram-sha-256 clientcert=verify-ca");
    server.assert_refuses("sslmode=require", "client certificate");
    assert_eq!(server.connect("sslmode=allow&sslcert=DIR/other.pem&sslkey=DIR/other.key"), Ok(true));
    server.restart("hostnossl all all 127.0.0.1/32 scram-sha-256");
    assert_eq!(server.connect("sslmode=prefer"), Ok(false));
    server.assert_refuses("sslmode=require", "pg_hba.conf");
}
