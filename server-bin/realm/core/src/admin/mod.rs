//! The console: turns an operator's orders into calls to the services. `docs/operations.md` lists them.

mod accounts;
mod grant;
mod operators;
mod oversight;
mod permits;
pub(crate) mod token;
mod trail;
mod views;

use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};
use throng_net::shard::InstanceId;
use throng_runtime::role::Secret;
use throng_runtime::{Address, BusError, Call, RealmError};

use self::accounts::AccountOrder;
pub use self::grant::{operator_amount, order_key};
pub use self::oversight::OrderError;
use crate::Monitor;
use crate::balancer::operations::{BanAccount, Drain, Find, Kick, SetCapacity, Suspects, Teleport, Unban};
use crate::extensions::Extensions;
use crate::limits::CONSOLE_CALL;
use crate::map::inspection::Look;
use crate::operator::{Operator, OperatorRole};
use crate::text::clean_line;

type Outcome<T = Value> = Result<T, String>;

/// Named as in `throng admin`.
#[derive(Deserialize)]
#[serde(tag = "command", rename_all = "snake_case", deny_unknown_fields)]
enum Order {
    Nodes {},
    Maps {},
    Look {
        instance: u64,
    },
    Ground {
        map: String,
    },
    Choices {},
    Players {
        matching: Option<String>,
        limit: Option<usize>,
    },
    Find {
        name: String,
    },
    Suspects {},
    Show {
        view: String,
        of: Option<String>,
    },
    Kick {
        name: String,
        reason: Option<String>,
    },
    Ban {
        name: String,
        reason: Option<String>,
        seconds: Option<u64>,
    },
    Unban {
        name: String,
    },
    Teleport {
        name: String,
        map: String,
        channel: Option<u32>,
        at: Option<[f32; 3]>,
    },
    Grant {
        name: String,
        asset: String,
        amount: Value,
        reason: Option<String>,
        key: Option<String>,
    },
    Drain {
        host: String,
        undo: Option<bool>,
    },
    Capacity {
        players: Value,
    },
    ResetCode(AccountOrder),
    RevokeLogins(AccountOrder),
    Export(AccountOrder),
    Erase(AccountOrder),
    Whoami {},
    SignOut {},
    ChangePassword {
        old_password: Secret,
        new_password: Secret,
    },
    Operators {},
    AddOperator {
        operator: String,
        role: OperatorRole,
        password: Option<Secret>,
    },
    SetOperator {
        operator: String,
        role: Option<OperatorRole>,
        password: Option<Secret>,
        new_token: Option<bool>,
    },
    RemoveOperator {
        operator: String,
    },
    Audit(oversight::Search),
}

/// What operators can ask of a realm, through one of its processes.
#[derive(Clone)]
pub struct Console {
    monitor: Monitor,
    lock: Arc<token::Lock>,
    trail: Arc<trail::Trail>,
    passwords: Arc<operators::Passwords>,
}

impl Console {
    /// `None` if the process's role has no `[services.console]`.
    pub fn of(monitor: Monitor) -> Option<Self> {
        let lock = monitor.shared::<token::Lock>();
        let (trail, passwords) = (monitor.shared::<trail::Trail>(), monitor.shared());
        trail.flush(&monitor);
        lock.exists().then_some(Self { monitor, lock, trail, passwords })
    }

    /// Reads a file that holds a token, as the server does.
    pub fn read_token(file: &Path) -> Result<String, RealmError> {
        token::read(file)
    }

    /// Whether this is the token, in constant time.
    pub fn admits(&self, token: &[u8]) -> bool {
        self.lock.admits(token)
    }

    /// Carries out an order such as `{"command": "kick", "name": "Brannoc"}`, as the owner. The caller has checked
    /// the token.
    pub async fn obey(&self, order: Value) -> Result<Value, RealmError> {
        self.obey_as(&Operator::owner(None), order).await.map_err(RealmError::new)
    }

    /// The same, if this operator's role may. The answer to `export` is the document's text.
    pub async fn obey_as(&self, operator: &Operator, order: Value) -> Result<Value, OrderError> {
        self.oversee(operator, &order, self.dispatch(operator, order.clone())).await
    }

    async fn dispatch(&self, operator: &Operator, mut order: Value) -> Outcome {
        // Serde would take a list too, whose command has not been recorded.
        if !order["command"].is_string() {
            return Err("a malformed order: missing field `command`".into());
        }
        let malformed = |error| format!("a malformed order: {error}");
        let extensions = Extensions::of(&self.monitor.parts);
        match extensions.orders.iter().find(|(command, _)| order["command"] == *command) {
            Some((_, Some(obey))) => {
                order.as_object_mut().map(|fields| fields.remove("command"));
                obey(self.monitor.clone(), order)
                    .map_err(malformed)?
                    .await
                    .map(|message| json!({ "message": message }))
            }
            Some((command, None)) => Err(format!("this realm's role leaves `{command}` out")),
            None => self.run(operator, Order::deserialize(order).map_err(malformed)?).await,
        }
    }

    async fn run(&self, operator: &Operator, order: Order) -> Outcome {
        let message = match order {
            Order::Nodes {} => return Ok(self.nodes().await),
            Order::Maps {} => return self.maps().await,
            Order::Look { instance } => {
                return match self.monitor.call(Address::map(InstanceId(instance)), Look, CONSOLE_CALL).await {
                    Ok(sighting) => Ok(json!(sighting)),
                    Err(BusError::Absent) => {
                        Err(format!("instance {instance} is not running; `maps` lists those that are"))
                    }
                    Err(error) => Err(format!("map: {error}")),
                };
            }
            Order::Ground { map } => return self.ground(map).await,
            Order::Choices {} => return Ok(self.choices()),
            Order::Players { matching, limit } => {
                return self.players(matching.unwrap_or_default(), limit).await;
            }
            Order::Find { name } => return self.dossier(name).await,
            Order::Show { view, of } => return self.show(&view, of.unwrap_or_default()).await,
            Order::Suspects {} => return Ok(json!({ "suspects": self.balancer(Suspects).await? })),
            Order::Kick { name, reason } => {
                self.order(Kick { name: name.clone(), reason: operator_reason(reason)? }).await?;
                format!("kicked {name}")
            }
            Order::Ban { name, reason, seconds } => {
                self.order(BanAccount { name: name.clone(), reason: operator_reason(reason)?, seconds })
                    .await?;
                format!("banned the account of {name} {}", describe_term(seconds))
            }
            Order::Unban { name } => {
                self.order(Unban { name: name.clone() }).await?;
                format!("the account of {name} is not banned")
            }
            Order::Teleport { name, map, channel, at } => {
                self.teleport(Teleport { name, map, channel, at }).await?
            }
            Order::Grant { name, asset, amount, reason, key } => {
                self.grant(name, asset, &amount, reason, key).await?
            }
            Order::Drain { host, undo } => {
                let drain = undo != Some(true);
                match (drain, self.order(Drain { host: host.clone(), drain }).await?) {
                    (false, _) => format!("{host} takes players again"),
                    (true, true) => format!("{host} is draining"),
                    (true, false) => format!(
                        "{host} is draining, and no other host takes players: its players stay, and every login waits in the queue"
                    ),
                }
            }
            Order::ResetCode(order) => return self.reset_code(order).await,
            Order::RevokeLogins(order) => self.revoke_logins(order).await?,
            Order::Export(order) => return self.export(order).await,
            Order::Erase(order) => self.erase(order).await?,
            Order::Whoami {} => return Ok(self.whoami(operator)),
            Order::SignOut {} => return self.sign_out(operator).await,
            Order::ChangePassword { old_password, new_password } => {
                self.change_password(operator, old_password, new_password).await?
            }
            Order::Operators {} => return self.operators().await,
            Order::AddOperator { operator, role, password } => {
                return self.add_operator(&operator, role, password).await;
            }
            Order::SetOperator { operator, role, password, new_token } => {
                return self.set_operator(&operator, role, password, new_token == Some(true)).await;
            }
            Order::RemoveOperator { operator } => self.remove_operator(&operator).await?,
            Order::Audit(search) => return self.audit(search).await,
            // A `Value`, so that an order which leaves it out does not lift the limit.
            Order::Capacity { players } => {
                let players =
                    Option::<u32>::deserialize(players).map_err(|_| "`players` is a number, or null")?;
                self.order(SetCapacity(players)).await?;
                players.map_or("the realm has no capacity limit".into(), |it| {
                    format!("the realm's capacity is {it}")
                })
            }
        };
        Ok(json!({ "message": message }))
    }

    async fn call<C: Call>(&self, to: Address, call: C) -> Outcome<C::Answer> {
        self.monitor.call(to, call, CONSOLE_CALL).await.map_err(|error| format!("{}: {error}", to.kind()))
    }

    async fn balancer<T, C: Call<Answer = Outcome<T>>>(&self, call: C) -> Outcome<T> {
        self.call(Address::BALANCER, call).await?
    }

    /// A call that changes something. A balancer that is only slow gets it all the same.
    async fn order<T, C: Call<Answer = Outcome<T>>>(&self, call: C) -> Outcome<T> {
        self.monitor.call(Address::BALANCER, call, CONSOLE_CALL).await.map_err(|error| match error {
            BusError::Deadline => {
                format!("balancer: {error}; it may yet be carried out, so look before you repeat it")
            }
            _ => format!("balancer: {error}"),
        })?
    }

    async fn teleport(&self, mut teleport: Teleport) -> Outcome<String> {
        let (name, map) = (teleport.name.clone(), teleport.map.clone());
        // A map would take a point that is nowhere for none, and leave the avatar where it was.
        if let Some(at) =
            teleport.at.map(glam::Vec3::from).filter(|_| self.monitor.game().player_limit(&map).is_some())
            && self.terrain(map.clone()).await?.locate(at, throng_kernel::Join::REACH).is_none()
        {
            return Err(format!(
                "{at} is not within {} m of walkable ground on {map}",
                throng_kernel::Join::REACH
            ));
        }
        // Within a map, the balancer would be free to choose another channel.
        let online = self.balancer(Find { name: name.clone() }).await?.online;
        let present = online.filter(|it| it.map == map);
        // There it would enter where it was saved.
        if teleport.at.is_none() && present.is_some() {
            teleport.at = Some(self.entry(map.clone()).await?);
        }
        teleport.channel = teleport.channel.or(present.map(|it| it.channel).filter(|&channel| channel > 0));
        self.order(teleport).await?;
        Ok(format!("moved {name} to {map}"))
    }
}

/// How long a ban or the like lasts, as `for 2 h` or `for good`.
pub fn describe_term(seconds: Option<u64>) -> String {
    let Some(seconds) = seconds else { return "for good".into() };
    let units = [(86_400, "d"), (3600, "h"), (60, "min")];
    let (size, unit) = units.into_iter().find(|(size, _)| seconds.is_multiple_of(*size)).unwrap_or((1, "s"));
    format!("for {} {unit}", seconds / size)
}

/// An operator's reason, fit to be shown.
pub fn operator_reason(reason: Option<String>) -> Result<String, String> {
    reason.filter(|it| !it.trim().is_empty()).map_or(Ok("no reason was given".into()), |it| clean_line(&it))
}
