//! Counts each account's impossible inputs, wherever it plays, and kicks if the role says so.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use throng_net::wire::Reason;
use throng_runtime::{AccountId, Context, Time};

use super::Balancer;
use crate::limits::{SUSPECTS, SUSPICION_WINDOW};
use crate::messages::{Refusal, Suspected};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Suspect {
    pub(crate) account: AccountId,
    /// Of the character that it last played, and the latest cause.
    pub name: String,
    pub cause: String,
    pub count: u64,
}

struct Record {
    suspect: Suspect,
    /// When the current window began, and the count before it.
    window: (Time, u64),
}

#[derive(Default)]
pub(super) struct Suspicions(BTreeMap<AccountId, Record>);

impl Suspicions {
    pub(super) fn forget(&mut self, account: AccountId) {
        self.0.remove(&account);
    }

    pub(super) fn most_first(&self) -> Vec<Suspect> {
        let mut suspects: Vec<_> = self.0.values().map(|record| record.suspect.clone()).collect();
        suspects.sort_by_key(|suspect| std::cmp::Reverse(suspect.count));
        suspects
    }
}

impl Balancer {
    pub(super) fn suspect(
        &mut self,
        cx: &mut Context<Self>,
        Suspected { account, name, count, cause }: Suspected,
    ) {
        let records = &mut self.suspicions.0;
        let earlier = records.remove(&account);
        if records.len() >= SUSPECTS {
            let least = records.values().map(|it| (it.suspect.count, it.suspect.account)).min();
            least.map(|(_, account)| records.remove(&account));
        }
        let before = earlier.as_ref().map_or(0, |record| record.suspect.count);
        let total = before + count;
        let window =
            earlier.map(|record| record.window).filter(|window| cx.now - window.0 < SUSPICION_WINDOW);
        let mut window = window.unwrap_or_else(|| {
            tracing::warn!(account = account.0, name, total, cause, "a player sends impossible inputs");
            (cx.now, before)
        });
        if self.settings.kick_suspicions.is_some_and(|most| total - window.1 >= most as u64) {
            tracing::warn!(account = account.0, name, total, cause, "kicked a player for impossible inputs");
            window.1 = total;
            self.metrics.suspicion_kicks.add(1);
            self.banish(
                cx,
                account,
                Refusal::new(Reason::Kicked, "the client sent impossible inputs"),
                |_, _| (),
            );
        }
        self.suspicions
            .0
            .insert(account, Record { suspect: Suspect { account, name, cause, count: total }, window });
    }
}
