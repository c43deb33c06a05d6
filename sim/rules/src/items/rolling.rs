//! Need and greed. A prize lies on the ground as an entity of its own, which gathers the answers and rolls.

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use throng_kernel::{Blueprint, Registry, Turn};
use throng_schema::{Audience, Delivery, EntityId, Tick, record};

use crate::{
    base::{
        conduct::{self, Refreshed},
        identity::Identity,
        refusal,
        tuning::Tuning,
    },
    definitions::{
        economy::Economy,
        item::{Changes, item_of},
    },
    items::{
        holdings::{Holdings, Trader},
        loot::{self, Loot, Remains},
    },
};

/// The weakest claim first.
const CHOICES: [&str; 3] = ["pass", "greed", "need"];

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(storage = "SparseSet")]
struct Prize {
    item: String,
    count: u32,
    source: String,
    voters: Vec<(EntityId, Option<Vote>)>,
    /// From when the voters have been asked.
    until: Option<Tick>,
}

/// The offers that an avatar has yet to answer, each with its end, for a client that connects anew.
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(storage = "SparseSet")]
struct OpenRolls(Vec<(Offered, Tick)>);

#[derive(Clone, Serialize, Deserialize)]
struct Vote {
    /// Among [`CHOICES`].
    choice: u8,
    name: String,
}

record! {
    #[derive(Deserialize)]
    struct Roll { prize: EntityId, choice: String }
}

record! {
    #[derive(Clone, Serialize, Deserialize)]
    struct Offered { prize: EntityId, item: String, count: u32, seconds: u32 }
}

record! {
    #[derive(Serialize, Deserialize)]
    struct Rolled { prize: EntityId, item: String, winner: String, choice: String, roll: u32 }
}

/// To itself, a tick later, when it is sure to have [`OpenRolls`].
#[derive(Serialize, Deserialize)]
struct Remember(Offered, Tick);

#[derive(Serialize, Deserialize)]
struct Won {
    goods: Changes,
    source: String,
}

pub(crate) fn put_up(turn: &mut Turn<'_>, (asset, count): (String, i64), voters: &[EntityId], source: &str) {
    let (map, content) = (turn.map(), turn.map().content());
    let Some((item, key, def)) = item_of(content, &asset) else { return };
    let seconds = Economy::of(content).roll_seconds as f32 + Tuning::of(content).ground_seconds + 1.0;
    let (until, voters) = (turn.tick() + map.ticks(seconds), voters.iter().map(|&id| (id, None)).collect());
    let prize = Prize { item: item.into(), count: count as u32, source: source.into(), voters, until: None };
    let lying = Blueprint::at(turn.pose()).with(Identity::of(content, key, def.name.as_deref(), ""));
    let loot = Loot::new(vec![(asset, count)], Some((Vec::new(), until)));
    turn.spawn(lying.with(loot).with(Remains { until }).with(prize));
}

fn decide(turn: &mut Turn<'_>, prize: &Prize, loot: &mut Loot) {
    let (mut dice, all) = (turn.dice("roll"), Vec::from_iter(prize.voters.iter().map(|it| it.0)));
    let claims =
        prize.voters.iter().filter_map(|(id, vote)| Some((*id, vote.as_ref().filter(|it| it.choice > 0)?)));
    // The bits below the roll break ties, so that no id is favoured.
    let rolls = claims.map(|(id, vote)| (vote.choice, dice.roll(1..=100), dice.bits(), id, &vote.name));
    let best = rolls.max();
    let (choice, roll, winner) = best.map_or((0, 0, String::new()), |it| (it.0, it.1, it.4.clone()));
    let choice = CHOICES[usize::from(choice)].into();
    let rolled = Rolled { prize: turn.id(), item: prize.item.clone(), winner, choice, roll };
    all.iter().for_each(|&voter| turn.send(voter, &rolled));
    loot.award(best.map_or(all, |it| vec![it.3]));
    if let Some((.., winner, _)) = best {
        let goods = loot.offer(turn.tick(), winner);
        turn.send(winner, &Won { goods, source: prize.source.clone() });
    }
    turn.remove::<Prize>();
}

pub(crate) fn register(registry: &mut Registry) {
    registry.component::<Prize>("prize");
    registry.component::<OpenRolls>("open_rolls");
    registry.message::<Remember>("remember_roll");
    registry.message::<Vote>("vote");
    registry.message::<Offered>("loot_roll");
    registry.message::<Rolled>("loot_rolled");
    registry.message::<Won>("won_roll");
    registry.command::<Roll>("roll", Delivery::Stream);
    registry.event::<Offered>("loot_roll", Audience::Owner);
    registry.event::<Rolled>("loot_rolled", Audience::Owner);

    registry.on_command::<Roll, (&Identity, Option<&mut OpenRolls>)>(
        "roll",
        |turn, Roll { prize, choice }, (me, open)| {
            let choice = CHOICES.iter().position(|it| *it == choice).ok_or(refusal::NO_SUCH_ROLL);
            if let Some(mut open) = open.filter(|_| choice.is_ok()) {
                open.0.retain(|it| it.0.prize != prize);
            }
            let result =
                choice.map(|choice| turn.send(prize, &Vote { choice: choice as u8, name: me.name().into() }));
            conduct::answer(turn, "roll", result)
        },
    );
    registry.on_message::<Vote, &mut Prize>("count_vote", |_, voter, vote, mut prize| {
        if let Some((_, first)) = prize.voters.iter_mut().find(|it| it.0 == voter) {
            first.get_or_insert(vote);
        }
        Ok(())
    });
    registry.rule::<(&mut Prize, &mut Loot)>("roll_for_prize", |turn, (mut prize, mut loot)| {
        let (now, seconds) = (turn.tick(), Economy::of(turn.map().content()).roll_seconds);
        if prize.until.is_none() {
            let offered = Offered { prize: turn.id(), item: prize.item.clone(), count: prize.count, seconds };
            prize.voters.iter().for_each(|voter| turn.send(voter.0, &offered));
        }
        let until = *prize.until.get_or_insert(now + turn.map().ticks(seconds as f32));
        if now >= until || prize.voters.iter().all(|voter| voter.1.is_some()) {
            decide(turn, &prize, &mut loot);
        } else {
            turn.wake_at(until);
        }
        Ok(())
    });
    registry.on_message::<Offered, (&Holdings, Option<&OpenRolls>)>(
        "show_roll",
        |turn, _, offered, (_, open)| {
            turn.emit(&offered, None);
            if open.is_none() {
                turn.insert(OpenRolls(Vec::new()));
            }
            let until = turn.tick() + turn.map().ticks(offered.seconds as f32);
            turn.send(turn.id(), &Remember(offered, until));
            Ok(())
        },
    );
    registry.on_message::<Remember, &mut OpenRolls>(
        "remember_roll",
        |turn, _, Remember(offered, until), mut open| {
            open.0.retain(|it| it.1 > turn.tick());
            open.0.push((offered, until));
            Ok(())
        },
    );
    registry.on_message::<Refreshed, &OpenRolls>("show_open_rolls", |turn, _, _, open| {
        let (now, second) = (turn.tick(), turn.map().ticks(1.0));
        for (offered, until) in open.0.iter().filter(|it| it.1 >= now + second) {
            turn.emit(&Offered { seconds: ((until - now) / second) as u32, ..offered.clone() }, None);
        }
        Ok(())
    });
    registry.on_message::<Rolled, &Holdings>("show_rolled", |turn, _, rolled, _| {
        turn.emit(&rolled, None);
        Ok(())
    });
    registry.on_message::<Won, Trader>("take_prize", |turn, prize, Won { goods, source }, mut trader| {
        loot::take(turn, &mut trader, (prize, &source), goods)
    });
}
