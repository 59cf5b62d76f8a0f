//! The ordinary recipe file that carries out the choices of the guide, and those choices read back from it.

use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json, json};
use utoipa::ToSchema;

use super::Member;
use crate::config::{Node, OneOrMany, SHARED_PROJECT};
use crate::connector::{Catalog, Read};
use crate::error::{Error, ErrorKind, Result};
use crate::link::Field;
use crate::run;
use crate::state::accounts::Role;
use crate::state::decisions::HIT;
use crate::step::link::{MATCHING_STEPS, MOST_SOURCES};
use crate::workspace::editing::editor::as_mistake;
use crate::workspace::editing::yaml::path_of;
use crate::workspace::editing::yaml_text::{document, escaped};
use crate::workspace::paging::rows::RowSource;

const COMMENT: &str = "Written by the guided match. Opening its stages again rewrites this file.";
/// The options of the step that the choices settle. It keeps any other.
const CHOSEN: [&str; 6] = ["dataset", "datasets", "source_names", "matches", "id", "on"];

#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = MatchChoices)]
pub struct Choices {
    pub files: Vec<ChosenFile>,
    pub goal: Goal,
    /// By the files' own columns.
    pub fields: Vec<Field>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ChosenFile {
    pub source: RowSource,
    /// Scrub rules, which work on copies of their columns. One without a `field` is about whole rows.
    #[serde(default)]
    #[schema(value_type = Vec<Object>)]
    pub rules: Vec<Json>,
    /// The column that names each row from one file to the next.
    pub id: Option<String>,
    /// What `match_source` calls it, among several whose duplicates are found.
    pub name: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = MatchGoal)]
pub enum Goal {
    /// Each row of the first file gets its best hit in the second.
    Best,
    OneToOne,
    Many,
    /// The rows of all the files that are one thing.
    Duplicates,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewMatch {
    pub project: String,
    pub name: String,
    pub choices: Choices,
}

#[derive(Serialize, ToSchema)]
#[schema(as = RecipeStarted)]
pub struct Created {
    /// As `project/name`.
    pub recipe: String,
    /// Null if the recipe is saved, but could not be started.
    pub run: Option<String>,
}

/// The steps that clean one file, and the copy that they make of each column.
#[derive(Default)]
struct Cleaning {
    steps: Vec<Json>,
    copies: IndexMap<String, String>,
}

impl Cleaning {
    fn new(rules: &[Json], columns: &[String]) -> Cleaning {
        let mut cleaning = Cleaning::default();
        let mut rules = rules.to_vec();
        for field in rules.iter_mut().filter_map(|rule| rule.get_mut("field")) {
            let Some(column) = field.as_str() else { continue };
            let mut copy = format!("{column}_clean");
            while columns.contains(&copy) {
                copy.push_str("_clean");
            }
            cleaning.copies.insert(column.to_owned(), copy.clone());
            *field = json!(copy);
        }
        let copying: Map<String, Json> =
            cleaning.copies.iter().map(|(column, copy)| (copy.clone(), json!(column))).collect();
        cleaning.steps.extend((!copying.is_empty()).then(|| json!({"map": copying})));
        cleaning.steps.extend((!rules.is_empty()).then(|| json!({"scrub": {"rules": rules}})));
        cleaning
    }

    /// The rules, and for each copy its column. None for steps that the guide did not write.
    fn read(steps: &[Json]) -> Option<(Vec<Json>, IndexMap<String, String>)> {
        let (columns, scrub): (IndexMap<String, String>, _) = match steps {
            [] => return Some(Default::default()),
            [scrub] => (IndexMap::new(), scrub),
            [map, scrub] => (serde_json::from_value(map.get("map")?.clone()).ok()?, scrub),
            _ => return None,
        };
        let options = scrub.get("scrub")?.as_object().filter(|options| options.len() == 1)?;
        let mut rules = options.get("rules")?.as_array()?.clone();
        for field in rules.iter_mut().filter_map(|rule| rule.get_mut("field")) {
            *field = json!(columns.get(field.as_str()?)?);
        }
        Some((rules, columns))
    }

    fn compared(&self, columns: &[String]) -> Json {
        match &columns.iter().map(|column| self.copies.get(column).unwrap_or(column)).collect::<Vec<_>>()[..] {
            [only] => json!(only),
            several => json!(several),
        }
    }
}

/// A guided match as its file has it.
struct Written {
    choices: Choices,
    /// The dataset of each file.
    datasets: Vec<String>,
    /// The recipes that clean files, each with its output.
    cleaners: Vec<(String, String)>,
    options: Map<String, Json>,
}

fn texts(value: &Json) -> Option<Vec<String>> {
    if value.is_null() { Some(Vec::new()) } else { Node::from(value).read().ok().map(|OneOrMany(all)| all) }
}

/// None if the recipe has been edited beyond what the guide can show.
fn read(file: &Node, name: &str) -> Option<Written> {
    let declared = Some(file).filter(|file| !file.reads_environment())?.as_written();
    let recipe = declared["recipes"].get(name)?;
    let steps = recipe["steps"].as_array()?;
    let is_matching = |step: &Json| MATCHING_STEPS.iter().any(|name| step.get(name).is_some());
    let at = steps.iter().position(is_matching)?;
    let options = steps[at].as_object()?.values().next()?.as_object()?.clone();
    let option = |key: &str| options.get(key).unwrap_or(&Json::Null);
    let cleaners = texts(&recipe["before"])?;
    let output_of = |cleaner: &String| Some(declared["recipes"].get(cleaner)?["output"].as_str()?.to_owned());
    let cleaners: Vec<(String, String)> =
        cleaners.iter().map(|it| Some((it.clone(), output_of(it)?))).collect::<Option<_>>()?;
    let mut inputs = vec![(recipe["input"].as_str()?.to_owned(), Cleaning::read(&steps[..at])?)];
    for other in [texts(option("dataset"))?, texts(option("datasets"))?].concat() {
        inputs.push(match cleaners.iter().find(|(_, output)| *output == other) {
            Some((cleaner, _)) => {
                let cleaner = &declared["recipes"][cleaner];
                (cleaner["input"].as_str()?.to_owned(), Cleaning::read(cleaner["steps"].as_array()?)?)
            }
            None => (other, Default::default()),
        });
    }
    let is_copy = |column: &String| {
        let names = [Some(column.as_str()), column.strip_prefix(HIT)];
        inputs.iter().any(|(_, (_, columns))| names.iter().flatten().any(|name| columns.contains_key(*name)))
    };
    let drops_copies =
        |step: &Json| texts(&step["delete"]["select"]).is_some_and(|all| !all.is_empty() && all.iter().all(is_copy));
    let is_link = steps[at].get("link").is_some();
    if !steps[at + 1..].iter().all(drops_copies) || cleaners.len() >= inputs.len() {
        return None;
    }
    let field = |written: &Json| {
        let columns = |source: usize, names: &Json| {
            let originals = &inputs.get(source).unwrap_or(&inputs[0]).1.1;
            Some(
                texts(names)?.into_iter().map(|name| originals.get(&name).cloned().unwrap_or(name)).collect::<Vec<_>>(),
            )
        };
        let mut field = written.as_object()?.clone();
        let right = written.get("right").unwrap_or(&written["left"]);
        let others = written["others"].as_array().into_iter().flatten().zip(2..).map(|(names, at)| columns(at, names));
        field.insert("left".to_owned(), json!(columns(0, &written["left"])?));
        field.insert("right".to_owned(), json!(columns(1, right)?));
        field.insert("others".to_owned(), json!(others.collect::<Option<Vec<_>>>()?));
        Node::from(&Json::from(field)).read::<Field>().ok()
    };
    let names = texts(option("source_names"))?;
    let chosen = |(at, (dataset, (rules, _))): (usize, &(String, (Vec<Json>, _)))| {
        let id = match option("id") {
            Json::Object(sides) => sides.get(["left", "right"][usize::from(is_link && at > 0)]).unwrap_or(&Json::Null),
            both => both,
        };
        let source = RowSource::of_declaration(file.get("datasets")?.get(dataset)?)?;
        Some(ChosenFile { source, rules: rules.clone(), id: texts(id)?.pop(), name: names.get(at).cloned() })
    };
    let matches = Some(option("matches")).filter(|matches| !matches.is_null());
    let choices = Choices {
        files: inputs.iter().enumerate().map(chosen).collect::<Option<_>>()?,
        goal: if is_link {
            matches.map_or(Some(Goal::Best), |it| Goal::deserialize(it).ok())?
        } else {
            Goal::Duplicates
        },
        fields: option("on").as_array()?.iter().map(field).collect::<Option<_>>()?,
    };
    Some(Written { choices, datasets: inputs.into_iter().map(|(dataset, _)| dataset).collect(), cleaners, options })
}

/// The declaration of a file that a recipe of the project writes.
pub(in crate::workspace) fn result_file(catalog: &Catalog, file: &str) -> Json {
    // The uploads of `conf/` are in no folder, and `results/` could be a project's.
    let folder = Some(catalog.ownership.folder(catalog.project())).filter(|folder| !folder.is_empty());
    let table = format!("{}results/{file}", folder.unwrap_or_else(|| format!("{SHARED_PROJECT}/")));
    escaped(json!({"connector": "upload", "table": table}))
}

impl Choices {
    fn check(&self) -> Result<()> {
        if self.goal != Goal::Duplicates && self.files.len() != 2 {
            Err(Error::new("looking for the rows of one file in another takes two files"))
        } else if !(1..=MOST_SOURCES).contains(&self.files.len()) {
            Err(Error::new(format!("a match takes from 1 to {MOST_SOURCES} files")))
        } else if self.fields.is_empty() {
            Err(Error::new("a match compares one column at least"))
        } else {
            Ok(())
        }
    }

    /// The options of the step, which reads `others` besides its input.
    fn options(&self, others: &[String], cleanings: &[Cleaning]) -> Map<String, Json> {
        let field = |field: &Field| {
            let mut written = json!(field);
            let mut columns = cleanings.iter().enumerate().map(|(at, cleaning)| cleaning.compared(field.columns(at)));
            written["left"] = columns.next().into();
            written["right"] = columns.next().into();
            written["others"] = columns.collect();
            written
                .as_object_mut()
                .into_iter()
                .for_each(|it| it.retain(|key, value| !value.is_null() && (key != "others" || *value != json!([]))));
            written
        };
        let mut options = Map::new();
        let mut set = |key: &str, value: Json| options.insert(key.to_owned(), value);
        let ids: Vec<Json> = self.files.iter().map(|file| file.id.as_ref().map_or(json!([]), |id| json!(id))).collect();
        if self.goal == Goal::Duplicates {
            if !others.is_empty() {
                set("datasets", json!(others));
                set("source_names", json!(self.source_names()));
            }
            self.files[0].id.iter().for_each(|id| _ = set("id", json!(id)));
        } else {
            set("dataset", json!(others[0]));
            set("matches", json!(self.goal));
            if self.files.iter().any(|file| file.id.is_some()) {
                set("id", json!({"left": ids[0], "right": ids[1]}));
            }
        }
        set("on", self.fields.iter().map(field).collect());
        options
    }

    fn source_names(&self) -> IndexSet<String> {
        let mut names = IndexSet::new();
        for file in &self.files {
            let stem = file.source.stem().rsplit('/').next().unwrap_or_default();
            let mut name = file.name.clone().unwrap_or_else(|| stem.to_owned());
            while !names.insert(name.clone()) {
                name.push('_');
            }
        }
        names
    }
}

impl Member {
    /// `declared` with the choices in it. What `earlier` has that they do not settle stays, and so do its names.
    fn write_choices(
        &self,
        catalog: &Catalog,
        name: &str,
        choices: &Choices,
        mut declared: Json,
        earlier: Option<Written>,
    ) -> Result<Json> {
        choices.check()?;
        let (names, cleaners, mut kept) = match earlier {
            Some(Written { datasets, cleaners, options, .. }) => (datasets, cleaners, options),
            None => {
                let mut review = result_file(catalog, &format!("{name}_review.parquet"));
                review["validation"] = json!(true);
                declared["datasets"] = json!({format!("{name}_review"): review, format!("{name}_result"): result_file(catalog, &format!("{name}.parquet"))});
                declared["recipes"] = json!({name: {"input": null, "output": format!("{name}_result")}});
                let options =
                    [("review".to_owned(), json!(format!("{name}_review"))), ("save_model".to_owned(), json!(name))];
                (Vec::new(), Vec::new(), options.into_iter().collect())
            }
        };
        let mut remove =
            |section: &str, name: &str| declared[section].as_object_mut().and_then(|all| all.shift_remove(name));
        for (cleaner, output) in &cleaners {
            remove("recipes", cleaner);
            remove("datasets", output);
        }
        names.iter().skip(choices.files.len()).for_each(|dataset| _ = remove("datasets", dataset));

        let mut cleanings = Vec::new();
        let mut others = Vec::new();
        let mut before = Vec::new();
        for (at, file) in choices.files.iter().enumerate() {
            let schema = self.source(&file.source)?.schema(&Read::default())?.unwrap_or_default();
            let cleaning = Cleaning::new(&file.rules, &schema.names().map(ToString::to_string).collect::<Vec<_>>());
            let rank = if at > 1 { format!("_{}", at + 1) } else { String::new() };
            let usual = || if at == 0 { format!("{name}_input") } else { format!("{name}_reference{rank}") };
            let dataset = names.get(at).cloned().unwrap_or_else(usual);
            let mut declaration = escaped(file.source.declaration());
            let earlier = declared["datasets"].get(&dataset).and_then(Json::as_object).into_iter().flatten();
            earlier
                .filter(|(key, _)| !super::files::is_a_reading_option(key))
                .for_each(|(key, value)| declaration[key] = value.clone());
            declared["datasets"][&dataset] = declaration;
            match at {
                0 => declared["recipes"][name]["input"] = json!(dataset),
                _ if cleaning.steps.is_empty() => others.push(dataset),
                _ => {
                    let [cleaner, cleaned] = [format!("{name}_clean{rank}"), format!("{name}_cleaned{rank}")];
                    declared["datasets"][&cleaned] = result_file(catalog, &format!("{cleaned}.parquet"));
                    declared["recipes"][&cleaner] =
                        json!({"input": dataset, "output": cleaned, "steps": cleaning.steps});
                    before.push(cleaner);
                    others.push(cleaned);
                }
            }
            cleanings.push(cleaning);
        }
        kept.retain(|key, _| !CHOSEN.contains(&key.as_str()));
        let mut options = choices.options(&others, &cleanings);
        options.extend(kept);
        let is_link = choices.goal != Goal::Duplicates;
        // The cleaned copies have served once the rows are matched.
        let copies = cleanings.iter().enumerate().flat_map(|(at, cleaning)| {
            cleaning
                .copies
                .values()
                .map(move |copy| if is_link && at > 0 { format!("{HIT}{copy}") } else { copy.clone() })
        });
        let copies: IndexSet<String> = copies.collect();
        let mut steps = cleanings[0].steps.clone();
        steps.push(json!({if is_link { "link" } else { "dedupe" }: options}));
        steps.extend((!copies.is_empty()).then(|| json!({"delete": {"select": copies}})));
        let recipe = &mut declared["recipes"][name];
        recipe["before"] = json!(before);
        recipe["steps"] = json!(steps);
        recipe.as_object_mut().into_iter().for_each(|keys| keys.retain(|_, value| *value != json!([])));
        Ok(declared)
    }

    /// Saves a file over `version` and starts its recipe, unless that has a mistake, or the file would merge with a
    /// declaration of another.
    pub(in crate::workspace) fn save_and_start(
        &self,
        path: &str,
        yaml: &str,
        version: &str,
        name: &str,
    ) -> Result<Created> {
        let draft = self.draft(path, yaml)?;
        let now = self.workspace.catalog()?;
        for (section, declarations) in Node::parse(path, yaml)?.entries() {
            for (name, _) in declarations.value.entries() {
                let mut known = now.config.definitions(section).filter(|it| it.name == name && it.file() != path);
                let merges = |project: &str| {
                    [draft.project(), SHARED_PROJECT, "*"].contains(&project) || draft.project() == SHARED_PROJECT
                };
                if known.any(|it| merges(it.project)) {
                    return Err(Error::of(ErrorKind::Conflict, format!("the name `{name}` is taken"))
                        .hint("choose another name"));
                }
            }
        }
        run::plan(&draft, name).map_err(as_mistake)?;
        self.save_file(path, yaml, Some(version))?;
        let recipe = format!("{}/{name}", draft.project());
        Ok(Created { run: self.start_run(&recipe, None).ok(), recipe })
    }

    /// The catalog of the project in which a new recipe goes, and the path of its file.
    pub(in crate::workspace) fn new_file(&self, project: &str, name: &str) -> Result<(Catalog, String)> {
        self.require(project, Role::Editor)?;
        if name.is_empty() || !name.chars().all(|letter| letter.is_alphanumeric() || "_- ".contains(letter)) {
            return Err(Error::new("a name has letters, digits, spaces, `_` and `-` only"));
        }
        let path = path_of(project, &format!("{name}.yml"))?;
        if self.workspace.read_yaml()?.contains_key(&path) {
            return Err(
                Error::of(ErrorKind::Conflict, format!("the name `{name}` is taken")).hint("choose another name")
            );
        }
        Ok((self.workspace.catalog()?.within(project), path))
    }

    pub fn create_match(&self, NewMatch { project, name, choices }: &NewMatch) -> Result<Created> {
        let (catalog, path) = self.new_file(project, name)?;
        let declared = self.write_choices(&catalog, name, choices, json!({}), None)?;
        self.save_and_start(&path, &document(COMMENT, &declared), "", name)
    }

    fn written(&self, recipe: &str) -> Result<(super::Found, Node, String, Written)> {
        let found = self.find("recipe", recipe, Role::Editor)?;
        let saved = self.read_file(&found.file)?;
        let file = Node::parse(&found.file, &saved.yaml)?;
        let refusal = || {
            Error::of(ErrorKind::NotFound, format!("the guide cannot show `{recipe}`")).hint("open it in the editor")
        };
        let written = read(&file, &found.name).ok_or_else(refusal)?;
        Ok((found, file, saved.version, written))
    }

    pub fn match_choices(&self, recipe: &str) -> Result<Choices> {
        Ok(self.written(recipe)?.3.choices)
    }

    /// Its decisions and versions stay.
    pub fn change_match(&self, recipe: &str, choices: &Choices) -> Result<Created> {
        let (found, file, version, written) = self.written(recipe)?;
        let mut declared = file.as_written();
        // Reading has taken the escapes out of their names.
        for (name, dataset) in file.get("datasets").into_iter().flat_map(Node::entries) {
            if let Ok(Some(table)) = dataset.value.read_key::<String>("table") {
                declared["datasets"][name]["table"] = escaped(json!({"table": table}))["table"].take();
            }
        }
        let declared = self.write_choices(&found.catalog, &found.name, choices, declared, Some(written))?;
        self.save_and_start(&found.file, &document(COMMENT, &declared), &version, &found.name)
    }
}
