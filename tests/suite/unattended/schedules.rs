//! Runs that nobody asks for.

use matchbook::config::Schedule;
use serde_json::{Value, json};

use super::{MONTHLY, count, database, let_days_pass, let_the_server_look, project, runs, until_idle, workspace};
use crate::server::{Client, Served, eventually};

fn schedule_of(client: &Client) -> Value {
    client.get("/overview").ok()["recipes"][0]["schedule"].take()
}

#[test]
fn a_time_of_day_comes_once_on_the_nights_that_the_clocks_change() {
    let times = |cron: &str, from: &str| {
        let schedule =
            Schedule { cron: Some(cron.into()), time_zone: Some("Europe/Paris".into()), ..Schedule::default() };
        let times = std::iter::successors(from.parse().ok(), |last| schedule.next_after(*last).unwrap());
        times.skip(1).take(3).map(|time| time.to_string()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(
        times("30 2 * * *", "2027-03-27T00:00:00Z"),
        "2027-03-27T01:30:00Z 2027-03-28T01:00:00Z 2027-03-29T00:30:00Z"
    );
    assert_eq!(
        times("30 2 * * *", "2027-10-30T00:00:00Z"),
        "2027-10-30T00:30:00Z 2027-10-31T00:30:00Z 2027-11-01T01:30:00Z"
    );
    assert_eq!(
        times("30 2,14 * * *", "2027-10-31T00:30:01Z"),
        "2027-10-31T13:30:00Z 2027-11-01T01:30:00Z 2027-11-01T13:30:00Z"
    );
    assert_eq!(
        times("0 6 L * *", "2028-01-01T00:00:00Z"),
        "2028-01-31T05:00:00Z 2028-02-29T05:00:00Z 2028-03-31T04:00:00Z"
    );
}

#[test]
fn check_points_at_a_schedule_that_cannot_be_met() {
    for (schedule, words) in [
        ("every month", "is not a cron pattern"),
        ("'* * * * * *'", "is not a cron pattern"),
        ("0 6 30 2 *", "never comes"),
        ("{cron: 0 6 1 * *, time_zone: Europe/Pariss}", "did you mean `Europe/Paris`"),
        ("{time_zone: UTC}", "needs a `cron`"),
        ("{on_chnge: true}", "on_change"),
    ] {
        workspace(&format!("schedule: {schedule}")).exits(2, &["check"], &[words, "main.yml:9"]);
    }
}

#[test]
fn missed_times_get_one_run_and_a_clock_that_goes_back_repeats_none() {
    let sandbox = workspace(MONTHLY);
    let served = Served::start(&sandbox);
    until_idle(&sandbox);
    assert_eq!(runs(&served.admin()), [""; 0]);
    drop(served);

    let_days_pass(&sandbox, 100);
    // A mistake that hides the recipe loses no time that is due.
    sandbox.write("projects/p/main.yml", "recipes: [");
    let served = Served::start(&sandbox);
    eventually(|| sandbox.read("server.log").contains("some schedules wait").then_some(()));
    sandbox.write("projects/p/main.yml", project(MONTHLY));
    until_idle(&sandbox);
    drop(served);
    let served = Served::start(&sandbox);
    let_the_server_look();
    assert_eq!(runs(&served.admin()), ["schedule done"]);
    assert!(sandbox.read("upload/p/copied.csv").contains("Zoé"));

    sandbox.write("projects/p/main.yml", project("schedule: '* * * * *'"));
    eventually(|| (count(&sandbox, "schedules WHERE timing LIKE '%* * * * *%'") == 1).then_some(()));
    let an_hour_ahead = matchbook::state::now() + super::DAY / 24;
    eventually(|| {
        database(&sandbox).execute("UPDATE schedules SET met_until = ? WHERE run IS NULL", [an_hour_ahead]).unwrap();
        (schedule_of(&served.admin())["next_run"].as_i64() > Some(an_hour_ahead)).then_some(())
    });
    // A clock that was a year ahead does not stop the schedule for a year.
    let_days_pass(&sandbox, -365);
    assert!(schedule_of(&served.admin())["next_run"].as_i64() < Some(an_hour_ahead));
}

#[test]
fn a_run_that_dies_with_the_server_is_started_again_but_not_one_that_a_person_stopped() {
    let sandbox = workspace(MONTHLY);
    let served = Served::start(&sandbox);
    served.admin().run("copy");
    until_idle(&sandbox);
    // As another run would, it keeps the recipe's runs waiting.
    let output = blake3::hash(b"upload/p/copied.csv").to_hex();
    let held = std::fs::File::open(sandbox.path(&format!(".matchbook/locks/{output:.32}"))).unwrap();
    held.lock().unwrap();
    let until_running =
        |served: &Served| eventually(|| runs(&served.admin()).pop().filter(|run| run == "schedule running"));

    let_days_pass(&sandbox, 32);
    until_running(&served);
    drop(served);
    let mut served = Served::start(&sandbox);
    until_running(&served);
    served.admin().put("/shutdown", Value::Null).ok();
    served.process.wait().unwrap();
    let served = Served::start(&sandbox);
    until_running(&served);
    served.admin().put("/recipes/copy/stop", Value::Null).ok();
    until_idle(&sandbox);
    drop((served, held));
    let served = Served::start(&sandbox);
    let_the_server_look();
    assert_eq!(runs(&served.admin()), ["request done", "schedule interrupted", "schedule stopped", "schedule stopped"]);
}

#[test]
fn a_changed_input_gets_one_run_whether_or_not_it_succeeds() {
    let sandbox = workspace("");
    let served = Served::start(&sandbox);
    let admin = served.admin();
    admin.run("copy");
    admin.put("/recipes/copy/schedule", json!({"on_change": true, "check_seconds": 0})).ok();
    eventually(|| (count(&sandbox, "schedules WHERE inputs IS NOT NULL") == 1).then_some(()));
    assert_eq!(runs(&admin), ["request done"]);
    for (age, ending) in [("ten", "input_change failed"), ("10", "input_change done")] {
        admin.post_file("/upload?overwrite=true", "p/people.csv", format!("name;age\nLuc;{age}\n")).ok();
        eventually(|| runs(&admin).pop().filter(|run| run == ending));
        let_the_server_look();
    }
    drop(served);
    let served = Served::start(&sandbox);
    let_the_server_look();
    assert_eq!(runs(&served.admin()), ["request done", "input_change failed", "input_change done"]);
}

#[test]
fn the_route_changes_only_the_schedule_however_the_yaml_is_written() {
    let sandbox = workspace("");
    let served = Served::start(&sandbox);
    let editor = served.user(&sandbox, "ana", &[("p", "editor")]);
    let datasets = "datasets: {people: {connector: upload, table: p/people.csv}}\n";
    for yaml in [
        project(""),
        project("").replace('\n', "\r\n"),
        project("schedule:\n      cron: 0 0 * * *\n      # Late.\n      time_zone: Asia/Tokyo"),
        format!("{datasets}recipes: {{copy: {{input: people}}}}"),
        format!("{datasets}recipes: {{copy: {{input: people, schedule: {{on_change: true}}}}}}"),
        format!("{datasets}recipes:\n  copy:\n    input: people\n    schedule: 0 0 * * *"),
    ] {
        sandbox.write("projects/p/main.yml", &yaml);
        for cron in ["0 6 1 * *", "*/30 7 * * MON"] {
            let settings = json!({"cron": cron, "time_zone": "Europe/Paris"});
            editor.put("/recipes/copy/schedule", settings.clone()).ok();
            let shown = schedule_of(&editor);
            assert!(
                shown["settings"] == settings && shown["next_run"].as_i64() > Some(matchbook::state::now()),
                "{yaml}"
            );
        }
        editor.delete("/recipes/copy/schedule").ok();
        assert_eq!(schedule_of(&editor), Value::Null);
        assert!(yaml.contains("schedule") || yaml.contains("copy: {") || sandbox.read("projects/p/main.yml") == yaml);
    }
    editor.put("/recipes/copy/schedule", json!({"cron": "0 6 1 * *\"}\nglobal: {"})).refused(400, "not a cron pattern");
    sandbox.write("conf/sql.yml", "connectors: {db: {type: sql, uri: 'sqlite:///t.db'}}\ndatasets: {t: {connector: db, table: t}}\nrecipes: {from_sql: {input: t}}");
    served.admin().put("/recipes/from_sql/schedule", json!({"on_change": true})).refused(400, "use `cron`");
}
