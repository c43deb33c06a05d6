//! What mobs and scripts say aloud.

use serde::Serialize;
use throng_kernel::{Registry, Turn};
use throng_schema::{Audience, record};

use crate::base::limits::SPEECH_BYTES;

record! {
    #[derive(Serialize)]
    struct Said { text: String }
}

/// Loading refuses words past the limit. Only a script can compute more, and its call reports the cut.
pub(crate) fn say(turn: &mut Turn<'_>, words: &str) {
    turn.emit(&Said { text: words[..words.floor_char_boundary(SPEECH_BYTES)].to_owned() }, None);
}

pub(crate) fn register(registry: &mut Registry) {
    registry.event::<Said>("said", Audience::Everyone);
}
