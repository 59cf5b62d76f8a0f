//! Random histories of several people in three projects whose names clash, and where each project's rows end up.

use std::collections::{BTreeMap, BTreeSet};

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

use super::roles::{DRAFT_INPUT, reading_routes};
use super::{Client, Response, Served, encoded};
use crate::support::Sandbox;

const ACTIONS: usize = 50;
/// Every route is read by everyone after this many actions.
const ACTIONS_BETWEEN_READINGS: usize = 25;
/// Asking about every thing on every route would take minutes.
const THINGS_A_ROUTE: usize = 3;
const PROJECT_NAMES: [&str; 4] = ["north", "south", "east", "west"];
const FILES: [&str; 2] = ["clients.csv", "deaths.csv"];
const DATASETS: [&str; 3] = ["clients", "deaths", "people"];
const RECIPES: [&str; 2] = ["copy", "monthly"];
/// Each person's role in the three projects.
const PEOPLE: [(&str, [Option<&str>; 3]); 5] = [
    ("ana", [Some("editor"), None, None]),
    ("ben", [None, Some("editor"), None]),
    ("cleo", [Some("editor"), Some("editor"), None]),
    ("dan", [Some("viewer"), Some("viewer"), Some("editor")]),
    ("eve", [None, Some("reviewer"), None]),
];

/// What the test expects of a project. Its index among the three gives its members.
struct Project {
    name: String,
    /// In all the rows that are uploaded to it. A project that replaces a deleted one has another.
    marker: String,
    /// Its own, and those of the rows that its recipes were entitled to copy.
    entitled: BTreeSet<String>,
    /// The file of each dataset that reads an upload, and the markers of the projects that it is lent to.
    datasets: BTreeMap<String, (String, BTreeSet<String>)>,
    /// The input of each recipe, as its author wrote it: a name, after a project's marker if it was qualified.
    recipes: BTreeMap<String, (Option<String>, String)>,
}

struct History {
    random: ChaCha8Rng,
    sandbox: Sandbox,
    admin: Client,
    people: Vec<Client>,
    projects: Vec<Project>,
    markers: Vec<String>,
    /// Told when a check fails.
    story: Vec<String>,
    own_copies: usize,
    borrowed_copies: usize,
    refusals: usize,
}

fn can_read(person: usize, project: usize) -> bool {
    PEOPLE[person].1[project].is_some()
}

impl History {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices.choose(&mut self.random).unwrap().clone()
    }

    fn create(&mut self, at: usize, name: &str) -> Project {
        self.admin.put(&format!("/conf/{name}"), Value::Null).ok();
        for (person, roles) in PEOPLE {
            self.admin.put(&format!("/groups/{name}/{person}"), json!({"role": roles[at]})).ok();
        }
        let marker = format!("MARK{}X", self.markers.len());
        self.markers.push(marker.clone());
        let entitled = [marker.clone()].into();
        Project { name: name.to_owned(), marker, entitled, datasets: BTreeMap::new(), recipes: BTreeMap::new() }
    }

    /// One of the project's editors, or the administrator.
    fn editor(&mut self, at: usize) -> Client {
        let editors = (0..PEOPLE.len()).filter(|person| PEOPLE[*person].1[at] == Some("editor"));
        let editors: Vec<Client> =
            editors.map(|person| self.people[person].clone()).chain([self.admin.clone()]).collect();
        self.pick(&editors)
    }

    fn folder(&self, at: usize) -> String {
        self.admin.get(&format!("/conf/{}", self.projects[at].name)).ok()["upload_folder"].as_str().unwrap().to_owned()
    }

    fn upload(&mut self, at: usize, file: &str) {
        let Project { name, marker, .. } = &self.projects[at];
        let path = format!("/upload?project={name}&overwrite=true");
        let rows = format!("id,name\n1,{marker}-{file}\n");
        self.editor(at).post_file(&path, file, rows).ok();
    }

    /// Each dataset and recipe has a file of its own, which keeps its name when the dataset is renamed.
    fn declare(&mut self, at: usize) {
        let name = self.pick(&DATASETS);
        let file = self.pick(&FILES);
        let borrowers: Vec<usize> = (0..3).filter(|other| *other != at && self.random.random_bool(0.3)).collect();
        self.undeclare(at, name);
        self.upload(at, file);
        let lend: Vec<&str> = borrowers.iter().map(|other| self.projects[*other].name.as_str()).collect();
        let dataset = json!({"connector": "upload", "table": self.folder(at) + file, "lend": lend});
        let path = format!("{}/dataset{}.yml", self.projects[at].name, self.story.len());
        self.editor(at).save(&path, &json!({"datasets": {name: dataset}}).to_string()).ok();
        let borrowers = borrowers.iter().map(|other| self.projects[*other].marker.clone()).collect();
        self.projects[at].datasets.insert(name.to_owned(), (file.to_owned(), borrowers));
    }

    fn undeclare(&mut self, at: usize, name: &str) {
        if self.projects[at].datasets.remove(name).is_some() {
            self.editor(at).delete(&format!("/datasets/{}%2F{name}/yaml", self.projects[at].name)).ok();
        }
    }

    /// An editor tries to declare a file of the next project as their own.
    fn trespass(&mut self, at: usize) {
        let person = (0..PEOPLE.len()).rfind(|person| PEOPLE[*person].1[at] == Some("editor")).unwrap();
        let table = self.folder((at + 1) % 3) + self.pick(&FILES);
        let yaml = json!({"datasets": {"taken": {"connector": "upload", "table": table}}}).to_string();
        self.people[person].save(&format!("{}/taken.yml", self.projects[at].name), &yaml).refused(403, "under");
    }

    fn write_recipe(&mut self, at: usize) -> &'static str {
        let name = self.pick(&RECIPES);
        let input = self.pick(&DATASETS);
        let owner = self.random.random_range(0..3);
        let owner = Some(&self.projects[owner]).filter(|owner| owner.datasets.contains_key(input));
        let owner = owner.filter(|_| self.random.random_bool(0.5));
        let written = owner.map_or(input.to_owned(), |owner| format!("{}/{input}", owner.name));
        let qualifier = owner.map(|owner| owner.marker.clone());
        let output = format!("{name}_result");
        let table = format!("{}{output}.csv", self.folder(at));
        // The step fails on every row, so the run's report and attachment quote them too.
        let yaml = json!({
            "datasets": {&output: {"connector": "upload", "table": table, "validation": {"key": ["name"]}}},
            "recipes": {name: {
                "input": written, "output": output, "on_error": "blank",
                "phases": {"only": [{"eval": {"number": "int(name)"}}]},
            }},
        });
        self.editor(at).save(&format!("{}/{name}.yml", self.projects[at].name), &yaml.to_string()).ok();
        self.projects[at].recipes.insert(name.to_owned(), (qualifier, input.to_owned()));
        name
    }

    /// The project whose dataset a recipe's input means, if it means one.
    fn meant(&self, at: usize, (qualifier, input): &(Option<String>, String)) -> Option<usize> {
        let declaring: Vec<usize> = (0..3).filter(|at| self.projects[*at].datasets.contains_key(input)).collect();
        match (qualifier, &declaring[..]) {
            (Some(marker), _) => declaring.into_iter().find(|owner| self.projects[*owner].marker == *marker),
            (None, _) if declaring.contains(&at) => Some(at),
            (None, [only]) => Some(*only),
            (None, _) => None,
        }
    }

    /// The same, if the recipe may read it.
    fn allowed(&self, at: usize, input: &(Option<String>, String)) -> Option<usize> {
        self.meant(at, input).filter(|owner| {
            let is_lent = self.projects[*owner].datasets[&input.1].1.contains(&self.projects[at].marker);
            is_lent || (0..PEOPLE.len()).all(|person| !can_read(person, at) || can_read(person, *owner))
        })
    }

    /// The markers that a person may see. An editor can try a recipe on what is lent to it, before any run.
    fn entitled(&self, person: usize) -> BTreeSet<String> {
        let mut markers = BTreeSet::new();
        for (at, project) in self.projects.iter().enumerate().filter(|(at, _)| can_read(person, *at)) {
            markers.extend(project.entitled.iter().cloned());
            if PEOPLE[person].1[at] == Some("editor") {
                let inputs = project.recipes.values().cloned().chain([(None, DRAFT_INPUT.to_owned())]);
                let lenders = inputs.filter_map(|input| self.allowed(at, &input));
                markers.extend(lenders.map(|lender| self.projects[lender].marker.clone()));
            }
        }
        markers
    }

    fn run(&mut self, at: usize, name: &str) {
        let Some(input) = self.projects[at].recipes.get(name).cloned() else { return };
        let allowed = self.allowed(at, &input);
        let client = self.editor(at);
        let project = self.projects[at].name.clone();
        let started = client.put(&format!("/recipes/{project}%2F{name}/run"), Value::Null);
        let Some(owner) = allowed else {
            assert!([400, 403].contains(&started.status), "{} {:#?}", started.text(), self.story);
            return self.refusals += 1;
        };
        assert_eq!(started.status, 200, "{} {:#?}", started.text(), self.story);
        assert_eq!(client.wait_for(started.ok()["id"].as_str().unwrap())["run"]["status"], "done");
        let marker = self.projects[owner].marker.clone();
        let expected = format!("{marker}-{}", self.projects[owner].datasets[&input.1].0);
        let result = format!("/datasets/{project}%2F{name}_result");
        assert_eq!(client.post(&result, Value::Null).ok()["data"][0]["name"], expected, "{:#?}", self.story);
        client
            .post(&format!("{result}/review/decisions"), json!([{"key": {"name": expected}, "verdict": "same"}]))
            .ok();
        self.projects[at].entitled.insert(marker);
        *if owner == at { &mut self.own_copies } else { &mut self.borrowed_copies } += 1;
    }

    fn rename_dataset(&mut self, at: usize) {
        let from = self.pick(&DATASETS);
        let to = self.pick(&DATASETS);
        if !self.projects[at].datasets.contains_key(from) || self.projects[at].datasets.contains_key(to) {
            return;
        }
        let marker = self.projects[at].marker.clone();
        for user in 0..3 {
            for (name, input) in self.projects[user].recipes.clone() {
                if input.1 == from && self.meant(user, &input) == Some(at) {
                    self.projects[user].recipes.insert(name, ((user != at).then(|| marker.clone()), to.to_owned()));
                }
            }
        }
        let path = format!("/datasets/{}%2F{from}/name", self.projects[at].name);
        self.editor(at).put(&path, json!({"name": to})).ok();
        let dataset = self.projects[at].datasets.remove(from).unwrap();
        self.projects[at].datasets.insert(to.to_owned(), dataset);
    }

    fn free_name(&self) -> &'static str {
        PROJECT_NAMES.into_iter().find(|name| self.projects.iter().all(|project| project.name != *name)).unwrap()
    }

    fn act(&mut self) {
        let at = self.random.random_range(0..3);
        let weighted = [
            ("declare", 6),
            ("write and run", 7),
            ("run", 4),
            ("undeclare", 1),
            ("trespass", 1),
            ("rename dataset", 2),
            ("rename project", 2),
            ("replace project", 1),
        ];
        let action = weighted.choose_weighted(&mut self.random, |(_, weight)| *weight).unwrap().0;
        let project = self.projects[at].name.clone();
        self.story.push(format!("{action} in {project} ({})", self.projects[at].marker));
        match action {
            "declare" => self.declare(at),
            "write and run" => {
                let recipe = self.write_recipe(at);
                self.run(at, recipe);
            }
            "run" => {
                let recipe = self.pick(&RECIPES);
                self.run(at, recipe);
            }
            "undeclare" => {
                let dataset = self.pick(&DATASETS);
                self.undeclare(at, dataset);
            }
            "trespass" => self.trespass(at),
            "rename dataset" => self.rename_dataset(at),
            "rename project" => {
                let name = self.free_name();
                self.admin.post(&format!("/conf/{project}"), json!({"name": name})).ok();
                self.projects[at].name = name.to_owned();
            }
            _ => {
                self.admin.delete(&format!("/conf/{project}")).ok();
                let name = self.pick(&[project.as_str(), self.free_name()]);
                self.projects[at] = self.create(at, name);
            }
        }
    }

    /// Each placeholder of a route, with everything that exists for it in any project, past or present.
    fn placeholders(&self) -> Vec<(&'static str, Vec<String>)> {
        let overview = self.admin.get("/overview").ok();
        let listed = |list: &Value, key: &str| -> Vec<String> {
            list.as_array().unwrap().iter().map(|item| item[key].as_str().unwrap().to_owned()).collect()
        };
        let with_bare_names = |names: Vec<String>| {
            let bare: Vec<String> = names.iter().map(|name| name.rsplit('/').next().unwrap().to_owned()).collect();
            names.into_iter().chain(bare).collect::<BTreeSet<_>>().into_iter().collect()
        };
        vec![
            ("{project}", listed(&overview["projects"], "name")),
            ("{upload}", listed(&overview["uploads"], "name")),
            ("{dataset}", with_bare_names(listed(&overview["datasets"], "name"))),
            ("{recipe}", with_bare_names(listed(&overview["recipes"], "name"))),
            ("{run}", listed(&self.admin.get("/runs").ok(), "id")),
        ]
    }

    fn read_everything(&mut self) -> usize {
        let placeholders = self.placeholders();
        let mut markers_seen = 0;
        for (person, client) in self.people.clone().iter().enumerate() {
            let entitled = self.entitled(person);
            for (route, body) in reading_routes() {
                let named = placeholders.iter().find(|(hole, _)| route.contains(hole) || body.contains(hole));
                let (hole, values) = named.cloned().unwrap_or(("{nothing}", vec![String::new()]));
                for value in values.sample(&mut self.random, THINGS_A_ROUTE) {
                    let reply = send(client, &route.replace(hole, &encoded(value)), &body.replace(hole, value));
                    for marker in self.markers.iter().filter(|marker| reply.text().contains(*marker)) {
                        let who = PEOPLE[person].0;
                        assert!(
                            entitled.contains(marker),
                            "{who} got {marker} from {route} {value}: {:#?}",
                            self.story
                        );
                        markers_seen += 1;
                    }
                }
            }
        }
        markers_seen
    }
}

fn send(client: &Client, route: &str, body: &str) -> Response {
    let (method, path) = route.split_once(' ').unwrap();
    let reply = client.try_send(method, path, "application/json", body.as_bytes()).unwrap();
    assert!(reply.status < 500, "{route}: {}", reply.text());
    reply
}

fn live_through(seed: u64) {
    let sandbox = Sandbox::with(&[]);
    let served = Served::start(&sandbox);
    let mut history = History {
        random: ChaCha8Rng::seed_from_u64(seed),
        admin: served.admin(),
        people: PEOPLE.iter().map(|(name, _)| served.user(&sandbox, name, &[])).collect(),
        sandbox,
        projects: Vec::new(),
        markers: Vec::new(),
        story: vec![format!("seed {seed}")],
        own_copies: 0,
        borrowed_copies: 0,
        refusals: 0,
    };
    history.projects = (0..3).map(|at| history.create(at, PROJECT_NAMES[at])).collect();
    for at in [0, 1, 2, 0, 1, 2] {
        history.story.push(format!("declare in {}", PROJECT_NAMES[at]));
        history.declare(at);
    }
    let mut markers_seen = 0;
    for count in 1..=ACTIONS {
        history.act();
        if count % ACTIONS_BETWEEN_READINGS == 0 {
            markers_seen += history.read_everything();
        }
    }
    assert!(!history.sandbox.read("server.log").contains("panicked"));
    // A history in which nothing happened would show nothing.
    let happened = [history.own_copies + history.borrowed_copies, history.refusals, markers_seen];
    assert!(happened.iter().all(|count| *count > 0), "seed {seed}: {happened:?}");
    eprintln!(
        "seed {seed}: {} own copies, {} borrowed, {} refusals",
        history.own_copies, history.borrowed_copies, history.refusals
    );
}

/// `MATCHBOOK_HISTORIES=50` gives the long version.
#[test]
fn no_reply_holds_another_project_s_rows_and_every_recipe_reads_its_author_s_table() {
    let count = std::env::var("MATCHBOOK_HISTORIES").map_or(2, |count| count.parse().unwrap());
    (0..count).for_each(live_through);
}
