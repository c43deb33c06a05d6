//! Running, the flag, and what a player has won.

use bevy_ecs::component::Component;
use glam::{Vec2, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use throng::realm::message;
use throng::schema::{Audience, Delivery, EntityId, Pose, Tick, record};
use throng::sim::{Blueprint, Outcome, Registry, Settled, Turn};
use throng::terrain::{Spot, heading_of};

/// The asset that prizes are paid in.
pub(crate) const COINS: &str = "coins";
/// Metres a second, without the flag and with it.
const SPEEDS: [f32; 2] = [9.0, 7.0];
/// Metres within which the flag is taken, or has reached a base.
const REACH: f32 = 1.5;
/// Seconds for which nobody can take the flag from a new carrier.
const GRACE: f32 = 2.0;

pub(crate) fn base(team: u8) -> Vec2 {
    Vec2::new([-20.0, 20.0][usize::from(team)], 0.0)
}

#[derive(Component, Clone, Serialize, Deserialize)]
struct Team(u8);

#[derive(Component, Clone, Serialize, Deserialize)]
struct Legs {
    spot: Spot,
    goal: Vec2,
}

#[derive(Component, Clone, Default, Serialize, Deserialize)]
struct Flag {
    carrier: Option<EntityId>,
    safe_until: Tick,
}

#[derive(Component, Clone, Serialize, Deserialize)]
struct Winnings {
    coins: i64,
    seasons: u32,
}

record! {
    #[derive(Serialize, Deserialize)]
    struct Run { x: f32, z: f32 }
}

/// From the flag to its carrier, who reports it to the league.
#[derive(Serialize, Deserialize)]
pub(crate) struct Captured;
message!("captured": Captured);

/// From the league to a season's winner, who may be offline.
#[derive(Serialize, Deserialize)]
pub(crate) struct Crowned;
message!("crowned": Crowned);

pub(crate) fn register(registry: &mut Registry) {
    registry.component::<Team>("team").field("number", Audience::Everyone, |team| team.0).observed();
    registry.component::<Legs>("legs");
    registry.component::<Flag>("flag").field("carrier", Audience::Everyone, |flag| flag.carrier).observed();
    registry
        .component::<Winnings>("winnings")
        .field("coins", Audience::Owner, |winnings| winnings.coins)
        .field("seasons", Audience::Everyone, |winnings| winnings.seasons)
        .saved(|winnings| winnings.seasons, |winnings, seasons| winnings.seasons = seasons);
    registry.command::<Run>("run", Delivery::Stream);
    registry.message::<Captured>("captured");
    registry.message::<Crowned>("crowned");

    registry.on_start(|_| Ok(vec![Blueprint::at(Pose::default()).with(Flag::default())]));
    registry.on_join(|joining, avatar| {
        let team = Team(joining.name.bytes().fold(0, u8::wrapping_add) % 2);
        let legs = Legs { spot: joining.spot, goal: joining.spot.position.xz() };
        let winnings = Winnings { coins: coins(joining.holdings).unwrap_or(0), seasons: 0 };
        Ok(avatar.with(team).with(legs).with(winnings))
    });

    registry.on_command::<Run, &mut Legs>("set_goal", |_, Run { x, z }, mut legs| {
        legs.goal = Vec2::new(x, z).clamp_length_max(1000.0);
        Ok(())
    });
    registry.rule::<&mut Legs>("run", |turn, mut legs| run(turn, &mut legs));
    registry.rule::<&mut Flag>("follow_carrier", |turn, mut flag| follow_carrier(turn, &mut flag));
    registry.on_message::<Captured, ()>("score", |turn, _, captured, ()| {
        turn.report(&captured);
        Ok(())
    });
    registry.on_message::<Crowned, &mut Winnings>("be_crowned", |_, _, Crowned, mut winnings| {
        winnings.seasons += 1;
        Ok(())
    });
    registry.on_message::<Settled, &mut Winnings>("count_coins", |_, _, settled, mut winnings| {
        winnings.coins = settled.outcome.ok().and_then(|balances| coins(&balances)).unwrap_or(winnings.coins);
        Ok(())
    });
}

fn coins(balances: &[(String, i64)]) -> Option<i64> {
    balances.iter().find(|(asset, _)| asset == COINS).map(|(_, balance)| *balance)
}

fn run(turn: &mut Turn<'_>, legs: &mut Legs) -> Outcome {
    let carries = |flag: &Flag| flag.carrier == Some(turn.id());
    let is_carrier = turn.within(REACH).iter().any(|other| other.get().is_some_and(carries));
    let stride = SPEEDS[usize::from(is_carrier)] / f32::from(turn.map().tick_hz());
    let step = (legs.goal - legs.spot.position.xz()).clamp_length_max(stride);
    let next = turn.map().terrain().slide(legs.spot, step);
    if next.position.distance(legs.spot.position) > 0.01 {
        legs.spot = next;
        turn.set_pose(Pose { position: next.position, facing: heading_of(step) });
        turn.wake_at(turn.tick() + 1);
    }
    Ok(())
}

fn follow_carrier(turn: &mut Turn<'_>, flag: &mut Flag) -> Outcome {
    let carrier = flag.carrier.and_then(|id| turn.see(id)).and_then(|it| Some((it.get::<Team>()?.0, it)));
    flag.carrier = carrier.as_ref().map(|(_, carrier)| carrier.id());
    let holders = carrier.as_ref().map(|(team, _)| *team);
    let near = turn.players_within(REACH);
    let taker = near.iter().find(|other| other.get::<Team>().map(|team| team.0) != holders);
    match (carrier, taker.filter(|_| turn.tick() >= flag.safe_until)) {
        (Some((team, carrier)), _) if carrier.position().xz().distance(base(team)) < REACH => {
            turn.send(carrier.id(), &Captured);
            turn.teleport(Pose::default());
            *flag = Flag::default();
        }
        (_, Some(taker)) => {
            *flag = Flag { carrier: Some(taker.id()), safe_until: turn.tick() + turn.map().ticks(GRACE) }
        }
        (Some((_, carrier)), None) => {
            let position = turn.pose().position.move_towards(carrier.position(), turn.map().longest_step());
            turn.set_pose(Pose { position, facing: 0 });
        }
        (None, None) if near.is_empty() => {
            turn.wake_near_player(REACH);
            return Ok(());
        }
        (None, None) => {}
    }
    turn.wake_at(turn.tick() + 1);
    Ok(())
}
