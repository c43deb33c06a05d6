//! Throng's deterministic simulation: the kernel, content, and the stock rules.
//!
//! A [`Game`] is [`Plugins`] and [`Assets`], checked. A [`Sim`] is one instance of one of its maps: it
//! takes [`Input`]s and gives frames and [`Notice`]s, a tick at a time. It touches no clock, socket or
//! file, so the game, a seed and the inputs determine every bit.
//!
//! An entity's next state depends only on its own state, its mail, the content, and how its neighbours
//! looked at the end of the last tick. A rule sees the world through a [`Turn`], which allows nothing else.
//!
//! ```
//! use bevy_ecs::component::Component;
//! use serde::{Deserialize, Serialize};
//! use throng_schema::Audience;
//! use throng_sim::{Assets, Game, Input, Join, Plugins, Registry, Sim};
//!
//! #[derive(Component, Clone, Serialize, Deserialize)]
//! struct Age(u32);
//!
//! fn ageing(registry: &mut Registry) {
//!     registry.component::<Age>("age").field("seconds", Audience::Owner, |age| age.0);
//!     registry.on_join(|_, avatar| Ok(avatar.with(Age(0))));
//!     registry.rule::<&mut Age>("age", |turn, mut age| {
//!         let second = turn.map().ticks(1.0);
//!         age.0 += u32::from(turn.tick() % second == 0);
//!         turn.wake_at((turn.tick() + 1).next_multiple_of(second));
//!         Ok(())
//!     });
//! }
//!
//! let game = Game::load(Plugins::stock().with(ageing), Assets::from_files(throng_assets::files()))?;
//! let mut sim = Sim::new(&game, "plaza", 7)?;
//! let output = sim.tick(&[Input::Join(Box::new(Join::new(1, "Ada")))]);
//! assert_eq!(output.frames.entries().len(), 1);
//! # Ok::<(), throng_sim::ContentError>(())
//! ```
//!
//! A run can be [recorded](recording), and played again on any number of regions:
//!
//! ```
//! use throng_sim::recording::{Detail, Playback, Recorder, Recording};
//! use throng_sim::{Assets, Game, Input, Join, Plugins, Sim};
//!
//! let game = Game::load(Plugins::stock(), Assets::from_files(throng_assets::files()))?;
//! let mut sim = Sim::new(&game, "plaza", 7)?;
//! let mut recorder = Recorder::start(Vec::new(), &mut sim, Detail::Light)?;
//! let inputs = [Input::Join(Box::new(Join::new(1, "Ada")))];
//! let output = sim.tick(&inputs);
//! recorder.record(&mut sim, &inputs, &output)?;
//! let file = recorder.finish(&mut sim)?;
//!
//! let mut playback = Playback::new(&Recording::read(&file[..])?, Plugins::stock(), 4)?;
//! while playback.step()?.is_some() {}
//! assert_eq!((playback.hash(), playback.divergence()), (sim.hash(), None));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod plugins;

pub use plugins::Plugins;
pub use throng_kernel::*;
pub use throng_rules as rules;
