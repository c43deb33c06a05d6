//! The engine's services of a realm: accounts, the queue, gateways, map hosts and failover. It knows no game.
//!
//! A game imports `throng-realm`, which presents this crate beside the stock game's services. The hidden modules
//! are for the engine's own tests and its fault simulator.

#[doc(hidden)]
pub mod account;
mod admin;
#[doc(hidden)]
pub mod assembly;
#[doc(hidden)]
pub mod balancer;
#[doc(hidden)]
pub mod current_game;
pub mod denial;
mod engine;
mod erased;
mod expulsion;
mod extensions;
#[doc(hidden)]
pub mod gateway;
#[doc(hidden)]
pub mod gateway_settings;
#[doc(hidden)]
pub mod library;
#[doc(hidden)]
pub mod limits;
#[doc(hidden)]
pub mod map;
#[doc(hidden)]
pub mod messages;
mod monitor;
mod operator;
#[doc(hidden)]
pub mod parts;
#[doc(hidden)]
pub mod pending;
#[doc(hidden)]
pub mod player;
mod private_file;
mod realm;
mod recorder;
#[doc(hidden)]
pub mod registry;
mod setup;
#[doc(hidden)]
pub mod shell;
mod text;
#[doc(hidden)]
pub mod vocabulary;

pub use throng_net::shard::{ClientId, InstanceId};
pub use throng_runtime::limits::{HEARTBEAT, RETRY};
pub use throng_runtime::{
    AccountId, Address, BusError, Call, Caller, CharacterId, Context, Counter, Message, Module, Pace, Paces,
    Rate, RealmError, Role, Routes, Service, Session, Stage, Time, Value, Watch, Whereabouts, message,
    name_key,
};
pub use throng_store::{self as store, Database};

pub use admin::token::access::{Access, AccessDenied, Permission};
pub use admin::{Console, OrderError, describe_term, operator_amount, operator_reason, order_key};
pub use denial::Denial;
pub use erased::Erased;
pub use extensions::Table;
pub use library::{Reloaded, running_game};
pub use map::{MapEvent, MapView, Origin, Reported};
pub use messages::{RollCall, Roster, Rosters};
pub use monitor::Monitor;
pub use operator::{Operator, OperatorRole};
pub use player::{
    Asked, Player, Presence, PresenceChange, Seat, answer, confirm, deny, tell, tell_all, tell_each,
};
#[doc(hidden)]
pub use private_file::write_private_file;
pub use realm::Realm;
pub use registry::ServiceRegistry;
pub use setup::Setup;
pub use text::clean_line;
pub use vocabulary::Recipient;
