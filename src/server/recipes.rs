//! Recipes: what they are, and trying them.

use actix_multipart::Multipart;
use actix_web::web::Path;
use actix_web::{delete, get, post, put};
use serde::Serialize;
use utoipa::ToSchema;

use super::caller::Caller;
use super::datasets::Records;
use super::isolated::IsolatedRequest;
use super::projects::plain_yaml;
use super::reply::{Done, Reply};
use super::transfer::{FileForm, receive};
use crate::expr::{Function, LIBRARY};
use crate::run::reference::{self, StepReference};
use crate::state::accounts::Role;

routes![list_recipes, get_recipe, read_recipe_file, delete_recipe_file, test_recipe, apply_recipe, get_reference];

#[derive(Serialize, ToSchema)]
struct Reference {
    steps: Vec<StepReference>,
    functions: Vec<FunctionReference>,
    /// The JSON Schema of a YAML file.
    #[schema(value_type = Object)]
    schema: serde_json::Value,
}

#[derive(Serialize, ToSchema)]
struct FunctionReference {
    /// `str.upper` is a method, and `math.pi` a constant.
    name: &'static str,
    signature: &'static str,
    doc: &'static str,
}

/// Each recipe's project, file and, for its editors, settings.
#[utoipa::path(responses((status = 200, body = Object)))]
#[get("/recipes")]
async fn list_recipes(caller: Caller) -> Reply {
    caller.json(|member| member.definitions("recipe")).await
}

/// A recipe's project, file and, for its editors, settings.
#[utoipa::path(responses((status = 200, body = Object)))]
#[get("/recipes/{recipe}")]
async fn get_recipe(caller: Caller, recipe: Path<String>) -> Reply {
    caller.json(move |member| member.definition("recipe", &recipe)).await
}

/// The whole file that declares a recipe.
#[utoipa::path(responses((status = 200, body = String, content_type = "text/plain")))]
#[get("/recipes/{recipe}/yaml")]
async fn read_recipe_file(caller: Caller, recipe: Path<String>) -> Reply {
    caller.work(move |member| member.read_file(&member.defining_file("recipe", &recipe)?)).await.map(plain_yaml)
}

/// Deletes the whole file that declares a recipe.
#[utoipa::path(responses((status = 200, body = Done)))]
#[delete("/recipes/{recipe}/yaml")]
async fn delete_recipe_file(caller: Caller, recipe: Path<String>) -> Reply {
    caller.act(move |member| member.delete_file(&member.defining_file("recipe", &recipe)?)).await
}

/// The first rows of its input through its steps. Writes nothing.
#[utoipa::path(responses((status = 200, body = Records)))]
#[put("/recipes/{recipe}/test")]
async fn test_recipe(caller: Caller, recipe: Path<String>) -> Reply {
    IsolatedRequest::Try { recipe: recipe.into_inner() }.send(&caller, None).await
}

/// The rows of a file through its steps. Writes nothing.
#[utoipa::path(
    request_body(content = FileForm, content_type = "multipart/form-data"),
    responses((status = 200, body = Records)),
)]
#[post("/recipes/{recipe}/apply")]
async fn apply_recipe(caller: Caller, recipe: Path<String>, form: Multipart) -> Reply {
    let name = recipe.clone();
    caller.work(move |member| member.find("recipe", &name, Role::Editor).map(drop)).await?;
    IsolatedRequest::Try { recipe: recipe.into_inner() }.send(&caller, Some(receive(&caller, form).await?)).await
}

/// The steps, their options and the functions, with their documentation.
#[utoipa::path(responses((status = 200, body = Reference)))]
#[get("/reference")]
async fn get_reference(caller: Caller) -> Reply {
    let describe = |function: &Function| FunctionReference {
        name: function.name(),
        signature: function.signature,
        doc: function.doc,
    };
    let functions = LIBRARY.iter().flat_map(|(_, functions)| *functions).map(describe).collect();
    caller.json(|_| Ok(Reference { steps: reference::steps(), functions, schema: reference::json_schema() })).await
}
