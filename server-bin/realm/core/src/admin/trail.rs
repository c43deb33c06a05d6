//! Writes the audit trail. An order's entry is durable before the order runs, and gets its outcome afterwards.
//!
//! Operators are needed most when the store is down. So an entry that the store does not take goes to a file in the
//! data folder, and from there to the store when that is back, also after a restart.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use throng_runtime::threads::lock;
use throng_runtime::{AccountId, Time};
use throng_store::internal::{AuditEntry, RecordOrder, Whom, choose};

use super::permits;
use crate::Monitor;
use crate::extensions::Extensions;
use crate::limits::{AUDIT_CALL, AUDIT_MESSAGE, AUDIT_READINGS, AUDIT_REPEATS, AUDIT_RETRY, WAITING_AUDIT};
use crate::operator::Operator;
use crate::private_file::write_private_file;

const FOLDER: &str = "audit";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct File {
    version: u32,
    entry: AuditEntry,
}

/// One for each process.
#[derive(Default)]
pub(super) struct Trail {
    waiting: Mutex<Waiting>,
    /// When each reading was last recorded.
    readings: Mutex<BTreeMap<[String; 5], Time>>,
}

#[derive(Default)]
struct Waiting {
    /// By time and nonce.
    entries: BTreeMap<(Option<i64>, i64), AuditEntry>,
    is_flushing: bool,
}

/// The store takes no zero byte, and a terminal should be sent no command.
fn line(text: &str, most: usize) -> String {
    text.chars().take(most).map(|it| if it.is_control() { '\u{FFFD}' } else { it }).collect()
}

pub(super) fn entry(
    extensions: &Extensions,
    operator: &Operator,
    order: &Value,
) -> Result<AuditEntry, String> {
    let command = order["command"].as_str().unwrap_or_default();
    // Any other field of these may be a password under a misspelt name.
    let may_hold_secret = ["change_password", "add_operator", "set_operator"].contains(&command)
        || permits::all(extensions).all(|known| known != command);
    let is_kept = |field: &str| match field {
        "operator" | "role" => true,
        // The page sends each part of a name as it is typed.
        "command" | "matching" => false,
        _ => !may_hold_secret && !["password", "secret", "token"].iter().any(|it| field.contains(it)),
    };
    let fields =
        order.as_object().into_iter().flatten().filter(|(field, value)| is_kept(field) && !value.is_null());
    let details = Value::from_iter(fields.map(|(field, value)| (field.clone(), value.clone())));
    let text = |field: &str| details.get(field)?.as_str().map(|it| it.trim().to_owned());
    let whom = (text("name").or_else(|| text("of")).map(Whom::Character))
        .or_else(|| text("login").map(Whom::Login))
        .or_else(|| details.get("account")?.as_i64().map(|id| Whom::Account(AccountId(id))));
    Ok(AuditEntry {
        nonce: i64::from_le_bytes(throng_runtime::random().map_err(|error| error.0)?),
        time: None,
        operator: operator.name.clone(),
        address: operator.address.map(|it| it.to_canonical().to_string()).unwrap_or_default(),
        command: line(command, 64),
        whom,
        details: details.to_string(),
        outcome: AuditEntry::BEGUN.into(),
        message: String::new(),
    })
}

pub(super) fn conclude(entry: &mut AuditEntry, outcome: &str, message: &str) {
    (entry.outcome, entry.message) = (outcome.into(), line(message, AUDIT_MESSAGE));
}

impl Trail {
    /// Whether this reading has been recorded lately. If not, it now counts as recorded.
    pub(super) fn is_repeat(&self, now: Time, entry: &AuditEntry) -> bool {
        let key = reading(entry);
        let mut readings = lock(&self.readings);
        readings.retain(|_, then| now - *then < AUDIT_REPEATS);
        if readings.len() >= AUDIT_READINGS {
            readings.clear();
        }
        let is_known = readings.contains_key(&key);
        readings.entry(key).or_insert(now);
        is_known
    }

    /// Others, such as a shop that keeps trying, cannot take the owner's room.
    pub(super) fn has_room(&self, operator: &Operator) -> bool {
        lock(&self.waiting).entries.len() < WAITING_AUDIT * if operator.is_owner() { 2 } else { 1 }
    }

    pub(super) async fn write(self: &Arc<Self>, monitor: &Monitor, entry: &mut AuditEntry) {
        // Behind those that wait, so that an outage delays only its first order.
        let is_first = lock(&self.waiting).entries.is_empty();
        if is_first && offer(monitor, entry.clone()).await {
            return;
        }
        entry.time.get_or_insert(Time::wall_clock().millis());
        let (trail, folder, entry) = (self.clone(), monitor.parts.data.join(FOLDER), entry.clone());
        let kept = tokio::task::spawn_blocking(move || {
            let mut waiting = lock(&trail.waiting);
            if let Err(cause) = save(&folder, &entry) {
                let AuditEntry { operator, address, command, details, outcome, .. } = &entry;
                tracing::warn!(%cause, operator, address, command, details, outcome, "an audit entry waits only in memory");
            }
            waiting.entries.insert((entry.time, entry.nonce), entry);
        });
        let _ = kept.await;
        self.flush(monitor);
    }

    /// Takes up the files of an earlier run.
    pub(super) fn load(&self, data: &Path) {
        let files = fs::read_dir(data.join(FOLDER)).into_iter().flatten().flatten().map(|it| it.path());
        for path in files.filter(|path| path.extension().is_some_and(|it| it == "json")) {
            match fs::read(&path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()) {
                Some(File { version: VERSION, entry }) => {
                    lock(&self.waiting).entries.insert((entry.time, entry.nonce), entry);
                }
                _ => {
                    tracing::warn!(file = %path.display(), "an audit entry is damaged or a newer release's, and stays in its file")
                }
            }
        }
    }

    /// Has what waits written, if this thread has a Tokio runtime.
    pub(super) fn flush(self: &Arc<Self>, monitor: &Monitor) {
        let mut waiting = lock(&self.waiting);
        if let Ok(runtime) = tokio::runtime::Handle::try_current()
            && !waiting.entries.is_empty()
            && !std::mem::replace(&mut waiting.is_flushing, true)
        {
            runtime.spawn(self.clone().write_all(monitor.clone()));
        }
    }

    async fn write_all(self: Arc<Self>, monitor: Monitor) {
        while let Some(entry) = self.oldest() {
            if !offer(&monitor, entry.clone()).await {
                tokio::time::sleep(AUDIT_RETRY).await;
                continue;
            }
            let (mut waiting, key) = (lock(&self.waiting), (entry.time, entry.nonce));
            // It may have got its outcome meanwhile.
            if waiting.entries.get(&key) == Some(&entry) {
                waiting.entries.remove(&key);
                let _ = fs::remove_file(monitor.parts.data.join(FOLDER).join(file_name(&entry)));
            }
        }
    }

    fn oldest(&self) -> Option<AuditEntry> {
        let mut waiting = lock(&self.waiting);
        waiting.is_flushing = !waiting.entries.is_empty();
        waiting.entries.values().next().cloned()
    }
}

fn reading(entry: &AuditEntry) -> [String; 5] {
    [&entry.operator, &entry.address, &entry.command, &entry.details, &entry.outcome].map(String::clone)
}

/// Whether the store has committed it.
async fn offer(monitor: &Monitor, entry: AuditEntry) -> bool {
    matches!(
        monitor.call(choose(monitor.directory(), None), RecordOrder(entry), AUDIT_CALL).await,
        Ok(Ok(()))
    )
}

fn file_name(entry: &AuditEntry) -> String {
    format!("{:016x}.json", entry.nonce)
}

fn save(folder: &Path, entry: &AuditEntry) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let bytes = serde_json::to_vec(&File { version: VERSION, entry: entry.clone() })?;
    write_private_file(folder, file_name(entry), &bytes)
}
