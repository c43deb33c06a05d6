//! Who may give orders and read metrics, and what becomes of those who guess tokens.
//!
//! Refusing an address outright would let a stranger lock out an operator who shares it, as all do
//! behind a proxy. So an address that keeps guessing waits before each check, for a right token too,
//! since a guesser would otherwise hang up on every answer that is slow.

use std::collections::VecDeque;
use std::net::IpAddr;
use std::sync::{Arc, Mutex, OnceLock};

use throng_runtime::role::HttpSettings;
use throng_runtime::threads::lock;
use throng_runtime::token::Token;
use throng_store::internal::FindOperator;
use tokio::sync::Semaphore;
use tokio::time::sleep;

use super::{Lock, OPERATOR_TOKEN, SIGN_IN_TOKEN};
use crate::Monitor;
use crate::account::{Throttle, token_hash};
use crate::limits::{OPERATOR_ADDRESSES, PAUSED_REQUESTS, TOKEN_LOG_PAUSE, TOKEN_PAUSE, WRONG_TOKENS};
use crate::operator::{Operator, OperatorRole};

/// What a request is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Permission {
    /// The console's orders, which take its token.
    Orders,
    /// Metrics, which take their own token or the console's.
    Metrics,
    /// A web shop's orders, which take their own token alone.
    Shop,
}

/// Why a token opened nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessDenied {
    /// It is not the token, or not the password.
    WrongToken,
    /// Its address guesses too fast.
    TooManyGuesses,
    /// Only the store knows the operators, and it did not answer.
    Unavailable,
}

/// Checks the tokens that come to one process. It slows and logs wrong ones.
pub struct Access {
    monitor: Monitor,
    console: Arc<Lock>,
    metrics: Option<Token>,
    shop: Option<Token>,
    has_public_url: bool,
    guesses: Mutex<Guesses>,
    paused: Semaphore,
}

struct Guesses {
    wrong: Throttle<Option<IpAddr>>,
    /// The addresses that have shown a right token, the latest last.
    operators: VecDeque<Option<IpAddr>>,
    /// While the log rests: how many wrong tokens it has yet to tell of, and who sent the latest.
    unlogged: Option<(u64, IpAddr)>,
}

impl Guesses {
    /// Whether an operator may well be at this address too, or behind it.
    fn may_be_shared(&self, origin: Option<IpAddr>) -> bool {
        self.operators.contains(&origin)
            || origin.is_none_or(|origin| match origin {
                IpAddr::V4(origin) => origin.is_private(),
                IpAddr::V6(origin) => origin.is_unique_local(),
            })
    }
}

impl Access {
    /// With the tokens of that process's role.
    pub fn new(monitor: Monitor) -> Arc<Self> {
        let http = monitor.shared::<OnceLock<HttpSettings>>().get().cloned().unwrap_or_default();
        let wrong = Throttle::new(WRONG_TOKENS.0, WRONG_TOKENS.1);
        Arc::new(Self {
            console: monitor.shared(),
            monitor,
            metrics: http.metrics_token,
            shop: http.shop_token,
            has_public_url: http.public_url.is_some(),
            guesses: Mutex::new(Guesses { wrong, operators: VecDeque::new(), unlogged: None }),
            paused: Semaphore::new(PAUSED_REQUESTS),
        })
    }

    /// Whether the role has a token for metrics or a public URL. Either means that strangers can come.
    pub fn expects_strangers(&self) -> bool {
        self.metrics.is_some() || self.has_public_url
    }

    /// Checks a token that came from `peer` against the role's, in constant time. It needs a Tokio runtime.
    pub async fn check(
        self: &Arc<Self>,
        wanted: Permission,
        peer: IpAddr,
        token: &[u8],
    ) -> Result<(), AccessDenied> {
        self.guarded(peer, async { Ok(self.admits(wanted, token).then_some(())) }).await
    }

    /// Whose token this is: the shop's if that is `wanted`, and else the owner's or an operator's. The store is asked
    /// about an operator each time, so one who is removed is out on every node at once.
    pub async fn identify(
        self: &Arc<Self>,
        wanted: Permission,
        peer: IpAddr,
        token: &[u8],
    ) -> Result<Operator, AccessDenied> {
        let find = async {
            if wanted == Permission::Shop {
                return Ok(self.admits(wanted, token).then(|| Operator::shop(peer)));
            } else if self.console.admits(token) {
                return Ok(Some(Operator::owner(Some(peer))));
            }
            let Some(token) = std::str::from_utf8(token).ok().filter(|it| it.starts_with(OPERATOR_TOKEN))
            else {
                return Ok(None);
            };
            let hash = token_hash(token);
            let found = self.monitor.ask(FindOperator(hash)).await.map_err(|_| AccessDenied::Unavailable)?;
            // A role of a newer release opens nothing here.
            Ok(found.and_then(|(name, role)| {
                let role = Some(OperatorRole::named(&role)?);
                Some(Operator {
                    name,
                    role,
                    address: Some(peer),
                    sign_in: token.starts_with(SIGN_IN_TOKEN).then_some(hash),
                })
            }))
        };
        self.guarded(peer, find).await
    }

    async fn guarded<T>(
        self: &Arc<Self>,
        peer: IpAddr,
        find: impl Future<Output = Result<Option<T>, AccessDenied>>,
    ) -> Result<T, AccessDenied> {
        let (origin, clock) = (throng_net::origin(peer), &self.monitor.parts.clock);
        let is_guessing = lock(&self.guesses).wrong.wait(clock.now(), &origin).is_some();
        // A request that waits holds a connection, so only a few may.
        let place = is_guessing.then(|| self.paused.try_acquire());
        if matches!(place, Some(Ok(_))) {
            sleep(TOKEN_PAUSE).await;
        }
        let is_crowded_out = matches!(place, Some(Err(_)));
        let is_checked = !is_crowded_out || lock(&self.guesses).may_be_shared(origin);
        let found = if is_checked { find.await? } else { None };
        let mut guesses = lock(&self.guesses);
        if let Some(found) = found {
            guesses.operators.retain(|known| *known != origin);
            if guesses.operators.len() == OPERATOR_ADDRESSES {
                guesses.operators.pop_front();
            }
            guesses.operators.push_back(origin);
            return Ok(found);
        }
        guesses.wrong.spend(clock.now(), origin);
        self.monitor.parts.metrics.tokens_refused.add(1);
        let from = peer.to_canonical();
        match &mut guesses.unlogged {
            Some(unlogged) => *unlogged = (unlogged.0 + 1, from),
            None => {
                tracing::warn!(%from, "refused a wrong token for the console or the metrics");
                guesses.unlogged = Some((0, from));
                tokio::spawn(self.clone().log_the_rest());
            }
        }
        Err(if is_crowded_out { AccessDenied::TooManyGuesses } else { AccessDenied::WrongToken })
    }

    fn admits(&self, wanted: Permission, token: &[u8]) -> bool {
        if wanted == Permission::Shop {
            return self.shop.as_ref().is_some_and(|shop| shop.is(token));
        }
        let metrics = self.metrics.as_ref().filter(|_| wanted == Permission::Metrics);
        self.console.admits(token) || metrics.is_some_and(|metrics| metrics.is(token))
    }

    async fn log_the_rest(self: Arc<Self>) {
        loop {
            sleep(TOKEN_LOG_PAUSE).await;
            let unlogged = &mut lock(&self.guesses).unlogged;
            let Some((count @ 1.., latest_from)) = unlogged.take() else { return };
            tracing::warn!(count, %latest_from, "refused more tokens for the console or the metrics");
            *unlogged = Some((0, latest_from));
        }
    }
}
