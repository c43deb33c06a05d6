//! What a client learns only from events, such as its bags. After a seek or a change of player they are in the past.

use throng_schema::{EntityId, Event, Payload};
use throng_sim::Input;
use throng_sim::recording::{Playback, RecordingError};

/// The events that answer `refresh`, each of which tells one thing whole.
const WHOLE: [&str; 5] = ["bags", "quests", "cooldowns", "item_cooldown", "stats"];

/// Asks a copy of the map, as the avatar's client would.
pub(super) fn ask(playback: &Playback, avatar: EntityId) -> Result<Vec<Event>, RecordingError> {
    let schema = playback.game().schema();
    let Some(command) = schema.command("refresh") else { return Ok(Vec::new()) };
    let mut wanted = Vec::from_iter(WHOLE.into_iter().filter_map(|name| schema.event(name)));
    let (mut sim, mut answers) = (playback.fork()?, Vec::new());
    let mut inputs = vec![Input::Command { avatar, command, payload: Payload::new() }];
    // The rules answer one a second.
    for _ in 0..playback.scene().tick_hz + 3 {
        for event in sim.tick(&std::mem::take(&mut inputs)).frames.events() {
            if event.subject == avatar && wanted.contains(&event.kind) {
                wanted.retain(|&kind| kind != event.kind);
                answers.push(event.clone());
            }
        }
        if wanted.is_empty() {
            break;
        }
    }
    Ok(answers)
}
