//! A client's life: connecting, the two calls of each frame, and its end.

use std::{
    ffi::{CString, c_char},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use throng_client::{Client, Closed, Credentials, Error, Login, Options, Reason, Server, Session};

use crate::{
    boundary::{Failure, Out, Outcome, ThrongStatus, guard, invalid, optional_text, text, with},
    events::Latest,
    locale::Language,
    values::Keys,
};

/// The version of this interface. A library of another refuses to connect.
pub const THRONG_ABI: u32 = 1;

/// Who a client says it is.
#[repr(u32)]
pub enum ThrongCredentials {
    /// A new guest. The event of its acceptance has a token to keep.
    Guest,
    /// A guest who comes back, with the token as `secret`.
    Token,
    /// A new account, with `name`, and its password as `secret`.
    Register,
    /// An account, with `name`, and its password as `secret`.
    Password,
    /// `secret` is a token that the studio's login service has signed.
    Jwt,
}

/// How to connect. Zero it and set `server`: that is a guest, with every default.
#[repr(C)]
pub struct ThrongOptions {
    /// The realm's address, as in `https://play.example.com`, or several with commas between them.
    pub server: *const c_char,
    /// The account's name, if the credentials have one.
    pub name: *const c_char,
    /// The password or the token, if the credentials have one.
    pub secret: *const c_char,
    /// Which of the account's characters to play, or null. One that does not exist is made.
    pub character: *const c_char,
    /// The class of a new character, or null.
    pub avatar: *const c_char,
    /// The map to ask for, or null.
    pub map: *const c_char,
    /// Where terrain and content are kept: null for the user's cache folder, and empty for nowhere.
    pub cache: *const c_char,
    /// A `ThrongCredentials`.
    pub credentials: u32,
    /// How long to try to get back in after a lost connection: 0 for a minute, and negative for never.
    pub reconnect_seconds: i32,
    /// For tests: milliseconds added to the round trip.
    pub latency_ms: u16,
    /// For tests: the most milliseconds added to each packet at random.
    pub jitter_ms: u16,
    /// For tests: the share of packets dropped in each direction, from 0 to 1.
    pub loss: f32,
}

/// One player's session with a realm.
pub struct ThrongClient {
    pub(crate) stage: ConnectStep,
    pub(crate) poisoned: bool,
    /// The time of the last poll, at which a whole frame is drawn.
    pub(crate) now: Instant,
    pub(crate) keys: Keys,
    pub(crate) latest: Latest,
    pub(crate) language: Language,
    /// The text that the last call gave.
    pub(crate) text: CString,
}

pub(crate) enum ConnectStep {
    Finding(JoinHandle<Result<Server, Error>>, Box<(Login, Options)>),
    Found(Box<Client>),
    /// With the cause, until the game has taken it as an event.
    NotFound(Option<Closed>),
}

impl ConnectStep {
    pub(crate) fn client(&mut self) -> Outcome<&mut Client> {
        match self {
            Self::Found(client) => Ok(client),
            _ => Err(Failure(ThrongStatus::NotReady, "the client is not connected".into())),
        }
    }

    pub(crate) fn session(&mut self) -> Option<&mut Session> {
        if let Self::Found(client) = self { Some(client.session()) } else { None }
    }

    fn advance(&mut self) {
        *self = match std::mem::replace(self, Self::NotFound(None)) {
            Self::Finding(thread, plan) if thread.is_finished() => {
                let server = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
                match server.and_then(|server| Client::with_options(&server, plan.0, plan.1)) {
                    Ok(client) => Self::Found(Box::new(client)),
                    Err(error) => {
                        let reason =
                            if let Error::Version(_) = error { Reason::Version } else { Reason::Unavailable };
                        Self::NotFound(Some(Closed::new(reason, error.to_string())))
                    }
                }
            }
            stage => stage,
        };
    }
}

impl ThrongOptions {
    /// Its pointers are null or lead to text.
    unsafe fn read(&self) -> Outcome<(String, Login, Options)> {
        // SAFETY: as the caller has promised.
        let (needed, optional) = unsafe {
            (
                |pointer, what| text(pointer, what).map(str::to_owned),
                |pointer, what| optional_text(pointer, what).map(|text| text.map(str::to_owned)),
            )
        };
        let (name, secret) = (|| needed(self.name, "name"), || needed(self.secret, "secret"));
        use ThrongCredentials::{Guest, Jwt, Password, Register, Token};
        let mut login =
            Login::new(match [Guest, Token, Register, Password, Jwt].get(self.credentials as usize) {
                Some(Guest) => Credentials::Guest,
                Some(Token) => Credentials::Token(secret()?),
                Some(Register) => Credentials::Register { name: name()?, password: secret()? },
                Some(Password) => Credentials::Password { name: name()?, password: secret()? },
                Some(Jwt) => Credentials::Jwt(secret()?),
                None => return Err(invalid(format!("{} is no kind of credentials", self.credentials))),
            });
        login.character = optional(self.character, "character")?;
        login.avatar = optional(self.avatar, "avatar")?;
        login.map = optional(self.map, "map")?;

        let mut options = Options::default();
        if let Some(folder) = optional(self.cache, "cache")? {
            options.cache = (!folder.is_empty()).then(|| folder.into());
        }
        if self.reconnect_seconds != 0 {
            options.reconnect = Duration::from_secs(self.reconnect_seconds.try_into().unwrap_or(0));
        }
        if !(0.0..=1.0).contains(&self.loss) {
            return Err(invalid("`loss` must be from 0 to 1"));
        }
        options.conditions.latency = Duration::from_millis(self.latency_ms.into()) / 2;
        options.conditions.jitter = Duration::from_millis(self.jitter_ms.into());
        options.conditions.loss = self.loss;
        Ok((needed(self.server, "server")?, login, options))
    }
}

/// Begins to connect. `abi` is `THRONG_ABI`. How it goes is told by events, and so is a realm that cannot
/// be found. After a failure, `*client` is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn throng_connect(
    abi: u32,
    options: *const ThrongOptions,
    client: *mut *mut ThrongClient,
) -> ThrongStatus {
    guard(|| {
        // SAFETY: the header's contract.
        let out = unsafe { Out::new(client) }?;
        out.put(std::ptr::null_mut())?;
        if abi != THRONG_ABI {
            return Err(invalid(format!("the library has interface {THRONG_ABI}, and its caller {abi}")));
        }
        // SAFETY: the header's contract, and the options are of this version.
        let (url, login, options) =
            unsafe { options.as_ref().ok_or_else(|| invalid("`options` is null"))?.read() }?;
        let language = Language::new(url.clone());
        let finding = thread::Builder::new().name("throng-find".into()).spawn(move || Server::discover(&url));
        let finding = finding.map_err(|error| Failure(ThrongStatus::Failed, error.to_string()))?;
        out.put(Box::into_raw(Box::new(ThrongClient {
            stage: ConnectStep::Finding(finding, Box::new((login, options))),
            poisoned: false,
            now: Instant::now(),
            keys: Keys::default(),
            latest: Latest::default(),
            language,
            text: CString::default(),
        })))
    })
}

/// Leaves the realm and frees the client. Null is allowed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn throng_destroy(client: *mut ThrongClient) {
    guard(|| {
        // SAFETY: it came from `throng_connect`, and is not used again.
        drop((!client.is_null()).then(|| unsafe { Box::from_raw(client) }));
        Ok(())
    });
}

/// Begins a frame: takes in what has arrived, and takes the avatar's steps that are due.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn throng_poll(client: *mut ThrongClient) -> ThrongStatus {
    let poll = |client: &mut ThrongClient| {
        client.stage.advance();
        let ConnectStep::Found(found) = &mut client.stage else { return Ok(()) };
        let polled = found.poll();
        client.now = Instant::now();
        client.keys.follow(found.session().schema());
        polled.map_err(|error| Failure(ThrongStatus::Failed, error.to_string()))
    };
    // SAFETY: the header's contract.
    unsafe { with(client, poll) }
}

/// Ends a frame: sends its steps and its commands.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn throng_flush(client: *mut ThrongClient) -> ThrongStatus {
    let flush = |client: &mut ThrongClient| {
        client.stage.client().into_iter().for_each(Client::flush);
        Ok(())
    };
    // SAFETY: the header's contract.
    unsafe { with(client, flush) }
}
