//! The simulation, driven as a host drives it.

mod buffs;
mod casting;
mod content;
mod determinism;
mod faults;
mod host;
mod items;
mod kernel;
mod many_components;
mod maxima;
mod mobs;
mod movement;
mod pieces;
mod plugins;
mod quests;
mod recording;
mod regions;
mod reload;
mod resets;
mod rounding;
mod saves;
mod scripts;
mod spells;
mod test_kit;
mod threat;
