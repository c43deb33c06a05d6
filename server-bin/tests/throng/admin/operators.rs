//! Operators' logins and roles, and the audit trail.

use serde_json::json;
use throng_client::Credentials;

use super::site::Site;
use crate::process::Folder;

const PASSWORD: &str = "an-operators-secret";
const SHOP: &str = "a-token-for-the-shop";

/// Gives the secrets that were used.
pub(super) fn an_operator_signs_in_on_one_node_and_is_removed_on_another(site: &Site) -> Vec<String> {
    let (owner, typed) = (&*site.owner, format!("{PASSWORD}\r\n"));
    assert!(
        site.admin(owner, "add-operator Ann viewer --password", "short\n")
            .unwrap_err()
            .contains("at least 8")
    );
    site.admin(owner, "add-operator Ann viewer --password", &typed).unwrap();
    assert!(
        site.admin("", "sign-in ann", "not the password\n").unwrap_err().contains("wrong name or password")
    );
    let [first, second] = [(); 2].map(|()| site.admin("", "sign-in ANN", &typed).unwrap());
    let status =
        |node, token: &str, command| site.post(node, "/admin/api", token, &json!({"command": command})).0;
    assert_eq!([status(0, &first, "maps"), status(0, &first, "suspects")], [200, 403]);
    site.order(json!({"command": "set_operator", "operator": "ann", "role": "moderator"}));
    assert_eq!(site.admin(&first, "whoami", "").unwrap(), "ann, as moderator");

    site.admin(&first, "sign-out", "").unwrap();
    assert_eq!([status(0, &first, "maps"), status(0, &second, "suspects")], [401, 200]);
    site.admin(&second, "change-password", &format!("{PASSWORD}\n{PASSWORD}-2\n")).unwrap();
    assert_eq!(status(0, &second, "maps"), 401);
    let third = site.admin("", "sign-in ann", &format!("{PASSWORD}-2")).unwrap();
    assert_eq!(status(1, &third, "maps"), 200);
    site.order(json!({"command": "remove_operator", "operator": "ann"}));
    assert_eq!(status(1, &third, "maps"), 401);

    let trail = site.audit(json!({"operator": "ann"}), &["order", "outcome"]).join(", ");
    let expected = "sign_in failed, sign_in done, sign_in done, suspects forbidden, sign_out done, suspects done, \
                    change_password done, sign_in done";
    assert_eq!(trail, expected);
    vec![PASSWORD.into(), first, second, third]
}

#[test]
fn operators_sign_in_and_out_and_guesses_are_throttled_and_no_secret_is_kept() {
    let folder = Folder::new();
    let realm = folder.serve(&["--log", "trace"]);
    let site = Site::local(&folder, realm.url());
    let secrets = an_operator_signs_in_on_one_node_and_is_removed_on_another(&site);
    for order in [
        json!({"command": "add_operator", "operator": "bob", "role": "admin", "pasword": PASSWORD}),
        json!({"command": "add_operator", "operator": "bob", "role": "admin", "password": [PASSWORD]}),
        json!({"command": "add_opertor", "operator": "bob", "key": PASSWORD}),
        json!({"command": "add_operator", "operator": "Owner", "role": "admin"}),
        json!({"command": "kick", "name": "a\u{0}b", "password": PASSWORD}),
        json!(["remove_operator", "bob"]),
    ] {
        let (status, answer) = site.post(0, "/admin/api", &site.owner, &order);
        assert!(status == 422 && !answer.to_string().contains(PASSWORD), "{answer}");
    }
    assert_eq!(site.audit(json!({"operator": "owner", "outcome": "failed"}), &["order"]).len(), 7);
    assert_eq!(site.audit(json!({"order": "add_opertor"}), &["outcome"]), ["failed"]);
    assert!(site.audit(json!({"order": "remove-operator", "operator": "ann"}), &["outcome"]).is_empty());
    let misspelt = site.admin(&site.owner, "audit --order kcik", "").unwrap_err();
    assert!(misspelt.contains("there is no order `kcik`"), "{misspelt}");

    site.order(json!({"command": "add_operator", "operator": "bob", "role": "admin", "password": PASSWORD}));
    let sign_in =
        |password| site.post(0, "/admin/sign-in", "", &json!({"operator": "bob", "password": password})).0;
    // A slow machine earns a guess back meanwhile.
    let checked = (0..20).take_while(|_| sign_in("a wrong guess") == 401).count();
    assert!((5..20).contains(&checked), "{checked}");
    let log = realm.stop("TERM");
    let stored =
        String::from_utf8_lossy(&std::fs::read(folder.path("throng-data/realm.db")).unwrap()).into_owned();
    assert!(secrets.iter().all(|secret| !log.contains(secret) && !stored.contains(secret)));
}

#[test]
fn each_role_gives_only_its_orders_and_the_trail_has_them_all() {
    let folder = Folder::new();
    let realm = folder.serve(&["--set", &format!("http.shop_token={SHOP}")]);
    let site = Site::local(&folder, realm.url());
    let every = site.order(json!({"command": "whoami"}))["orders"].clone();
    let every = Vec::from_iter(every.as_array().unwrap().iter().map(|it| it.as_str().unwrap()));
    let own = "whoami sign_out change_password";
    let viewer = format!("{own} nodes maps ground choices look players");
    let moderator =
        format!("{viewer} find suspects show kick ban unban revoke_logins mute unmute close_report");
    let game_master = format!("{moderator} teleport grant announce mail grant_all experience reset_quest");
    let website = format!("{own} revoke_logins reset_code export erase");
    for (role, orders) in
        [("viewer", viewer), ("moderator", moderator), ("game_master", game_master), ("website", website)]
    {
        let token =
            site.order(json!({"command": "add_operator", "operator": role, "role": role}))["token"].clone();
        // The role is checked before the fields, so these do nothing.
        let is_forbidden = |command: &&str| {
            site.post(0, "/admin/api", token.as_str().unwrap(), &json!({"command": command, "x": 1})).0 == 403
        };
        let (forbidden, mut allowed): (Vec<&str>, Vec<&str>) = every.iter().copied().partition(is_forbidden);
        let mut expected = Vec::from_iter(orders.split(' '));
        [&mut allowed, &mut expected].into_iter().for_each(|it| it.sort_unstable());
        assert_eq!(allowed, expected, "{role}");
        assert_eq!(site.audit(json!({"operator": role, "outcome": "forbidden"}), &["order"]), forbidden);
    }

    let _ash = site.enter(Credentials::Guest, Some("Ash"));
    for _ in 0..3 {
        site.order(json!({"command": "find", "name": "Ash"}));
    }
    let buy = json!({"command": "grant", "name": "Ash", "asset": "gold", "amount": 5});
    assert_eq!(site.post(0, "/shop", SHOP, &buy).0, 200);
    assert_eq!(site.post(0, "/shop", SHOP, &json!({"command": "ban", "name": "ash"})).0, 403);
    assert_eq!(
        site.audit(
            json!({"name": "Ash", "seconds": 3600}),
            &["operator", "address", "order", "outcome", "message"]
        ),
        [
            "owner 127.0.0.1 find done ",
            "shop 127.0.0.1 grant done Ash now has 5 gold",
            "shop 127.0.0.1 ban forbidden a shop's commands are grant, grant_all, mail, experience, reset_quest"
        ]
    );
    let last =
        site.order(json!({"command": "audit", "operator": "shop", "limit": 1}))["entries"][0]["id"].clone();
    assert_eq!(site.audit(json!({"operator": "shop", "before": last}), &["order"]), ["grant"]);
}
