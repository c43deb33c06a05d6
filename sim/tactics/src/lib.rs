//! How a skilled player fights. Bots and the players of `throng balance` both play by it.
//!
//! A [`Tactician`] knows what a client knows: the public content in a [`Book`], a [`Situation`], and the blows that it
//! has seen. It has no clock and no dice. A class's priority list still does the plain fighting.

mod book;
mod footwork;
mod hazard;
mod memory;
mod situation;
mod skill;
mod tactician;

pub use book::{Area, Book, Class, Spell, Use};
pub use hazard::Hazard;
pub use memory::Blow;
pub use situation::{Act, Decision, Fighter, Gait, Situation, Surroundings};
pub use skill::Skill;
pub use tactician::Tactician;
