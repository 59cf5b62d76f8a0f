//! Who saw, downloaded, looked up or changed what.

use serde_json::{Value, json};

use super::workspace;
use crate::server::{Client, Served};

/// Oldest first.
fn lines(admin: &Client, query: &str) -> Vec<String> {
    let line = |entry: &Value| {
        let parts = ["user", "action", "subject", "words", "status"].map(|key| entry[key].to_string().replace('"', ""));
        parts.join("|")
    };
    admin.get(&format!("/access-log?{query}")).ok().as_array().unwrap().iter().rev().map(line).collect()
}

#[test]
fn the_log_says_who_did_what_and_survives_a_kill_and_a_restore() {
    let sandbox = workspace("");
    let served = Served::start(&sandbox);
    let ana = served.user(&sandbox, "ana", &[("p", "editor")]);
    sandbox.succeeds(&["backup", "early.zip"]);
    served.admin().put("/users/ana", json!({"password": "a long password"})).ok();
    served.nobody().post("/login", json!({"user": "ana", "password": "a long password"})).ok();
    ana.get("/overview").ok();
    (0..3).for_each(|offset| drop(ana.post("/rows", json!({"source": {"dataset": "people"}, "offset": offset})).ok()));
    ana.post("/%72ows", json!({"source": {"dataset": "people"}, "view": {"search": "=martin"}})).ok();
    ana.upload("new.csv", "a\n1\n").ok();
    ana.run("copy");
    (0..2).for_each(|_| assert_eq!(ana.get("/datasets/copied/download").status, 200));
    ana.delete("/users/admin").refused(403, "admin");
    drop(served);
    sandbox.succeeds(&["restore", "early.zip"]);

    let served = Served::start(&sandbox);
    let admin = served.admin();
    let expected = [
        "ana|signed_in|||null",
        "ana|viewed|p/people||200",
        "ana|looked_up|p/people|=martin|200",
        "ana|changed|p/new.csv||200",
        "ana|ran|p/copy||200",
        "ana|downloaded|p/copied||200",
        "ana|downloaded|p/copied||200",
        "ana|changed|||403",
    ];
    assert_eq!(lines(&admin, "user=ANA"), expected);
    assert_eq!(lines(&admin, "search=MARTIN"), expected[2..3]);
    assert_eq!(lines(&admin, "user=ana&action=downloaded&offset=1"), expected[5..6]);
    assert_eq!(lines(&admin, "limit=1"), ["null|changed|early.zip||null"]);
    assert_eq!(lines(&admin, "to=1"), [""; 0]);

    let exported = admin.get("/access-log/export?format=csv").text();
    assert!(exported.contains(";'=martin;POST /rows;200") && !exported.contains("a long password"), "{exported}");
    assert_eq!(lines(&admin, "limit=1"), ["admin|downloaded|||200"]);
    sandbox.succeeds(&["access-log", "--user", "ana", "-o", "log.csv"]);
    assert_eq!(sandbox.read("log.csv").lines().count(), 1 + expected.len());

    sandbox.succeeds(&["backup", "late.zip"]);
    let elsewhere = crate::support::Sandbox::with(&[]);
    elsewhere.succeeds(&["restore", sandbox.path("late.zip").to_str().unwrap()]);
    assert_eq!(lines(&Served::start(&elsewhere).admin(), "user=ana"), expected);
}
