//! Projects and their YAML files.

use std::collections::BTreeMap;

use actix_web::http::header;
use actix_web::web::{Json, Path};
use actix_web::{HttpResponse, delete, get, post, put};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::caller::Caller;
use super::isolated::IsolatedRequest;
use super::reply::{Done, Problem, Reply};
use crate::error::{Error, Result};
use crate::state::accounts::Account;
use crate::workspace::Member;
use crate::workspace::editing::editor::{RecipeOutline, SampleRequest, StepSample};
use crate::workspace::editing::replaced::FileHistory;
use crate::workspace::editing::yaml::{YamlFile, path_of};
use crate::workspace::overview::{Overview, Project};

routes![
    overview,
    list_projects,
    get_project,
    create_project,
    rename_project,
    delete_project,
    read_file,
    read_versioned_file,
    file_history,
    save_file,
    rename_file,
    delete_file,
    check_draft,
    sample_draft,
];

type FilePath = Path<(String, String)>;

#[derive(Deserialize, ToSchema)]
pub struct NewName {
    pub name: String,
}

#[derive(Deserialize, ToSchema)]
struct Save {
    yaml: String,
    /// That of the text that was edited, or `""` for a new file. Without it, whatever is there is replaced.
    version: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct Saved {
    version: String,
    diagnostics: Vec<Problem>,
}

#[derive(Deserialize, ToSchema)]
struct UnsavedYaml {
    yaml: String,
}

#[derive(Serialize, ToSchema)]
struct Checked {
    diagnostics: Vec<Problem>,
    recipes: Vec<RecipeOutline>,
}

#[derive(Serialize, ToSchema)]
struct WorkspaceOverview {
    #[serde(flatten)]
    overview: Overview,
    /// The caller's, with the roles that it has now.
    account: Account,
    /// Files that could not be read.
    problems: Vec<Problem>,
}

#[derive(Serialize, ToSchema)]
struct Projects {
    projects: BTreeMap<String, Project>,
}

/// Every project, upload, dataset and recipe that the caller sees.
#[utoipa::path(responses((status = 200, body = WorkspaceOverview)))]
#[get("/overview")]
async fn overview(caller: Caller) -> Reply {
    let describe = |member: &Member| {
        let problems = member.catalog()?.config.problems.iter().map(Problem::from).collect();
        Ok(WorkspaceOverview { overview: member.overview()?, account: member.account.clone(), problems })
    };
    caller.json(describe).await
}

/// The caller's projects.
#[utoipa::path(responses((status = 200, body = Projects)))]
#[get("/conf")]
async fn list_projects(caller: Caller) -> Reply {
    caller.json(|member| Ok(Projects { projects: by_name(member)? })).await
}

/// One project.
#[utoipa::path(responses((status = 200, body = Project)))]
#[get("/conf/{project}")]
async fn get_project(caller: Caller, project: Path<String>) -> Reply {
    let find = move |member: &Member| {
        let mut projects = by_name(member)?;
        projects.remove(&*project).ok_or_else(|| Error::unknown("project", &project, projects.keys()))
    };
    caller.json(find).await
}

fn by_name(member: &Member) -> Result<BTreeMap<String, Project>> {
    Ok(member.projects()?.into_iter().map(|project| (project.name.clone(), project)).collect())
}

/// Creates an empty project.
#[utoipa::path(responses((status = 200, body = Done)))]
#[put("/conf/{project}")]
async fn create_project(caller: Caller, project: Path<String>) -> Reply {
    caller.act(move |member| member.create_project(&project)).await
}

/// Renames a project. It keeps its members, files, runs and decisions.
#[utoipa::path(responses((status = 200, body = Done)))]
#[post("/conf/{project}")]
async fn rename_project(caller: Caller, project: Path<String>, body: Json<NewName>) -> Reply {
    caller.act(move |member| member.rename_project(&project, &body.name)).await
}

/// Deletes a project's folder. Its data and decisions stay.
#[utoipa::path(responses((status = 200, body = Done)))]
#[delete("/conf/{project}")]
async fn delete_project(caller: Caller, project: Path<String>) -> Reply {
    caller.act(move |member| member.delete_project(&project)).await
}

/// A file's text, with its version as `ETag`.
#[utoipa::path(responses((status = 200, body = String, content_type = "text/plain")))]
#[get("/conf/{project}/{file}")]
async fn read_file(caller: Caller, path: Path<(String, String)>) -> Reply {
    caller.work(move |member| member.read_file(&locate(&path)?)).await.map(plain_yaml)
}

pub fn plain_yaml(YamlFile { yaml, version }: YamlFile) -> HttpResponse {
    let tag = header::ETag(header::EntityTag::new_strong(version));
    HttpResponse::Ok().content_type("text/plain; charset=utf-8").insert_header(tag).body(yaml)
}

/// A file's text and version.
#[utoipa::path(responses((status = 200, body = YamlFile)))]
#[get("/conf/{project}/{file}/versioned")]
async fn read_versioned_file(caller: Caller, path: Path<(String, String)>) -> Reply {
    caller.json(move |member| member.read_file(&locate(&path)?)).await
}

/// The texts that a file had before, and its new name if it was renamed.
#[utoipa::path(responses((status = 200, body = FileHistory)))]
#[get("/conf/{project}/{file}/history")]
async fn file_history(caller: Caller, path: Path<(String, String)>) -> Reply {
    caller.json(move |member| member.file_history(&locate(&path)?)).await
}

/// Saves the text as it is. YAML that does not parse is refused; other mistakes are saved, and listed.
#[utoipa::path(responses((status = 200, body = Saved)))]
#[post("/conf/{project}/{file}")]
async fn save_file(caller: Caller, path: Path<(String, String)>, body: Json<Save>) -> Reply {
    let save = move |member: &Member| {
        let path = locate(&path)?;
        let version = member.save_file(&path, &body.yaml, body.version.as_deref())?;
        Ok(Saved { version, diagnostics: checked(member, &path, &body.yaml)?.diagnostics })
    };
    caller.json(save).await
}

/// Renames a file within its project.
#[utoipa::path(responses((status = 200, body = Done)))]
#[put("/conf/{project}/{file}")]
async fn rename_file(caller: Caller, path: Path<(String, String)>, body: Json<NewName>) -> Reply {
    caller.act(move |member| member.rename_file(&locate(&path)?, &path_of(&path.0, &body.name)?)).await
}

/// Deletes a file.
#[utoipa::path(responses((status = 200, body = Done)))]
#[delete("/conf/{project}/{file}")]
async fn delete_file(caller: Caller, path: Path<(String, String)>) -> Reply {
    caller.act(move |member| member.delete_file(&locate(&path)?)).await
}

/// The mistakes of unsaved text, and its recipes' steps with their columns.
#[utoipa::path(responses((status = 200, body = Checked)))]
#[post("/conf/{project}/{file}/check")]
async fn check_draft(caller: Caller, path: Path<(String, String)>, body: Json<UnsavedYaml>) -> Reply {
    caller.json(move |member| checked(member, &locate(&path)?, &body.yaml)).await
}

/// The first rows after any step of a recipe in unsaved text. Writes nothing.
#[utoipa::path(responses((status = 200, body = StepSample)))]
#[post("/conf/{project}/{file}/sample")]
async fn sample_draft(caller: Caller, path: Path<(String, String)>, body: Json<SampleRequest>) -> Reply {
    IsolatedRequest::Sample { path: locate(&path)?, request: body.into_inner() }.send(&caller, None).await
}

fn locate(path: &FilePath) -> Result<String> {
    path_of(&path.0, &path.1)
}

fn checked(member: &Member, path: &str, yaml: &str) -> Result<Checked> {
    let (diagnostics, recipes) = member.check_draft(path, yaml)?;
    Ok(Checked { diagnostics: diagnostics.iter().map(Problem::from).collect(), recipes })
}
