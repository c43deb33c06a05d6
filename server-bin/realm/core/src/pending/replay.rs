//! Sends the files of pending writes to the store when a host starts. The directory lists their
//! characters meanwhile, so that no instance on any host claims one first.
//!
//! A file stays until all of it is answered. So a crash only repeats the replay, as do other hosts
//! on the same folder, and the store makes that harmless.

use std::collections::VecDeque;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use throng_runtime::directory::Directory;
use throng_runtime::limits::RETRY;
use throng_runtime::{CharacterId, Context, Module, RealmError, Routes, Time};
use throng_store::ask;
use throng_store::internal::{PendingWrites, Replay, Replayed};

use super::format::{self, Unreadable};
use super::{Pending, SET_ASIDE};
use crate::limits::REPLAY_BATCH;

pub(crate) fn awaits_replay(directory: &Directory, character: CharacterId) -> bool {
    directory.nodes().iter().any(|node| node.pending.contains(&character))
}

struct File {
    path: PathBuf,
    /// The store has refused none of it.
    is_accepted: bool,
    /// All of it is another database's, as after a start with the wrong `store.url`.
    is_foreign: bool,
}

pub struct Replayer {
    pending: Arc<Pending>,
    files: Vec<File>,
    /// Each with the number of its file.
    queue: VecDeque<(usize, PendingWrites)>,
    is_waiting: bool,
    written: usize,
    last_error: String,
}

impl Replayer {
    pub fn load(pending: Arc<Pending>, directory: &Directory) -> Result<Self, RealmError> {
        let (mut files, mut queue) = (Vec::new(), Vec::new());
        for (path, bytes) in pending.files.read_all()? {
            match format::decode(&bytes) {
                Ok(writes) => {
                    queue.extend(writes.into_iter().map(|writes| (files.len(), writes)));
                    files.push(File { path, is_accepted: true, is_foreign: true });
                }
                Err(cause @ Unreadable::Damaged) => pending.set_aside(&path, &cause.to_string()),
                // Going on would let its characters play, and so fence out what the right release can still write.
                Err(cause @ Unreadable::Newer(_)) => {
                    let advice = "start that release once, or move the file away to do without its writes";
                    return Err(RealmError(format!("{}: {cause}; {advice}", path.display())));
                }
            }
        }
        // A trade's leader has the lower id. Its transfer must come before the follower's, which would void it.
        queue.sort_by_key(|(_, writes)| writes.save.fence.character);
        directory
            .edit(|me| me.pending = queue.iter().map(|(_, writes)| writes.save.fence.character).collect());
        Ok(Self {
            pending,
            files,
            queue: queue.into(),
            is_waiting: false,
            written: 0,
            last_error: String::new(),
        })
    }

    fn send(&mut self, cx: &mut Context<Self>) {
        let mut count = 0;
        let batch = self.queue.iter().map(|(_, writes)| writes).take_while(|writes| {
            let has_room = count < REPLAY_BATCH;
            count += 1 + writes.transfers.len();
            has_room
        });
        self.is_waiting = true;
        ask(cx, Replay(batch.cloned().collect()), |this, cx, answer| match answer {
            Ok(outcomes) => {
                outcomes.into_iter().for_each(|outcome| this.note(outcome));
                this.is_waiting = false;
            }
            Err(error) => {
                if this.last_error != error.0 {
                    tracing::warn!(
                        cause = error.0,
                        "pending writes wait for the store, and so do their characters"
                    );
                    this.last_error = error.0;
                }
                cx.after(RETRY, |this, _| this.is_waiting = false);
            }
        });
    }

    fn note(&mut self, outcome: Replayed) {
        let Some((file, writes)) = self.queue.pop_front() else { return };
        self.files[file].is_foreign &= matches!(outcome, Replayed::OtherHistory);
        // An operator may grant what is listed, so nothing is listed that has been paid, or will be.
        let (cause, paid) = match outcome {
            Replayed::Done => return self.written += 1,
            Replayed::Fenced { settled } => ("it has played since", settled),
            Replayed::TakenOver => {
                ("its seamless map has gone on in another process", writes.transfers.len())
            }
            Replayed::OtherHistory => ("this is another database, or one restored from before the stop", 0),
        };
        self.files[file].is_accepted = false;
        let legs = writes.transfers.iter().skip(paid).flat_map(|transfer| &transfer.legs);
        let own = legs.filter(|leg| leg.fence == writes.save.fence);
        let missed = Vec::from_iter(own.map(|leg| format!("{:+} {}", leg.amount, leg.asset))).join(", ");
        tracing::error!(name = writes.name, cause, missed, "a character's pending writes were not replayed");
    }

    fn finish(&mut self, cx: &mut Context<Self>) {
        for File { path, is_accepted, is_foreign } in self.files.drain(..) {
            match is_accepted {
                true => log_failure(&path, self.pending.files.remove(&path)),
                false if is_foreign => {
                    tracing::error!(file = %path.display(), "a file of pending writes stays, for its own database");
                }
                false => self.pending.set_aside(&path, "the store refused some of it"),
            }
        }
        tracing::info!(characters = self.written, "replayed pending writes");
        cx.directory().edit(|me| me.pending.clear());
    }
}

impl Module for Replayer {
    fn routes(_: &mut Routes<Self>) {}

    fn frame(&mut self, cx: &mut Context<Self>) -> Option<Time> {
        if !self.files.is_empty() && !self.is_waiting {
            if self.queue.is_empty() { self.finish(cx) } else { self.send(cx) }
        }
        None
    }
}

impl Pending {
    fn set_aside(&self, file: &Path, cause: &str) {
        let to = file.with_added_extension(SET_ASIDE);
        tracing::error!(file = %to.display(), cause, "a file of pending writes is set aside");
        log_failure(file, self.files.rename(file, &to));
    }
}

fn log_failure(file: &Path, outcome: io::Result<()>) {
    // Another host on the same folder may have come first.
    if let Some(error) = outcome.err().filter(|error| error.kind() != io::ErrorKind::NotFound) {
        tracing::error!(file = %file.display(), %error, "cannot put a file of pending writes away");
    }
}
