//! The place of one client in a mirror, which the next takes over.

use super::viewer::Viewer;

#[derive(Default)]
pub(super) struct Seat {
    pub(super) generation: u32,
    pub(super) viewer: Option<Viewer>,
    /// Another seat with the same avatar, as while a second login takes over.
    pub(super) twin: Option<u32>,
}
