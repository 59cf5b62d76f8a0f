//! Passwords, sessions, tokens, and requests that come from the wrong place.

use serde_json::{Value, json};

use super::{Client, Served, workspace};
use crate::support::Sandbox;

pub fn session(served: &Served, credentials: Value) -> Client {
    let reply = served.nobody().post("/login/", credentials);
    reply.ok();
    let cookie = reply.header("set-cookie");
    assert!(cookie.contains("HttpOnly") && cookie.contains("SameSite=Strict"), "{cookie}");
    served.nobody().with("cookie", cookie.split(';').next().unwrap())
}

fn stored_bytes(sandbox: &Sandbox) -> String {
    let files = ["state.db", "state.db-wal"].map(|name| std::fs::read(sandbox.path(".matchbook").join(name)).unwrap());
    String::from_utf8_lossy(&files.concat()).into_owned() + &sandbox.read("server.log")
}

#[test]
fn the_link_opens_a_session_that_survives_a_restart_and_ends_at_sign_out() {
    let sandbox = workspace();
    let first = Served::start(&sandbox);
    let mut browser = session(&first, json!({"token": first.token}));
    assert!(!stored_bytes(&sandbox).contains(&first.token));
    drop(first);
    let second = Served::start(&sandbox);
    browser.base = second.nobody().base;
    assert_eq!(browser.get("/login").ok(), json!({"name": "admin", "roles": {"*": "admin"}}));
    browser.post("/logout/", Value::Null).ok();
    browser.get("/login").refused(401, "sign in");
}

#[test]
fn passwords_are_hashed_and_changing_one_ends_the_other_sessions() {
    let sandbox = workspace();
    let password =
        sandbox.succeeds(&["user", "add", "ana", "--role", "reviewer", "--project", "p"]).stdout.trim().to_owned();
    sandbox.exits(2, &["user", "add", "ana"], &["already"]);
    assert!(sandbox.succeeds(&["user", "list"]).stdout.contains("p: reviewer"));
    let served = Served::start(&sandbox);
    let stored = stored_bytes(&sandbox);
    assert!(stored.contains("$argon2id$") && !stored.contains(&password));

    let ana = session(&served, json!({"user": "ana", "password": password}));
    ana.put("/password", json!({"current": "wrong", "password": "a new password"})).refused(403, "current password");
    ana.put("/password", json!({"current": password, "password": "a new password"})).ok();
    ana.get("/login").refused(401, "sign in");
    let ana = session(&served, json!({"user": "ana", "password": "a new password"}));
    sandbox.succeeds(&["user", "remove", "ana"]);
    ana.get("/login").refused(401, "sign in");
}

#[test]
fn sessions_and_tokens_expire_and_can_be_revoked() {
    let sandbox = workspace();
    let served = Served::start(&sandbox);
    let issue = |days: Value| served.admin().post("/tokens", json!({"label": "script", "days": days})).ok();
    served.bearer(issue(json!(0))["token"].as_str().unwrap()).get("/login").refused(401, "sign in");

    let issued = issue(Value::Null);
    let (script, browser) =
        (served.bearer(issued["token"].as_str().unwrap()), session(&served, json!({"token": issued["token"]})));
    assert!(!script.get("/tokens").text().contains(issued["token"].as_str().unwrap()));
    served.user(&sandbox, "ana", &[]).delete(&format!("/tokens/{}", issued["id"])).refused(404, "no token");
    script.delete(&format!("/tokens/{}", issued["id"])).ok();
    script.get("/login").refused(401, "sign in");
    browser.get("/login").refused(401, "sign in");

    let browser = session(&served, json!({"token": served.token}));
    let a_week_passes = "UPDATE tokens SET expires = expires - 7 * 24 * 3600 * 1000";
    rusqlite::Connection::open(sandbox.path(".matchbook/state.db")).unwrap().execute(a_week_passes, []).unwrap();
    browser.get("/login").refused(401, "sign in");
    served.admin().get("/login").refused(401, "sign in");
}

#[test]
fn the_given_token_is_never_printed_and_lasts_while_it_is_given() {
    let sandbox = workspace();
    let served = Served::from(Served::command(&sandbox).env("MATCHBOOK_TOKEN", "chosen-by-hand"));
    assert_eq!(served.token, "");
    served.bearer("chosen-by-hand").get("/users").ok();
    let mut browser = session(&served, json!({"token": "chosen-by-hand"}));
    assert!(!stored_bytes(&sandbox).contains("chosen-by-hand"));
    drop(served);
    let served = Served::start(&sandbox);
    browser.base = served.nobody().base;
    served.bearer("chosen-by-hand").get("/users").refused(401, "sign in");
    browser.get("/users").refused(401, "sign in");
}

#[test]
fn guessing_is_slowed_down_and_shuts_out_nobody_who_is_in() {
    let sandbox = workspace();
    let served = Served::start(&sandbox);
    let guess = || served.nobody().post("/login", json!({"user": "admin", "password": "guess"})).status;
    let statuses: Vec<u16> = std::thread::scope(|scope| {
        let guesses: Vec<_> = (0..12).map(|_| scope.spawn(guess)).collect();
        guesses.into_iter().map(|guess| guess.join().unwrap()).collect()
    });
    assert!(statuses.iter().all(|status| [401, 429].contains(status)), "{statuses:?}");
    assert_eq!(statuses.iter().filter(|status| **status == 401).count(), 10);
    served.nobody().post("/login", json!({"user": "ADMIN", "password": "guess"})).refused(429, "too many");
    served.admin().get("/login").ok();
}

#[test]
fn bad_tokens_slow_down_only_the_guessing_of_a_short_given_one() {
    let sandbox = workspace();
    let password = sandbox.succeeds(&["user", "add", "ana"]).stdout.trim().to_owned();
    for (given, is_slowed) in [("short", true), ("a-token-that-is-far-too-long-to-be-guessed", false)] {
        let served = Served::from(Served::command(&sandbox).env("MATCHBOOK_TOKEN", given));
        assert_eq!((0..130).any(|_| served.bearer("guess").get("/login").status == 429), is_slowed);
        session(&served, json!({"user": "ana", "password": password})).get("/login").ok();
        assert_eq!(served.bearer(given).get("/login").status, if is_slowed { 429 } else { 200 });
    }
}

#[test]
fn behind_a_proxy_one_client_s_guesses_shut_out_no_other() {
    let sandbox = workspace();
    let password = sandbox.succeeds(&["user", "add", "ana"]).stdout.trim().to_owned();
    let served = Served::start(&sandbox);
    let from = |forwarded: &str| served.nobody().with("x-forwarded-for", forwarded);
    // The client writes the first address, and the proxy the last.
    let guess = |at: u8| {
        from(&format!("192.0.2.{at}, 198.51.100.1"))
            .post("/login", json!({"user": at.to_string(), "password": "guess"}))
    };
    assert!((0..200).any(|at| guess(at).status == 429));
    from("198.51.100.2").post("/login", json!({"user": "ana", "password": password})).ok();
}

#[test]
fn other_sites_and_other_host_names_are_refused() {
    let sandbox = workspace();
    let served = Served::from(Served::command(&sandbox).args(["--allow-host", "match.example"]));
    let browser = session(&served, json!({"token": served.token}));
    for (header, value) in [("origin", "http://other.example"), ("origin", "null"), ("sec-fetch-site", "same-site")] {
        browser.with(header, value).put("/conf/new", Value::Null).refused(403, "another site");
        served.nobody().with(header, value).post("/login", json!({"token": served.token})).refused(403, "another site");
    }
    browser.with("origin", &served.origin).put("/conf/new", Value::Null).ok();
    for host in ["other.example", "localhost.other.example:80", "127.0.0.1.other.example"] {
        browser.with("host", host).get("/login").refused(403, "--allow-host");
    }
    for host in ["MATCH.example:443", "localhost", "[::1]:8081"] {
        browser.with("host", host).get("/login").ok();
    }
}

#[test]
fn every_reply_has_the_strict_headers() {
    let sandbox = workspace();
    let served = Served::start(&sandbox);
    let mut root = served.nobody();
    root.base = served.origin.clone();
    for reply in [root.get("/"), root.get("/health"), served.nobody().get("/login"), served.admin().get("/nowhere")] {
        let policy = reply.header("content-security-policy");
        assert!(policy.starts_with("default-src 'self'") && !policy.contains("unsafe"), "{policy}");
        assert_eq!((reply.header("x-content-type-options"), reply.header("cache-control")), ("nosniff", "no-store"));
    }
}

#[test]
fn the_prefix_can_change_and_metrics_count_by_route() {
    let sandbox = workspace();
    sandbox.write("conf/api.yml", "global: {api: {prefix: /api/}}");
    let served = Served::start(&sandbox);
    let mut admin = served.admin();
    admin.base = served.origin.clone();
    admin.get("/api/datasets/people/").ok();
    assert_eq!(admin.get("/api/openapi.json").ok()["servers"][0]["url"], "/api");
    let metrics = admin.get("/metrics").text();
    assert!(metrics.contains(r#"_count{method="GET",route="/api/datasets/{dataset}",status="200"} 1"#), "{metrics}");
    assert!(metrics.contains("matchbook_runs_queued 0") && !metrics.contains("people"));
    sandbox.exits(2, &["serve", "--port", "0"], &["already being served"]);
}
