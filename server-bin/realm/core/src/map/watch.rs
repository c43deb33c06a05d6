//! What an instance notices for the balancer: who is there and who fights, how long its ticks take,
//! and who must move on.

use std::collections::BTreeMap;
use std::time::Duration;

use throng_runtime::{AccountId, Address, Context, Session, Time};
use throng_schema::{EntityId, Frames, Schema};

use super::instance::Instance;
use super::residents::{Presence, Resident};
use crate::limits::{DRAINED_AT_ONCE, LOGGED_MISTAKES, MISTAKE_MEMORY, REASON_BYTES, REPEAT};
use crate::map::seamless::is_serving;
use crate::messages::{Cause, Census, Goal, InstanceSpec, Relocate, Suspected, Why};

pub(super) struct Watch {
    pub(super) spec: InstanceSpec,
    /// For each event of the schema, whether it names an attacker.
    attacks: Vec<bool>,
    ticks: Vec<Duration>,
    /// Those that the balancer has not been told of. They may have left since.
    suspects: BTreeMap<AccountId, Suspected>,
    draining_since: Option<Time>,
    /// Mistakes in the content that were logged lately, and when.
    mistakes: BTreeMap<String, Time>,
}

impl Watch {
    pub(super) fn new(spec: InstanceSpec, schema: &Schema) -> Self {
        let attacks = schema.events.iter().map(|event| event.focus).collect();
        Self {
            spec,
            attacks,
            ticks: Vec::new(),
            suspects: BTreeMap::new(),
            draining_since: None,
            mistakes: BTreeMap::new(),
        }
    }

    pub(super) fn time(&mut self, tick: Duration) {
        self.ticks.push(tick);
    }
}

impl Instance {
    fn resident_of(&mut self, avatar: EntityId) -> Option<&mut Resident> {
        self.residents.get_mut(self.avatars.get(&avatar)?)
    }

    /// The schema's attacks are all that the realm knows of fights, so this holds for any game's rules.
    pub(super) fn note_fights(&mut self, now: Time, frames: &Frames) {
        for event in frames.events() {
            if self.watch.attacks.get(usize::from(event.kind.0)) == Some(&true) {
                std::iter::once(event.subject)
                    .chain(event.other)
                    .for_each(|party| self.note_fight(now, party));
            }
        }
    }

    pub(super) fn note_fight(&mut self, now: Time, avatar: EntityId) {
        self.resident_of(avatar).into_iter().for_each(|resident| resident.fought = now);
    }

    pub(super) fn suspect(&mut self, avatar: EntityId, mut cause: String) {
        self.resources.metrics.suspicions.add(1);
        let Some(resident) = self.resident_of(avatar) else { return };
        cause.truncate(cause.floor_char_boundary(REASON_BYTES));
        let (account, name) = (resident.account, resident.name.clone());
        let count = self.watch.suspects.get(&account).map_or(1, |earlier| earlier.count + 1);
        self.watch.suspects.insert(account, Suspected { account, name, count, cause });
    }

    /// Each is counted, but a script that fails in every mob's every turn must not flood the log.
    pub(super) fn report_mistake(&mut self, now: Time, entity: EntityId, cause: String) {
        self.resources.metrics.content_errors.add(1);
        let logged = &mut self.watch.mistakes;
        logged.retain(|_, &mut when| now - when < MISTAKE_MEMORY);
        if logged.len() < LOGGED_MISTAKES && !logged.contains_key(&cause) {
            tracing::error!(map = self.map, instance = self.id.0, %entity, cause, "the content has a mistake");
            logged.insert(cause, now);
        }
    }

    pub(super) fn send_census(&mut self, cx: &mut Context<Self>) {
        let mut ticks = std::mem::take(&mut self.watch.ticks);
        ticks.sort_unstable();
        // The median, so that one stall of the machine closes no queue. An overload may come in spikes, though.
        let median = ticks.get(ticks.len() / 2).copied().unwrap_or_default();
        let mean = ticks.iter().sum::<Duration>() / ticks.len().max(1) as u32;
        let census = Census {
            suspects: std::mem::take(&mut self.watch.suspects).into_values().collect(),
            instance: self.id,
            spec: self.watch.spec.clone(),
            characters: self.residents.iter().map(|(&character, it)| (character, it.account)).collect(),
            frame: if self.load.is_shedding() { median.max(mean) } else { median },
            stopping: self.is_stopping() || self.is_evacuating(),
        };
        cx.send(Address::BALANCER, census);
    }

    /// The player hears of a refusal from its gateway.
    pub(super) fn send_away(
        &mut self,
        cx: &mut Context<Self>,
        avatar: EntityId,
        cause: Cause,
        map: String,
        at: Option<[f32; 3]>,
    ) {
        let goal = Goal { at, ..Goal::new(Why::Move(self.id, cause), Some(map)) };
        if let Some(session) = self.resident_of(avatar).and_then(|resident| resident.session) {
            cx.call(session.gateway, Relocate(session.client, goal), REPEAT, |_, _, _| ());
        }
    }

    /// Fights and private copies get time to end, since a move would undo them.
    pub(super) fn drain(&mut self, cx: &mut Context<Self>) {
        let directory = cx.directory();
        // A seamless map's avatars stay, and only those clients move whose gateway is going.
        let is_going = |session: Session| match self.driver.coordinator() {
            Some(_) => directory.node_of(session.gateway).is_some_and(|node| node.draining),
            None => directory.me().draining,
        };
        if !self.residents.values().filter_map(|it| it.session).any(is_going) {
            self.watch.draining_since = None;
            return;
        }
        let patience = Duration::from_secs(self.resources.settings.drain_seconds as u64);
        let is_late = cx.now - *self.watch.draining_since.get_or_insert(cx.now) >= patience;
        let serves = |host| is_serving(directory, host);
        if !directory.all("host").into_iter().any(serves) || self.watch.spec.owner.is_some() && !is_late {
            return;
        }
        let movable = self
            .residents
            .values()
            .filter(|it| it.session.is_some_and(is_going) && (is_late || !it.is_fighting(cx.now)));
        let avatars = movable.filter_map(|resident| match resident.presence {
            Presence::Playing(avatar) => Some(avatar),
            _ => None,
        });
        for avatar in avatars.take(DRAINED_AT_ONCE).collect::<Vec<_>>() {
            self.send_away(cx, avatar, Cause::Drain, self.map.clone(), None);
        }
    }
}
