//! What ARCHITECTURE.md says of the source tree.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use regex::Regex;

fn read(path: impl AsRef<Path>) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

/// Each file's path and its text without comment lines.
fn code_under(folder: &str, endings: &[&str]) -> Vec<(String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let paths = walkdir::WalkDir::new(root.join(folder)).into_iter().map(|entry| entry.unwrap().into_path());
    let names = paths.map(|path| path.strip_prefix(root).unwrap().to_string_lossy().into_owned());
    let code =
        |name: &str| read(name).lines().filter(|line| !line.trim().starts_with("//")).collect::<Vec<_>>().join("\n");
    names
        .filter(|name| endings.iter().any(|ending| name.ends_with(ending)))
        .map(|name| (name.clone(), code(&name)))
        .collect()
}

fn found(pattern: &str, text: &str) -> Vec<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found[1].to_owned()).collect()
}

fn layers() -> Vec<String> {
    found(r"(?m)^(?:pub )?mod (\w+);", &read("src/lib.rs"))
}

#[test]
fn a_module_uses_only_those_above_it() {
    let (layers, mut upward) = (layers(), BTreeSet::new());
    let uses = Regex::new(r"\bcrate::(\w*)").unwrap();
    for (path, code) in code_under("src", &[".rs"]) {
        let module = path.split(['/', '.']).nth(1).unwrap();
        let Some(own) = layers.iter().position(|layer| layer == module) else { continue };
        let used = uses.captures_iter(&code).map(|found| found[1].to_owned());
        upward.extend(used.filter(|used| !layers[..=own].contains(used)).map(|used| format!("{path}: crate::{used}")));
    }
    assert!(layers.len() > 10 && upward.is_empty(), "{upward:#?}");
}

/// For each module of a layer, such as `connector::sql::kind`, the modules of that layer which it declares or imports.
fn imports_within(layer: &str) -> BTreeMap<String, BTreeSet<String>> {
    let module_of = |path: &str| {
        let path = path.trim_start_matches("src/").trim_end_matches(".rs").trim_end_matches("/mod");
        path.replace('/', "::")
    };
    let files = code_under(&format!("src/{layer}"), &[".rs"]);
    let modules: BTreeMap<String, String> = files.into_iter().map(|(path, code)| (module_of(&path), code)).collect();
    let parent = |path: &str| path.rsplit_once("::").map_or(String::new(), |(parent, _)| parent.to_owned());

    // A name leads to the module of that name, or to the one that it is re-exported from, or else stays where it is.
    let follow = |module: String, name: &str| {
        let child = format!("{module}::{name}");
        let re_export = format!(r"pub(?:\(\w+\))? use (?:self::)?(\w+)::[^;]*\b{name}\b");
        match name {
            "super" => parent(&module),
            "crate" => String::new(),
            _ if module.is_empty() => name.to_owned(),
            _ if modules.contains_key(&child) => child,
            _ => {
                let sources = modules.get(&module).map(|code| found(&re_export, code)).unwrap_or_default();
                let mut sources = sources.iter().map(|source| format!("{module}::{source}"));
                sources.find(|source| modules.contains_key(source)).unwrap_or(module)
            }
        }
    };
    let paths = Regex::new(r"\b((?:crate|super)(?:::\w+)*)(?:::\{([^;]*)\})?").unwrap();
    let imports_of = |(module, code): (&String, &String)| {
        let mut imports: BTreeSet<String> = modules.keys().filter(|other| parent(other) == *module).cloned().collect();
        for path in paths.captures_iter(code) {
            let reached = path[1].split("::").fold(module.clone(), follow);
            match path.get(2) {
                Some(list) => {
                    imports.extend(found(r"(\w+)", list.as_str()).iter().map(|name| follow(reached.clone(), name)));
                }
                None if path[1].contains("::") => imports.extend([reached]),
                None => {}
            }
        }
        imports.retain(|other| other != module && modules.contains_key(other));
        (module.clone(), imports)
    };
    modules.iter().map(imports_of).collect()
}

#[test]
fn the_connectors_import_each_other_in_no_circle() {
    let mut imports = imports_within("connector");
    assert!(imports["connector::opening"].is_superset(&["connector::catalog".into(), "connector::sql".into()].into()));
    // Modules that import none of the others are taken away, until only circles and their users are left.
    let is_leaf = |used: &BTreeSet<String>, left: &BTreeMap<_, _>| used.iter().all(|used| !left.contains_key(used));
    while let Some(leaf) = imports.keys().find(|module| is_leaf(&imports[*module], &imports)).cloned() {
        imports.remove(&leaf);
    }
    assert!(imports.is_empty(), "{imports:#?}");
}

#[test]
fn the_architecture_page_lists_the_modules_in_their_order() {
    let page = read("ARCHITECTURE.md");
    let section = page.split("\n## ").find(|section| section.starts_with("Modules")).unwrap();
    assert_eq!(found(r"`(\w+)`", &found(r"(?m)^\| (`[^|]*)\|", section).concat()), layers());
}

#[test]
fn the_architecture_page_names_files_that_exist() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut missing = found(r"`([\w.]+/[\w/.]*)`", &read("ARCHITECTURE.md"));
    missing.retain(|path| !root.join(path).exists() && !root.join("src").join(path).exists());
    assert_eq!(missing, [""; 0]);
}

#[test]
fn every_crate_is_used() {
    let manifest = read("Cargo.toml");
    let only_for_features = found(r"# Only for its .*\n([\w-]+)", &manifest);
    let manifest: toml::Table = toml::from_str(&manifest).unwrap();
    for (section, folders) in [("dependencies", &["src"][..]), ("dev-dependencies", &["src", "tests"])] {
        let code: String =
            folders.iter().flat_map(|folder| code_under(folder, &[".rs"])).map(|(_, code)| code).collect();
        let is_used = |name: &str| {
            [name.replace('-', "_"), name.replace('-', "")].iter().any(|name| code.contains(&format!("{name}::")))
        };
        let names = manifest[section].as_table().unwrap().keys();
        let unused: Vec<_> = names.filter(|name| !is_used(name) && !only_for_features.contains(name)).collect();
        assert!(unused.is_empty(), "{section}: {unused:?}");
    }
}

#[test]
fn every_package_of_the_workbench_is_imported() {
    let code: String = code_under("frontend/src", &[".ts", ".vue", ".css"]).into_iter().map(|(_, code)| code).collect();
    let manifest: serde_json::Value = serde_json::from_str(&read("frontend/package.json")).unwrap();
    let is_used = |name: &&String| code.contains(&format!("'{name}'")) || code.contains(&format!("'{name}/"));
    let unused: Vec<_> = manifest["dependencies"].as_object().unwrap().keys().filter(|name| !is_used(name)).collect();
    assert!(unused.is_empty(), "{unused:?}");
}

#[test]
fn the_image_is_built_from_the_same_files_as_the_package() {
    let (manifest, admitted) = (toml::from_str::<toml::Table>(&read("Cargo.toml")).unwrap(), read(".dockerignore"));
    let packaged = manifest["package"]["include"].as_array().unwrap().iter().map(|path| path.as_str().unwrap());
    // The image builds its own workbench, and compiles no page.
    let compiled =
        packaged.map(|path| path.trim_matches(['/', '*'])).filter(|path| !path.starts_with(char::is_uppercase));
    let missing: Vec<_> = compiled.filter(|path| !admitted.contains(&format!("\n!{path}\n"))).collect();
    assert_eq!(missing, ["frontend/dist"]);
}

#[test]
fn the_workbench_has_french_for_every_level_of_agreement() {
    let french = found(r"(?m)^  '?([^':]+)'?:", &read("frontend/src/i18n/evidence.ts"));
    let levels = matchbook::link::level::Level::ALL.iter().map(|level| level.words());
    let missing: Vec<_> = levels.filter(|words| !french.iter().any(|known| known == words)).collect();
    assert!(missing.is_empty(), "frontend/src/i18n/evidence.ts lacks {missing:?}");
}

#[test]
fn the_workbench_has_french_for_every_reason_and_none_for_what_the_server_no_longer_says() {
    let catalogue = read("frontend/src/i18n/server.fr.txt");
    let reasons = found(r#""([A-Z][^"{]+\.)""#, &read("src/link/explain/outcome.rs"));
    let missing: Vec<_> = reasons.iter().filter(|reason| !catalogue.contains(&format!("{reason} | "))).collect();
    assert!(reasons.len() > 10 && missing.is_empty(), "frontend/src/i18n/server.fr.txt lacks {missing:?}");

    let code: String = code_under("src", &[".rs"]).into_iter().map(|(_, code)| code).collect();
    // A message may be put together from several pieces, so two of its words in a row will do.
    let is_said = |english: &&str| {
        let pieces = english.split(['{', '}', '*']).map(|piece| piece.split_whitespace().collect::<Vec<_>>());
        let runs: Vec<String> =
            pieces.flat_map(|words| words.windows(2).map(|run| run.join(" ")).collect::<Vec<_>>()).collect();
        english.starts_with("no ") || runs.is_empty() || runs.iter().any(|run| code.contains(run.trim_end_matches(':')))
    };
    let outdated: Vec<_> =
        catalogue.lines().filter_map(|line| Some(line.split_once(" | ")?.0)).filter(|it| !is_said(it)).collect();
    assert_eq!(outdated, [""; 0]);
}

#[test]
fn the_python_package_has_the_librarys_version() {
    let version = |path| toml::from_str::<toml::Table>(&read(path)).unwrap()["package"]["version"].clone();
    assert_eq!(version("python/Cargo.toml"), version("Cargo.toml"));
}
