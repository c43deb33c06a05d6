//! What an operator can do about chat.

use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::json;
use throng_realm_core::{Call, Monitor, ServiceRegistry, clean_line, describe_term, operator_reason};

use super::{Announce, Remuted};
use crate::limits::{MUTE_SECONDS, ORDER_CALL};
use crate::store::{LoadStanding, SetMute};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Mute {
    name: String,
    reason: Option<String>,
    seconds: Option<u64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Unmute {
    name: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Announcement {
    text: String,
}

pub(super) fn register_announce(registry: &mut ServiceRegistry) {
    registry.order("announce", async |realm: Monitor, Announcement { text }| {
        let answers = call_gateways(&realm, Announce(clean_line(&text)?)).await;
        let told = format!("told {} players", answers.iter().flatten().sum::<usize>());
        match answers.into_iter().find_map(Result::err) {
            Some(error) => Err(format!("{told}, but not all: {error}")),
            None => Ok(told),
        }
    });
}

pub(super) fn register_mutes(registry: &mut ServiceRegistry) {
    registry.order("mute", async |realm: Monitor, Mute { name, reason, seconds }| {
        if seconds.is_some_and(|seconds| !(1..=MUTE_SECONDS).contains(&seconds)) {
            return Err(format!("a mute lasts from 1 to {MUTE_SECONDS} seconds, or for good"));
        }
        set_mute(&realm, &name, Some((operator_reason(reason)?, seconds))).await?;
        Ok(format!("muted the account of {name} {}", describe_term(seconds)))
    });
    registry.order("unmute", async |realm: Monitor, Unmute { name }| {
        set_mute(&realm, &name, None).await?;
        Ok(format!("the account of {name} is not muted"))
    });
    registry.character_field("mute", async |realm: Monitor, character| {
        Ok(json!(realm.ask(LoadStanding(character)).await?.mute))
    });
}

async fn set_mute(realm: &Monitor, name: &str, mute: Option<(String, Option<u64>)>) -> Result<(), String> {
    let (account, mute) = realm.ask(SetMute { name: name.into(), mute }).await??;
    // A gateway that misses this reads the mute again by itself.
    call_gateways(realm, Remuted(account, mute)).await;
    Ok(())
}

async fn call_gateways<C: Call + Clone>(realm: &Monitor, call: C) -> Vec<Result<C::Answer, String>> {
    let calls = Vec::from_iter(
        realm.all("gateway").into_iter().map(|gateway| realm.call(gateway, call.clone(), ORDER_CALL)),
    );
    join_all(calls)
        .await
        .into_iter()
        .map(|answer| answer.map_err(|error| format!("gateway: {error}")))
        .collect()
}
