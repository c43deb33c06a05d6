//! What rules send out: reports for services, and objects for the store. Each is repeated until it is answered.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use throng_kernel::{Outbound, Purpose};
use throng_net::shard::InstanceId;
use throng_runtime::bus::Body;
use throng_runtime::limits::HEARTBEAT;
use throng_runtime::{Call, CharacterId, Context, Message};
use throng_schema::{EntityId, Tick};
use throng_store::ask;
use throng_store::internal::{LoadObject, StoreObject};
use throng_store::limits::STORE_CALL;

use super::instance::Instance;
use crate::limits::{STOP_STALL, WAITING_NOTICES};

/// Where a report comes from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Origin {
    /// The map instance.
    pub instance: InstanceId,
    /// The name of its map.
    pub map: String,
    /// The tick in which the rule ran.
    pub tick: Tick,
    /// The entity whose turn it was.
    pub entity: EntityId,
    /// Whose avatar that is, if it is one.
    pub character: Option<CharacterId>,
    seq: u32,
}

impl Origin {
    /// The same for each copy of a report, and for no other. So it suits an [`Operation`](crate::store::Operation).
    pub fn key(&self) -> String {
        format!("report:{}:{}:{}:{}", self.instance.0, self.tick, self.entity.to_bits(), self.seq)
    }
}

/// What a rule has reported. It comes again until it is answered, so answer once its work is durable.
#[derive(Serialize, Deserialize)]
pub struct Reported<R> {
    /// Where it comes from.
    pub origin: Origin,
    /// What it says.
    pub report: R,
}

impl<R: Message> Message for Reported<R> {
    const NAME: &'static str = R::NAME;
}

impl<R: Message> Call for Reported<R> {
    type Answer = ();
}

/// In the order in which they were made.
type Id = (Tick, EntityId, u32);

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Outbox(BTreeMap<Id, (Outbound, Option<CharacterId>)>);

impl Outbox {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The write of an object that the store has yet to answer.
    fn write_of(&self, key: &str) -> Option<(Id, &Outbound)> {
        let writes = |outbound: &Outbound| matches!(&outbound.purpose, Purpose::Store(it) if it == key);
        self.0.iter().map(|(id, (outbound, _))| (*id, outbound)).find(|(_, outbound)| writes(outbound))
    }
}

impl Instance {
    pub(super) fn send_out(&mut self, cx: &mut Context<Self>, outbound: Outbound) {
        let id = (self.tick, outbound.entity, outbound.seq);
        match &outbound.purpose {
            Purpose::Report if !self.resources.reports.contains_key(&*outbound.name) => {
                let cause = format!("no service hears the report `{}`", outbound.name);
                return self.report_mistake(cx.now, outbound.entity, cause);
            }
            Purpose::Report => {}
            Purpose::Store(key) => {
                _ = self.outbox.write_of(key).map(|it| it.0).map(|earlier| self.outbox.0.remove(&earlier))
            }
            Purpose::Load(key) => {
                if let Some((_, Outbound { name, payload, .. })) = self.outbox.write_of(key) {
                    return self.give_object(outbound.entity, &name.clone(), &payload.clone());
                }
            }
        }
        if self.outbox.0.len() >= WAITING_NOTICES {
            return self.complain(
                cx,
                "dropped a report or an object, since too many wait for an answer",
                &outbound.name,
            );
        }
        let character = self.avatars.get(&outbound.entity).copied();
        // After a takeover, the last tick's come a second time.
        if self.outbox.0.insert(id, (outbound, character)).is_none() {
            self.post(cx, id);
        }
    }

    pub(super) fn resume_outbox(&mut self, cx: &mut Context<Self>, outbox: Outbox) {
        self.outbox = outbox;
        Vec::from_iter(self.outbox.0.keys().copied()).into_iter().for_each(|id| self.post(cx, id));
    }

    fn post(&mut self, cx: &mut Context<Self>, id @ (tick, entity, seq): Id) {
        let Some((Outbound { purpose, name, payload, .. }, character)) = self.outbox.0.get(&id).cloned()
        else {
            return;
        };
        match purpose {
            Purpose::Report => {
                let Some((&name, &to)) = self.resources.reports.get_key_value(&*name) else { return };
                let origin =
                    Origin { instance: self.id, map: self.map.clone(), tick, entity, character, seq };
                // Postcard writes a struct as its fields in turn, so this reads as a `Reported`.
                let body = Body::from_bytes([&throng_schema::encode(&origin)[..], &payload[..]].concat());
                cx.call_named(to, name.into(), body, STORE_CALL, move |this, cx, answer: Result<(), _>| {
                    this.answered(cx, id, answer.map_err(|error| format!("{}: {error}", to.kind())));
                });
            }
            Purpose::Store(key) => {
                let request =
                    StoreObject { key, message: (name, payload.to_vec()), written: (self.id, tick, seq) };
                ask(cx, request, move |this, cx, answer| {
                    this.answered(cx, id, answer.map_err(|error| error.0))
                });
            }
            Purpose::Load(key) => ask(cx, LoadObject(key), move |this, cx, answer| {
                let given = answer.map(|stored| {
                    let (name, payload) = stored.unwrap_or((name, payload.to_vec()));
                    this.give_object(entity, &name, &payload);
                });
                this.answered(cx, id, given.map_err(|error| error.0));
            }),
        }
    }

    fn answered(&mut self, cx: &mut Context<Self>, id: Id, outcome: Result<(), String>) {
        match outcome {
            Ok(()) => _ = self.outbox.0.remove(&id),
            Err(cause) => {
                self.complain(cx, "a report or an object was not answered, and will be sent again", &cause);
                cx.after(HEARTBEAT, move |this, cx| this.post(cx, id));
            }
        }
    }

    fn give_object(&mut self, entity: EntityId, name: &str, payload: &[u8]) {
        match self.resources.game.get().message_named(entity, name, payload) {
            Some(input) => self.inputs.push(input),
            None => tracing::error!(
                map = self.map,
                name,
                "an object is stored as a message for which the game has no `on_message` rule"
            ),
        }
    }

    /// A stop waits for answers only so long.
    pub(super) fn give_up_on_outbox(&mut self, cx: &mut Context<Self>) {
        if !self.outbox.is_empty()
            && self.residents.is_empty()
            && self.failover.stopped.is_some_and(|since| cx.now - since > STOP_STALL)
        {
            let lost = Vec::from_iter(
                std::mem::take(&mut self.outbox.0).into_values().map(|(outbound, _)| outbound.name),
            );
            tracing::error!(
                map = self.map,
                count = lost.len(),
                first = lost[0],
                "stopped with reports or objects that nobody answered"
            );
        }
    }
}
