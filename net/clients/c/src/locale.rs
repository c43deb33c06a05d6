//! The player's language.

use std::{
    ffi::c_char,
    thread::{self, JoinHandle},
};

use throng_client::{Error, Locale, Server};

use crate::{
    ThrongClient, ThrongStatus,
    boundary::{Failure, Out, Outcome, text, with},
};

pub(crate) struct Language {
    url: String,
    locale: Locale,
    coming: Option<JoinHandle<Result<Locale, Error>>>,
}

fn failed(cause: impl ToString) -> Failure {
    Failure(ThrongStatus::Failed, cause.to_string())
}

impl Language {
    pub(crate) fn new(url: String) -> Self {
        Self { url, locale: Locale::default(), coming: None }
    }

    fn request(&mut self, languages: &str) -> Outcome {
        let (url, languages) = (self.url.clone(), languages.to_owned());
        let fetch = move || Server::discover(&url)?.locale(&Vec::from_iter(languages.split(',')));
        self.coming = Some(thread::Builder::new().name("throng-locale".into()).spawn(fetch).map_err(failed)?);
        Ok(())
    }

    fn translate(&mut self, source: &str) -> Outcome<String> {
        if let Some(done) = self.coming.take_if(|coming| coming.is_finished()) {
            self.locale = done.join().unwrap_or_else(|it| std::panic::resume_unwind(it)).map_err(failed)?;
        }
        match self.coming {
            Some(_) => Err(Failure(ThrongStatus::NotReady, "the locale has not come yet".into())),
            None => Ok(self.locale.text(source).into_owned()),
        }
    }
}

/// Begins to fetch the realm's locale that best fits the player's languages, such as `de-AT,en`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn throng_request_locale(
    client: *mut ThrongClient,
    languages: *const c_char,
) -> ThrongStatus {
    // SAFETY: the header's contract.
    unsafe { with(client, |client| client.language.request(text(languages, "languages")?)) }
}

/// The translation of a text that the realm has sent, or else that text. `THRONG_STATUS_NOT_READY` while
/// a locale is being fetched, and `THRONG_STATUS_FAILED` once if that has failed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn throng_translate(
    client: *mut ThrongClient,
    source: *const c_char,
    translation: *mut *const c_char,
) -> ThrongStatus {
    // SAFETY: the header's contract.
    unsafe {
        with(client, |client| {
            let (out, words) = (Out::new(translation)?, client.language.translate(text(source, "source")?)?);
            out.put(client.keep(&words))
        })
    }
}
