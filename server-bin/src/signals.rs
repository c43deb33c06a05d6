//! The ways in which a person or the system asks a command to stop.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use tokio::sync::watch;

/// What a shell reports of a command that Ctrl-C has ended.
const INTERRUPTED: i32 = 130;

#[derive(PartialEq)]
enum Request {
    Deliberate,
    /// The terminal or the session has gone. Both the shell and the system may say so.
    Hangup,
}

/// Whether a stop has been asked for.
pub(crate) struct Stop {
    requested: watch::Receiver<bool>,
    is_starting: Arc<AtomicBool>,
}

impl Stop {
    /// Signals only ask, however many come: nothing cuts the saving short.
    pub(crate) fn watch() -> io::Result<Self> {
        Self::listen(false, false)
    }

    /// Until [`Stop::started`], a signal ends the process at once: it has nothing to save, and a bake may
    /// be long. The system's default would not do, since it spares the first process of a container.
    pub(crate) fn watch_from_start() -> io::Result<Self> {
        Self::listen(true, false)
    }

    /// The first signal asks, and a second Ctrl-C or SIGTERM ends the process at once.
    pub(crate) fn watch_until_repeated() -> io::Result<Self> {
        Self::listen(false, true)
    }

    fn listen(is_starting: bool, ends_on_repeat: bool) -> io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
        // Not `block_on`, which panics if the caller is in a runtime of its own.
        let mut next = {
            let _entered = runtime.enter();
            requests()?
        };
        let (request, requested) = watch::channel(false);
        let is_starting = Arc::new(AtomicBool::new(is_starting));
        let stop = Self { requested, is_starting: is_starting.clone() };
        std::thread::Builder::new().name("signals".into()).spawn(move || {
            loop {
                let is_deliberate = runtime.block_on(next()) == Request::Deliberate;
                if is_starting.load(SeqCst) {
                    std::process::exit(0);
                }
                if request.send_replace(true) && is_deliberate && ends_on_repeat {
                    std::process::exit(INTERRUPTED);
                }
            }
        })?;
        Ok(stop)
    }

    /// From here on signals only ask.
    pub(crate) fn started(&self) {
        self.is_starting.store(false, SeqCst);
    }

    pub(crate) fn is_requested(&self) -> bool {
        *self.requested.borrow()
    }

    pub(crate) async fn requested(&self) {
        let _ = self.requested.clone().wait_for(|&requested| requested).await;
    }
}

#[cfg(unix)]
fn requests() -> io::Result<impl AsyncFnMut() -> Request + Send> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut quit = signal(SignalKind::quit())?;
    // A handler would undo `nohup`.
    let mut hangup = (!is_ignored(libc::SIGHUP)).then(|| signal(SignalKind::hangup())).transpose()?;
    Ok(async move || {
        tokio::select! {
            _ = interrupt.recv() => Request::Deliberate,
            _ = terminate.recv() => Request::Deliberate,
            _ = quit.recv() => Request::Deliberate,
            Some(()) = async { hangup.as_mut()?.recv().await } => Request::Hangup,
        }
    })
}

#[cfg(unix)]
#[expect(unsafe_code)]
fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros are a valid `sigaction`, and with no new action the call only fills that one in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

/// After the last three, Windows ends the process within some seconds. Tokio's handler holds it until then.
#[cfg(windows)]
fn requests() -> io::Result<impl AsyncFnMut() -> Request + Send> {
    use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close, ctrl_logoff, ctrl_shutdown};
    let (mut interrupt, mut quit) = (ctrl_c()?, ctrl_break()?);
    let (mut close, mut logoff, mut shutdown) = (ctrl_close()?, ctrl_logoff()?, ctrl_shutdown()?);
    Ok(async move || {
        tokio::select! {
            _ = interrupt.recv() => Request::Deliberate,
            _ = quit.recv() => Request::Deliberate,
            _ = close.recv() => Request::Hangup,
            _ = logoff.recv() => Request::Hangup,
            _ = shutdown.recv() => Request::Hangup,
        }
    })
}
