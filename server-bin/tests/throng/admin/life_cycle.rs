//! An account from its first day as a guest to its erasure, with real clients.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use throng_client::{Credentials, Reason};

use super::site::{Site, ask};
use super::{send, told};
use crate::process::{Folder, Player, wait_for};

const PASSWORDS: [&str; 3] = ["first-secret-word", "second-secret-word", "third-secret-word"];
/// Every name of the person who is erased, and what only they have written.
pub(super) const TRACES: [&str; 4] = ["zebulyx", "quixbay", "vexlogin", "own-words"];

fn password(password: &str) -> Credentials {
    Credentials::Password { name: "VEXLOGIN".into(), password: password.into() }
}

/// With every service at hand.
pub(super) fn market() -> Folder {
    let (folder, file) = (Folder::new().with_game(), "game/content/economy.toml");
    let stock = std::fs::read_to_string(folder.path(file)).unwrap();
    folder.write(
        file,
        stock.replace(r#"anywhere = ["mail"]"#, r#"anywhere = ["mail", "bank", "auction", "guild"]"#),
    );
    folder
}

/// Gives the player as it is after the reset, and every secret that was used.
pub(super) fn a_guest_gets_a_password_that_is_changed_and_reset(site: &Site) -> (Player, Vec<String>) {
    let is_refused = |credentials| site.connect(credentials, None).closed().reason == Reason::BadCredentials;
    let (mut guest, guests_token) = site.enter(Credentials::Guest, Some("Zebulyx"));
    site.order(json!({"command": "grant", "name": "Zebulyx", "asset": "gold", "amount": 500, "reason": "for Zebulyx"}));
    let upgraded =
        ask(&mut guest, "upgrade_account", json!({"name": "Vexlogin", "password": PASSWORDS[0]})).unwrap();
    let first = upgraded["session"]["token"].as_str().unwrap().to_owned();
    assert!(is_refused(Credentials::Token(guests_token.clone())));

    let (mut player, second) = site.enter(password(PASSWORDS[0]), None);
    assert_eq!(player.own("purse.gold"), Some(500_i64));
    send(&mut player, "list_logins", json!({}));
    let listed = told(&mut player, "account_logins", |_| true);
    assert_eq!((&listed["name"], &listed["logins"][0]["address"]), (&json!("Vexlogin"), &json!("loopback")));
    send(&mut player, "revoke_logins", json!({"ids": [listed["logins"][1]["id"]]}));
    assert_eq!(told(&mut player, "account_logins", |_| true)["logins"].as_array().unwrap().len(), 1);
    assert!(is_refused(Credentials::Token(first)));

    let change = |old| json!({"old_password": old, "new_password": PASSWORDS[1]});
    assert_eq!(ask(&mut player, "change_password", change(PASSWORDS[2])), Err("bad_credentials".into()));
    let changed = ask(&mut player, "change_password", change(PASSWORDS[0])).unwrap();
    let third = changed["session"]["token"].as_str().unwrap().to_owned();
    assert!(is_refused(Credentials::Token(second)) && is_refused(password(PASSWORDS[0])));
    let (mut thief, _) = site.enter(Credentials::Token(third.clone()), None);

    let website = site.admin(&site.owner, "add-operator www website", "").unwrap();
    let code = site.admin(&website, "reset-code --login vexlogin", "").unwrap();
    let redeem = |code: &str, password| {
        site.post(1, "/account/reset", "", &json!({"code": code, "password": password}))
    };
    assert_eq!(redeem(&code, "short").1["error"], "a password has at least 8 characters");
    assert_eq!(
        redeem(&code.to_uppercase().replace('-', " "), PASSWORDS[2]),
        (200, json!({"name": "Vexlogin"}))
    );
    assert_eq!(thief.closed().detail, "the account's password has been reset");
    assert_eq!(redeem(&code, PASSWORDS[0]).0, 422);
    assert!(is_refused(Credentials::Token(third.clone())) && is_refused(password(PASSWORDS[1])));
    let secrets = PASSWORDS.map(String::from).into_iter().chain([guests_token, third, website, code]);
    (site.enter(password(PASSWORDS[2]), None).0, secrets.collect())
}

fn download(player: &mut Player) -> Value {
    send(player, "export_account", json!({}));
    let mut text = String::new();
    for number in 0.. {
        let part = told(player, "account_export", |_| true);
        assert_eq!(part["part"], number);
        text += part["text"].as_str().unwrap();
        if part["last"] == true {
            break;
        }
    }
    serde_json::from_str(&text).unwrap()
}

/// `player` is what the function above gave.
pub(super) fn a_person_is_exported_and_erased(site: &Site, mut player: Player) {
    let (mut birch, _) = site.enter(Credentials::Guest, Some("Birch"));
    let gold = |amount| json!([{"asset": "gold", "amount": amount}]);
    for order in [
        json!({"command": "grant", "name": "Birch", "asset": "gold", "amount": 500}),
        json!({"command": "grant", "name": "Birch", "asset": "item.fang", "amount": 1}),
        json!({"command": "grant", "name": "Zebulyx", "asset": "item.fang", "amount": 1}),
        json!({"command": "grant", "name": "zebulyx", "asset": "gold", "amount": 1, "key": "k"}),
        json!({"command": "mail", "name": "Zebulyx", "text": "Thanks, Zebulyx!", "goods": {"gold": 7}}),
        json!({"command": "find", "name": "ZEBULYX"}),
    ] {
        site.order(order);
    }
    player.until(|player| (player.own::<i64>("purse.gold")? == 501).then_some(()));
    send(&mut birch, "friends_open", json!({}));
    let sell = json!({"item": "fang", "count": 1, "start": 10, "buyout": 50, "seconds": 7200});
    for (is_birch, command, value) in [
        (false, "create_character", json!({"name": "Quixbay", "avatar": null})),
        (false, "bank_deposit", json!({"goods": gold(3)})),
        (false, "guild_found", json!({"name": "Oaks"})),
        (false, "guild_motd", json!({"text": "Ask Zebulyx"})),
        (false, "guild_deposit", json!({"goods": gold(20)})),
        (false, "guild_invite", json!({"name": "Birch"})),
        (true, "guild_accept", json!({"guild": "Oaks"})),
        (false, "friend_add", json!({"name": "Birch"})),
        (true, "friend_add", json!({"name": "Zebulyx"})),
        (true, "ignore", json!({"name": "Quixbay"})),
        (false, "mail_send", json!({"to": "Birch", "text": "own-words", "cod": 0, "goods": gold(11)})),
        (false, "mail_send", json!({"to": "Birch", "text": "more own-words", "cod": 0, "goods": []})),
        (true, "mail_send", json!({"to": "Quixbay", "text": "Dear Quixbay", "cod": 0, "goods": gold(13)})),
        (false, "auction_sell", sell.clone()),
        (true, "auction_bid", json!({"listing": 1, "gold": 10})),
        (true, "auction_sell", sell),
        (false, "auction_bid", json!({"listing": 2, "gold": 12})),
        (false, "party_invite", json!({"name": "Birch"})),
    ] {
        let who = if is_birch { &mut birch } else { &mut player };
        assert_eq!(ask(who, command, value).err(), None, "{command}");
    }
    send(&mut birch, "party_accept", json!({"name": "Zebulyx"}));
    told(&mut birch, "party", |party| party["leader"] == "Zebulyx");
    send(&mut birch, "whisper", json!({"to": "Zebulyx", "text": "stop it, zebulyx"}));
    told(&mut birch, "chat", |line| line["to"] == "Zebulyx");
    send(&mut player, "whisper", json!({"to": "Birch", "text": "own-words in chat"}));
    told(&mut birch, "chat", |line| line["from"] == "Zebulyx");
    ask(&mut birch, "report_player", json!({"name": "Zebulyx", "reason": "Zebulyx is rude"})).unwrap();

    let export = download(&mut player);
    let column = |section: &str, name: &str| {
        Value::from_iter(export[section].as_array().unwrap().iter().map(|it| it[name].clone()))
    };
    assert_eq!((&export["format"], &export["version"]), (&json!("throng-account-export"), &json!(1)));
    for (section, name, expected) in [
        ("account", "name", json!(["Vexlogin"])),
        ("addresses", "address", json!(["loopback"])),
        ("characters", "name", json!(["Zebulyx", "Quixbay"])),
        ("holdings", "asset", json!(["gold"])),
        ("players.bank", "balance", json!([3])),
        (
            "players.letters",
            "text",
            json!(["Thanks, Zebulyx!", "own-words", "more own-words", "Dear Quixbay"]),
        ),
        ("players.letter_goods", "amount", json!([7, 11, 13])),
        ("players.listings", "bid", json!([10])),
        ("players.bids", "bid", json!([12])),
        ("players.friends", "other", json!(["Birch", "Birch"])),
        ("players.guilds", "guild", json!(["Oaks"])),
        ("players.guild_log", "amount", json!([20])),
        ("players.parties", "place", json!([0])),
        ("players.reports_received", "report", json!([1])),
        ("players.reported_chat", "text", json!(["own-words in chat"])),
    ] {
        assert_eq!(column(section, name), expected, "{section}");
    }
    assert!(export["characters"][0]["save"]["components"].is_object(), "{export}");
    let mut sums = BTreeMap::<_, i64>::new();
    for line in export["ledger"].as_array().unwrap() {
        *sums.entry(line["asset"].as_str().unwrap()).or_default() += line["amount"].as_i64().unwrap();
    }
    assert_eq!(json!([sums["gold"]]), column("holdings", "balance"));
    assert!(["$argon2", "is rude", "stop it"].iter().all(|others| !export.to_string().contains(others)));
    let operators: Value =
        serde_json::from_str(&site.admin(&site.owner, "export Quixbay", "").unwrap()).unwrap();
    assert_eq!(operators["ledger"], export["ledger"]);

    let erase = |proof, confirm| json!({"proof": proof, "confirm": confirm});
    assert_eq!(ask(&mut player, "erase_account", erase(PASSWORDS[2], "Birch")), Err("unconfirmed".into()));
    site.order(json!({"command": "mute", "name": "Zebulyx", "reason": "zebulyx was rude"}));
    assert_eq!(ask(&mut player, "erase_account", erase(PASSWORDS[2], "zebulyx")), Err("sanctioned".into()));
    site.order(json!({"command": "unmute", "name": "Zebulyx"}));
    let economy = site.order(json!({"command": "show", "view": "economy"}))["rows"].as_array().unwrap().len();
    send(&mut player, "erase_account", erase(PASSWORDS[2], "zebulyx"));
    assert_eq!(player.closed().detail, "the account has been erased");
    assert_eq!(site.connect(password(PASSWORDS[2]), None).closed().reason, Reason::BadCredentials);

    // What the services keep in memory.
    let (mut is_alone, mut is_friendless) = (false, false);
    birch.until(|birch| {
        let session = birch.0.session();
        while let Some(event) = session.next_event() {
            let Some((name, value)) = session.event_value(&event) else { continue };
            is_alone |= name == "party" && value["members"] == json!([]);
            is_friendless |= name == "friends" && value["friends"] == json!([]);
        }
        (is_alone && is_friendless).then_some(())
    });
    // As an open console does, or a shop that has not heard.
    for order in
        ["find zebulyx", "show bank Quixbay", "grant Zebulyx gold 1 --key late", "export --login Vexlogin"]
    {
        site.admin(&site.owner, order, "").unwrap_err();
    }
    // Its gateway still has the whispers.
    site.enter(Credentials::Guest, Some("Cedar"));
    ask(&mut birch, "report_player", json!({"name": "Cedar", "reason": "spam"})).unwrap();

    let show = |view, of| site.order(json!({"command": "show", "view": view, "of": of}))["rows"].clone();
    assert_eq!(show("economy", "").as_array().unwrap().len(), economy);
    assert_eq!((&show("guild", "Oaks")[0][1], &show("guild", "Oaks")[0][2]), (&json!("Birch"), &json!("0")));
    assert_eq!(show("reports", "")[1][3], "(erased)");
    assert_eq!(
        show("report", "1"),
        json!([["whisper", "Birch", "(erased)", "stop it, (erased)"], ["whisper", "(erased)", "Birch", ""]])
    );
    ask(&mut birch, "guild_withdraw", json!({"goods": gold(20)})).unwrap();
    ask(&mut birch, "auction_buy", json!({"listing": 1, "gold": 50})).unwrap();
    let mail = show("mail", "Birch");
    let mut goods = Vec::from_iter(
        mail.as_array().unwrap().iter().map(|it| format!("{} {} {}", it[3], it[5], it[6]).replace('"', "")),
    );
    goods.sort();
    assert_eq!(goods, ["letter gold 11", "outbid gold 10", "returned gold 13", "won item.fang 1"]);
    assert_eq!(show("auctions", "Birch")[0][7], "12");
    assert_eq!(site.audit(json!({"order": "erase"}), &["operator", "message"]), ["player erased account 1"]);
}

#[test]
fn a_guest_becomes_an_account_that_is_exported_and_erased_and_no_file_keeps_its_name_or_a_password() {
    let folder = market();
    let realm = folder.serve(&[
        "--assets",
        "game",
        "--log",
        "trace",
        "--record",
        "recordings",
        "--set",
        "host.save_seconds=1",
    ]);
    let site = Site::local(&folder, realm.url());
    let (player, secrets) = a_guest_gets_a_password_that_is_changed_and_reset(&site);
    a_person_is_exported_and_erased(&site, player);
    folder.output(&["backup", "backup.db"]);
    let log = realm.stop("TERM");
    let text = |path| String::from_utf8_lossy(&std::fs::read(path).unwrap()).to_lowercase();
    let stored = ["throng-data/realm.db", "backup.db"].map(|file| text(folder.path(file)));
    assert!(stored.iter().all(|it| it.contains("birch") && it.contains("add_operator")));
    for trace in TRACES {
        assert!(stored.iter().all(|it| !it.contains(trace)), "{trace}");
    }
    assert!(!folder.path("throng-data/realm.db-wal").exists());
    let recordings =
        Vec::from_iter(folder.path("recordings").read_dir().unwrap().map(|it| text(it.unwrap().path())));
    assert!(!recordings.is_empty() && !log.contains("a request to the store failed"), "{log}");
    for secret in secrets {
        assert!(recordings.iter().chain(&stored).chain([&log]).all(|it| !it.contains(&secret)), "{secret}");
    }
}

#[test]
fn a_banned_account_is_erased_only_by_force_and_the_audit_trail_says_so() {
    let folder = Folder::new();
    let realm = folder.serve(&[]);
    let site = Site::local(&folder, realm.url());
    let admin = |order| site.admin(&site.owner, order, "");
    let (mut player, token) = site.enter(Credentials::Guest, Some("Zebulyx"));
    assert_eq!(
        ask(&mut player, "erase_account", json!({"proof": "", "confirm": "Zebulyx"})),
        Err("bad_credentials".into())
    );
    assert!(admin("reset-code Zebulyx").unwrap_err().contains("has no password"));
    admin("revoke-logins Zebulyx").unwrap();
    assert_eq!(player.closed().reason, Reason::Kicked);
    admin("ban Zebulyx").unwrap();
    assert!(admin("erase Zebulyx").unwrap_err().contains("erases account 1 for good, with Zebulyx"));
    assert!(admin("erase Zebulyx --confirm").unwrap_err().contains("is under a ban"));
    assert_eq!(admin("erase Zebulyx --confirm --force").unwrap(), "erased account 1, which was under a ban");
    assert_eq!(admin("erase --account 1 --confirm").unwrap(), "erased account 1");
    assert!(admin("export --account 1").unwrap_err().contains("account 1 is erased"));
    assert_eq!(site.connect(Credentials::Token(token), None).closed().reason, Reason::BadCredentials);
    let trail = admin("audit --account 1").unwrap();
    assert!(trail.contains("which was under a ban") && !trail.contains("Zebulyx"), "{trail}");
    // The name is free.
    wait_for(|| (site.order(json!({"command": "players"}))["total"] == 0).then_some(()));
    site.enter(Credentials::Guest, Some("Zebulyx"));
    for (view, cause) in
        [("item #9", "no item has"), ("report 9", "no report has"), ("leaderboard x", "no such leaderboard")]
    {
        assert!(site.admin(&site.owner, &format!("show {view}"), "").unwrap_err().contains(cause), "{view}");
    }
}
