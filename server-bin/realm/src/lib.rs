//! The services of a Throng realm and the bus between them: the engine's, and the stock game's.
//!
//! [`Realm::start`] runs the services that a [`Role`] lists, and [`Services`] takes a studio's own.
//! `docs/services.md` shows how to write one.

mod realm;
mod services;

pub use realm::Realm;
pub use services::{Services, schema};
#[doc(hidden)]
pub use throng_realm_core::write_private_file;
pub use throng_realm_core::{
    Access, AccessDenied, AccountId, Address, Asked, BusError, Call, Caller, CharacterId, ClientId, Console,
    Context, Counter, Database, Denial, Erased, HEARTBEAT, InstanceId, MapEvent, MapView, Message, Module,
    Monitor, Operator, OperatorRole, OrderError, Origin, Pace, Paces, Permission, Player, Presence,
    PresenceChange, RETRY, Rate, RealmError, Recipient, Reloaded, Reported, Role, RollCall, Roster, Rosters,
    Routes, Seat, Service, ServiceRegistry, Session, Setup, Stage, Table, Time, Value, Watch, Whereabouts,
    answer, clean_line, confirm, denial, deny, describe_term, message, name_key, operator_amount,
    operator_reason, order_key, running_game, store, tell, tell_all, tell_each,
};
