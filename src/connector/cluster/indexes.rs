//! The indexes behind a dataset's name: what they hold, making one, and swapping it in.

use elasticsearch::http::Method;
use serde_json::{Value as Json, json};

use super::client::in_path;
use super::columns::{Columns, LostTypes};
use super::names::FieldNames;
use super::settings::{self, Server};
use super::target::{Cluster, RANK};
use crate::error::{Error, Result};
use crate::search::ID;
use crate::table::Schema;

/// The role of an index that one run builds, and of one that shards build together.
pub const BUILT: &str = "run";
pub const SHARED: &str = "shards";

const FORMAT: u64 = 1;

/// An index that exists.
#[derive(Clone)]
pub struct Stored {
    /// Of ours, the index itself: a swap during a run then fails it, and never mixes two versions.
    pub index: String,
    /// Where to read and search: `index`, or else an alias of it that hides some of its documents.
    pub visible: String,
    pub names: FieldNames,
    /// Open, if someone else made the index.
    pub schema: Schema,
    /// We made it, so its documents have ranks.
    pub is_ours: bool,
    pub lost: LostTypes,
    /// False if its mapping disables `_source`: its hits then have an id and nothing else.
    pub keeps_rows: bool,
    meta: Json,
}

impl Cluster {
    pub(super) fn own_name(&self, role: &str) -> String {
        format!("{}.matchbook-{role}", self.name)
    }

    /// What is behind an index's name or an alias.
    pub(super) fn stored(&self, name: &str) -> Result<Option<Stored>> {
        let Some(Json::Object(found)) = self.client.find(Method::Get, &format!("{}/_mapping", in_path(name)))? else {
            return Ok(None);
        };
        let mapped = found.values().filter_map(|index| index["mappings"]["properties"].as_object()).flatten();
        let mapped = mapped.map(|(field, _)| field.as_str()).filter(|field| *field != RANK);
        let keeps_rows = found.values().all(|index| index["mappings"]["_source"]["enabled"] != false);
        let ours = found
            .iter()
            .next()
            .filter(|(_, index)| found.len() == 1 && index["mappings"]["_meta"]["matchbook"].is_object());
        let Some((index, meta)) = ours.map(|(name, index)| (name.clone(), index["mappings"]["_meta"].clone())) else {
            let schema = Schema::new([ID]).with(mapped).with_open(true);
            return Ok(Some(Stored {
                index: name.to_owned(),
                visible: name.to_owned(),
                names: FieldNames::default(),
                schema,
                is_ours: false,
                lost: LostTypes::new(),
                keeps_rows,
                meta: Json::Null,
            }));
        };
        if meta["matchbook"]["format"].as_u64() > Some(FORMAT) {
            return Err(Error::new(format!("{}: `{name}` was written by a newer matchbook", self.client.label))
                .hint("upgrade matchbook"));
        }
        let listed = |key: &str| meta["matchbook"][key].as_array().into_iter().flatten().filter_map(Json::as_str);
        // A column `a.b` is mapped under `a`.
        let names: FieldNames = serde_json::from_value(meta["matchbook"]["fields"].clone()).unwrap_or_default();
        let is_known = |field: &str| {
            listed("columns").chain(listed("declared")).any(|name| names.field(name).split('.').next() == Some(field))
        };
        let schema = Schema::new([ID]).with(listed("columns")).with(mapped.filter(|field| !is_known(field)));
        let lost = serde_json::from_value(meta["matchbook"]["types"].clone()).unwrap_or_default();
        let visible = if self.filters(name, &index)? { name.to_owned() } else { index.clone() };
        Ok(Some(Stored { index, visible, names, schema, is_ours: true, lost, keeps_rows, meta }))
    }

    /// Whether `name` is an alias of `index` with a filter or a routing.
    fn filters(&self, name: &str, index: &str) -> Result<bool> {
        let path = format!("{}/_alias", in_path(name));
        let found =
            (name != index).then(|| self.client.find(Method::Get, &path)).transpose()?.flatten().unwrap_or_default();
        Ok(["filter", "search_routing"].iter().any(|key| !found[index]["aliases"][name][key].is_null()))
    }

    /// The dataset's index, for reading or searching.
    pub(super) fn readable(&self) -> Result<Stored> {
        let stored = self.stored(&self.name)?.ok_or_else(|| self.missing())?;
        match stored.keeps_rows {
            true => Ok(stored),
            false => Err(Error::new(format!(
                "{}: the mapping of `{}` disables `_source`, so it has no rows to give",
                self.client.label, self.name
            ))),
        }
    }

    /// Adds to the columns that an index of ours is known to have.
    pub(super) fn record_columns(&self, stored: &Stored, schema: &Schema) -> Result<()> {
        if !stored.is_ours || schema.names().all(|name| stored.schema.contains(name)) {
            return Ok(());
        }
        let mut meta = stored.meta.clone();
        meta["matchbook"]["fields"] = json!(stored.names.clone().extended(&stored.schema, schema));
        meta["matchbook"]["columns"] =
            stored.schema.with(schema.names().cloned()).names().map(|name| &**name).collect();
        self.client
            .call(Method::Put, &format!("{}/_mapping", in_path(&stored.index)), &json!({"_meta": meta}))
            .map(drop)
    }

    /// A name that no other index has.
    pub(super) fn new_index_name(&self, role: &str) -> String {
        let time = jiff::Timestamp::now().strftime("%Y%m%d%H%M%S");
        self.own_name(&format!("{role}-{time}-{:08x}", rand::random::<u32>()))
    }

    fn sets(&self, setting: &str) -> bool {
        self.definition["settings"].to_string().contains(setting)
    }

    pub(super) fn create_index(&self, index: &str, schema: &Schema, learnt: &Columns, aliases: Json) -> Result<()> {
        let mut body = Json::clone(&self.definition);
        let is_map = |path: &&str| body.pointer(path).is_none_or(|part| part.is_object() || part.is_null());
        if let Some(path) =
            ["/settings", "/mappings", "/mappings/properties", "/mappings/_meta"].iter().find(|path| !is_map(path))
        {
            return Err(Error::new(format!("`body{}` must be a map", path.replace('/', "."))));
        }
        // An account may not be allowed to ask.
        let server = Server::of(&self.client.call(Method::Get, "", &Json::Null).unwrap_or_default()["version"]);
        body["settings"] = settings::for_server(&body["settings"], server)?.into();
        // The user's own aliases move at the swap.
        body["aliases"] = aliases;
        if !self.sets("refresh_interval") {
            body["settings"]["index.refresh_interval"] = "-1".into();
        }
        if !self.sets("total_fields") && schema.len() > 250 {
            body["settings"]["index.mapping.total_fields.limit"] = (4 * schema.len()).into();
        }
        let mappings = &mut body["mappings"];
        let names = FieldNames::default().extended(&Schema::default(), schema);
        names.translate(&mut mappings["properties"]);
        let declared: Vec<String> =
            mappings["properties"].as_object().into_iter().flatten().map(|(name, _)| name.clone()).collect();
        let is_dynamic = mappings["dynamic"].is_null() || mappings["dynamic"] == true || mappings["dynamic"] == "true";
        if is_dynamic && mappings["dynamic_templates"].is_null() {
            let is_declared =
                |name: &str| declared.iter().any(|field| field == name || name.split('.').next() == Some(field));
            for (name, field) in learnt.fields.iter().filter(|(name, _)| !is_declared(names.field(name))) {
                mappings["properties"][names.field(name)] = field.clone();
            }
            // For the fields inside maps, and those that come later.
            let as_double = |found: &str| json!({found: {"match_mapping_type": found, "mapping": {"type": "double"}}});
            mappings["dynamic_templates"] = json!([as_double("long"), as_double("double")]);
        }
        let columns: Vec<_> = schema.names().collect();
        mappings["_meta"]["matchbook"] =
            json!({"format": FORMAT, "columns": columns, "declared": declared, "fields": names, "types": learnt.lost});
        if server == Server::OpenSearch3 {
            score_keywords(mappings);
        }
        mappings["properties"][RANK] = json!({"type": "long"});
        match self.client.call(Method::Put, &in_path(index), &body) {
            // A try whose answer was lost has made it.
            Err(error) if error.message().contains("already exists") => Ok(()),
            Err(error) if error.message().contains("[phonetic]") => {
                Err(error.hint("install the plugin `analysis-phonetic` on every node"))
            }
            created => created.map(drop),
        }
    }

    /// Makes what was written visible to searches.
    pub(super) fn refresh(&self, index: &str) -> Result<()> {
        let reply = self.client.call(Method::Post, &format!("{}/_refresh", in_path(index)), &Json::Null)?;
        match reply["_shards"]["failed"].as_u64() {
            Some(0) => Ok(()),
            _ => Err(Error::new(format!("{}: some shards of `{index}` failed to refresh", self.client.label))),
        }
    }

    /// The aliases of each index that a name, an alias or a pattern stands for.
    pub(super) fn aliases(&self, pattern: &str) -> Result<Vec<(String, Vec<String>)>> {
        let found = self.client.find(Method::Get, &format!("{}/_alias", in_path(pattern)))?.unwrap_or_default();
        let names =
            |index: &Json| index["aliases"].as_object().into_iter().flatten().map(|(name, _)| name.clone()).collect();
        Ok(found.as_object().into_iter().flatten().map(|(name, index)| (name.clone(), names(index))).collect())
    }

    /// The actions that free the dataset's name. An index that someone else put behind the alias is kept.
    pub(super) fn retiring(&self, successor: Option<&str>) -> Result<Vec<Json>> {
        let current = self.aliases(&self.name)?.into_iter().filter(|(index, _)| Some(index.as_str()) != successor);
        let retire = |(index, _): (String, _)| match index == self.name || index.starts_with(&self.own_name("")) {
            true => json!({"remove_index": {"index": index}}),
            false => json!({"remove": {"index": index, "alias": self.name}}),
        };
        Ok(current.map(retire).collect())
    }

    /// All the actions happen at once.
    pub(super) fn change_aliases(&self, actions: Vec<Json>) -> Result<()> {
        self.client.call(Method::Post, "_aliases", &json!({"actions": actions})).map(drop)
    }

    /// Gives `index` the dataset's name in place of its `working` aliases, and deletes what had that name.
    pub(super) fn swap_in(&self, index: &str, working: &[String]) -> Result<()> {
        if !self.sets("refresh_interval") {
            self.client.call(
                Method::Put,
                &format!("{}/_settings", in_path(index)),
                &json!({"index.refresh_interval": null}),
            )?;
        }
        let mut actions = self.retiring(Some(index))?;
        actions.extend(working.iter().map(|alias| json!({"remove": {"index": index, "alias": alias}})));
        actions.push(json!({"add": {"index": index, "alias": self.name}}));
        for (alias, options) in self.definition["aliases"].as_object().into_iter().flatten() {
            let mut add = options.as_object().cloned().unwrap_or_default();
            add.extend([("index".to_owned(), index.into()), ("alias".to_owned(), alias.as_str().into())]);
            actions.push(json!({"add": add}));
        }
        // A second try fails if the first went through and its answer was lost.
        if let Err(error) = self.change_aliases(actions)
            && !self.aliases(&self.name)?.iter().any(|(current, _)| current == index)
        {
            return Err(error);
        }
        // The rows are published, so neither of these may fail the run. A fuzzy query's cost grows with the segments.
        let _ = self.sweep(&[BUILT], Some(index));
        let merge = format!("{}/_forcemerge?max_num_segments=1&wait_for_completion=false", in_path(index));
        let _ = self.client.attempt(Method::Post, &merge, None);
        Ok(())
    }

    /// Deletes the indexes that killed runs left unpublished. A slow node may not yet know that one is `published`.
    pub(super) fn sweep(&self, roles: &[&str], published: Option<&str>) -> Result<()> {
        for role in roles {
            for (index, aliases) in self.aliases(&self.own_name(&format!("{role}-*")))? {
                if Some(index.as_str()) != published
                    && aliases.iter().all(|alias| alias.starts_with(&self.own_name("")))
                {
                    self.client.find(Method::Delete, &in_path(&index))?;
                }
            }
        }
        Ok(())
    }
}

/// OpenSearch 3 gives 1 to any keyword that matches. Elasticsearch and the embedded index weigh its rarity.
fn score_keywords(field: &mut Json) {
    let Some(options) = field.as_object_mut() else { return };
    if options.get("type").is_some_and(|kind| kind == "keyword") {
        options.entry("use_similarity").or_insert(true.into());
    }
    let inner = options.iter_mut().filter(|(key, _)| ["properties", "fields"].contains(&key.as_str()));
    inner.filter_map(|(_, fields)| fields.as_object_mut()).flatten().for_each(|(_, field)| score_keywords(field));
}
