//! The declarations of steps and functions as documentation: for the editor, for the manual, and as a JSON Schema.

use std::fmt::Write;

use indexmap::IndexSet;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde::Serialize;
use serde_json::{Value as Json, json};

use crate::config::Recipe;
use crate::quality::profile::Analyser;
use crate::step::{self, Declaration};

#[derive(Clone, Debug, Serialize, utoipa::ToSchema)]
pub struct StepReference {
    pub name: String,
    /// Markdown.
    pub doc: String,
    pub options: Vec<OptionReference>,
    /// YAML, as under `steps:`.
    pub examples: Vec<String>,
}

#[derive(Clone, Debug, Serialize, utoipa::ToSchema)]
pub struct OptionReference {
    pub name: String,
    pub doc: String,
    pub required: bool,
}

pub fn steps() -> Vec<StepReference> {
    step::all().iter().map(describe).collect()
}

fn inlined(schema: fn(&mut SchemaGenerator) -> schemars::Schema) -> Json {
    schema(&mut SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true).into_generator())
        .to_value()
}

/// The JSON Schema of each step's options, and of `profile`'s, by name. Python's signatures are written from them.
pub fn option_schemas() -> Json {
    let steps = step::all().into_iter().map(|step| (step.name, inlined(step.options)));
    steps.chain([("profile", inlined(Analyser::json_schema))]).collect()
}

fn describe(step: &Declaration) -> StepReference {
    let schema = inlined(step.options);
    let required = |name: &String| schema["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
    let options = schema["properties"].as_object().into_iter().flatten();
    StepReference {
        name: step.name.to_owned(),
        doc: description(&schema).to_owned(),
        options: options
            .map(|(name, option)| OptionReference {
                name: name.clone(),
                doc: option_doc(option),
                required: required(name),
            })
            .collect(),
        examples: step.examples.iter().map(|example| example.steps.trim_end().to_owned()).collect(),
    }
}

fn description(schema: &Json) -> &str {
    schema["description"].as_str().unwrap_or_default()
}

/// An option's description, and then the choices or the keys that it does not name itself.
fn option_doc(option: &Json) -> String {
    let mut doc = description(option).to_owned();
    let keys = option["properties"].as_object().into_iter().flat_map(|keys| keys.keys().map(String::as_str));
    for (heading, words) in [("Choices", choices(option)), ("Keys", keys.collect())] {
        let quoted: Vec<String> = words.iter().map(|word| format!("`{word}`")).collect();
        if !quoted.iter().all(|word| doc.contains(word)) {
            let _ = write!(doc, " {heading}: {}.", quoted.join(", "));
        }
    }
    doc
}

/// The fixed words that an option takes, alone or in a list or a map.
fn choices(schema: &Json) -> IndexSet<&str> {
    let listed = |key: &str| schema[key].as_array().into_iter().flatten();
    let own = listed("enum").chain(schema.get("const")).filter_map(Json::as_str);
    let parts =
        listed("anyOf").chain(listed("oneOf")).chain(schema.get("items")).chain(schema.get("additionalProperties"));
    own.chain(parts.flat_map(choices)).collect()
}

/// The manual's page of steps.
pub fn steps_page() -> String {
    let mut page = "# Steps

These are the steps that a [recipe](recipes.md) can take. An option may be left out unless it is marked as required.
`make reference` writes this page from the steps' declarations, and every example runs as a test.

"
    .to_owned();
    let links: Vec<String> = step::all().iter().map(|step| format!("[`{0}`](#{0})", step.name)).collect();
    let _ = writeln!(page, "{}", links.join(" ·\n"));
    for step in step::all() {
        let StepReference { name, doc, options, .. } = describe(&step);
        let _ = write!(page, "\n## `{name}`\n\n{doc}\n");
        if !options.is_empty() {
            page.push_str("\n| Option | Meaning |\n| --- | --- |\n");
        }
        for OptionReference { name, doc, required } in options {
            let _ = writeln!(page, "| `{name}`{} | {} |", if required { " (required)" } else { "" }, table_cell(&doc));
        }
        for example in step.examples {
            let tables = [("input", example.input)]
                .into_iter()
                .chain(example.datasets.iter().copied())
                .chain([("output", example.output)]);
            let tables: Vec<String> = tables.map(|(name, csv)| format!("# {name}\n{}\n", csv.trim_end())).collect();
            let _ = write!(page, "\n```yaml\n{}\n```\n\n```text\n{}```\n", example.steps.trim_end(), tables.join("\n"));
        }
    }
    page
}

/// The manual's page of functions.
pub fn functions_page() -> String {
    let mut page =
        "# Functions\n\nWritten by `make reference` from the functions' declarations. Every example runs as a test.\n"
            .to_owned();
    for (heading, functions) in crate::expr::LIBRARY {
        let _ = write!(page, "\n## {heading}\n\n| Function | Meaning | Examples |\n| --- | --- | --- |\n");
        for function in *functions {
            let examples: Vec<String> =
                function.examples.iter().map(|(source, value)| format!("`{source}` → `{value}`")).collect();
            let cells = [&format!("`{}`", function.signature), function.doc, &examples.join("<br>")].map(table_cell);
            let _ = writeln!(page, "| {} |", cells.join(" | "));
        }
    }
    page
}

fn table_cell(markdown: &str) -> String {
    markdown.replace('\n', " ").replace('|', "\\|")
}

/// A JSON Schema of configuration files, for editors.
pub fn json_schema() -> Json {
    let mut generator: SchemaGenerator = SchemaSettings::draft07().into_generator();
    let options = |step: &Declaration| {
        (step.name.to_owned(), json!({"anyOf": [(step.options)(&mut generator), {"type": "null"}]}))
    };
    let steps: serde_json::Map<String, Json> = step::all().iter().map(options).collect();
    let recipe = generator.subschema_for::<Recipe>();
    let file_options = generator.subschema_for::<crate::format::Options>();
    let mut definitions = generator.take_definitions(true);
    // Any other key names a recipe.
    definitions
        .insert("StepCall".into(), json!({"type": ["object", "string"], "maxProperties": 1, "properties": steps}));
    for name in ["Input", "Output", "Schedule"] {
        definitions[name] = json!({"anyOf": [{"type": "string"}, definitions[name]]});
    }
    let named = |schema: Json| json!({"type": ["object", "null"], "additionalProperties": schema});
    let dataset = json!({"allOf": [file_options], "properties": {
        "connector": {"type": "string", "description": "A connector's name, such as `upload` or `elasticsearch`."},
        "table": {"description": "A file, an index or a table. `{regex: R}` reads every matching file."},
        "select": {"description": "Columns of a file, a search body for an index, or a query for a database."},
        "body": {"type": "object", "description": "An index's settings and mappings."},
        "validation": {"type": ["boolean", "object"], "description": "Makes the dataset reviewable."},
        "lend": {"type": ["string", "array"], "description": "The other projects whose recipes may read it."},
    }});
    let connector = json!({"type": "object", "properties": {"type": {"enum": ["filesystem", "elasticsearch", "tantivy", "sql", "s3"]}}});
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "matchbook configuration",
        "type": "object",
        "properties": {"global": {"type": "object"}, "connectors": named(connector), "datasets": named(dataset), "recipes": named(recipe.into())},
        "definitions": definitions,
    })
}
