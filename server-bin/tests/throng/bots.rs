//! `throng bots`, and the client that they are made of, against the stock game.

mod clients;

use std::{
    net::TcpListener,
    process::{Command, Stdio},
};

use throng_client::Credentials;

use crate::process::{Folder, binary, wait_for};

#[test]
fn a_server_that_cannot_be_reached_and_bad_arguments_are_named() {
    let (folder, listener) = (Folder::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let url = format!("http://{}", listener.local_addr().unwrap());
    let hanging_up = std::thread::spawn(move || drop(listener.accept()));
    for (args, words) in [
        (&["--json"][..], format!("error: cannot reach {url}/realm")),
        (&["--script", "cat"], "dog, plaza, festival, roam, social, economy, adventure and quest".into()),
        (&["--count", "0"], "--count".into()),
        (&["--seconds", "NaN"], "a number of seconds".into()),
        (&["--loss", "101"], "a percentage from 0 to 100".into()),
        (&["--latency", "5001"], "--latency".into()),
        (&["--name", "hero"], "--password".into()),
    ] {
        let message = folder.failure(&[&["bots", "--server", &url], args].concat());
        assert!(message.contains(&words), "{message}");
    }
    hanging_up.join().unwrap();
}

#[test]
fn named_bots_register_once_and_a_wrong_password_is_called_that() {
    let folder = Folder::new();
    let realm = folder.serve(&[]);
    for _ in 0..2 {
        let report = realm.bots("--count 2 --seconds 0 --name hero --password open-sesame");
        assert_eq!((&report["errors"], &report["bots"][1]["name"]), (&0.into(), &"hero1".into()), "{report}");
    }
    let message =
        folder.failure(&["bots", "--server", &realm.url(), "--name", "hero", "--password", "open-barley"]);
    assert!(message.contains("cannot enter: the name, password or token is wrong"), "{message}");
}

#[test]
fn terminated_bots_leave_and_report() {
    let folder = Folder::new();
    let realm = folder.serve(&[]);
    let bots = Command::new(binary())
        .args(["bots", "--server", &realm.url(), "--script", "plaza", "--seconds", "100", "--json"])
        .env("THRONG_CACHE", folder.path("cache"))
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    wait_for(|| (realm.metric("throng_net_inputs_received_total") > 5.0).then_some(()));
    assert!(Command::new("sh").args(["-c", &format!("kill {}", bots.id())]).status().unwrap().success());
    let output = bots.wait_with_output().unwrap();
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(
        (output.status.code(), &report["connected"], &report["errors"]),
        (Some(0), &1.into(), &0.into())
    );
    wait_for(|| (realm.metric("throng_net_disconnects_total{reason=\"left\"}") == 1.0).then_some(()));
    assert!(realm.metric("throng_net_inputs_received_total") < 2000.0, "it did not play to the end");
}

#[test]
fn prediction_agrees_with_the_real_movement_rule_to_the_bit() {
    let folder = Folder::new();
    let realm = folder.serve(&[]);
    let (mut player, mut steps, mut visited) = (realm.enter(Credentials::Guest), 0_u16, Vec::new());
    player.until(|player| {
        let session = player.0.session();
        let prediction = session.stay()?.prediction()?;
        assert_eq!(prediction.correction(), 0.0, "after {steps} steps");
        visited.push(prediction.footing().position);
        let settled = prediction.unconfirmed() == 0;
        if steps == 120 {
            return settled.then_some(());
        }
        steps += u16::from(session.step(steps * 100, 255 - steps as u8));
        None
    });
    assert!(visited[0].distance(visited[visited.len() - 1]) > 3.0);
}

#[test]
fn a_predicted_avatar_at_150_ms_with_5_percent_loss_is_corrected_by_under_10_cm_at_p99() {
    let folder = Folder::new();
    let realm = folder.serve(&[]);
    let report = realm.bots("--count 8 --script plaza --seconds 6 --latency 150 --jitter 10 --loss 5");
    let figure = |name: &str| report[name].as_f64().unwrap();
    assert!(figure("round_trip_ms") >= 150.0 && figure("updates_hz") < 29.9, "the line was bad: {report}");
    assert!(figure("steps_hz") > 5.0 && figure("errors") == 0.0, "{report}");
    assert!(figure("correction_p99_cm") < 10.0, "{report}");
}

#[test]
fn bots_fail_on_errors_only_when_they_are_asked_to() {
    for (flags, code) in [(&[][..], 0), (&["--fail-on-errors"], 1)] {
        let folder = Folder::new();
        let realm = folder.serve(&[]);
        let bots = Command::new(binary())
            .args(["bots", "--server", &realm.url(), "--script", "plaza", "--reconnect", "0.5", "--json"])
            .args(flags)
            .env("THRONG_CACHE", folder.path("cache"))
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        wait_for(|| (realm.metric("throng_net_inputs_received_total") > 5.0).then_some(()));
        realm.stop("TERM");
        let output = bots.wait_with_output().unwrap();
        let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!((output.status.code(), &report["errors"]), (Some(code), &1.into()), "{report}");
        assert!(report["error_causes"].to_string().contains("no way back within 500ms"), "{report}");
    }
}
