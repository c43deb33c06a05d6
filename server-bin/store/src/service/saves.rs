//! The periodic saves of characters in play. They go after all other requests, many to a statement.
//!
//! Where the database cannot keep up, those that have waited too long are answered [`Written::Deferred`], and their
//! maps offer a newer one in the next round. The character that was first put off goes first, so all are saved
//! less often and none is starved.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use throng_runtime::metrics::Metrics;
use throng_runtime::{Caller, CharacterId, Context, Time};

use super::StoreModule;
use crate::limits::{OVERLOAD_REPORT, SAVE_ROWS, SAVE_WAIT, WAITING_REQUESTS};
use crate::ownership::{Save, Written};
use crate::{Db, Parameter, Request, Result};

const COLUMNS: usize = 5;

/// For each of a few sizes, since a statement stays prepared. Rows that are left over are null, and match nobody.
static STATEMENTS: LazyLock<[(usize, String); 3]> = LazyLock::new(|| {
    [SAVE_ROWS / 16, SAVE_ROWS / 4, SAVE_ROWS].map(|rows| {
        let row = |row| Vec::from_iter((1..=COLUMNS).map(|it| format!("${}", row * COLUMNS + it))).join(", ");
        let sql = format!(
            "WITH saves (who, in_epoch, new_revision, new_saved, new_hash) AS (VALUES ({}))
             UPDATE characters SET revision = new_revision, saved = new_saved, saved_hash = new_hash FROM saves
             WHERE id = who AND epoch = in_epoch AND owner IS NOT NULL AND revision < new_revision RETURNING id",
            Vec::from_iter((0..rows).map(row)).join("), (")
        );
        (rows, sql)
    })
});

/// As [`Save::run`] does for each. They are periodic, and of different characters.
pub(super) fn write_together(db: &mut Db, saves: &[&Save]) -> Result<Vec<Written>> {
    let mut written = BTreeSet::<CharacterId>::new();
    if let Some((rows, sql)) = STATEMENTS.iter().find(|it| it.0 >= saves.len()).filter(|_| saves.len() > 1) {
        let stamp =
            |save: &&Save| save.saved.as_ref().map(|saved| db.cache.put(save.fence.character, saved).0);
        let stamps = Vec::from_iter(saves.iter().map(stamp));
        let mut values = Vec::<&dyn Parameter>::new();
        for (Save { fence, revision, saved, .. }, stamp) in saves.iter().zip(&stamps) {
            values.extend::<[&dyn Parameter; COLUMNS]>([
                &fence.character,
                &fence.epoch,
                revision,
                saved,
                stamp,
            ]);
        }
        let (number, bytes) = (None::<i64>, None::<Vec<u8>>);
        for _ in saves.len()..*rows {
            values.extend::<[&dyn Parameter; COLUMNS]>([&number, &number, &number, &bytes, &number]);
        }
        written.extend(db.all::<CharacterId>(sql, &values)?);
    }
    // Alone, a save can tell whether it was fenced or only repeated.
    let outcome =
        |save: &&Save| if written.contains(&save.fence.character) { Ok(Written::Done) } else { save.run(db) };
    saves.iter().map(outcome).collect()
}

pub(super) struct Waiting {
    pub(super) came: Time,
    pub(super) caller: Caller<Save>,
    pub(super) save: Save,
}

/// Since when a character has had something to write.
type Turn = (Time, CharacterId);

pub(super) struct Saves {
    queue: BTreeMap<Turn, Waiting>,
    turns: BTreeMap<CharacterId, Time>,
    /// When the first save came that was put off, for those that have had none written since.
    put_off: BTreeMap<CharacterId, Time>,
    overload: Option<Overload>,
    metrics: Arc<Metrics>,
}

/// What has happened since the log last said so.
#[derive(Default)]
struct Overload {
    next_report: Time,
    deferred: usize,
    longest_delay: Duration,
}

impl Saves {
    pub(super) fn new(metrics: Arc<Metrics>) -> Self {
        let (queue, turns, put_off, overload) = Default::default();
        Self { queue, turns, put_off, overload, metrics }
    }

    pub(super) fn len(&self) -> usize {
        self.queue.len()
    }

    /// In turn.
    pub(super) fn iter(&self) -> impl Iterator<Item = &Save> {
        self.queue.values().map(|it| &it.save)
    }

    /// Gives back one that is not for this queue.
    pub(super) fn push(&mut self, cx: &mut Context<StoreModule>, waiting: Waiting) -> Option<Waiting> {
        let character = waiting.save.fence.character;
        if !waiting.save.is_periodic() || self.turns.contains_key(&character) {
            if waiting.save.saved.is_some() {
                self.put_off.remove(&character);
            }
            return Some(waiting);
        }
        let since = self.put_off.remove(&character).unwrap_or(waiting.came);
        if self.queue.len() < WAITING_REQUESTS {
            self.turns.insert(character, since);
            self.queue.insert((since, character), waiting);
        } else {
            self.defer(cx, (since, character), waiting);
        }
        None
    }

    pub(super) fn remove(&mut self, character: CharacterId) -> Option<Waiting> {
        self.queue.remove(&(self.turns.remove(&character)?, character))
    }

    /// Answers the first in turn, as far as there are answers.
    pub(super) fn answer(
        &mut self,
        cx: &mut Context<StoreModule>,
        answers: impl Iterator<Item = Result<Written>>,
    ) {
        for answer in answers {
            let Some(((since, character), waiting)) = self.queue.pop_first() else { return };
            self.turns.remove(&character);
            self.note_delay(cx.now - since);
            cx.answer(waiting.caller, answer);
        }
    }

    /// Call it after a commit that wrote what it could.
    pub(super) fn defer_the_late(&mut self, cx: &mut Context<StoreModule>) {
        let now = cx.now;
        for (turn, waiting) in Vec::from_iter(self.queue.extract_if(.., |_, it| now - it.came > SAVE_WAIT)) {
            self.turns.remove(&turn.1);
            self.defer(cx, turn, waiting);
        }
    }

    fn defer(&mut self, cx: &mut Context<StoreModule>, (since, character): Turn, waiting: Waiting) {
        // Characters whose hosts have died stay here until the overload ends.
        if self.put_off.len() < 8 * WAITING_REQUESTS {
            self.put_off.insert(character, since);
        }
        self.overload.get_or_insert_default().deferred += 1;
        self.note_delay(cx.now - since);
        self.metrics.saves_deferred.add(1);
        cx.answer(waiting.caller, Ok(Written::Deferred));
    }

    fn note_delay(&mut self, delay: Duration) {
        self.overload.iter_mut().for_each(|it| it.longest_delay = it.longest_delay.max(delay));
    }

    /// Returns when to call it again.
    pub(super) fn report_overload(&mut self, now: Time) -> Option<Time> {
        if let Some(Overload { deferred, longest_delay, .. }) =
            self.overload.take_if(|it| now >= it.next_report)
        {
            if deferred == 0 {
                tracing::info!("the store keeps up with saves again");
                self.metrics.save_delay.set(0);
                self.put_off.clear();
                return None;
            }
            let delay_seconds = longest_delay.as_secs_f64().ceil() as usize;
            tracing::warn!(
                deferred,
                delay_seconds,
                "the store cannot keep up, and saves characters less often"
            );
            self.metrics.save_delay.set(delay_seconds);
            self.overload = Some(Overload { next_report: now + OVERLOAD_REPORT, ..Overload::default() });
        }
        self.overload.as_ref().map(|it| it.next_report)
    }
}
