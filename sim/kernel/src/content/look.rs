//! How clients should draw a resource or a map. No rule reads any of it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Check;

/// A glTF model for the 3D view.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Look {
    /// The path of a glTF or GLB file, from the assets folder. Players download what is drawn of it.
    pub(super) model: String,
    /// Metres in one unit of the model.
    #[serde(default = "Look::one")]
    scale: f32,
    /// Degrees to turn it about the vertical, if it does not face +z.
    #[serde(default)]
    turn: f32,
    /// The names of nodes to leave out, such as spare weapons.
    #[serde(default)]
    pub(super) hide: Vec<String>,
    /// The model's animation for each state. One that is not given is guessed from the names, and `""` is none.
    #[serde(default)]
    pub(super) clips: Clips,
}

/// The names of a model's animations.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Clips {
    /// Standing.
    idle: Option<String>,
    /// Moving slowly.
    walk: Option<String>,
    /// Moving fast.
    run: Option<String>,
    /// In the air.
    jump: Option<String>,
    /// Played once, as a spell or a blow goes off.
    attack: Option<String>,
    /// While a cast's bar fills.
    cast: Option<String>,
    /// Played once, and held at its end.
    death: Option<String>,
    /// Played once.
    dodge: Option<String>,
    /// In deep water.
    swim: Option<String>,
    /// In flight.
    fly: Option<String>,
    /// On a ladder.
    climb: Option<String>,
    /// On a mount.
    ride: Option<String>,
}

/// Words that make a clip a variant, and not the one that its other words suggest.
const VARIANTS: [&str; 8] = ["back", "block", "left", "right", "strafe", "pose", "land", "start"];

impl Clips {
    /// Each state, what is written for it, and what its clip may be called, the likeliest first.
    pub(super) fn states(&self) -> [(&'static str, Option<&str>, &'static [&'static str]); 12] {
        [
            ("idle", self.idle.as_deref(), &["idle", "stand", "survey"]),
            ("walk", self.walk.as_deref(), &["walk"]),
            ("run", self.run.as_deref(), &["run", "jog", "gallop", "sprint"]),
            ("jump", self.jump.as_deref(), &["jump idle", "jump loop", "jump", "fall"]),
            ("attack", self.attack.as_deref(), &["melee", "attack", "slash", "punch", "bite"]),
            ("cast", self.cast.as_deref(), &["spellcasting", "cast", "spell"]),
            ("death", self.death.as_deref(), &["death", "die", "dying", "dead"]),
            ("dodge", self.dodge.as_deref(), &["dodge", "roll"]),
            ("swim", self.swim.as_deref(), &["swim"]),
            ("fly", self.fly.as_deref(), &["fly", "glide"]),
            ("climb", self.climb.as_deref(), &["climb", "ladder"]),
            ("ride", self.ride.as_deref(), &["ride", "riding", "sit chair idle", "sit"]),
        ]
    }
}

/// The clip with the shortest name in which a word starts with the likeliest of `stems`.
pub(super) fn guess(stems: &[&str], clips: &[&str]) -> Option<usize> {
    let names = Vec::from_iter(clips.iter().map(|name| words(name)));
    let has = |name: &str, stem: &str| name.contains(&format!(" {stem}"));
    stems.iter().find_map(|stem| {
        let fitting = names.iter().enumerate().filter(|(_, name)| has(name, stem));
        let best = fitting.min_by_key(|(_, name)| (VARIANTS.iter().any(|word| has(name, word)), name.len()));
        best.map(|(index, _)| index)
    })
}

/// `Armature|JumpIdle_A` becomes ` armature jump idle a`.
fn words(name: &str) -> String {
    let (mut words, mut last) = (String::new(), ' ');
    for letter in name.chars() {
        if letter.is_alphanumeric() {
            let starts = !last.is_alphanumeric() || (last.is_lowercase() && letter.is_uppercase());
            words.extend(starts.then_some(' ').into_iter().chain(letter.to_lowercase()));
        }
        last = letter;
    }
    words
}

impl Look {
    fn one() -> f32 {
        1.0
    }

    pub(super) fn check(&self, check: &mut Check<'_>) {
        check.range("look.scale", self.scale, 1e-4..=1e4);
        check.range("look.turn", self.turn, -360.0..=360.0);
    }
}

/// How a map is drawn.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct MapLook {
    /// What covers the faces that have no material. By default it is `grass`.
    ground: Option<GroundLook>,
    /// The sky and its light. By default it is `day`, and `cave` is no sky at all.
    sky: Option<SkyLook>,
    /// A glTF or GLB file to draw in place of `mesh`, with the same `scale` and `up`. With `""`, players
    /// download no level, and see the baked terrain.
    pub(super) model: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum GroundLook {
    Grass,
    Paving,
    Stone,
    Sand,
    Snow,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum SkyLook {
    Day,
    Dusk,
    Night,
    Cave,
}
