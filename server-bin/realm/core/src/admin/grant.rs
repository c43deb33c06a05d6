//! Grants, and what all orders that give something share.

use serde_json::Value;
use throng_runtime::{Address, BusError};
use throng_store::internal::GrantDirectly;

use super::{Console, Outcome, operator_reason};
use crate::balancer::operations::{Find, Found};
use crate::extensions::Extensions;
use crate::limits::{CONSOLE_CALL, ORDER_KEY_BYTES};
use crate::map::inspection::Grant;

/// An amount in an order. It may be text, since JavaScript's numbers end at 2^53.
pub fn operator_amount(amount: &Value) -> Result<i64, String> {
    let amount = amount.as_i64().or_else(|| amount.as_str()?.trim().parse().ok());
    let amount = amount.filter(|&it| it != 0 && it != i64::MIN);
    Ok(amount.ok_or("an amount is a whole number other than 0, of at most 63 bits")?)
}

/// The key under which an order happens [once](crate::store::Db::once): the caller's own, or else a new one.
/// No such key begins with another, so more can be made by adding to it.
pub fn order_key(given: Option<String>) -> Result<String, String> {
    let drawn =
        || throng_runtime::random().map(|bytes| throng_net::wire::hex(&bytes)).map_err(|error| error.0);
    let key = given.map_or_else(drawn, Ok)?;
    if key.is_empty() || key.len() > ORDER_KEY_BYTES || !key.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(format!("a key is 1 to {ORDER_KEY_BYTES} printable ASCII characters, with no spaces"));
    }
    Ok(format!("order {key} "))
}

impl Console {
    pub(super) async fn grant(
        &self,
        name: String,
        asset: String,
        amount: &Value,
        reason: Option<String>,
        key: Option<String>,
    ) -> Outcome<String> {
        let (amount, reason) = (operator_amount(amount)?, format!("grant: {}", operator_reason(reason)?));
        // An avatar's operations cannot have a key.
        let found =
            if key.is_none() { Some(self.balancer(Find { name: name.clone() }).await?) } else { None };
        let granted = match found {
            Some(Found { character, name, online: Some(online), .. }) => {
                let grant = Grant { character, asset: asset.clone(), amount, reason };
                match self.monitor.call(Address::map(online.instance), grant, CONSOLE_CALL).await {
                    Err(error @ BusError::Full) => Ok(Err(format!("map: {error}"))),
                    Err(error) => Err(format!("map: {error}")),
                    Ok(granted) => Ok(granted.map(|balance| (name, balance))),
                }
            }
            _ if !self.is_grantable(&asset) => Ok(Err("the game has no such asset".into())),
            _ => {
                let grant =
                    GrantDirectly { key: order_key(key)?, name, asset: asset.clone(), amount, reason };
                self.monitor.ask(grant).await
            }
        };
        match granted {
            Ok(Ok((name, balance))) => Ok(format!("{name} now has {balance} {asset}")),
            Ok(Err(reason)) => Err(format!("nothing was granted: {reason}")),
            Err(error) => {
                Err(format!("{error}; it may yet be granted, so look with `find` before you repeat it"))
            }
        }
    }

    /// With no avatar to ask, a misspelt asset would be granted, and never seen.
    fn is_grantable(&self, asset: &str) -> bool {
        let (game, lists) = (self.monitor.game(), &Extensions::of(&self.monitor.parts).grantable);
        let unique = throng_store::unique_id(asset).and(asset.split_once('#'));
        let kind = unique.map_or(asset, |it| it.0);
        lists.is_empty() || lists.iter().any(|list| list(&game).iter().any(|it| it == kind))
    }
}
