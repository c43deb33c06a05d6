//! When a session whose connection has ended makes another, where to, and as whom.

use std::time::{Duration, Instant};

use throng_net::wire::{Closed, Credentials, Endpoint, Login, Reason};

use crate::limits::REDIRECTS;

/// The first wait between attempts, the longest while a restart may be under way, and the longest after that.
const WAITS: [Duration; 3] = [Duration::from_millis(250), Duration::from_secs(1), Duration::from_secs(4)];
/// How long a restart or an upgrade may take.
const RESTART: Duration = Duration::from_secs(15);
/// A connection that lasted this long was a success, even if it only stood in the queue.
const SETTLED: Duration = Duration::from_secs(30);

/// Where a session wants its next connection to go.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Destination {
    /// Wherever `/realm` says now.
    Realm,
    /// Where it was redirected to.
    Endpoint(Endpoint),
}

/// The next connection.
pub(crate) struct Attempt {
    pub(crate) from: Instant,
    pub(crate) to: Destination,
    pub(crate) login: Login,
}

pub(crate) struct Resume {
    /// For how long it tries. Without that, it does not even follow a redirect.
    pub(crate) patience: Option<Duration>,
    pub(crate) login: Login,
    /// It is tried before the password, whose hash would hold up a realm to which everyone returns at once.
    pub(crate) session_token: Option<String>,
    accepted: bool,
    /// When the connection was lost and why, and the wait before the next attempt.
    outage: Option<(Instant, Closed, Duration)>,
    redirects: u8,
}

impl Resume {
    pub(crate) fn new(login: Login) -> Self {
        Self { patience: None, login, session_token: None, accepted: false, outage: None, redirects: 0 }
    }

    pub(crate) fn accept(&mut self, character: &str, token: Option<&String>) {
        match (&mut self.login.credentials, token) {
            (Credentials::Register { name, password }, _) => {
                let (name, password) = (std::mem::take(name), std::mem::take(password));
                self.login.credentials = Credentials::Password { name, password };
            }
            (Credentials::Password { .. }, _) | (_, None) => {}
            (credentials, Some(token)) => *credentials = Credentials::Token(token.clone()),
        }
        self.accepted = !matches!(self.login.credentials, Credentials::Guest | Credentials::Ticket(_));
        (self.login.character, self.login.avatar) = (Some(character.into()), None);
    }

    pub(crate) fn enter(&mut self, map: &str) {
        (self.outage, self.redirects) = (None, 0);
        self.login.map.take_if(|asked| asked != map);
    }

    pub(crate) fn has_a_way_back(&self) -> bool {
        self.accepted && self.patience.is_some_and(|patience| !patience.is_zero())
    }

    pub(crate) fn in_outage(&self) -> bool {
        self.outage.is_some()
    }

    pub(crate) fn redirect(&mut self, now: Instant, to: Endpoint, ticket: String) -> Result<Attempt, Closed> {
        self.patience.ok_or(Reason::Redirected)?;
        self.redirects += 1;
        if self.redirects > REDIRECTS {
            return Err(Closed::new(
                Reason::Unavailable,
                format!("over {REDIRECTS} redirects led to no map"),
            ));
        }
        Ok(Attempt {
            from: now,
            to: Destination::Endpoint(to),
            login: Login::new(Credentials::Ticket(ticket)),
        })
    }

    /// A connection that was begun at `began` has ended. An error is final.
    pub(crate) fn retry(&mut self, now: Instant, began: Instant, closed: Closed) -> Result<Attempt, Closed> {
        use Reason::*;
        let redirected = std::mem::take(&mut self.redirects) > 0;
        let passing = match closed.reason {
            Shutdown | Unavailable | Redirected => true,
            Certificate | Full | Throttled => redirected || self.in_outage(),
            // The ticket or the session has lapsed, and the credentials may be good.
            BadCredentials => redirected || self.session_token.take().is_some(),
            reason => reason.is_lost(),
        };
        let Some(patience) = self.patience.filter(|_| passing && self.has_a_way_back()) else {
            return Err(closed);
        };
        self.outage.take_if(|_| closed.reason.is_lost() && now >= began + SETTLED);
        let (since, first, wait) = self.outage.get_or_insert((now, closed.clone(), Duration::ZERO));
        if now - *since >= patience {
            return Err(Closed::new(
                first.reason,
                format!("no way back within {patience:?}; lastly, {closed}"),
            ));
        }
        let from = now + *wait;
        *wait = (2 * *wait).clamp(WAITS[0], WAITS[if now - *since < RESTART { 1 } else { 2 }]);
        let mut login = self.login.clone();
        login.credentials = self.session_token.clone().map_or(login.credentials, Credentials::Token);
        Ok(Attempt { from, to: Destination::Realm, login })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn accepted() -> Resume {
        let password = Credentials::Password { name: "Ada".into(), password: "horse staple".into() };
        let mut resume =
            Resume { patience: Some(Duration::from_secs(60)), ..Resume::new(Login::new(password)) };
        resume.accept("Ada", None);
        resume
    }

    #[test]
    fn a_sessions_token_is_tried_before_the_password_until_it_is_refused() {
        let (mut resume, now) = (Resume { session_token: Some("p1.x".into()), ..accepted() }, Instant::now());
        let mut next = |reason: Reason| resume.retry(now, now, reason.into()).map(|it| it.login.credentials);
        assert_eq!(next(Reason::Shutdown), Ok(Credentials::Token("p1.x".into())));
        assert_eq!(next(Reason::BadCredentials), Ok(accepted().login.credentials));
        assert_eq!(next(Reason::BadCredentials), Err(Reason::BadCredentials.into()));
    }

    #[test]
    fn a_realm_that_restarts_is_asked_every_second_and_one_that_stays_away_less_often() {
        let (mut resume, began) = (accepted(), Instant::now());
        let again = |&now: &Instant| resume.retry(now, now, Reason::Shutdown.into()).ok().map(|it| it.from);
        let times =
            Vec::from_iter(std::iter::successors(Some(began), again).map(|it| (it - began).as_secs_f32()));
        assert_eq!(times[..6], [0.0, 0.0, 0.25, 0.75, 1.75, 2.75]);
        assert_eq!(times[17..22], [14.75, 15.75, 16.75, 18.75, 22.75]);
    }
}
