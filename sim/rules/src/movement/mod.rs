//! Walking: by a player's steps, and along paths.

pub(crate) mod pathing;
pub(crate) mod walking;
