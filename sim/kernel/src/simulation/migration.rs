//! Reading the components and messages of recordings that earlier rules made, and comparing their events.

use throng_schema::Payload;

use crate::{Registry, simulation::Role};

type Conversion = dyn Fn(&[u8]) -> Option<Vec<u8>> + Send + Sync;

pub(crate) struct Migration {
    role: Role,
    name: String,
    /// The last rules version that had the old form.
    version: u32,
    convert: Box<Conversion>,
}

impl Registry {
    /// Keeps recordings readable whose [rules version](crate::recording::RULES_VERSION) is at most `version`, after a
    /// component's members have changed. `convert` turns its postcard into that of the next version, or
    /// gives `None` if it is malformed. Register those of one name oldest first.
    pub fn migrate_component(
        &mut self,
        name: &str,
        version: u32,
        convert: impl Fn(&[u8]) -> Option<Vec<u8>> + Send + Sync + 'static,
    ) {
        self.migrations.push(Migration {
            role: Role::Component,
            name: name.into(),
            version,
            convert: Box::new(convert),
        });
    }

    /// As [`migrate_component`](Self::migrate_component), for a message.
    pub fn migrate_message(
        &mut self,
        name: &str,
        version: u32,
        convert: impl Fn(&[u8]) -> Option<Vec<u8>> + Send + Sync + 'static,
    ) {
        self.migrations.push(Migration {
            role: Role::Message,
            name: name.into(),
            version,
            convert: Box::new(convert),
        });
    }

    /// Keeps recordings of at most `version` from diverging at an event whose members have changed. A recording
    /// holds only hashes of its events, so `convert` goes back, from the next version. Register the newest first.
    pub fn revert_event(
        &mut self,
        name: &str,
        version: u32,
        convert: impl Fn(&[u8]) -> Option<Vec<u8>> + Send + Sync + 'static,
    ) {
        self.migrations.push(Migration {
            role: Role::Event,
            name: name.into(),
            version,
            convert: Box::new(convert),
        });
    }

    /// Brings a recorded value up to date, or an event back. A malformed one stays as it is, for its reader to refuse.
    pub(crate) fn migrate(&self, role: Role, name: &str, version: u32, value: &mut Payload) {
        for migration in &self.migrations {
            if (migration.role, &*migration.name) == (role, name)
                && version <= migration.version
                && let Some(converted) = (migration.convert)(value)
            {
                *value = converted.into();
            }
        }
    }
}
