//! Webhooks. `tests/python/send_mail.py` tries mail on a real server.

use serde_json::{Value, json};

use super::receiver::Receiver;
use super::{count, last_report, workspace};
use crate::server::{Served, eventually};

#[test]
fn a_failure_is_told_once_with_a_link_and_no_cell_after_refusals_and_a_restart() {
    let receiver = Receiver::start(&[500, 302]);
    let sandbox = workspace("");
    sandbox.write("conf/notices.yml", receiver.subscription() + "  public_url: https://matchbook.example.org/");
    let served = Served::start(&sandbox);
    served.admin().run("copy");
    sandbox.write("upload/p/people.csv", "name;age\nZoé Martin;Quimper\n");
    let run = served.admin().wait_for(&served.admin().start("copy"))["run"].take();
    assert!(run["error"].to_string().contains("Quimper"));
    let first = eventually(|| {
        Some(served.admin().get("/notices").ok()["sent"][0]["delivery"].clone()).filter(|it| it["error"].is_string())
    });
    assert!(first["error"].as_str().unwrap().starts_with("the webhook answered"));
    drop(served);

    let _served = Served::start(&sandbox);
    eventually(|| (count(&sandbox, "notices WHERE delivered") == 1).then_some(()));
    let id = run["id"].as_str().unwrap();
    let notice = json!({
        "event": "failed", "text": "copy: the run failed.", "link": format!("https://matchbook.example.org/runs/{id}"),
        "recipe": "copy", "run": id, "status": "failed", "rows_in": 1, "rows_out": 0, "matches": null,
    });
    assert_eq!(receiver.notices(), [notice]);
    assert_eq!(receiver.received().len(), 3);
    for request in receiver.received() {
        assert_eq!(
            [&request.headers["idempotency-key"], &request.headers["authorization"]],
            [first["id"].as_str().unwrap(), "Bearer a-token"]
        );
    }
    assert!(sandbox.succeeds(&["notices"]).stdout.contains("delivered"));
    assert!(!sandbox.read("server.log").contains("secret-path"));
}

#[test]
fn a_command_tells_those_who_asked_for_that_event_and_recipe() {
    let receivers = ["", "events: rejected", "recipes: p/strict", "recipes: [outer], events: [failed]"]
        .map(|keys| (keys, Receiver::start(&[])));
    let sandbox = workspace("");
    let entry = |(at, (keys, receiver)): (usize, &(&str, Receiver))| {
        format!("    n{at}: {{webhook: '{}', {keys}}}\n", receiver.address)
    };
    sandbox.write(
        "conf/notices.yml",
        format!("global:\n  notices:\n{}", receivers.iter().enumerate().map(entry).collect::<String>()),
    );
    sandbox.write(
        "projects/p/more.yml",
        "recipes: {outer: {before: copy}, strict: {input: people, steps: [check_unique: {column: name}]}}",
    );
    sandbox.write("upload/p/people.csv", "name;age\nLuc;x\nLuc;y\n");
    sandbox.exits(2, &["run", "outer"], &[]);
    sandbox.exits(1, &["run", "strict"], &[]);
    let told = receivers.each_ref().map(|(_, receiver)| {
        receiver.notices().iter().map(|notice| notice["event"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    });
    assert_eq!(told, ["failed rejected", "rejected", "rejected", "failed"]);
    assert_eq!(receivers[1].1.notices()[0]["run"], last_report(&sandbox)["id"]);
}

#[test]
fn only_an_administrator_sets_them_and_nobody_reads_their_secrets() {
    let receiver = Receiver::start(&[404]);
    let sandbox = workspace("");
    let served = Served::start(&sandbox);
    let yaml =
        receiver.subscription() + "  mail: {host: localhost, from: a@example.org, user: a, password: a-password}";
    served.user(&sandbox, "ana", &[("p", "admin")]).save("p/notices.yml", &yaml).refused(403, "administrator");
    let admin = served.admin();
    admin.save("conf/notices.yml", &yaml).ok();
    let shown = admin.get("/conf/conf/notices.yml").text();
    assert!(["secret-path", "a-token", "a-password"].iter().all(|secret| !shown.contains(secret)), "{shown}");
    admin.save("conf/notices.yml", &shown).ok();
    admin.post("/notices/team/test", Value::Null).refused(400, "answered 404");
    sandbox.succeeds(&["notices", "--test", "team"]);
    assert_eq!(receiver.notices()[0]["event"], "test");
}

#[test]
fn check_finds_the_mistakes_that_would_silence_them() {
    let sandbox = workspace("");
    for (global, words) in [
        ("notices: {a: {events: failed}}", "needs a `webhook`"),
        ("notices: {a: {webhook: 'file:///secret-path'}}", "starts with `https://`"),
        ("notices: {a: {webhook: 'http://localhost', events: faled}}", "failed"),
        ("notices: {a: {webhook: 'http://localhost', recipes: cpy}}", "did you mean `copy`"),
        ("notices: {a: {mail: a@example.org}}", "needs `global.mail`"),
        ("notices: {a: {mail: \"a@example.org\\r\\nBcc: b@example.org\"}}", "one mail address"),
        ("notices: {a: {mail: a@b}}, mail: {host: b, from: a@b, security: none, password: c}", "not sent"),
        ("retention: {attachments: a month}", "number of days"),
        ("retention: {decisions: 30}", "decisions"),
    ] {
        sandbox.write("conf/global.yml", format!("global: {{{global}}}"));
        assert!(!sandbox.exits(2, &["check"], &[words]).stderr.contains("secret-path"));
    }
}
