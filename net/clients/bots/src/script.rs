//! What bots do: one of the stock game's scripts, or a game's own.

use std::ops::ControlFlow;

use fastrand::Rng;
use throng_client::{Event, Session};

use crate::adventure;

/// One bot's mind. It has no socket and no clock, so it plays a real realm and a simulated one alike.
pub trait Behaviour: Send {
    /// Hears each of its session's events.
    fn observe(&mut self, _session: &Session, _event: &Event) {}

    /// Plays one tick on a map. `Break` has the bot leave, and an error ends it with that cause.
    fn tick(&mut self, session: &mut Session, random: &mut Rng) -> Result<ControlFlow<()>, String>;
}

/// A game's own script.
#[derive(Clone, Copy, Debug)]
pub struct OwnScript {
    /// What `--script` calls it.
    pub name: &'static str,
    /// Makes the mind of each bot.
    pub make: fn() -> Box<dyn Behaviour>,
}

impl PartialEq for OwnScript {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

/// What bots do.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Script {
    /// Hunts dogs on the starting map, and leaves once the gold of its first kill is committed.
    Dog,
    /// Runs about the plaza, with a step every tick.
    Plaza,
    /// Stands, runs, steers and dodges in the plaza as players do, with a step every tick.
    Festival,
    /// Walks from place to place on the starting map.
    Roam,
    /// Whispers to the others of its [`Circle`](crate::Circle), and trades gold and items with them. One whose
    /// session decodes everything also hunts, which is where the gold comes from.
    Social,
    /// As [`Social`](Self::Social), and crafts and uses the bank, the mail, auctions, guilds and the group finder at
    /// random. It walks to no mob, so the game must offer those services anywhere.
    Economy,
    /// Does every quest of the game that is done once, and then leaves. Each five of a run form a party: a warrior, a
    /// priest and three mages.
    Quest,
    /// Tours the highlands as a rogue: it jumps, swims, rides the lift, opens the gate and fights the golem.
    Adventure,
    /// Whatever the game has written.
    Own(OwnScript),
}

const STOCK: [(&str, Script); 8] = [
    ("dog", Script::Dog),
    ("plaza", Script::Plaza),
    ("festival", Script::Festival),
    ("roam", Script::Roam),
    ("social", Script::Social),
    ("economy", Script::Economy),
    ("adventure", Script::Adventure),
    ("quest", Script::Quest),
];

impl Script {
    /// One of a game's own by its name, or else one of the stock game's.
    pub fn named(name: &str, own: &[OwnScript]) -> Result<Self, String> {
        let all = own.iter().map(|&script| (script.name, Self::Own(script))).chain(STOCK);
        all.clone().find(|known| known.0 == name).map(|known| known.1).ok_or_else(|| {
            let names = Vec::from_iter(all.map(|known| known.0));
            format!(
                "there is no script `{name}`; the scripts are {} and quest",
                names[..names.len() - 1].join(", ")
            )
        })
    }

    /// The map that its bots ask for.
    pub fn map(self) -> Option<&'static str> {
        match self {
            Self::Plaza | Self::Festival => Some("plaza"),
            Self::Adventure => Some(adventure::MAP),
            _ => None,
        }
    }
}
