//! What a player does with their bags at the end of a day: crafts, dresses, sells, repairs, buys and upgrades.

use throng_sim::rules::catalogue::{Exchange, ExchangeKind, Item};

use super::character::Character;

/// What is worn in a slot.
pub(super) struct Piece<'a> {
    name: &'a str,
    item: &'a Item,
    /// Points of its durability that are gone.
    wear: f64,
    upgrades: usize,
}

impl<'a> Character<'a> {
    pub(super) fn wear_out(&mut self, kills: f64, deaths: f64) {
        let economy = self.model.economy;
        let by_kills = if economy.kills_a_wear == 0 { 0.0 } else { kills / f64::from(economy.kills_a_wear) };
        for piece in self.worn.values_mut() {
            let most = piece.item.durability.unwrap_or(0);
            let by_deaths = deaths * (f64::from(most) * f64::from(economy.death_wear) / 100.0).ceil();
            piece.wear = (piece.wear + by_kills + by_deaths).min(most.into());
        }
    }

    /// It will have bought what it lacks beforehand, as far as its money went.
    pub(super) fn use_up(&mut self, asset: &'a str, count: f64) {
        let lacked = (count - self.held(asset)).max(0.0);
        if let Some(offer) = self.offer(asset) {
            self.exchange(offer, lacked.min(self.affords(offer)));
        }
        self.gain(asset, -count.min(self.held(asset)), "used");
    }

    fn offer(&self, asset: &str) -> Option<&'a Exchange> {
        self.model.exchanges.get(&(ExchangeKind::Buy, asset.strip_prefix("item.")?)).copied()
    }

    /// How often it could do that.
    fn affords(&self, exchange: &Exchange) -> f64 {
        let inputs = exchange.changes.iter().filter(|it| *it.1 < 0.0);
        inputs.map(|(asset, amount)| (self.held(asset) / -amount).floor()).fold(f64::MAX, f64::min)
    }

    fn exchange(&mut self, exchange: &'a Exchange, times: f64) {
        let reason = match exchange.kind {
            ExchangeKind::Buy => "bought".to_owned(),
            ExchangeKind::Sell => "sold".to_owned(),
            _ => format!("crafted recipe.{}", exchange.name),
        };
        exchange.changes.iter().for_each(|(asset, amount)| self.gain(asset, amount * times, &reason));
        if let Some((skill, _, teaches)) = &exchange.skill {
            self.gain(skill, (f64::from(*teaches) - self.held(skill)).clamp(0.0, times), &reason);
        }
    }

    /// Buys the items that it lacks of these, if it can then pay for all. Returns whether it has them.
    fn obtain(&mut self, needs: &[(&'a str, f64)]) -> bool {
        let (mut bill, mut purchases) = (std::collections::BTreeMap::<&str, f64>::new(), Vec::new());
        for &(asset, amount) in needs {
            match (self.offer(asset), amount - self.held(asset)) {
                (Some(offer), lacked) if lacked > 0.0 => {
                    offer
                        .changes
                        .iter()
                        .for_each(|(asset, each)| *bill.entry(asset).or_default() -= each * lacked);
                    purchases.push((offer, lacked));
                }
                _ => {}
            }
            *bill.entry(asset).or_default() += amount;
        }
        let can_pay = bill.iter().all(|(asset, &amount)| self.held(asset) >= amount);
        purchases.into_iter().filter(|_| can_pay).for_each(|(offer, count)| self.exchange(offer, count));
        can_pay
    }

    /// It takes the dearer item for the better.
    fn would_wear(&self, name: &str) -> bool {
        self.model.catalogue.items.get(name).is_some_and(|item| {
            let is_better =
                |slot: &String| self.worn.get(slot.as_str()).is_none_or(|worn| worn.item.price < item.price);
            item.level <= self.level && item.slot.as_ref().is_some_and(is_better)
        })
    }

    fn dress(&mut self) {
        while let Some((&name, _)) =
            self.items.iter().find(|(name, count)| **count >= 1.0 && self.would_wear(name))
        {
            let item = &self.model.catalogue.items[name];
            let old = item
                .slot
                .as_ref()
                .and_then(|slot| self.worn.insert(slot, Piece { name, item, wear: 0.0, upgrades: 0 }));
            *self.items.entry(name).or_default() -= 1.0;
            old.into_iter().for_each(|old| *self.items.entry(old.name).or_default() += 1.0);
        }
    }

    /// The gold that it gains if all that it takes and gives were sold.
    fn profit(&self, recipe: &Exchange) -> f64 {
        let worth = |asset: &str| match asset.strip_prefix("item.") {
            Some(item) => self
                .model
                .exchanges
                .get(&(ExchangeKind::Sell, item))
                .and_then(|it| it.changes.get("gold"))
                .copied(),
            None => Some(1.0),
        };
        recipe.changes.iter().map(|(asset, amount)| worth(asset).unwrap_or(0.0) * amount).sum()
    }

    pub(super) fn visit_town(&mut self) {
        let model = self.model;
        let of_kind = |kind| model.catalogue.exchanges.iter().filter(move |it| it.kind == kind);
        let knows = |me: &Self, it: &Exchange| {
            it.skill.as_ref().is_none_or(|skill| me.held(&skill.0) >= skill.1.into())
        };
        // Only from what it has gathered, so a money loop does not run away here. `throng check` finds those.
        for recipe in of_kind(ExchangeKind::Craft) {
            let takes_items =
                recipe.changes.iter().any(|(asset, &amount)| amount < 0.0 && asset.starts_with("item."));
            if takes_items && knows(self, recipe) && self.affords(recipe) > 0.0 && self.profit(recipe) > 0.0 {
                self.exchange(recipe, self.affords(recipe));
            }
        }
        self.dress();
        for (item, count) in self.items.clone().into_iter().filter(|it| !model.supplies.contains(it.0)) {
            model
                .exchanges
                .get(&(ExchangeKind::Sell, item))
                .into_iter()
                .for_each(|sale| self.exchange(sale, count));
        }
        self.repair();
        for way in of_kind(ExchangeKind::Buy).chain(of_kind(ExchangeKind::Craft)) {
            let mut gains =
                way.changes.iter().filter(|it| *it.1 > 0.0).filter_map(|it| it.0.strip_prefix("item."));
            let needs =
                way.changes.iter().filter(|it| *it.1 < 0.0).map(|(asset, amount)| (asset.as_str(), -amount));
            if gains.any(|item| self.would_wear(item))
                && knows(self, way)
                && self.obtain(&Vec::from_iter(needs))
            {
                self.exchange(way, 1.0);
                self.dress();
            }
        }
        self.upgrade();
        self.items.retain(|_, count| *count > 0.0);
    }

    fn repair(&mut self) {
        let cost = |piece: &Piece<'_>| {
            f64::from(piece.item.price) * piece.wear / f64::from(piece.item.durability.unwrap_or(1))
        };
        let gold = (self.worn.values().map(cost).sum::<f64>() * f64::from(self.model.economy.repair_percent)
            / 100.0)
            .ceil();
        if self.model.catalogue.has_repairs && gold <= self.held("gold") {
            self.gain("gold", -gold, "repaired");
            self.worn.values_mut().for_each(|piece| piece.wear = 0.0);
        }
    }

    fn upgrade(&mut self) {
        for (slot, item, from) in
            Vec::from_iter(self.worn.iter().map(|(&slot, piece)| (slot, piece.item, piece.upgrades)))
        {
            for step in &item.upgrades[from..] {
                let needs =
                    Vec::from_iter(step.iter().map(|(asset, amount)| (asset.as_str(), *amount as f64)));
                if !self.obtain(&needs) {
                    break;
                }
                needs.iter().for_each(|&(asset, amount)| self.gain(asset, -amount, "upgraded"));
                self.worn.entry(slot).and_modify(|piece| piece.upgrades += 1);
            }
        }
    }
}
