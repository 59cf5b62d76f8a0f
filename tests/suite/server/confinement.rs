//! An editor of one project reaches nothing beyond it.

use serde_json::json;

use super::{Client, PROJECT, Served, workspace};
use crate::support::Sandbox;

const OTHER: &str = "\
datasets:
  salaries: {connector: upload, table: other/salaries.csv}
recipes:
  pay: {input: salaries, steps: [{rename: {amount: pay}}]}
";

const CONNECTORS: &str = "\
connectors:
  warehouse: {type: sql, uri: 'postgres://ana:hunter2é@127.0.0.1:1/db'}  # The main one.
  cluster: {type: elasticsearch, host: 127.0.0.1, password: hunter2}
";

fn team() -> (Sandbox, Served, Client) {
    let sandbox = workspace();
    sandbox.write("projects/other/main.yml", OTHER);
    sandbox.write("conf/connectors.yml", CONNECTORS);
    for file in ["upload/other/salaries.csv", "upload/top.csv", "outside.csv"] {
        sandbox.write(file, "pay\nhunter2\n");
    }
    let served = Served::from(Served::command(&sandbox).env("PRIVATE", "hunter2"));
    let editor = served.user(&sandbox, "editor", &[("p", "editor"), ("conf", "editor")]);
    (sandbox, served, editor)
}

#[test]
fn yaml_that_reaches_out_is_neither_saved_nor_sampled() {
    let (sandbox, _served, editor) = team();
    let dataset = |settings: &str| format!("datasets: {{d: {{{settings}}}}}\nrecipes: {{r: {{input: d}}}}");
    let steps = |steps: &str| format!("recipes: {{r: {{input: people, steps: [{steps}]}}}}");
    let attempts = [
        "connectors: {mine: {type: filesystem, directory: .}}".to_owned(),
        "connectors: {upload: {directory: .}}".to_owned(),
        "global: {upload: {max_bytes: 1}}".to_owned(),
        dataset("connector: referential_data, table: top.csv"),
        dataset("connector: upload, table: other"),
        dataset("connector: upload, table: other/salaries.csv"),
        dataset("connector: upload, table: p/../other/salaries.csv"),
        dataset("connector: upload, table: ../outside.csv"),
        dataset("connector: upload, table: ../.matchbook/state.db"),
        dataset("connector: upload, table: {regex: 'p/|.*'}"),
        dataset("connector: upload, table: !ENV 'p/${PRIVATE}'"),
        dataset("connector: elasticsearch, table: other__index"),
        dataset("connector: elasticsearch, table: 'p__a,other__index'"),
        dataset("connector: elasticsearch, table: p__a, body: {aliases: {other__index: {}}}"),
        dataset("connector: warehouse, table: p__a, select: 'select * from salaries'"),
        dataset("connector: warehouse, table: p__a, schema: other"),
        "recipes: {r: {input: {dataset: people, select: 'select * from salaries'}}}".to_owned(),
        steps("{join: {dataset: people, query: {terms: {id: {index: other__index}}}}}"),
        steps("{eval: {x: !ENV '\"${PRIVATE}\"'}}"),
        "recipes:\n  r:\n    input: people\n    description: ${PRIVATE}".to_owned(),
    ];
    for yaml in attempts {
        for file in ["conf/new.yml", "p/new.yml"] {
            let sampled = editor.post(&format!("/conf/{file}/sample"), json!({"yaml": yaml, "recipe": "r"}));
            for reply in [editor.save(file, &yaml), sampled] {
                assert!(reply.status == 403 && !reply.text().contains("hunter2"), "{yaml}\n{}", reply.text());
            }
            let checked = editor.post(&format!("/conf/{file}/check"), json!({"yaml": yaml})).ok();
            assert_eq!(checked["diagnostics"][0]["severity"], "error", "{yaml}");
        }
    }
    editor.save("p/new.yml", &dataset("connector: upload, table: top.csv")).refused(403, "under `p/`");
    for name in ["rename", "french_name_normalize"] {
        editor.save("conf/new.yml", &format!("recipes: {{{name}: {{steps: []}}}}")).refused(403, "every project");
    }
    assert!(!sandbox.path("projects/p/new.yml").exists() && !sandbox.path("conf/new.yml").exists());
}

#[test]
fn a_recipe_that_names_another_project_s_things_runs_for_nobody() {
    let (sandbox, served, editor) = team();
    let steps = |steps: &str| format!("{{input: people, steps: [{steps}]}}");
    let attempts = [
        "{input: salaries}".to_owned(),
        "{input: other/salaries}".to_owned(),
        "{input: people, output: {dataset: salaries}}".to_owned(),
        "{input: people, before: ['pay &']}".to_owned(),
        "{input: people, phases: {one: [pay]}}".to_owned(),
        steps("{join: {dataset: salaries, strict: {id: pay}}}"),
        steps("{scrub: {rules: salaries}}"),
        steps("{scrub: {rules: [], quarantine: salaries}}"),
        steps(
            "{scrub: {rules: [{rule_type: Lookup, field: name, params: {original_reference: known}}],
                      references: {known: salaries}}}",
        ),
        steps("{apply_model: {name: other/theirs}}"),
        steps("{link: {dataset: people, model: other/theirs}}"),
        steps("{link: {dataset: people, save_model: other/theirs}}"),
    ];
    for recipe in attempts {
        let yaml = format!("recipes: {{r: {recipe}}}");
        let sampled = editor.post("/conf/p/new.yml/sample", json!({"yaml": yaml, "recipe": "r"}));
        let saved = editor.save("p/new.yml", &yaml).ok();
        assert!(saved["diagnostics"].to_string().contains("belongs to another project"), "{yaml}\n{saved}");
        let started = [&editor, &served.admin()].map(|client| client.put("/recipes/r/run", json!(null)));
        started.iter().chain([&sampled]).for_each(|reply| reply.refused(403, "belongs to another project"));
        sandbox.exits(2, &["run", "r"], &["belongs to another project"]);
    }
    assert_eq!(sandbox.read("upload/other/salaries.csv"), "pay\nhunter2\n");
}

#[test]
fn an_editor_can_do_the_whole_job_inside_the_project() {
    let (_sandbox, _served, editor) = team();
    let uploaded = editor.post_file("/upload?project=p", "new.csv", "a,dataset\n1,2\n").ok();
    assert_eq!(uploaded["files"][0]["name"], "p/new.csv");
    assert_eq!(editor.get("/upload").ok(), json!(["p/new.csv", "p/people.csv", "top.csv"]));
    let yaml = "datasets:
  new: {connector: upload, table: p/new.csv}
  indexed: {connector: elasticsearch, table: p__new}
recipes:
  index: {input: new, output: indexed, steps: [{map: {model: dataset}}]}";
    assert_eq!(editor.save("p/new.yml", yaml).ok()["diagnostics"], json!([]));
    editor.run("index");
    assert_eq!(editor.post("/datasets/indexed", json!(null)).ok()["data"][0]["model"], "2");
    editor.post("/rows", json!({"source": {"upload": "other/salaries.csv"}})).refused(403, "`other`");
    editor.post_file("/upload?project=p", "../top.csv", "x").refused(400, "not a file inside");
    editor.post_file("/upload?project=other", "x.csv", "x").refused(403, "other");
}

#[test]
fn what_an_administrator_declared_can_be_kept_but_not_pointed_elsewhere() {
    let (_sandbox, served, editor) = team();
    let lent = "datasets:\n  lent: {connector: upload, table: top.csv}\n  quoted: {connector: upload, table: 'p/${PRIVATE}'}\n";
    served.admin().save("p/lent.yml", lent).ok();
    editor.save("p/lent.yml", &lent.replace("top.csv", "top.csv, sep: ';'")).ok();
    editor.post("/datasets/lent", json!(null)).ok();
    editor.save("p/lent.yml", &lent.replace("top.csv", "other/salaries.csv")).refused(403, "under `p/`");
    editor.save("p/lent.yml", &lent.replace("'p/", "!ENV 'p/")).refused(403, "environment");
    editor.save("p/z.yml", "datasets: {lent: {connector: referential_data}}").refused(403, "under `p/`");

    // A declaration that a later file overrides is judged when it comes to light.
    editor.save("p/a.yml", "datasets: {people: {table: top.csv}}").ok();
    editor.save("p/main.yml", &PROJECT.replace(", table: p/people.csv", "")).refused(403, "under `p/`");
}

#[test]
fn reading_another_project_does_not_allow_writing_it() {
    let (sandbox, served, _) = team();
    sandbox.write("projects/p/spill.yml", "recipes: {spill: {input: people, output: salaries}}");
    let editor = served.user(&sandbox, "both", &[("p", "editor"), ("other", "viewer")]);
    editor.put("/recipes/spill/run", json!(null)).refused(403, "belongs to another project");
    sandbox.write("projects/other/z.yml", "datasets: {salaries: {lend: p}}");
    editor.put("/recipes/spill/run", json!(null)).refused(403, "belongs to another project");
    editor.save("p/new.yml", "recipes: {r: {input: salaries}}").ok();
    editor.run("r");
    assert_eq!(sandbox.read("upload/other/salaries.csv"), "pay\nhunter2\n");
}

#[test]
fn a_connector_s_secret_leaves_the_server_for_nobody_and_survives_a_save() {
    let (sandbox, served, editor) = team();
    editor.get("/conf/conf/connectors.yml").refused(403, "only an administrator");
    editor.delete("/conf/conf/connectors.yml").refused(403, "only an administrator");
    let admin = served.admin();
    for path in ["/connectors", "/conf", "/overview", "/datasets", "/conf/conf/connectors.yml"] {
        assert!(!admin.get(path).text().contains("hunter2"), "{path}");
    }
    let file = admin.get("/conf/conf/connectors.yml/versioned").ok();
    let edited = file["yaml"].as_str().unwrap().replace("The main one", "Ours");
    admin.post("/conf/conf/connectors.yml", json!({"yaml": edited, "version": file["version"]})).ok();
    assert_eq!(sandbox.read("conf/connectors.yml"), CONNECTORS.replace("The main one", "Ours"));
    admin.save("conf/connectors.yml", &edited.replace("cluster:", "renamed:")).refused(400, "no saved secret");

    sandbox.write("conf/connectors.yml", CONNECTORS.replace("hunter2}", "hunter2"));
    for reply in
        [editor.get("/conf/conf/connectors.yml"), editor.get("/overview"), editor.put("/recipes/copy/run", json!(null))]
    {
        assert!(!reply.text().contains("hunter2"), "{}", reply.text());
    }
}

#[test]
fn no_name_or_link_leads_out_of_the_workspace() {
    let (sandbox, served, _) = team();
    let admin = served.admin();
    for name in
        ["..%2Foutside.csv", "%2Fetc%2Fnothing", ".hidden", "a%2F..%2F..%2Foutside.csv", "..%5Coutside.csv", "a%00b"]
    {
        for reply in [admin.get(&format!("/upload/{name}")), admin.delete(&format!("/upload/{name}"))] {
            assert_eq!(reply.status, 400, "{name}: {}", reply.text());
        }
        assert_eq!(admin.save(&format!("p/{name}.yml"), "").status, 400, "{name}");
        assert_eq!(admin.put(&format!("/conf/{name}"), json!(null)).status, 400, "{name}");
        assert_eq!(
            admin.post("/conf/p", json!({"name": name.replace("%2F", "/").replace('%', "\0")})).status,
            400,
            "{name}"
        );
        assert_eq!(admin.get(&format!("/runs/{name}")).status, 404, "{name}");
    }
    admin.save("conf/builtin%2Fconnectors.yml", "").refused(400, "conf/builtin");
    #[cfg(unix)]
    {
        let elsewhere = Sandbox::with(&[("a.csv", "pay\nhunter2\n")]);
        for link in ["upload/link", "projects/p/link"] {
            std::os::unix::fs::symlink(elsewhere.root(), sandbox.path(link)).unwrap();
        }
        admin.upload("link/b.csv", "x").refused(400, "link");
        admin.delete("/upload/link%2Fa.csv").refused(400, "link");
        admin.post("/rows", json!({"source": {"upload": "link/a.csv"}})).refused(400, "link");
        admin.save("p/link%2Fa.yml", "").refused(400, "link");
        admin.delete("/conf/p").ok();
        assert_eq!(elsewhere.root().read_dir().unwrap().count(), 1);
    }
}

#[test]
fn an_uploaded_document_reaches_no_further_than_yaml_does() {
    let (sandbox, served, editor) = team();
    let yaml = "datasets: {rules: {connector: upload, table: p/rules.yml}}
recipes: {clean: {input: people, output: copied, steps: [{scrub: {rules: rules}}]}}";
    editor.save("p/new.yml", yaml).ok();
    let send = |params: &str| {
        let rules = format!("rules: [{{rule_type: Lookup, field: name, params: {{{params}}}}}]");
        editor.post_file("/upload?project=p&overwrite=true", "rules.yml", rules).ok()
    };
    send("values: [a], fallback_mode: use_default, default_value: !ENV '${PRIVATE}'");
    editor.put("/recipes/clean/test", json!(null)).refused(400, "environment");
    send("original_reference: salaries");
    editor.put("/recipes/clean/test", json!(null)).refused(403, "belongs to another project");
    served.admin().put("/recipes/clean/run", json!(null)).refused(403, "belongs to another project");
    assert!(!sandbox.path("upload/p/copied.csv").exists());
}
