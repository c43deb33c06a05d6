//! What operators and a web shop give, and the records that operators read.

use serde_json::{Value, json};

use super::{Operator, account, post, send, told};
use crate::process::{Folder, wait_for};

const SHOP: &str = "a-token-for-the-shop";

/// Those cells of each row.
fn cells(table: &Value, columns: &[&str]) -> Vec<String> {
    let index =
        |column: &&str| table["columns"].as_array().unwrap().iter().position(|it| it == column).unwrap();
    let row =
        |row: &Value| Vec::from_iter(columns.iter().map(|it| row[index(it)].as_str().unwrap())).join(" ");
    table["rows"].as_array().unwrap().iter().map(row).collect()
}

#[test]
fn a_shop_delivers_once_for_each_key_and_can_do_nothing_else() {
    let folder = Folder::new();
    let realm = folder.serve(&["--set", &format!("http.shop_token={SHOP}")]);
    let operator = Operator(&folder, realm.url());
    let mut player = realm.enter(account("Brannoc", true));
    let bearer = format!("Bearer {SHOP}");
    let order = |key: &str, order: Value| {
        post(&realm, "/shop", &[("Authorization", &bearer), ("Idempotency-Key", key)], &order.to_string())
    };
    let grant = |amount| json!({"command": "grant", "name": "brannoc", "asset": "gold", "amount": amount});
    let letter = json!({"command": "mail", "name": "Brannoc", "text": "thanks", "goods": {"item.fang": "2"}});
    for _ in 0..2 {
        assert_eq!(order("1", grant(50)), (200, r#"{"message":"Brannoc now has 50 gold"}"#.into()));
        assert_eq!(order("2", letter.clone()).0, 200);
    }
    player.until(|player| (player.own::<i64>("purse.gold")? == 50).then_some(()));
    send(&mut player, "mail_open", json!({"skip": 0}));
    assert_eq!(told(&mut player, "mailbox", |_| true)["total"], 1);

    for (key, body, status, cause) in [
        ("1", grant(51), 422, "that key was used for"),
        ("1", letter, 422, "that key was used for"),
        ("3", grant(-51), 422, "not enough gold"),
        ("a b", grant(1), 422, "a key is 1 to 128"),
        ("4", json!({"command": "ban", "name": "Brannoc"}), 403, "a shop's commands are"),
    ] {
        let answer = order(key, body);
        assert!(answer.0 == status && answer.1.contains(cause), "{answer:?}");
    }
    let body = grant(1).to_string();
    assert_eq!(post(&realm, "/shop", &[("Authorization", &bearer)], &body).0, 400);
    assert_eq!(post(&realm, "/shop", &[("Idempotency-Key", "5")], &body).0, 401);
    assert_eq!(post(&realm, "/admin/api", &[("Authorization", &bearer)], &body).0, 401);
    assert_eq!(operator.json("find Brannoc")["holdings"], json!({"gold": "50"}));
}

#[test]
fn an_operator_gives_to_those_who_are_offline_and_follows_a_piece_and_a_report() {
    let folder = Folder::new();
    let realm = folder.serve(&["--set", "host.grace_seconds=0"]);
    let operator = Operator(&folder, realm.url());
    let [mut ash, mut birch] = ["Ash", "Birch"].map(|name| realm.enter(account(name, true)));
    birch.0.session().leave();
    birch.0.flush();
    wait_for(|| operator.json("find Birch")["online"].is_null().then_some(()));
    for order in [
        "grant Birch gold 30",
        "grant-all gold -20 --key tax",
        "grant-all gold -20 --key tax",
        "grant-all item.fang 3",
        "experience Birch 25",
        "reset-quest Birch strays",
        "mail-all sorry gold=7",
        "grant Ash gold 5",
    ] {
        operator.json(order);
    }
    assert!(operator.failure("reset-quest Birch moon").contains("no such quest"));
    assert!(operator.failure("mail Birch hi item.moon=1").contains("item.moon"));
    assert!(operator.failure("grant-all item.fang_charm -1").contains("its own name"));
    assert!(operator.failure("show moon").contains("item, bank, mail"));
    assert_eq!(operator.json("find Birch")["holdings"], json!({"gold": "10", "item.fang": "3"}));

    told(&mut ash, "bags", |it| it["items"][0]["item"] == "fang");
    send(&mut ash, "craft", json!({"recipe": "fang_charm", "count": 1}));
    let charm = told(&mut ash, "crafted", |_| true)["items"][0]["item"].as_str().unwrap().to_owned();
    let goods = json!([{"asset": format!("item.{charm}"), "amount": 1}]);
    send(&mut ash, "mail_send", json!({"to": "Birch", "text": "for you", "cod": 0, "goods": goods}));
    told(&mut ash, "confirmed", |_| true);
    let mut birch = realm.enter(account("Birch", false));
    birch.until(|birch| (birch.own::<u64>("experience.points")? == 25).then_some(()));
    send(&mut birch, "mail_open", json!({"skip": 0}));
    let letters = told(&mut birch, "mailbox", |it| it["total"] == 2)["letters"].clone();
    assert_eq!(
        cells(&operator.json("show mail Birch"), &["topic", "amount", "text"]),
        ["gift 7 sorry", "letter 1 for you"]
    );
    send(&mut birch, "mail_take", json!({"letter": letters[1]["id"], "cod": 0, "goods": goods}));
    told(&mut birch, "confirmed", |_| true);
    let history = cells(&operator.json(&format!("show item {charm}")), &["reason", "owner", "amount"]);
    let expected = [
        "mail taken Birch 1",
        "mail taken letter:1 -1",
        "mail sent letter:1 1",
        "mail sent Ash -1",
        "crafted recipe.fang_charm Ash 1",
    ];
    assert_eq!(history, expected);
    assert!(
        cells(&operator.json("show economy"), &["reason", "asset", "made"])
            .contains(&"postage gold -5".into())
    );

    send(&mut ash, "whisper", json!({"to": "Birch", "text": "buy gold"}));
    told(&mut birch, "chat", |it| it["text"] == "buy gold");
    send(&mut birch, "report_player", json!({"name": "ash", "reason": "spam"}));
    told(&mut birch, "confirmed", |it| it["name"] == "Ash");
    assert_eq!(
        cells(&operator.json("show reports"), &["report", "reporter", "accused", "reason"]),
        ["1 Birch Ash spam"]
    );
    assert_eq!(cells(&operator.json("show report 1"), &["from", "text"]), ["Ash buy gold"]);
    operator.json("close-report 1");
    assert_eq!(operator.json("show reports")["rows"], json!([]));
}
