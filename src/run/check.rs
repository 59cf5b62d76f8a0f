//! Every mistake of a workspace, found without reading a row.

use super::plan::{Planner, in_file_order};
use crate::config::{Config, Definition, EVERY_PROJECT, Spanned, notices, retention};
use crate::connector::{Catalog, Read};
use crate::error::{Diagnostic, Error, Severity};
use crate::journal::Journal;
use crate::table::Schema;

/// Every mistake and warning of a workspace, by file and line.
pub fn check(catalog: &Catalog) -> Vec<Diagnostic> {
    check_where(catalog, |file| !Config::is_builtin(file))
}

/// As [`check`], for what the files that `chosen` accepts declare.
pub fn check_where(catalog: &Catalog, chosen: impl Fn(&str) -> bool) -> Vec<Diagnostic> {
    let own = |section| catalog.config.definitions(section).filter(|definition| chosen(definition.file()));
    let mut found = catalog.config.problems.clone();
    let settings = [notices::check(&catalog.config), retention::lives(&catalog.config).map(drop)];
    let mistakes = settings.into_iter().filter_map(Result::err).flat_map(|error| error.diagnostics);
    found.extend(mistakes.filter(|mistake| chosen(mistake.span.as_ref().map_or("", |span| &span.file.name))));
    for recipe in own("recipes") {
        let plan = Planner::new(&catalog.around(recipe)).plan(&recipe.name.into());
        found.extend(plan.map_or_else(|error| error.diagnostics, |plan| plan.warnings));
    }
    for dataset in own("datasets") {
        let mut new = check_dataset(&catalog.around(dataset), dataset);
        new.retain(|diagnostic| !found.contains(&Diagnostic { severity: Severity::Error, ..diagnostic.clone() }));
        found.extend(new);
    }
    found.extend(own("datasets").chain(own("recipes")).flat_map(|lent| check_borrowers(catalog, lent)));
    in_file_order(found)
}

fn check_dataset(catalog: &Catalog, Definition { name, entry, .. }: Definition) -> Vec<Diagnostic> {
    let config = &catalog.config;
    let dataset = match catalog.dataset(&name.into()) {
        Ok(dataset) => dataset,
        Err(error) => {
            let connector = entry.value.read_key::<String>("connector").ok().flatten();
            let connector = connector.and_then(|name| config.get("connectors", &name));
            // An unset variable is an error only once a recipe needs it.
            let optional = [Some(entry), connector].iter().flatten().any(|entry| entry.value.reads_environment());
            let severity = if optional { Severity::Warning } else { Severity::Error };
            return error.diagnostics.into_iter().map(|diagnostic| Diagnostic { severity, ..diagnostic }).collect();
        }
    };
    let mut found = dataset.warnings.clone();
    if let Some(validation) = &dataset.validation {
        let read = Read { journal: Journal::quiet(), ..Read::default() };
        let columns = Planner::new(catalog).columns_of(&dataset, &read).ok().flatten();
        found.extend(crate::review::check(config, validation, &columns.unwrap_or_else(Schema::unknown)));
    }
    found
}

/// A loan to a project that does not exist would go to whichever takes that name.
fn check_borrowers(catalog: &Catalog, lent: Definition) -> Vec<Diagnostic> {
    let is_unknown = |name: &Spanned<String>| **name != EVERY_PROJECT && !catalog.ownership.projects.contains(name);
    let unknown = lent.borrowers().unwrap_or_default().into_iter().filter(is_unknown);
    unknown.flat_map(|name| Error::new(format!("no project named `{}`", *name)).at(&name.span).diagnostics).collect()
}
