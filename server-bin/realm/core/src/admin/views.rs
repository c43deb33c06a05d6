//! What the console shows.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::{Value, json};
use throng_runtime::Address;
use throng_runtime::limits::HEARTBEAT;
use throng_store::internal::ReadStatement;
use throng_terrain::Terrain;

use super::{Console, Outcome};
use crate::balancer::operations::{Find, Found, Overview, Survey};
use crate::extensions::Extensions;
use crate::limits::GROUND_SAMPLES;

impl Console {
    pub(super) async fn show(&self, view: &str, of: String) -> Outcome {
        let views = &Extensions::of(&self.monitor.parts).views;
        let Some((_, what, read)) = views.iter().find(|it| it.0 == view) else {
            let names = Vec::from_iter(views.iter().map(|it| it.0)).join(", ");
            return Err(format!("there is no such view; this build has: {names}"));
        };
        if of.trim().is_empty() && !what.is_empty() {
            return Err(format!("`{view}` needs {what}"));
        }
        Ok(json!(read(self.monitor.clone(), of.trim().into()).await?))
    }

    /// It does without the balancer, since this is what an operator looks at when things are down.
    pub(super) async fn nodes(&self) -> Value {
        let survey = self.monitor.call(Address::BALANCER, Survey, HEARTBEAT).await;
        let hosts = survey.ok().and_then(Result::ok).map(|overview| overview.hosts).unwrap_or_default();
        let (now, mut nodes) = (self.monitor.parts.clock.now(), self.monitor.directory().nodes());
        nodes.sort_by(|one, other| one.name.cmp(&other.name));
        let nodes = nodes.iter().map(|node| {
            let host = hosts.iter().find(|host| host.host == node.name);
            let services = node.services.iter().map(|address| address.kind());
            json!({
                "name": node.name,
                "role": node.role,
                "http": node.http,
                "services": services.filter(|kind| !["map", "node", "worker", "standby"].contains(kind)).collect::<BTreeSet<_>>(),
                "uptime_seconds": (now - node.up_since).as_secs(),
                "draining": node.draining,
                "store_down": node.store_down,
                "players": host.map(|host| host.players),
                "connections": host.and_then(|host| host.connections),
                "frame_ms": host.map(|host| host.frame_ms),
                "strained": host.is_some_and(|host| host.strained),
            })
        });
        json!({ "nodes": nodes.collect::<Vec<_>>() })
    }

    pub(super) async fn maps(&self) -> Outcome {
        let Overview { capacity, playing, waiting, strained, hostless, channels, .. } =
            self.balancer(Survey).await?;
        Ok(
            json!({ "capacity": capacity, "playing": playing, "waiting": waiting, "strained": strained, "hostless": hostless, "channels": channels }),
        )
    }

    pub(super) async fn players(&self, matching: String, limit: Option<usize>) -> Outcome {
        let directory = self.monitor.directory();
        let search = throng_runtime::directory::SearchNames { matching, limit: limit.unwrap_or(1000) };
        let (total, names) = match directory.locators().first() {
            _ if directory.has_all_avatars() => search.search(directory),
            Some(&hub) => {
                self.monitor.call(hub, search, HEARTBEAT).await.map_err(|it| format!("hub: {it}"))?
            }
            None => return Err("no hub is running, so nobody knows who plays".into()),
        };
        Ok(json!({ "total": total, "names": names }))
    }

    /// Amounts are text, since JavaScript's numbers end at 2^53.
    pub(super) async fn dossier(&self, name: String) -> Outcome {
        let Found { account, character, name, map, ban, online, queued } =
            self.balancer(Find { name }).await?;
        let statement = self.monitor.ask(ReadStatement(character)).await?;
        let holdings = statement.holdings.into_iter().map(|(asset, balance)| (asset, balance.to_string()));
        let ledger = statement.lines.into_iter().map(|(time, reason, asset, amount, balance)| {
            let [amount, balance] = [amount, balance].map(|number| number.to_string());
            json!({ "time": time, "reason": reason, "asset": asset, "amount": amount, "balance": balance })
        });
        let online = online.map(
            |it| json!({ "instance": it.instance, "map": it.map, "channel": it.channel, "host": it.host, "connected": it.session.is_some() }),
        );
        let mut dossier = json!({
            "name": name,
            "account": account,
            "character": character,
            "map": map,
            "online": online,
            "queued": queued,
            "ban": ban,
            "holdings": holdings.collect::<BTreeMap<_, _>>(),
            "ledger": ledger.collect::<Vec<_>>(),
        });
        for (field, read) in &Extensions::of(&self.monitor.parts).character_fields {
            dossier[field] = read(self.monitor.clone(), character).await?;
        }
        Ok(dossier)
    }

    /// What the page offers for a teleport and a grant, and to show.
    pub(super) fn choices(&self) -> Value {
        let game = self.monitor.game();
        let choice = |resource: String, value: &str| {
            let name = game.show(&resource).and_then(|table| Some(table.get("name")?.as_str()?.to_owned()));
            json!({ "value": value, "name": name })
        };
        let maps = game.map_names().map(|map| choice(format!("map.{map}"), map));
        let extensions = Extensions::of(&self.monitor.parts);
        let assets = extensions
            .grantable
            .iter()
            .flat_map(|assets| assets(&game))
            .map(|asset| choice(asset.clone(), &asset));
        let views = extensions.views.iter().map(|(name, of, _)| json!({ "name": name, "of": of }));
        json!({ "maps": maps.collect::<Vec<_>>(), "assets": assets.collect::<Vec<_>>(), "views": views.collect::<Vec<_>>() })
    }

    pub(super) async fn terrain(&self, map: String) -> Outcome<Arc<Terrain>> {
        // A process that hosts no maps bakes it now.
        let game = self.monitor.game();
        blocking(move || game.terrain(&map)).await?.map_err(|error| error.to_string())
    }

    pub(super) async fn entry(&self, map: String) -> Outcome<[f32; 3]> {
        let game = self.monitor.game();
        blocking(move || game.entry(&map)).await?.map(Into::into).map_err(|error| error.to_string())
    }

    pub(super) async fn ground(&self, map: String) -> Outcome {
        let terrain = self.terrain(map).await?;
        blocking(move || heights(&terrain)).await
    }
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Outcome<T> {
    tokio::task::spawn_blocking(work).await.map_err(|error| error.to_string())
}

/// The highest surface at the middle of each square of a grid, in rows of rising z.
fn heights(terrain: &Terrain) -> Value {
    let [low, high] = terrain.bounds();
    let size = high - low;
    let step = size.x.max(size.z) / GROUND_SAMPLES;
    let [columns, rows] = [size.x, size.z].map(|side| (side / step).round().max(1.0) as usize);
    let heights = (0..rows * columns).map(|index| {
        let middle = |start: f32, index: usize| start + (index as f32 + 0.5) * step;
        let point = low.with_x(middle(low.x, index % columns)).with_z(middle(low.z, index / columns));
        let hit = terrain.cast(point.with_y(high.y + 1.0), point.with_y(low.y - 1.0))?;
        Some((f64::from(hit.y) * 100.0).round() / 100.0)
    });
    json!({ "low": low.to_array(), "step": step, "columns": columns, "heights": heights.collect::<Vec<_>>() })
}
