//! Asks a game's real rules a question, and answers with error bars.
//!
//! A [`Scenario`] says who fights where. A [`Study`] plays it many times, with players who send the commands
//! that a client would, and gives a [`Report`]. The seed determines every figure, at any number of threads.
//!
//! ```
//! use throng_balance::{Options, Scenario, Study};
//! use throng_sim::{Assets, Plugins};
//!
//! let file = "
//!     version = 1
//!     map = 'plaza'
//!     iterations = 5
//!     end = { when = 'time', seconds = 20 }
//!     actors = [{ class = 'mage', at = [0, 0, 0] }, { mob = 'dummy', at = [15, 0, 0] }]
//! ";
//! let scenario = Scenario::read("example.toml", file.as_bytes())?;
//! let assets = Assets::from_files(throng_assets::files());
//! let report = Study::new(scenario, Plugins::stock(), assets, Options::default())?.run(&|_| true)?;
//! assert!(report.text().contains("fireball"));
//! # Ok::<(), throng_balance::Error>(())
//! ```

mod batch;
mod credit;
mod economy;
mod error;
mod experiments;
mod fights;
mod iteration;
mod limits;
mod lineup;
mod loaded;
mod loops;
mod metrics;
mod optimise;
mod options;
mod plan;
mod player;
mod report;
mod role;
mod roster;
mod run;
mod scenario;
mod sharing;
mod source;
mod statistics;
mod study;
mod summary;
mod tally;
#[cfg(test)]
mod tests;
mod unused;

pub use economy::{Forecast, Live, Population};
pub use error::Error;
pub use fights::{Progress, Watcher};
pub use loops::{MoneyLoop, MoneyLoops};
pub use options::{Amount, Options, Pick, Span, Steps, Sweep};
pub use report::{ForecastReport, Report};
pub use scenario::Scenario;
pub use sharing::{Parts, Share};
pub use study::Study;
pub use throng_tactics::Skill;
