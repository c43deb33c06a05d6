//! What the console asks of a map instance: a look from above, and grants.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use throng_kernel::Proposal;
use throng_runtime::directory::Directory;
use throng_runtime::{Caller, CharacterId, Context, Routes, message};
use throng_schema::{Entry, decode};
use throng_store::Settled;

use super::instance::Instance;
use super::load::LoadReport;
use crate::limits::{GRANT_PATIENCE, SIGHTED};
use crate::map::seamless::Chart;

#[derive(Serialize, Deserialize)]
pub(crate) struct Look;
message!("map.look": Look => Sighting);

#[derive(Serialize, Deserialize)]
pub(crate) struct Sighting {
    pub(crate) map: String,
    pub(crate) total: usize,
    /// Players first.
    pub(crate) entities: Vec<Dot>,
    /// Of a seamless map, whose entities here are only its players.
    pub(crate) cells: Option<Chart>,
    pub(crate) load: LoadReport,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Dot {
    pub(crate) kind: String,
    pub(crate) name: String,
    pub(crate) player: bool,
    pub(crate) at: [f32; 3],
}

/// Answers the new balance. The avatar's rules must agree, so a grant overfills no bag.
#[derive(Serialize, Deserialize)]
pub struct Grant {
    pub character: CharacterId,
    pub asset: String,
    pub amount: i64,
    pub reason: String,
}
message!("map.grant": Grant => Result<i64, String>);

/// By deal: those that have not gone to the store.
pub(super) type Grants = BTreeMap<u64, Caller<Grant>>;

pub(super) fn routes(routes: &mut Routes<Instance>) {
    routes.serve(|this, cx, caller, Look| {
        if !this.is_in_doubt(cx.now) {
            cx.answer(caller, this.look(cx.directory()));
        }
    });
    routes.serve(Instance::grant);
}

pub(super) fn granted(settled: &Settled) -> Result<i64, String> {
    match settled {
        Settled::Committed(balances) => Ok(balances.first().map_or(0, |it| it.balance)),
        Settled::Refused(reason) => Err(reason.clone()),
        Settled::Fenced => Err("that character has moved to another map".into()),
    }
}

impl Instance {
    fn look(&self, directory: &Directory) -> Sighting {
        let load = self.load.report.clone();
        if let Some(coordinator) = self.driver.coordinator() {
            let dots = self.residents.iter().filter_map(|(&character, resident)| {
                let at = self.driver.position(self.avatar_of(character)?)?.into();
                Some(Dot { kind: "avatar".into(), name: resident.name.clone(), player: true, at })
            });
            let (entities, cells) = (dots.take(SIGHTED).collect(), Some(coordinator.chart(directory)));
            return Sighting { map: self.map.clone(), total: self.avatars.len(), entities, cells, load };
        }
        let frames = self.driver.sim().map(|sim| sim.keyframe()).unwrap_or_default();
        let schema = self.resources.game.get().schema().clone();
        let [kind, name] = ["identity.kind", "identity.name"].map(|name| schema.field(name));
        let text = |entry: &Entry, wanted| {
            let value = entry.fields.clone().find(|(field, _)| Some(*field) == wanted).and_then(|it| it.1);
            value.and_then(|value| decode(value).ok()).unwrap_or_default()
        };
        let those = |player| {
            let entries = frames.entries().filter(move |it| self.avatars.contains_key(&it.id) == player);
            entries.map(move |it| Dot {
                kind: text(&it, kind),
                name: text(&it, name),
                player,
                at: it.pose.position.into(),
            })
        };
        let entities = those(true).chain(those(false)).take(SIGHTED).collect();
        Sighting { map: self.map.clone(), total: frames.entries().len(), entities, cells: None, load }
    }

    fn grant(&mut self, cx: &mut Context<Self>, caller: Caller<Grant>, grant: Grant) {
        let Some(avatar) = self.avatar_of(grant.character) else {
            return cx.answer(caller, Err("that character has just left its map".into()));
        };
        let deal = u64::from_le_bytes(cx.random());
        let proposal = Proposal { deal, changes: vec![(grant.asset, grant.amount)], reason: grant.reason };
        self.inputs.push(self.resources.game.get().message(avatar, &proposal));
        self.grants.insert(deal, caller);
        cx.after(GRANT_PATIENCE, move |this, cx| {
            this.decline_grant(cx, deal, "the avatar did not take it in time")
        });
    }

    pub(super) fn decline_grant(&mut self, cx: &mut Context<Self>, deal: u64, reason: &str) {
        if let Some(caller) = self.grants.remove(&deal) {
            cx.answer(caller, Err(reason.into()));
        }
    }
}
