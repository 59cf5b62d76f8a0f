//! A project owns its files, datasets, recipes, models, runs and decisions, whoever made them.

use serde_json::{Value, json};

use super::{Client, Served, encoded};
use crate::support::Sandbox;

/// The projects `a` and `b`, each with an editor.
struct Teams {
    sandbox: Sandbox,
    served: Served,
    admin: Client,
    ana: Client,
    ben: Client,
}

fn teams() -> Teams {
    let sandbox = Sandbox::with(&[]);
    let served = Served::start(&sandbox);
    let admin = served.admin();
    for project in ["a", "b"] {
        admin.put(&format!("/conf/{project}"), Value::Null).ok();
    }
    let ana = served.user(&sandbox, "ana", &[("a", "editor")]);
    let ben = served.user(&sandbox, "ben", &[("b", "editor")]);
    Teams { sandbox, served, admin, ana, ben }
}

/// The same names in every project.
fn copying(id: &str) -> String {
    format!(
        "datasets:
  clients: {{connector: upload, table: {id}/clients.csv}}
  copied: {{connector: upload, table: {id}/copied.csv, validation: {{key: [id]}}}}
recipes:
  copy:
    input: clients
    output: copied
    on_error: blank
    phases: {{only: [eval: {{number: int(name)}}]}}"
    )
}

fn set_up(client: &Client, project: &str, name: &str) {
    let uploaded =
        client.post_file(&format!("/upload?project={project}"), "clients.csv", format!("id,name\n1,{name}\n"));
    let stored = uploaded.ok()["files"][0]["name"].as_str().unwrap().to_owned();
    let id = stored.strip_suffix("/clients.csv").unwrap();
    assert_eq!(client.save(&format!("{project}/main.yml"), &copying(id)).ok()["diagnostics"], json!([]));
}

#[track_caller]
fn first_name(client: &Client, dataset: &str) -> Value {
    client.post(&format!("/datasets/{}", encoded(dataset)), Value::Null).ok()["data"][0]["name"].clone()
}

fn decisions(client: &Client, dataset: &str) -> usize {
    client.get(&format!("/datasets/{}/review/decisions", encoded(dataset))).ok().as_array().unwrap().len()
}

fn decide(client: &Client) {
    client.post("/datasets/copied/review/decisions", json!([{"key": {"id": "1"}, "verdict": "same"}])).ok();
}

fn register() -> String {
    let names = ["Roy", "Fay", "Martin", "Dubois", "Lemoine", "Garnier", "Chevalier", "Perrin"];
    let row =
        |at: usize| format!("{at},{},{},19{}-0{}-1{}\n", names[at % 8], names[at / 8], 30 + at, 1 + at % 9, at % 10);
    "id,surname,birth_name,born\n".to_owned() + &(0..40).map(row).collect::<String>()
}

/// As the workbench's guide writes it.
fn make_match(client: &Client, project: &str) {
    client.post_file(&format!("/upload?project={project}"), "register.csv", register()).ok();
    let yaml = format!(
        "datasets:
  register: {{connector: upload, table: {project}/register.csv}}
  pairs: {{connector: upload, table: {project}/results/pairs.parquet, validation: true}}
  result: {{connector: upload, table: {project}/results/result.parquet}}
recipes:
  match: {{input: register, output: result, steps: [link: {{dataset: register, review: pairs, save_model: match}}]}}"
    );
    client.save(&format!("{project}/match.yml"), &yaml).ok();
    client.run(&format!("{project}/match"));
}

#[track_caller]
fn look_up(client: &Client) {
    let model = client.get("/models").ok()[0].clone();
    let path = format!("/datasets/{}/match", encoded(model["dataset"].as_str().unwrap()));
    for name in [&model["name"], &json!("match")] {
        let record = json!({"surname": "Fay", "birth_name": "Roy", "born": "1931-02-11"});
        let found = client.post(&path, json!({"model": name, "record": record})).ok();
        assert_eq!(found["results"][0]["hits"][0]["record"]["id"], "1", "{found}");
    }
}

#[test]
fn an_administrator_s_files_of_one_name_stay_each_in_its_project() {
    let Teams { admin, ana, ben, sandbox: _sandbox, served: _served } = teams();
    set_up(&admin, "a", "Anne");
    admin.post_file("/upload?project=b&overwrite=true", "clients.csv", "id,name\n1,Bruno\n").ok();
    assert_eq!(first_name(&ana, "clients"), "Anne");
    assert_eq!(ana.get("/upload").ok(), json!(["a/clients.csv"]));
    assert_eq!(ben.get("/upload").ok(), json!(["b/clients.csv"]));
    admin.post_file("/upload?project=c", "clients.csv", "x").refused(404, "no project named");
}

#[test]
fn the_editor_of_two_projects_says_whose_a_file_is_and_cannot_declare_it_in_the_other() {
    let Teams { sandbox, served, ana, .. } = teams();
    let both = served.user(&sandbox, "both", &[("a", "editor"), ("b", "editor")]);
    both.upload("clients.csv", "x").refused(403, "say which `project`");
    set_up(&both, "a", "Anne");
    both.save("b/main.yml", &copying("a")).refused(403, "under `b/`");

    both.post_file("/upload?project=a", "dropped.csv", "x").ok();
    let from_a = "/upload/a%2Fdropped.csv";
    ana.put(from_a, json!({"project": "b"})).refused(403, "`b`");
    assert_eq!(both.put(from_a, json!({"project": "b"})).ok()["name"], "b/dropped.csv");
    assert_eq!(ana.get("/upload").ok(), json!(["a/clients.csv"]));
    both.put("/upload/a%2Fclients.csv", json!({"project": "b"})).refused(409, "a dataset reads");
}

#[test]
fn a_folder_is_read_as_parts_only_by_those_who_own_its_files() {
    let Teams { sandbox, served, admin, ana, .. } = teams();
    let cleo = served.user(&sandbox, "cleo", &[("conf", "editor")]);
    let declaring = |table| format!("datasets: {{parts: {{connector: upload, table: {table}}}}}");
    sandbox.write("upload/private/part-0.csv", "id,name\n1,Paul\n");
    cleo.save("conf/parts.yml", &declaring("private")).refused(403, "`table` is one file");

    cleo.save("conf/parts.yml", &declaring("later")).ok();
    admin.put("/conf/later", Value::Null).ok();
    admin.post_file("/upload?project=later", "clients.csv", "id,name\n1,Lise\n").ok();
    cleo.post("/datasets/parts", Value::Null).refused(403, "belongs to another project");

    sandbox.write("upload/a/clients/part-0.csv", "id,name\n1,Anne\n");
    ana.save("a/main.yml", &declaring("a/clients")).ok();
    assert_eq!(first_name(&ana, "parts"), "Anne");
}

#[test]
fn a_name_that_another_project_declares_later_gives_a_refusal() {
    let Teams { sandbox, admin, ana, ben, served: _served } = teams();
    let yaml =
        "datasets: {kept: {connector: upload, table: a/kept.csv}}\nrecipes: {take: {input: clients, output: kept}}";
    ana.save("a/main.yml", yaml).ok();
    set_up(&ben, "b", "Bruno");
    admin.put("/recipes/take/run", Value::Null).refused(403, "has not lent it to `a`");
    sandbox.exits(2, &["run", "take"], &["has not lent it", "lend: [a]"]);
    assert!(!sandbox.path("upload/a/kept.csv").exists());

    ben.save("b/z.yml", "datasets: {clients: {lend: [a]}}").ok();
    ana.run("take");
    assert_eq!(first_name(&ana, "kept"), "Bruno");
    ana.get("/datasets/clients").refused(404, "no dataset");
}

#[test]
fn projects_have_datasets_and_recipes_of_the_same_names() {
    let Teams { sandbox, admin, ana, ben, served: _served } = teams();
    set_up(&ana, "a", "Anne");
    let run = ana.run("copy")["run"]["id"].as_str().unwrap().to_owned();
    decide(&ana);
    set_up(&ben, "b", "Bruno");
    assert_eq!(ben.get("/runs").ok(), json!([]));
    ben.get(&format!("/runs/{run}/attachments/failed_rows.csv")).refused(404, "no run");
    ben.run("copy");
    assert!(!ana.get(&format!("/runs/{run}/diff")).ok().to_string().contains("Bruno"));
    ana.run("copy");
    assert_eq!([first_name(&ana, "copied"), first_name(&ben, "copied")], ["Anne", "Bruno"]);
    assert_eq!([decisions(&ana, "copied"), decisions(&ben, "copied")], [1, 0]);

    admin.get("/datasets/copied").refused(409, "write `a/copied` or `b/copied`");
    assert_eq!(first_name(&admin, "b/copied"), "Bruno");
    assert_eq!(admin.get("/overview").ok()["recipes"][1]["writes"], json!(["b/copied"]));
    assert_eq!(admin.run("b/copy")["report"]["output"], "b/copied");
    sandbox.exits(2, &["run", "copy"], &["`a/copy` or `b/copy`"]);
    assert!(sandbox.succeeds(&["show", "a/copy", "--phase", "only"]).stdout.contains("Anne"));
    assert!(!sandbox.succeeds(&["runs", "b/copy"]).stdout.contains("a/copy"));
    admin.save("conf/third.yml", "recipes: {third: {input: copied}}").ok();
    admin.put("/recipes/third/run", Value::Null).refused(400, "write `a/copied` or `b/copied`");
}

#[test]
fn an_editor_runs_an_administrator_s_match_again_and_each_project_keeps_its_model() {
    let Teams { sandbox, admin, ana, ben, served: _served } = teams();
    make_match(&admin, "a");
    ana.run("match");
    look_up(&ana);
    assert_eq!(ben.get("/models").ok(), json!([]));
    make_match(&ben, "b");
    assert!(sandbox.path("models/a/match.json").exists() && sandbox.path("models/b/match.json").exists());
    assert_eq!(admin.get("/models").ok()[1]["dataset"], "b/register");
}

#[test]
fn a_renamed_project_keeps_everything_and_can_be_renamed_back() {
    let Teams { sandbox, admin, ana, ben, served: _served } = teams();
    make_match(&ana, "a");
    set_up(&ana, "a", "Anne");
    ana.run("copy");
    decide(&ana);
    ana.save("a/z.yml", "datasets: {clients: {lend: b}}").ok();
    ben.save("b/main.yml", "recipes: {borrow: {input: a/clients}}").ok();
    admin.post("/conf/b", json!({"name": "Pensions"})).ok();
    for (from, to) in [("a", "Deaths 2027"), ("Deaths%202027", "a")] {
        admin.post(&format!("/conf/{from}"), json!({"name": to})).ok();
        assert_eq!(ana.get("/login").ok()["roles"], json!({to: "editor"}));
        assert!(ana.get("/upload").text().contains("a/clients.csv"));
        assert!(ana.get("/runs").ok().as_array().unwrap().len() >= 2);
        assert_eq!(decisions(&ana, "copied"), 1);
        look_up(&ana);
        ana.run("match");
        assert_eq!(ben.run("borrow")["report"]["rows_in"], 1);
        assert!(sandbox.read("projects/Pensions/main.yml").contains(&format!("{to}/clients")));
    }
}

#[test]
fn a_new_project_inherits_nothing_from_an_earlier_one_of_its_name() {
    for ending in ["rename", "delete"] {
        let Teams { sandbox, served, admin, ana, ben } = teams();
        set_up(&ana, "a", "Anne");
        ana.run("copy");
        decide(&ana);
        ben.save("b/main.yml", "datasets: {secret: {connector: upload, table: b/secret.csv, lend: [a]}}").ok();
        match ending {
            "rename" => admin.post("/conf/a", json!({"name": "old"})).ok(),
            _ => admin.delete("/conf/a").ok(),
        };
        admin.put("/conf/a", Value::Null).ok();
        let cleo = served.user(&sandbox, "cleo", &[("a", "editor"), ("conf", "editor")]);
        assert_eq!([cleo.get("/upload").ok(), cleo.get("/runs").ok()], [json!([]), json!([])]);
        cleo.save("a/main.yml", &copying("a")).refused(403, "under `a-2/`");
        set_up(&cleo, "a", "Cleo");
        cleo.run("copy");
        assert_eq!(decisions(&cleo, "copied"), 0);
        cleo.save("a/take.yml", "recipes: {take: {input: secret}}").ok();
        cleo.put("/recipes/take/run", Value::Null).refused(403, "has not lent it");
        assert!(!ana.get("/overview").text().contains("a-2"));
        assert_eq!(
            ben.post("/conf/b/main.yml/check", json!({"yaml": sandbox.read("projects/b/main.yml")})).ok()["diagnostics"],
            json!([])
        );
    }
}

#[test]
fn a_backup_from_before_a_renaming_gives_the_project_back_to_its_members() {
    let Teams { sandbox, admin, ana, served: _served, .. } = teams();
    set_up(&ana, "a", "Anne");
    sandbox.succeeds(&["backup", "saved.zip"]);
    admin.post("/conf/a", json!({"name": "later"})).ok();
    sandbox.succeeds(&["restore", "saved.zip"]);
    assert_eq!(ana.get("/login").ok()["roles"], json!({"a": "editor"}));
    assert_eq!(first_name(&ana, "clients"), "Anne");
    assert!(!sandbox.path("projects/later").exists());
}

#[test]
fn a_column_may_be_named_like_an_option() {
    let Teams { ana, sandbox: _sandbox, served: _served, .. } = teams();
    ana.upload("cars.csv", "model,dataset\nT,cars\n").ok();
    let yaml = "datasets: {cars: {connector: upload, table: a/cars.csv}}
recipes: {check: {input: cars, steps: [schema: {columns: {model: str, dataset: str}}]}}";
    assert_eq!(ana.save("a/main.yml", yaml).ok()["diagnostics"], json!([]));
    ana.run("check");
}

#[test]
fn a_project_merges_over_conf_for_itself_and_gains_none_of_its_rows() {
    let Teams { admin, ana, ben, sandbox: _sandbox, served: _served } = teams();
    admin.upload("clients.csv", "id|name\n1|Shared\n").ok();
    admin
        .save("conf/main.yml", "datasets: {clients: {connector: upload, table: clients.csv, sep: '|', lend: '*'}}")
        .ok();
    ana.upload("own.csv", "id|name\n1,5|Anne\n").ok();
    ana.save("a/main.yml", "datasets: {clients: {table: a/own.csv}}").ok();
    assert_eq!([first_name(&ana, "clients"), first_name(&admin, "conf/clients")], ["Anne", "Shared"]);
    ben.save("b/main.yml", "recipes: {shared: {input: clients}, theirs: {input: a/clients}}").ok();
    assert_eq!(ben.put("/recipes/shared/test", Value::Null).ok()["data"][0]["name"], "Shared");
    ben.put("/recipes/theirs/test", Value::Null).refused(403, "has not lent it");

    admin.save("b/over.yml", "datasets: {clients: {description: Ours}}").ok();
    assert_eq!(first_name(&ben, "clients"), "Shared");
    ben.delete("/datasets/clients").refused(403, "`conf`");
    admin.save("conf/main.yml", "datasets: {clients: {connector: upload, table: clients.csv}}").ok();
    ben.post("/datasets/clients", Value::Null).refused(403, "has not lent it");
}

#[test]
fn projects_use_each_other_s_things_where_nobody_could_gain() {
    let source =
        "datasets: {people: {connector: upload, table: people.csv}, towns: {connector: upload, table: towns.csv}}
recipes:
  locate: {steps: [join: {dataset: towns, strict: {name: name}, select: {town: town}}]}
  prepare: {input: people, output: prepared}";
    let user = "datasets:
  towns: {connector: upload, table: other_towns.csv}
  prepared: {connector: upload, table: prepared.csv}
  placed: {connector: upload, table: placed.csv}
recipes: {place: {before: [prepare], input: prepared, output: placed, steps: [locate]}}";
    let sandbox = Sandbox::with(&[
        ("projects/source/main.yml", source),
        ("projects/user/main.yml", user),
        ("upload/people.csv", "name\nAnne\n"),
        ("upload/towns.csv", "name,town\nAnne,Lyon\n"),
        ("upload/other_towns.csv", "name,town\nAnne,Gap\n"),
    ]);
    sandbox.succeeds(&["run", "place"]);
    assert!(sandbox.read("upload/placed.csv").contains("Lyon"));
    sandbox.succeeds(&["user", "add", "ana", "--role", "editor", "--project", "source", "--project", "user"]);
    sandbox.succeeds(&["run", "place"]);
    sandbox.succeeds(&["user", "add", "ben", "--project", "user"]);
    sandbox.exits(2, &["run", "place"], &["`locate` belongs to another project", "`prepare` belongs"]);
}

#[test]
fn renaming_a_dataset_follows_it_into_a_borrower_and_leaves_its_namesake() {
    let Teams { sandbox, ana, ben, served: _served, .. } = teams();
    set_up(&ana, "a", "Anne");
    set_up(&ben, "b", "Bruno");
    ana.save("a/z.yml", "datasets: {clients: {lend: b}}").ok();
    ben.save(
        "b/z.yml",
        "recipes: {borrow: {input: a/clients, steps: [pause, join: {dataset: a/clients, strict: {id: id}}]}}",
    )
    .ok();
    ana.put("/datasets/clients/name", json!({"name": "members"})).ok();
    assert_eq!(sandbox.read("projects/b/main.yml"), copying("b"));
    assert_eq!(sandbox.read("projects/b/z.yml").matches("a/members").count(), 2);
    assert_eq!(ben.put("/recipes/borrow/test", Value::Null).ok()["data"][0]["name"], "Anne");
    ana.run("copy");
}

#[test]
fn a_recipe_takes_nothing_from_a_later_namesake_in_conf_unless_it_is_lent() {
    let Teams { sandbox, admin, ana, served: _served, .. } = teams();
    set_up(&ana, "a", "Anne");
    ana.save("a/more.yml", "recipes: {monthly: {input: {dataset: clients}}}").ok();
    let shared = "recipes: {monthly: {input: {dataset: other, select: [id]}}}";
    admin.save("conf/main.yml", shared).ok();
    ana.put("/recipes/monthly/run", Value::Null).refused(403, "merges over `conf/`");
    sandbox.exits(2, &["run", "monthly"], &["conf/"]);
    admin.save("conf/main.yml", &shared.replace("{input", "{lend: a, input")).ok();
    assert_eq!(ana.put("/recipes/monthly/test", Value::Null).ok()["data"], json!([{"id": "1"}]));
}

#[test]
fn a_loan_gives_only_what_the_dataset_selects() {
    let Teams { admin, ana, ben, sandbox: _sandbox, served: _served } = teams();
    ana.upload("staff.csv", "name,pay\nAnne,100\nAlex,200\n").ok();
    let lent = "datasets:
  staff: {connector: upload, table: a/staff.csv}
  names: {connector: upload, table: a/staff.csv, select: [name], lend: b}
  indexed: {connector: elasticsearch, table: a__staff}
  some: {connector: elasticsearch, table: a__staff, select: {query: {match: {name: Anne}}}, lend: b}
recipes: {index: {input: staff, output: indexed}}";
    admin.save("a/main.yml", lent).ok();
    ana.run("index");
    let sample = |recipe: &str| {
        ben.post("/conf/b/main.yml/sample", json!({"yaml": format!("recipes: {{r: {recipe}}}"), "recipe": "r"}))
    };
    assert_eq!(sample("{input: names}").ok()["rows"], json!([["Anne"], ["Alex"]]));
    assert_eq!(sample("{input: some}").ok()["rows"].as_array().unwrap().len(), 1);
    sample("{input: {dataset: names, select: [pay]}}").refused(403, "only what this dataset selects");
    let join = "{join: {type: elasticsearch, dataset: some, query: {query: {match: {name: name}}}}}";
    sample(&format!("{{input: names, steps: [{join}]}}")).refused(403, "only what this dataset selects");
}

#[test]
fn a_new_project_gets_no_table_that_another_declares() {
    let Teams { admin, sandbox: _sandbox, served: _served, .. } = teams();
    admin.save("a/main.yml", "datasets: {kept: {connector: elasticsearch, table: c__kept}}").ok();
    admin.put("/conf/c", Value::Null).ok();
    assert_eq!(admin.get("/conf/c").ok()["table_prefix"], "c_2__");
    admin.put("/conf/@d", Value::Null).refused(400, "cannot start with");
}
