//! What is done is recorded under the person who did it, and only while they may.

use serde_json::{Value, json};

use super::signing_in::session;
use super::{Client, Served, encoded, workspace};

const DECISIONS: &str = "/datasets/copied/review/decisions";

fn vote(verdict: &str) -> Value {
    json!([{"key": {"id": "1"}, "verdict": verdict}])
}

fn voters(client: &Client) -> Vec<Value> {
    let pairs = client.post("/datasets/copied/review/pairs", json!({"status": "all"})).ok();
    let votes = pairs["pairs"].as_array().unwrap().iter().flat_map(|pair| pair["votes"].as_array().unwrap());
    votes.map(|vote| vote["reviewer"].clone()).collect()
}

#[test]
fn a_request_for_one_person_is_refused_on_another_s_session() {
    let sandbox = workspace();
    let served = Served::start(&sandbox);
    served.admin().run("copy");
    served.user(&sandbox, "Zoé + Luc", &[("p", "reviewer")]);
    let token = sandbox.succeeds(&["user", "token", "Zoé + Luc"]).stdout;
    let browser = session(&served, json!({"token": token}));
    browser.with("matchbook-user", "ana").post(DECISIONS, vote("same")).refused(401, "someone else");
    browser.with("matchbook-user", "ana").post("/login", json!({"token": served.token})).ok();
    browser.with("matchbook-user", &encoded("Zoé + Luc")).post(DECISIONS, vote("same")).ok();
    assert_eq!(voters(&browser), ["Zoé + Luc"]);
}

#[test]
fn a_new_account_has_none_of_the_votes_of_a_removed_one_of_its_name() {
    let sandbox = workspace();
    let served = Served::start(&sandbox);
    let admin = served.admin();
    admin.run("copy");
    for _ in 0..2 {
        served.user(&sandbox, "ana", &[("p", "reviewer")]).post(DECISIONS, vote("same")).ok();
        admin.post("/datasets/copied/review/decisions", json!([{"key": {"id": "2"}, "verdict": "undone"}])).ok();
        assert!(voters(&admin).contains(&json!("ana")));
        admin.delete("/users/ana").ok();
    }
    let ana = served.user(&sandbox, "ana", &[("p", "reviewer")]);
    assert_eq!(ana.get(&format!("{DECISIONS}?reviewer=ana")).ok(), json!([]));
    ana.post(DECISIONS, vote("undone")).ok();
    assert_eq!(voters(&ana), ["ana (former account 1)", "ana (former account 2)"]);
}

#[test]
fn a_session_ends_when_the_token_that_opened_it_does() {
    let sandbox = workspace();
    let served = Served::start(&sandbox);
    let token = served.admin().post("/tokens", json!({"label": "a day", "days": 1})).ok()["token"].clone();
    let browser = session(&served, json!({"token": token}));
    browser.get("/login").ok();
    let a_day_passes = "UPDATE tokens SET expires = expires - 24 * 3600 * 1000";
    rusqlite::Connection::open(sandbox.path(".matchbook/state.db")).unwrap().execute(a_day_passes, []).unwrap();
    browser.get("/login").refused(401, "sign in");
    served.admin().get("/login").ok();
}

#[test]
fn a_restart_ends_the_earlier_sign_in_link() {
    let sandbox = workspace();
    let earlier = Served::start(&sandbox).token.clone();
    let served = Served::start(&sandbox);
    served.nobody().post("/login", json!({"token": earlier})).refused(401, "wrong or has expired");
    assert_eq!(served.admin().get("/tokens").ok().as_array().unwrap().len(), 1);
}

#[test]
fn adding_someone_changes_nobody_who_is_there() {
    let sandbox = workspace();
    let served = Served::start(&sandbox);
    let ana = served.user(&sandbox, "ana", &[("p", "admin")]);
    ana.put("/groups/p/ANA", json!({"role": "reviewer", "new": true})).refused(409, "already a member");
    served.admin().put("/users/Ana", json!({"roles": {}, "new": true})).refused(409, "already a user");
    assert_eq!(ana.get("/overview").ok()["account"]["roles"], json!({"p": "admin"}));
}

#[test]
fn a_user_s_name_is_found_in_any_case() {
    let sandbox = workspace();
    let password = sandbox.succeeds(&["user", "add", "Émile"]).stdout.trim().to_owned();
    sandbox.exits(2, &["user", "add", "émile"], &["already a user named `Émile`"]);
    let served = Served::start(&sandbox);
    assert_eq!(session(&served, json!({"user": "éMILE", "password": password})).get("/login").ok()["name"], "Émile");
}

#[test]
fn a_restart_hands_no_reviewer_s_pairs_to_another() {
    let sandbox = workspace();
    let next = |served: &Served, name: &str| -> Vec<Value> {
        let reviewer = served.user(&sandbox, name, &[("p", "reviewer")]);
        let pairs = reviewer.post("/datasets/copied/review/next", json!({"seat": name, "count": 2})).ok();
        pairs.as_array().unwrap().iter().map(|pair| pair["id"].clone()).collect()
    };
    let served = Served::start(&sandbox);
    served.admin().run("copy");
    let first = next(&served, "ana");
    drop(served);
    let second = next(&Served::start(&sandbox), "ben");
    assert!(first.len() == 2 && second.len() == 2 && !first.iter().any(|pair| second.contains(pair)));
}

#[test]
fn a_provider_s_secret_is_in_no_reply_and_its_groups_follow_a_renamed_project() {
    let sandbox = workspace();
    let yaml = "global:
  sso:
    work: {issuer: 'http://provider.invalid', client_id: id, client_secret: hunter2, groups: {team: {editor: [p]}}}";
    sandbox.write("conf/sso.yml", yaml);
    let served = Served::start(&sandbox);
    assert_eq!(served.nobody().get("/providers").ok(), json!([{"name": "work", "label": "work"}]));
    assert!(!served.admin().get("/conf/conf/sso.yml").text().contains("hunter2"));
    assert_eq!(served.nobody().get("/authorize/work").header("location"), "/login?refused");
    assert!(sandbox.read("server.log").contains("must start with `https://`"));
    served.admin().post("/conf/p", json!({"name": "Deaths 2027"})).ok();
    assert_eq!(sandbox.read("conf/sso.yml"), yaml.replace("[p]", "[\"Deaths 2027\"]"));
}
