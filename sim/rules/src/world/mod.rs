//! What a map is peopled with: avatars, spawns and portals.

pub(crate) mod avatar;
pub(crate) mod portal;
pub(crate) mod spawning;
