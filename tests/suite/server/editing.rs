//! Projects, their files, and what the editor asks while someone types.

use serde_json::{Value, json};

use super::{PROJECT, Served, encoded, workspace};

#[test]
fn a_save_keeps_the_text_and_never_replaces_a_newer_edit() {
    let sandbox = workspace();
    let served = Served::start(&sandbox);
    let (admin, path) = (served.admin(), "/conf/p/main.yml");
    let opened = admin.get(&format!("{path}/versioned")).ok();
    assert_eq!(opened["yaml"], PROJECT);
    let save = |comment: usize| {
        admin.post(path, json!({"yaml": format!("{PROJECT}# {comment}\r\n"), "version": opened["version"]}))
    };
    let statuses: Vec<u16> = std::thread::scope(|scope| {
        let saves: Vec<_> = (0..8).map(|comment| scope.spawn(move || save(comment).status)).collect();
        saves.into_iter().map(|save| save.join().unwrap()).collect()
    });
    let winner = statuses.iter().position(|status| *status == 200).unwrap();
    assert_eq!(statuses.iter().filter(|status| **status == 409).count(), 7);
    assert_eq!(sandbox.read("projects/p/main.yml"), format!("{PROJECT}# {winner}\r\n"));
    save(winner).ok();
    admin.post(path, json!({"yaml": "", "version": ""})).refused(409, "has changed");
    admin.save("p/main.yml", "recipes: [").refused(400, "invalid YAML");

    let kept: Vec<_> = sandbox.path(".matchbook/replaced/projects/p/main.yml").read_dir().unwrap().flatten().collect();
    assert_eq!(kept.iter().map(|file| std::fs::read_to_string(file.path()).unwrap()).collect::<Vec<_>>(), [PROJECT]);
}

#[test]
fn replaced_versions_follow_their_file_and_reach_no_one_else() {
    let sandbox = workspace();
    let served = Served::start(&sandbox);
    let admin = served.admin();
    let editor = served.user(&sandbox, "editor", &[("p", "editor")]);
    let texts = |history: Value| -> Vec<Value> {
        history["versions"].as_array().unwrap().iter().map(|version| version["yaml"].clone()).collect()
    };
    admin.save("p/main.yml", "connectors: {own: {type: filesystem, directory: own}}\n").ok();
    admin.save("p/main.yml", "# Third\n").ok();
    assert_eq!(texts(admin.get("/conf/p/main.yml/history").ok()).len(), 2);
    assert_eq!(texts(editor.get("/conf/p/main.yml/history").ok()), [PROJECT]);

    admin.put("/conf/p/main.yml", json!({"name": "second.yml"})).ok();
    admin.post("/conf/p", json!({"name": "q"})).ok();
    admin.put("/conf/q/second.yml", json!({"name": "third.yml"})).ok();
    assert_eq!(editor.get("/conf/q/main.yml/history").ok()["renamed_to"], "third.yml");
    assert_eq!(texts(editor.get("/conf/q/third.yml/history").ok()).last().unwrap(), PROJECT);

    admin.put("/conf/p", Value::Null).ok();
    assert_eq!(admin.get("/conf/p/third.yml/history").ok(), json!({"versions": [], "renamed_to": null}));
}

#[test]
fn projects_and_files_are_created_renamed_and_deleted() {
    let sandbox = workspace();
    let served = Served::start(&sandbox);
    let (admin, viewer) = (served.admin(), served.user(&sandbox, "viewer", &[("p", "viewer")]));
    let name = encoded("Décès + 2027");
    admin.post("/conf/p", json!({"name": "Décès + 2027"})).ok();
    admin.put("/conf/deces-2027/", Value::Null).refused(409, "already a project");
    admin.save(&format!("{name}/sub%2Fother.yml"), "").ok();
    admin.put(&format!("/conf/{name}/main.yml"), json!({"name": "sub/other.yml"})).refused(409, "already exists");
    admin.put(&format!("/conf/{name}/main.yml"), json!({"name": "notes.txt"})).refused(400, ".yml");
    admin.put(&format!("/conf/{name}/main.yml"), json!({"name": "é.yml"})).ok();
    assert_eq!(viewer.get(&format!("/conf/{name}/")).ok()["files"], json!(["sub/other.yml", "é.yml"]));
    admin.delete(&format!("/conf/{name}")).ok();
    assert_eq!(viewer.get("/login").ok()["roles"], json!({}));
    assert!(sandbox.path("upload/p/people.csv").exists());
    admin.delete("/conf/conf").refused(400, "cannot be");
}

#[test]
fn the_overview_follows_the_disk_and_links_recipes_to_datasets() {
    let sandbox = workspace();
    let served = Served::start(&sandbox);
    let admin = served.admin();
    assert_eq!(admin.get("/overview").ok()["datasets"][1]["written"], false);
    admin.run("copy");
    let more = "recipes:
  a/b+é c: {input: {dataset: copied}, steps: [enrich], before: copy}
  enrich: {steps: [{join: {dataset: people, strict: {id: id}}}]}";
    sandbox.write("conf/more.yml", more);
    sandbox.write("conf/broken.yml", "a: [");
    let overview = admin.get("/overview").ok();
    let summary = |recipe: &Value| {
        json!([recipe["name"], recipe["reads"], recipe["writes"], recipe["runnable"], recipe["last_run"]["status"]])
    };
    let expected = json!([
        ["a/b+é c", ["copied", "people"], [], true, null],
        ["enrich", ["people"], [], false, null],
        ["copy", ["people"], ["copied"], true, "done"],
    ]);
    assert_eq!(overview["recipes"].as_array().unwrap().iter().map(summary).collect::<Value>(), expected);
    assert_eq!(overview["datasets"][1]["written"], true);
    assert_eq!(overview["problems"][0]["place"]["file"], "conf/broken.yml");
    assert_eq!(admin.get(&format!("/recipes/{}/yaml", encoded("a/b+é c"))).text(), more);
}

#[test]
fn a_renamed_dataset_keeps_its_recipes_and_its_decisions() {
    let sandbox = workspace();
    let served = Served::start(&sandbox);
    let admin = served.admin();
    admin.run("copy");
    admin.post("/datasets/copied/review/decisions", json!([{"key": {"id": "2"}, "verdict": "same"}])).ok();
    admin.put("/datasets/copied/name", json!({"name": "people"})).refused(409, "already a dataset");
    admin.put("/datasets/copied/name", json!({"name": "à: voir"})).ok();
    let renamed = PROJECT.replace("  copied:", "  \"à: voir\":").replace("output: copied", "output: \"à: voir\"");
    assert_eq!(sandbox.read("projects/p/main.yml"), renamed);
    let dataset = format!("/datasets/{}", encoded("à: voir"));
    assert_eq!(admin.post(&dataset, Value::Null).ok()["data"][1]["validation_decision"], true);

    admin.delete(&format!("{dataset}/declaration")).ok();
    let (head, tail) = (renamed.split("  \"à: voir\":").next().unwrap(), renamed.split("[id]}\n").nth(1).unwrap());
    assert_eq!(sandbox.read("projects/p/main.yml"), [head, tail].concat());
}

#[test]
fn unsaved_text_gets_diagnostics_in_utf16_and_the_columns_of_each_step() {
    let sandbox = workspace();
    let served = Served::start(&sandbox);
    let check = |yaml: &str| served.admin().post("/conf/p/main.yml/check", json!({"yaml": yaml})).ok();
    let yaml = format!("# 😀 é\n{}", PROJECT.replace("label: name", "label: nmae"));
    let checked = check(&yaml);
    let (problem, units) = (&checked["diagnostics"][0], yaml.encode_utf16().collect::<Vec<_>>());
    let [from, to] = ["from", "to"].map(|end| problem["place"][end].as_u64().unwrap() as usize);
    assert_eq!(
        (String::from_utf16_lossy(&units[from..to]).as_str(), &problem["hint"]),
        ("nmae", &json!("did you mean `name`?"))
    );
    assert_eq!(checked["recipes"][0]["columns"], json!(["id", "name", "age"]));
    let step = json!({"name": "map", "line": 13, "columns": ["id", "name", "age", "label"]});
    assert_eq!(check(PROJECT)["recipes"][0]["steps"], json!([step]));
    assert_eq!(check("recipes: [")["diagnostics"][0]["severity"], "error");

    let reference = served.admin().get("/reference").ok();
    let has = |list: &str, name: &str| {
        reference[list].as_array().unwrap().iter().any(|item| item["name"] == name && item["doc"] != "")
    };
    assert!(has("steps", "map") && has("functions", "normalize"));
}

#[test]
fn the_sample_after_any_step_marks_what_that_step_changed() {
    let sandbox = workspace();
    let served = Served::start(&sandbox);
    let yaml = format!("{PROJECT}      - keep: {{where: id != '1'}}\n      - eval: {{name: name.title()}}\n");
    let sample = |steps: usize| {
        served.admin().post("/conf/p/main.yml/sample", json!({"yaml": yaml, "recipe": "copy", "steps": steps})).ok()
    };
    assert_eq!((&sample(0)["columns"], &sample(0)["changed"]), (&json!(["id", "name", "age"]), &json!([])));
    assert_eq!(sample(1)["changed"], json!([[0, 3], [1, 3], [2, 3], [3, 3]]));
    assert_eq!(sample(2)["changed"], json!([]));
    assert_eq!((&sample(3)["changed"], &sample(3)["rows"][1][1]), (&json!([[1, 1]]), &json!("Ana Roy")));
    assert!(sandbox.read("projects/p/main.yml") == PROJECT && !sandbox.path("upload/p/copied.csv").exists());
}

#[test]
fn test_and_apply_give_rows_and_write_nothing() {
    let sandbox = workspace();
    let served = Served::start(&sandbox);
    let admin = served.admin();
    assert_eq!(admin.put("/recipes/copy/test", Value::Null).ok()["data"][1]["label"], "Luc Fay");
    sandbox.write("projects/p/more.yml", "datasets: {people: {encoding: latin1}}");
    let applied = admin
        .post_file("/recipes/copy/apply", "next.csv", [&b"name,x\n"[..], &b"Ren\xe9,1\n".repeat(40)].concat())
        .ok();
    assert_eq!(applied["data"], json!(vec![json!({"name": "René", "x": "1", "label": "René"}); 40]));
    admin.post_file("/recipes/copy/apply", "next.csv", "nom,x\na,1\n").refused(400, "no column named `name`");
    assert!(!sandbox.path("upload/p/copied.csv").exists() && !sandbox.path("upload/next.csv").exists());
}
