//! The console's token, without which `[services.console]` does nothing.

pub(crate) mod access;

use std::fs;
use std::io::{self, Read};
use std::path::Path;
use std::sync::OnceLock;

use throng_net::wire::hex;
use throng_runtime::limits::TOKEN;
use throng_runtime::role::settings;
use throng_runtime::token::{Token, check};
use throng_runtime::{RealmError, random};

use super::trail::Trail;
use crate::setup::Setup;

const FILE: &str = "admin.token";
/// How an operator's own token begins, with the format's version.
pub(super) const OPERATOR_TOKEN: &str = "o1.";
/// The same, if a password has given it.
pub(super) const SIGN_IN_TOKEN: &str = "o1.s.";

settings! {
    ConsoleSettings {
        token: Option<Token> = None,
    }
}

/// The console's token, once its service has started.
#[derive(Default)]
pub(super) struct Lock(OnceLock<Token>);

impl Lock {
    pub(super) fn exists(&self) -> bool {
        self.0.get().is_some()
    }

    pub(super) fn admits(&self, token: &[u8]) -> bool {
        self.0.get().is_some_and(|own| own.is(token))
    }
}

pub(crate) fn start(setup: &mut Setup, settings: ConsoleSettings) -> Result<(), RealmError> {
    let token = match settings.token {
        Some(token) => token,
        None => {
            let file = setup.parts.data.join(FILE);
            if !file.exists() {
                let token = hex(&random()?);
                write(&setup.parts.data, &token).map_err(|error| {
                    RealmError(format!("{}: cannot write it: {error}; or set console.token", file.display()))
                })?;
            }
            tracing::info!(file = %file.display(), "the console at /admin takes the token in this file");
            Token::new(&read(&file)?)
        }
    };
    setup.parts.shared::<Trail>().load(&setup.parts.data);
    setup.parts.shared::<Lock>().0.get_or_init(|| token);
    Ok(())
}

fn write(folder: &Path, token: &str) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    crate::private_file::write_private_file(folder, FILE, format!("{token}\n").as_bytes())
}

pub(super) fn read(file: &Path) -> Result<String, RealmError> {
    let mut bytes = Vec::new();
    let read = fs::File::open(file).and_then(|it| it.take(8 * *TOKEN.end() as u64).read_to_end(&mut bytes));
    read.map_err(|error| RealmError(format!("{}: cannot read the token: {error}", file.display())))?;
    check(&throng_text::decode_lossy(&bytes))
        .map(String::from)
        .map_err(|cause| RealmError(format!("{}: {cause}", file.display())))
}
