//! Every route, as every role and as nobody.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use self::Needs::*;
use super::{Client, PEOPLE, Response, Served, encoded};
use crate::support::Sandbox;

/// Each is enough for all those before it.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Needs {
    Nothing,
    /// In the walk, an editor of another project.
    AnAccount,
    Viewer,
    Reviewer,
    Editor,
    ProjectAdmin,
    Administrator,
}

const PROJECT: &str = "\
datasets:
  people: {connector: upload, table: p/people.csv}
  pairs: {connector: elasticsearch, table: p__pairs, validation: {key: [id]}}
recipes:
  copy:
    input: people
    output: pairs
    on_error: blank
    steps:
      - eval: {age: int(age)}
";

/// What the project's rows, YAML and runs hold, and no reply to an outsider may.
const PRIVATE: [&str; 4] = ["Zoé", "people.csv", "p__pairs", "main.yml"];

/// What the unsaved recipe of [`reading_routes`] reads.
pub const DRAFT_INPUT: &str = "clients";

/// What a route needs, what is sent to it, and the status that it then gives. `FILE` is a multipart form.
const ROUTES: &[(&str, Needs, &str, u16)] = &[
    ("GET /health", Nothing, "", 200),
    ("POST /login", Nothing, "{}", 400),
    ("GET /providers", Nothing, "", 200),
    ("GET /authorize/{provider}", Nothing, "", 303),
    ("GET /callback/{provider}", Nothing, "", 303),
    ("GET /login", AnAccount, "", 200),
    ("GET /authorize", AnAccount, "", 200),
    ("POST /logout", AnAccount, "", 200),
    ("PUT /password", AnAccount, r#"{"password": "short"}"#, 400),
    ("GET /roles", AnAccount, "", 200),
    ("GET /tokens", AnAccount, "", 200),
    ("POST /tokens", AnAccount, r#"{"label": "x"}"#, 200),
    ("DELETE /tokens/{id}", AnAccount, "", 404),
    ("GET /metrics", AnAccount, "", 200),
    ("GET /openapi.json", AnAccount, "", 200),
    ("GET /reference", AnAccount, "", 200),
    ("GET /overview", AnAccount, "", 200),
    ("GET /conf", AnAccount, "", 200),
    ("GET /connectors", AnAccount, "", 200),
    ("GET /datasets", AnAccount, "", 200),
    ("GET /recipes", AnAccount, "", 200),
    ("GET /upload", AnAccount, "", 200),
    ("GET /models", AnAccount, "", 200),
    ("GET /jobs", AnAccount, "", 200),
    ("GET /runs", AnAccount, "", 200),
    ("GET /conf/{project}", Viewer, "", 200),
    ("GET /datasets/{dataset}", Viewer, "", 200),
    ("POST /datasets/{dataset}", Viewer, "", 200),
    ("GET /datasets/{dataset}/download", Viewer, "", 200),
    ("POST /rows", Viewer, r#"{"source": {"dataset": "people"}, "count": true}"#, 200),
    ("POST /reading", Viewer, r#"{"source": {"dataset": "people"}}"#, 200),
    ("POST /profile", Viewer, r#"{"source": {"dataset": "people"}}"#, 200),
    ("POST /pairing", Viewer, r#"{"left": {"dataset": "people"}}"#, 200),
    ("POST /datasets/{dataset}/match", Viewer, r#"{"model": "p/none"}"#, 404),
    ("GET /download?source={source}", Viewer, "", 200),
    ("GET /recipes/{recipe}", Viewer, "", 200),
    ("GET /recipes/{recipe}/status", Viewer, "", 200),
    ("GET /recipes/{recipe}/log", Viewer, "", 200),
    ("GET /runs/{run}", Viewer, "", 200),
    ("GET /runs/{run}/diff", Viewer, "", 200),
    ("GET /runs/{run}/attachments/{name}", Viewer, "", 200),
    ("GET /datasets/{dataset}/review", Viewer, "", 200),
    ("GET /datasets/{dataset}/review/statistics", Viewer, "", 200),
    ("GET /datasets/{dataset}/review/decisions", Viewer, "", 200),
    ("GET /datasets/{dataset}/review/export", Viewer, "", 200),
    ("POST /datasets/{dataset}/review/pairs", Viewer, "{}", 200),
    ("POST /datasets/{dataset}/review/similar", Viewer, r#"{"pair": ""}"#, 404),
    ("POST /datasets/{dataset}/review/clusters", Viewer, "{}", 400),
    ("PUT /datasets/{dataset}/validation", Viewer, "", 200),
    ("PUT /datasets/{dataset}/search", Viewer, "", 200),
    ("POST /datasets/{dataset}/_search", Viewer, "{}", 200),
    ("GET /matches/{recipe}", Viewer, "", 404),
    ("GET /matches/{recipe}/changes", Viewer, "", 404),
    ("GET /matches/{recipe}/audit", Viewer, "", 404),
    ("POST /matches/{recipe}/candidates", Viewer, r#"{"row": 0}"#, 404),
    ("POST /spellings", Viewer, r#"{"source": {"dataset": "people"}, "column": "name"}"#, 200),
    ("GET /matches/{recipe}/questions", Reviewer, "", 404),
    ("POST /matches/{recipe}/decisions", Reviewer, r#"{"version": "", "row": 0, "hit": 0, "verdict": "same"}"#, 404),
    (
        "POST /matches",
        Editor,
        r#"{"project": "p", "name": "new", "choices": {"files": [], "goal": "best", "fields": []}}"#,
        400,
    ),
    ("GET /matches/{recipe}/choices", Editor, "", 404),
    ("PUT /matches/{recipe}/choices", Editor, r#"{"files": [], "goal": "best", "fields": []}"#, 404),
    ("PUT /matches/{recipe}/settings", Editor, "{}", 404),
    ("PUT /matches/{recipe}/name", Editor, r#"{"name": "renamed"}"#, 404),
    ("POST /matches/{recipe}/files", Editor, "[]", 404),
    (
        "POST /standardisations",
        Editor,
        r#"{"project": "p", "name": "new", "source": {}, "column": "", "values": []}"#,
        400,
    ),
    ("DELETE /datasets/{dataset}/review/absent", Editor, "", 200),
    ("POST /datasets/{dataset}/review/next", Reviewer, "{}", 200),
    ("POST /datasets/{dataset}/review/decisions", Reviewer, "[]", 200),
    ("POST /datasets/{dataset}/review/removals", Reviewer, r#"{"cluster": "", "member": []}"#, 400),
    ("POST /datasets/{dataset}/_update/{id}", Reviewer, "{}", 404),
    ("POST /datasets/{dataset}/review/import", Editor, "FILE", 400),
    ("POST /upload?project=p", Editor, "FILE", 200),
    ("GET /upload/{file}", Editor, "", 200),
    ("PUT /upload/{file}", Editor, r#"{"project": "p"}"#, 409),
    ("PUT /upload/{file}/name", Editor, r#"{"name": "renamed.csv"}"#, 200),
    ("DELETE /upload/{file}", Editor, "", 200),
    ("GET /conf/{project}/{file}", Editor, "", 200),
    ("GET /conf/{project}/{file}/versioned", Editor, "", 200),
    ("GET /conf/{project}/{file}/history", Editor, "", 200),
    ("POST /conf/{project}/{file}", Editor, r#"{"yaml": ""}"#, 200),
    ("PUT /conf/{project}/{file}", Editor, r#"{"name": "other.yml"}"#, 200),
    ("DELETE /conf/{project}/{file}", Editor, "", 200),
    ("POST /conf/{project}/{file}/check", Editor, r#"{"yaml": ""}"#, 200),
    ("POST /conf/{project}/{file}/sample", Editor, r#"{"yaml": "recipes: {r: {}}", "recipe": "r"}"#, 400),
    ("GET /datasets/{dataset}/yaml", Editor, "", 200),
    ("DELETE /datasets/{dataset}/yaml", Editor, "", 200),
    ("DELETE /datasets/{dataset}/declaration", Editor, "", 200),
    ("PUT /datasets/{dataset}/name", Editor, r#"{"name": "renamed"}"#, 200),
    ("GET /recipes/{recipe}/yaml", Editor, "", 200),
    ("DELETE /recipes/{recipe}/yaml", Editor, "", 200),
    ("PUT /recipes/{recipe}/test", Editor, "", 200),
    ("POST /recipes/{recipe}/apply", Editor, "FILE", 200),
    ("POST /recipes/{recipe}/explain", Editor, "{}", 400),
    ("PUT /recipes/{recipe}/schedule", Editor, r#"{"cron": "0 0 29 2 *"}"#, 200),
    ("DELETE /recipes/{recipe}/schedule", Editor, "", 200),
    ("PUT /recipes/{recipe}/run", Editor, "", 200),
    ("PUT /recipes/{recipe}/stop", Editor, "", 200),
    ("PUT /runs/{run}/stop", Editor, "", 200),
    ("DELETE /datasets/{dataset}", Editor, "", 200),
    ("GET /users", ProjectAdmin, "", 200),
    ("GET /groups", ProjectAdmin, "", 200),
    ("PUT /groups/{project}/{user}", ProjectAdmin, r#"{"role": "viewer"}"#, 200),
    ("DELETE /conf/{project}", ProjectAdmin, "", 200),
    ("PUT /conf/{project}", Administrator, "", 409),
    ("POST /conf/{project}", Administrator, r#"{"name": "renamed"}"#, 200),
    ("PUT /users/{user}", Administrator, "{}", 200),
    ("DELETE /users/{user}", Administrator, "", 200),
    ("GET /access-log", Administrator, "", 200),
    ("GET /access-log/export", Administrator, "", 200),
    ("POST /erasure/search", Administrator, r#"{"words": "Zoé"}"#, 200),
    ("POST /erasure", Administrator, r#"{"words": "nobody"}"#, 200),
    ("GET /notices", Administrator, "", 200),
    ("POST /notices/{name}/test", Administrator, "", 404),
    ("GET /expired", Administrator, "", 200),
    ("DELETE /expired", Administrator, "", 200),
    ("PUT /shutdown", Administrator, "", 200),
];

const MEMBERS: [(Needs, &str, &str); 5] = [
    (AnAccount, "other", "editor"),
    (Viewer, "p", "viewer"),
    (Reviewer, "p", "reviewer"),
    (Editor, "p", "editor"),
    (ProjectAdmin, "p", "admin"),
];

#[test]
fn the_walk_knows_every_route() {
    let document = matchbook::server::openapi("");
    let paths = document["paths"].as_object().unwrap();
    let methods =
        |item: &Value| item.as_object().unwrap().keys().map(|method| method.to_uppercase()).collect::<Vec<_>>();
    let served =
        paths.iter().flat_map(|(path, item)| methods(item).into_iter().map(move |method| format!("{method} {path}")));
    let known: BTreeSet<String> = ROUTES.iter().map(|route| route.0.split('?').next().unwrap().to_owned()).collect();
    let served: BTreeSet<String> = served.collect();
    assert_eq!(served.symmetric_difference(&known).collect::<Vec<_>>(), [""; 0], "list each route in ROUTES");
}

#[test]
fn every_route_admits_its_role_and_refuses_the_lesser_ones() {
    let sandbox = Sandbox::with(&[("projects/other/empty.yml", "")]);
    let served = Served::start(&sandbox);
    let admin = served.admin();
    let member = |(needs, project, role): (Needs, &str, &str)| {
        (needs, served.user(&sandbox, &format!("{needs:?}"), &[(project, role)]))
    };
    let callers =
        [vec![(Nothing, served.nobody())], MEMBERS.map(member).into(), vec![(Administrator, admin.clone())]].concat();
    reset(&sandbox, &admin);
    let run = admin.run("copy")["run"]["id"].as_str().unwrap().to_owned();

    let mut faults = Vec::new();
    for &(route, needs, body, status) in ROUTES {
        for (standing, client) in &callers {
            let reply = call(client, route, &run, body);
            let is_right = match standing {
                _ if *standing >= needs => reply.status == status,
                Nothing => reply.status == 401,
                // To an outsider, the project's names do not exist.
                AnAccount => [403, 404].contains(&reply.status),
                _ => reply.status == 403,
            };
            let leaks = *standing < Viewer && PRIVATE.iter().any(|private| reply.text().contains(private));
            if !is_right || leaks {
                faults.push(format!("{route} as {standing:?}: {} {:.300}", reply.status, reply.text()));
            }
            if reply.status == 200 && needs >= Editor && !route.starts_with("GET") && route != "PUT /shutdown" {
                reset(&sandbox, &admin);
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    sandbox.succeeds(&["access-log", "--user", "Viewer", "--action", "changed", "-o", "changes.csv"]);
    let mut changes: Vec<String> = sandbox.read("changes.csv").lines().map(str::to_owned).collect();
    changes.retain(|line| line.ends_with(",200") && !line.contains("/tokens"));
    assert_eq!(changes, [""; 0], "a viewer changes nothing: list these in src/server/logging.rs");
}

fn call(client: &Client, route: &str, run: &str, body: &str) -> Response {
    let (method, pattern) = route.split_once(' ').unwrap();
    let file = if pattern.starts_with("/upload") { "p%2Fpeople.csv" } else { "main.yml" };
    let source = encoded(r#"{"dataset": "people"}"#);
    let values = [
        ("{project}", "p"),
        ("{file}", file),
        ("{dataset}", "pairs"),
        ("{recipe}", "copy"),
        ("{run}", run),
        ("{name}", "failed_rows.csv"),
        ("{user}", "spare"),
        ("{provider}", "none"),
        ("{id}", "0"),
        ("{source}", &source),
    ];
    let path = values.iter().fold(pattern.to_owned(), |path, (name, value)| path.replace(name, value));
    match body {
        "FILE" => client.post_file(&path, "new.csv", PEOPLE),
        _ => client.try_send(method, &path, "application/json", body.as_bytes()).unwrap(),
    }
}

/// Undoes whatever a route changed, but for the rows of `pairs`.
fn reset(sandbox: &Sandbox, admin: &Client) {
    for run in admin.get("/jobs").ok()["running"].as_array().unwrap() {
        admin.wait_for(run["id"].as_str().unwrap());
    }
    for folder in ["projects/p", "projects/renamed", "upload"] {
        std::fs::remove_dir_all(sandbox.path(folder)).ok();
    }
    sandbox.write("projects/p/main.yml", PROJECT);
    sandbox.write("upload/p/people.csv", PEOPLE);
    admin.put("/users/spare", json!({})).ok();
    if admin.get("/groups").ok()["p"]["Viewer"].is_null() {
        for (needs, project, role) in MEMBERS {
            admin.put(&format!("/users/{needs:?}"), json!({"roles": {project: role}})).ok();
        }
    }
}

#[test]
fn a_change_of_role_holds_from_the_next_request() {
    let sandbox = super::workspace();
    let served = Served::start(&sandbox);
    let (lead, ana) = (served.user(&sandbox, "lead", &[("p", "admin")]), served.user(&sandbox, "Ana Roy", &[]));
    ana.get("/datasets/people").refused(404, "no dataset");
    lead.put("/groups/p/Ana%20Roy", json!({"role": "viewer"})).ok();
    assert_eq!(ana.get("/datasets/people").ok(), json!({"project": "p", "source": "main.yml"}));
    lead.put("/groups/*/Ana%20Roy", json!({"role": "admin"})).refused(403, "every project");
    served.admin().delete("/users/Ana%20Roy").ok();
    ana.get("/datasets/people").refused(401, "sign in");
    served.admin().delete("/users/admin").refused(409, "always administers");
    served.admin().put("/users/admin", json!({"roles": {}})).refused(409, "always administers");
}

/// Each route that changes nothing, and its body. One placeholder is left, for the thing that it is about.
pub fn reading_routes() -> Vec<(String, String)> {
    let source = encoded(r#"{"dataset": "?"}"#).replace("%3F", "{dataset}");
    let filled = [
        ("/upload/{file}", "/upload/{upload}"),
        ("{file}", "copy.yml"),
        ("{name}", "failed_rows.csv"),
        ("{source}", &format!("{source}&format=csv")),
        ("{dataset}/download", "{dataset}/download?format=csv"),
        ("/export", "/export?format=csv"),
    ];
    let only_reads = |route: &str, needs: Needs| {
        let is_trial = ["/test", "/check", "/sample", "/next"].iter().any(|ending| route.ends_with(ending));
        route.starts_with("GET") && needs > Nothing || needs == Viewer || is_trial
    };
    let draft = format!("{{r: {{input: {DRAFT_INPUT}}}}}");
    let mut routes = vec![("POST /rows".to_owned(), r#"{"source": {"upload": "{upload}"}}"#.to_owned())];
    for (route, _, body, _) in ROUTES.iter().filter(|(route, needs, ..)| only_reads(route, *needs)) {
        let route = filled.iter().fold(route.to_string(), |route, (hole, value)| route.replace(hole, value));
        routes.push((route, body.replace("people", "{dataset}").replace("{r: {}}", &draft)));
    }
    routes
}
