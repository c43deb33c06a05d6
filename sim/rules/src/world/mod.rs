//! What a map is peopled and furnished with: avatars, spawns, portals, doors, devices and zones.

pub(crate) mod arena;
pub(crate) mod avatar;
pub(crate) mod device;
pub(crate) mod door;
pub(crate) mod portal;
pub(crate) mod spawning;
pub(crate) mod teleport;
pub(crate) mod visitor;
pub(crate) mod zone;
