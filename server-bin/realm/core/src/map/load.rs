//! What an instance does about its own load: it times its rules, sheds work, and tells clients its pace.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use throng_kernel::{Input, Profile};
use throng_runtime::{Context, Time, message};
use throng_schema::record;

use super::driver::Driver;
use super::instance::Instance;
use super::overload::{Overload, Shedding};
use super::pace::Pace;
use crate::messages::ShedDetail;
use crate::player::tell_each;

record! {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    pub struct MapPace { pub percent: u8 }
}
message!("pace": MapPace);

/// How an instance fared between its last two heartbeats.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct LoadReport {
    shedding: Shedding,
    pace_percent: u8,
    /// The dearest first.
    rules: Vec<RuleLoad>,
}

/// In the mean tick.
#[derive(Clone, Serialize, Deserialize)]
struct RuleLoad {
    rule: String,
    turns: f64,
    ms: f64,
}

pub(super) struct Load {
    overload: Overload,
    last_tick: Option<Time>,
    pace: Pace,
    pub(super) report: LoadReport,
}

impl Load {
    pub(super) fn is_shedding(&self) -> bool {
        self.overload.shedding() != Shedding::Nothing
    }
}

impl Default for Load {
    fn default() -> Self {
        let report = LoadReport { shedding: Shedding::Nothing, pace_percent: 100, rules: Vec::new() };
        Self { overload: Overload::default(), last_tick: None, pace: Pace::default(), report }
    }
}

impl Instance {
    /// Call it once the tick's notices have been taken.
    pub(super) fn time_tick(&mut self, cx: &mut Context<Self>, took: Duration, tick_hz: u16) {
        self.resources.metrics.tick.record(took);
        self.watch.time(took);
        let load = &mut self.load;
        let after = load.last_tick.replace(cx.now).map_or(Duration::ZERO, |last| cx.now - last);
        load.pace.count(after, tick_hz);
        if load.overload.follow(took, tick_hz) {
            let shedding = load.overload.shedding();
            tracing::warn!(map = self.map, instance = self.id.0, ?shedding, "a map is overloaded");
            self.shed_detail(cx);
        }
        if self.load.overload.shedding() == Shedding::Thinking {
            self.resources.metrics.ticks_overloaded.add(1);
            self.inputs.push(Input::Overloaded);
        }
    }

    /// Each heartbeat.
    pub(super) fn report_load(&mut self, cx: &mut Context<Self>) {
        let profile = match &mut self.driver {
            Driver::Idle => Profile::default(),
            Driver::Local(running) => running.take_profile(),
            Driver::Seamless(coordinator) => std::mem::take(&mut coordinator.profile),
        };
        let (game, ticks) = (self.resources.game.get(), f64::from(self.load.pace.ticks.max(1)));
        let rules = profile.by_rule(&game).into_iter().map(|(rule, cost)| {
            self.resources.metrics.rule_seconds.add(rule, cost.time.as_secs_f64());
            self.resources.metrics.rule_turns.add(rule, cost.turns as f64);
            RuleLoad {
                rule: rule.to_owned(),
                turns: cost.turns as f64 / ticks,
                ms: cost.time.as_secs_f64() * 1e3 / ticks,
            }
        });
        let (shedding, percent) = (self.load.overload.shedding(), self.load.pace.take());
        let report = LoadReport { shedding, pace_percent: percent, rules: rules.collect() };
        let before = std::mem::replace(&mut self.load.report, report);
        if percent < 100 && before.pace_percent == 100 {
            tracing::warn!(map = self.map, instance = self.id.0, percent, "a map's time is slowed");
        } else if percent == 100 && before.pace_percent < 100 {
            tracing::info!(map = self.map, instance = self.id.0, "a map's time is at its full pace again");
        }
        // It is repeated for those who have come since.
        if percent < 100 || before.pace_percent < 100 {
            tell_each(cx, self.residents.values().filter_map(|it| it.session), &MapPace { percent });
        }
        match shedding {
            Shedding::Nothing if before.shedding != shedding => {
                tracing::info!(map = self.map, instance = self.id.0, "a map has recovered from overload");
            }
            Shedding::Nothing => {}
            _ => self.shed_detail(cx),
        }
    }

    fn shed_detail(&self, cx: &mut Context<Self>) {
        self.gateways.keys().for_each(|&gateway| cx.send(gateway, ShedDetail(self.id)));
    }
}
