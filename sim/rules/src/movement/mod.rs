//! Moving: by a player's steps and along paths, over water, ladders and lifts.

pub(crate) mod decks;
pub(crate) mod links;
pub(crate) mod pathing;
mod steps;
pub(crate) mod trail;
pub(crate) mod walking;
pub(crate) mod water;
