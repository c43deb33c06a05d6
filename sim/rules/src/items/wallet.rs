//! Shows a player their currencies and skills.

use serde::Serialize;
use throng_kernel::{Content, Registry, Turn};
use throng_schema::{Audience, record};

use crate::{
    definitions::{currency::CURRENCY, recipe::SKILL},
    items::holdings::Holdings,
};

record! {
    #[derive(Serialize)]
    struct Sum { name: String, amount: i64 }
}

record! {
    #[derive(Serialize)]
    struct Wallet { currencies: Vec<Sum>, skills: Vec<Sum> }
}

pub(crate) fn has(asset: &str) -> bool {
    asset.starts_with(CURRENCY) || asset.starts_with(SKILL)
}

fn sums(content: &Content, holdings: &Holdings, prefix: &str, kind: &str) -> Vec<Sum> {
    let held = holdings.iter().filter_map(|(asset, amount)| Some((asset.strip_prefix(prefix)?, amount)));
    let known = held.filter(|(name, _)| content.contains(kind, name));
    known.map(|(name, amount)| Sum { name: name.into(), amount }).collect()
}

pub(crate) fn show(turn: &mut Turn<'_>, holdings: &Holdings) {
    let content = turn.map().content();
    let [currencies, skills] = [(CURRENCY, "currency"), (SKILL, "profession")]
        .map(|(prefix, kind)| sums(content, holdings, prefix, kind));
    turn.emit(&Wallet { currencies, skills }, None);
}

pub(crate) fn register(registry: &mut Registry) {
    registry.event::<Wallet>("wallet", Audience::Owner);
}
