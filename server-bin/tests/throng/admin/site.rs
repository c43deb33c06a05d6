//! A running realm as its operators and players reach it, so that one test serves one process and a cluster.

use std::io::Write;
use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};
use throng_client::{Client, Credentials, Login, Options, Server};

use super::send;
use crate::process::{Folder, Player};

pub(super) struct Site<'a> {
    pub(super) folder: &'a Folder,
    /// In a cluster they are two processes, each with a console and a way in for players.
    pub(super) urls: [String; 2],
    pub(super) owner: String,
}

impl<'a> Site<'a> {
    pub(super) fn local(folder: &'a Folder, url: String) -> Self {
        let owner = std::fs::read_to_string(folder.path("throng-data/admin.token")).unwrap().trim().into();
        Self { folder, urls: [url.clone(), url], owner }
    }

    pub(super) fn post(&self, node: usize, path: &str, token: &str, body: &Value) -> (u16, Value) {
        let agent = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().new_agent();
        let request =
            agent.post(self.urls[node].clone() + path).header("authorization", format!("Bearer {token}"));
        let mut response = request.header("idempotency-key", "purchase-1").send(body.to_string()).unwrap();
        let body = response.body_mut().read_to_vec().unwrap();
        (response.status().as_u16(), serde_json::from_slice(&body).unwrap())
    }

    /// As the owner.
    #[track_caller]
    pub(super) fn order(&self, order: Value) -> Value {
        let (status, answer) = self.post(0, "/admin/api", &self.owner, &order);
        assert_eq!(status, 200, "{order}: {answer}");
        answer
    }

    /// What `throng admin` prints, or its error. `order` is split at spaces.
    pub(super) fn admin(&self, token: &str, order: &str, input: &str) -> Result<String, String> {
        let mut command = self.folder.throng(&["admin", "--server", &self.urls[1]]);
        command.args(order.split(' ')).env("THRONG_CONSOLE__TOKEN", token).stdin(Stdio::piped());
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap().trim().to_owned();
        if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
    }

    /// The entries that match, oldest first, each as these fields.
    #[track_caller]
    pub(super) fn audit(&self, mut filter: Value, fields: &[&str]) -> Vec<String> {
        filter["command"] = "audit".into();
        let line =
            |entry: &Value| Vec::from_iter(fields.iter().map(|it| entry[it].as_str().unwrap())).join(" ");
        self.order(filter)["entries"].as_array().unwrap().iter().rev().map(line).collect()
    }

    pub(super) fn connect(&self, credentials: Credentials, character: Option<&str>) -> Player {
        let (mut login, mut options) = (Login::new(credentials), Options::default());
        (login.character, options.cache, options.reconnect) =
            (character.map(Into::into), None, Duration::ZERO);
        Player(Client::with_options(&Server::discover(&self.urls[0]).unwrap(), login, options).unwrap())
    }

    /// With the token that it may come back with.
    #[track_caller]
    pub(super) fn enter(&self, credentials: Credentials, character: Option<&str>) -> (Player, String) {
        let (mut player, mut token) = (self.connect(credentials, character), String::new());
        player.until(|player| {
            let session = player.0.session();
            assert_eq!(session.closed(), None);
            while let Some(event) = session.next_event() {
                match (&event, session.event_value(&event)) {
                    (throng_client::Event::Accepted { token: Some(given), .. }, _) => token.clone_from(given),
                    (_, Some(("session", value))) => token = value["token"].as_str().unwrap().into(),
                    _ => {}
                }
            }
            player.own::<i64>("purse.gold")
        });
        (player, token)
    }
}

/// Sends a command, and gives the code of its denial, or else the events up to its confirmation.
#[track_caller]
pub(super) fn ask(player: &mut Player, command: &str, value: Value) -> Result<Value, String> {
    send(player, command, value);
    let mut events = json!({});
    player.until(|player| {
        let session = player.0.session();
        assert_eq!(session.closed(), None);
        while let Some(event) = session.next_event() {
            match session.event_value(&event) {
                Some((name, it)) if name == "denied" && it["command"] == command => {
                    return Some(Err(it["code"].as_str().unwrap().into()));
                }
                Some((name, it)) if name == "confirmed" && it["command"] == command => {
                    return Some(Ok(events.take()));
                }
                Some((name, it)) => events[name] = it,
                None => {}
            }
        }
        None
    })
}
