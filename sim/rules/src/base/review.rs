//! The mark that has rules look an avatar over.

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};

/// Asks rules to bring an avatar in line with the content and its holdings, in this tick.
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(storage = "SparseSet")]
pub(crate) struct Review;
