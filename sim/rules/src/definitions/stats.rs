//! The list of stats, and the amounts of them that content gives.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use throng_kernel::{Check, Key};
use throng_schema::record;

use crate::{
    base::points::ONE,
    definitions::{
        attribute::{self, Attributes},
        school::School,
    },
};

macro_rules! stats {
    ($($(#[doc = $doc:literal])* $stat:ident $field:ident,)*) => {
        /// A number that gear and buffs can change.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Stat { $($(#[doc = $doc])* $stat,)* }

        const NAMES: [&str; COUNT] = [$(stringify!($field),)*];
        pub(crate) const COUNT: usize = [$(Stat::$stat,)*].len();

        /// An amount for each stat.
        #[derive(Debug, Default, Deserialize, JsonSchema)]
        #[serde(default, deny_unknown_fields)]
        pub(crate) struct Amounts { $($(#[doc = $doc])* $field: f64,)* }

        impl Amounts {
            pub(crate) fn each(&self) -> [f64; COUNT] {
                [$(self.$field,)*]
            }
        }

        record! {
            /// The event `stats`, in thousandths.
            #[derive(Serialize)]
            pub(crate) struct Shown { $($field: i64,)* resistances: Vec<Resistance> }
        }

        impl Shown {
            pub(crate) fn new([$($field,)*]: [i64; COUNT], resistances: Vec<Resistance>) -> Self {
                Self { $($field,)* resistances }
            }
        }
    };
}

record! {
    #[derive(Serialize)]
    pub(crate) struct Resistance { pub(crate) school: String, pub(crate) percent: i32 }
}

stats! {
    /// The most hit points.
    Health health,
    /// The most mana.
    Mana mana,
    /// Metres a second.
    Speed speed,
    /// Adds to damage, healing and shields, by each one's own share of it.
    Power power,
    /// Lessens damage of the schools that are `armoured`.
    Armour armour,
    /// The chance of a critical hit or heal, in percent.
    Critical critical,
    /// Percent by which cast times and the global cooldown pass faster.
    Haste haste,
    /// Hit points a second that an avatar regains outside a fight.
    Regeneration regeneration,
    /// Mana a second.
    ManaRegeneration mana_regeneration,
    /// Percent of its damage that it deals. It starts at 100.
    DamageDone damage_done,
    /// Percent of damage that it takes. It starts at 100.
    DamageTaken damage_taken,
    /// Percent of healing that it takes. It starts at 100.
    HealingTaken healing_taken,
}

pub(crate) fn thousandths(amount: f64) -> i64 {
    (amount * ONE as f64).round() as i64
}

impl Amounts {
    pub(crate) fn check(&self, check: &mut Check<'_>, field: &str) {
        for (name, amount) in NAMES.iter().zip(self.each()).filter(|(_, amount)| *amount != 0.0) {
            check.range(&format!("{field}.{name}"), amount, -1e9..=1e9);
        }
    }
}

/// Percent of each school's damage that is not taken.
pub(crate) type Resistances = BTreeMap<Key<School>, i32>;

pub(crate) fn check_resistances(check: &mut Check<'_>, resistances: &Resistances) {
    for (&school, &percent) in resistances {
        check.refers("resistances", school);
        check.range("resistances", percent, -1000..=100);
    }
}

/// What an item or a buff does to stats.
pub(crate) struct Modifiers<'a> {
    pub(crate) add: &'a Amounts,
    pub(crate) percent: &'a Amounts,
    pub(crate) resistances: &'a Resistances,
    pub(crate) attributes: &'a Attributes,
}

impl Modifiers<'_> {
    pub(crate) fn check(&self, check: &mut Check<'_>) {
        self.add.check(check, "add");
        self.percent.check(check, "percent");
        check_resistances(check, self.resistances);
        attribute::check(check, "attributes", self.attributes);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.resistances.is_empty()
            && self.attributes.is_empty()
            && self.add.each() == [0.0; COUNT]
            && self.percent.each() == [0.0; COUNT]
    }
}
