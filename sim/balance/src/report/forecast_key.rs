//! The figures that a forecast has, and their names.

use serde::{Serialize, Serializer};

/// One figure of a forecast.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Key {
    HoursPlayed,
    Kills,
    Deaths,
    Experience,
    /// Hours of play until a level.
    Level(u16),
    /// The share of the players who are there by the end.
    Reached(u16),
    /// Of a currency, in an hour of play.
    Flow(String, Flow),
    /// Of a currency at the end of a week: the mean, or else what the richest tenth have at least.
    Balance(String, u32, bool),
    /// Of an item, in an hour of play.
    Drops(String),
    /// The share of the players who have had one by the end.
    Lucky(String),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Flow {
    Reason(String),
    Sources,
    Sinks,
    Net,
}

impl Key {
    /// Its section, subject, item and metric.
    pub(super) fn names(&self) -> [String; 4] {
        let name = |section: &str, subject: &dyn ToString, item: &dyn ToString, metric: &str| {
            [section.to_owned(), subject.to_string(), item.to_string(), metric.to_owned()]
        };
        match self {
            Self::HoursPlayed => name("pace", &"", &"", "hours_played"),
            Self::Kills => name("pace", &"", &"", "kills_per_hour"),
            Self::Deaths => name("pace", &"", &"", "deaths_per_hour"),
            Self::Experience => name("pace", &"", &"", "experience_per_hour"),
            Self::Level(level) => name("level", level, &"", "hours"),
            Self::Reached(level) => name("level", level, &"", "reached"),
            Self::Flow(asset, Flow::Reason(reason)) => name("currency", asset, reason, "per_hour"),
            Self::Flow(asset, Flow::Sources) => name("currency", asset, &"", "sources_per_hour"),
            Self::Flow(asset, Flow::Sinks) => name("currency", asset, &"", "sinks_per_hour"),
            Self::Flow(asset, Flow::Net) => name("currency", asset, &"", "net_per_hour"),
            Self::Balance(asset, week, is_top) => {
                name("week", asset, week, if *is_top { "top_tenth" } else { "mean" })
            }
            Self::Drops(item) => name("drop", item, &"", "hours"),
            Self::Lucky(item) => name("drop", item, &"", "reached"),
        }
    }

    /// The title of its table, and its row there.
    pub(super) fn place(&self) -> (String, String) {
        let pace = |row: &str| ("A player's pace".to_owned(), row.to_owned());
        match self {
            Self::HoursPlayed => pace("hours played"),
            Self::Kills => pace("kills/h"),
            Self::Deaths => pace("deaths/h"),
            Self::Experience => pace("experience/h"),
            Self::Level(level) => ("Hours of play to each level".into(), format!("level {level}")),
            Self::Reached(level) => {
                ("Players who have reached it by the end".into(), format!("level {level}"))
            }
            Self::Flow(asset, flow) => {
                let row = match flow {
                    Flow::Reason(reason) => reason,
                    Flow::Sources => "all sources",
                    Flow::Sinks => "all sinks",
                    Flow::Net => "net",
                };
                (format!("Sources and sinks of {asset}, in an hour of play"), row.to_owned())
            }
            Self::Balance(asset, week, is_top) => (
                format!("What a player holds of {asset}"),
                format!("week {week}, {}", if *is_top { "top tenth" } else { "mean" }),
            ),
            Self::Drops(item) => ("Hours of play for each rare drop".into(), item.clone()),
            Self::Lucky(item) => ("Players who have had one by the end".into(), item.clone()),
        }
    }

    pub(super) fn is_share(&self) -> bool {
        matches!(self, Self::Reached(_) | Self::Lucky(_))
    }
}

impl Serialize for Key {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(["section", "subject", "item", "metric"].into_iter().zip(self.names()))
    }
}
