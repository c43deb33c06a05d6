//! Saves of the stock game.

use anyhow::{Result, ensure};
use throng_schema::encode;
use throng_schema::movement::{MOVE, Move};
use throng_sim::{Assets, Game, Input, Join, Notice, Plugins, Sim};

const CLASSES: [&str; 5] = ["adventurer", "mage", "priest", "rogue", "warrior"];
const AVATARS: usize = 50;

/// Those of new characters of every class, who run about the starting map for half a minute.
pub(crate) fn stock_saves() -> Result<Vec<Vec<u8>>> {
    let game = Game::load(Plugins::stock(), Assets::from_files(throng_assets::files()))?;
    let (mut sim, command) = (Sim::new(&game, game.starting_map(), 1)?, game.schema().command(MOVE));
    let join = |number: usize| {
        let mut join = Join::new(number as u64, &format!("Player{number}"));
        join.avatar = Some(CLASSES[number % CLASSES.len()].into());
        Input::Join(Box::new(join))
    };
    sim.tick(&Vec::from_iter((0..AVATARS).map(join)));
    let (avatars, mut saves) = (sim.players(), Vec::new());
    for tick in 1..=900_u16 {
        let mut inputs = Vec::new();
        for (number, &avatar) in (0_u16..).zip(&avatars) {
            let heading = number.wrapping_mul(1311).wrapping_add(tick * 40);
            let payload = encode(&Move { seq: tick, epoch: 0, heading, pace: 255 });
            inputs.extend(command.map(|command| Input::Command { avatar, command, payload }));
            inputs.extend(tick.is_multiple_of(120).then_some(Input::Save { avatar }));
        }
        saves.extend(sim.tick(&inputs).notices.into_iter().filter_map(|notice| match notice {
            Notice::Saved { saved, .. } => Some(saved),
            _ => None,
        }));
    }
    saves.sort();
    saves.dedup();
    ensure!(saves.len() > 3 * AVATARS, "the avatars did not move");
    Ok(saves)
}
