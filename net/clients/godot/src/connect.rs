//! Finding a realm, which blocks, and so is done on a thread.

use std::{
    sync::mpsc::{self, Receiver, TryRecvError},
    thread,
    time::Duration,
};

use godot::prelude::*;
use throng_client::{Client, Closed, Credentials, Error, Locale, Login, Options, Reason, Server};

/// A realm that has answered or a client of it, and its locale if that could be fetched.
type Found<T> = (T, Result<Locale, Error>);

pub(crate) struct Connecting {
    found: Receiver<Result<Found<Server>, Error>>,
    login: Login,
    options: Options,
}

impl Connecting {
    /// `settings` is as `ThrongConnection` writes it.
    pub(crate) fn begin(settings: &VarDictionary) -> Self {
        let get = |key: &str| settings.get(&key.to_variant());
        let text = |key| get(key).map(|value| value.to_string()).unwrap_or_default();
        let optional = |key| Some(text(key)).filter(|text| !text.is_empty());
        let number = |key| get(key).and_then(|value| value.try_to_relaxed::<f32>().ok()).unwrap_or(0.0);
        let seconds = |seconds| Duration::try_from_secs_f32(seconds).unwrap_or_default();

        let (name, secret) = (text("name"), text("secret"));
        let mut login = Login::new(match text("credentials").as_str() {
            "token" => Credentials::Token(secret),
            "register" => Credentials::Register { name, password: secret },
            "password" => Credentials::Password { name, password: secret },
            "jwt" => Credentials::Jwt(secret),
            _ => Credentials::Guest,
        });
        (login.character, login.avatar, login.map) =
            (optional("character"), optional("class"), optional("map"));

        let mut options = Options::default();
        options.cache = optional("cache").map(Into::into);
        options.reconnect = seconds(number("reconnect_seconds"));
        options.conditions.latency = seconds(number("latency_ms") / 2000.0);
        options.conditions.jitter = seconds(number("jitter_ms") / 1000.0);
        options.conditions.loss = (number("loss_percent") / 100.0).clamp(0.0, 1.0);

        let (url, language) = (text("server"), text("language"));
        let (sender, found) = mpsc::channel();
        // If the thread cannot start, the sender is dropped, which `poll` reports.
        drop(thread::Builder::new().name("throng-find".into()).spawn(move || {
            let with_locale = |server: Server| {
                let locale = server.locale(&[&language]);
                (server, locale)
            };
            drop(sender.send(Server::discover(&url).map(with_locale)));
        }));
        Self { found, login, options }
    }

    /// The outcome, once there is one.
    pub(crate) fn poll(&self) -> Option<Result<Found<Client>, Closed>> {
        let found = match self.found.try_recv() {
            Ok(found) => found,
            Err(TryRecvError::Empty) => return None,
            Err(TryRecvError::Disconnected) => {
                return Some(Err(Closed::new(Reason::Unavailable, "the thread that finds the realm failed")));
            }
        };
        let connected = found.and_then(|(server, locale)| {
            Ok((Client::with_options(&server, self.login.clone(), self.options.clone())?, locale))
        });
        Some(connected.map_err(|error| {
            let reason = if let Error::Version(_) = error { Reason::Version } else { Reason::Unavailable };
            Closed::new(reason, error.to_string())
        }))
    }
}
