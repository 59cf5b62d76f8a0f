//! Datasets and their rows.

use actix_web::web::{Json, Path, Query};
use actix_web::{delete, get, post, put};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::caller::{Caller, Wanted};
use super::isolated::IsolatedRequest;
use super::projects::{NewName, plain_yaml};
use super::reply::{Done, Failure, Reply};
use super::transfer::download;
use crate::error::{Context, Result};
use crate::format::Layout;
use crate::journal::Journal;
use crate::table::{Batch, Stream};
use crate::workspace::Member;
use crate::workspace::cleaning::TableProfile;
use crate::workspace::editing::editor::MOST_SAMPLE_ROWS;
use crate::workspace::paging::pages::{PageRequest, RowPage};
use crate::workspace::paging::rows::{DownloadFormat, RowSource, RowView};

routes![
    list_connectors,
    list_datasets,
    get_dataset,
    sample_dataset,
    empty_dataset,
    rename_dataset,
    undeclare_dataset,
    read_dataset_file,
    delete_dataset_file,
    download_dataset,
    page_of_rows,
    how_it_reads,
    profile_columns,
    download_rows,
];

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct SampleQuery {
    /// 500 rows by default, and 100,000 at most.
    size: Option<usize>,
    /// Another format than `json` gives a file.
    #[serde(rename = "type")]
    #[param(inline)]
    format: Option<DownloadFormat>,
}

/// Rows as objects, and what was noted on the way.
#[derive(Serialize, ToSchema)]
pub struct Records {
    #[schema(value_type = Vec<Object>)]
    data: Vec<serde_json::Map<String, serde_json::Value>>,
    log: String,
}

impl Records {
    pub fn new(rows: &Batch, journal: &Journal) -> Records {
        journal.settle();
        let log = journal.entries().into_iter().map(|entry| entry.message + "\n").collect();
        Records { data: (0..rows.len()).map(|row| rows.record(row)).collect(), log }
    }
}

#[derive(Deserialize, ToSchema)]
struct AboutSource {
    source: RowSource,
}

#[derive(Serialize, ToSchema)]
struct Reading {
    /// Null for what is not a file.
    layout: Option<Layout>,
    /// Why its first rows cannot be read with these options.
    error: Option<Failure>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct FormatQuery {
    /// `xlsx` by default.
    #[param(inline)]
    pub format: Option<DownloadFormat>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct RowsQuery {
    /// A `RowSource`, as JSON.
    source: String,
    /// A `RowView`, as JSON.
    view: Option<String>,
}

/// Each connector's type.
#[utoipa::path(responses((status = 200, body = Object)))]
#[get("/connectors")]
async fn list_connectors(caller: Caller) -> Reply {
    caller.json(|member| member.connectors()).await
}

/// Each dataset's project, file and, for its editors, settings.
#[utoipa::path(responses((status = 200, body = Object)))]
#[get("/datasets")]
async fn list_datasets(caller: Caller) -> Reply {
    caller.json(|member| member.definitions("dataset")).await
}

/// A dataset's project, file and, for its editors, settings.
#[utoipa::path(responses((status = 200, body = Object)))]
#[get("/datasets/{dataset}")]
async fn get_dataset(caller: Caller, dataset: Path<String>) -> Reply {
    caller.json(move |member| member.definition("dataset", &dataset)).await
}

/// A dataset's first rows.
#[utoipa::path(params(SampleQuery), responses((status = 200, body = Records)))]
#[post("/datasets/{dataset}")]
async fn sample_dataset(caller: Caller, dataset: Path<String>, query: Query<SampleQuery>) -> Reply {
    let (source, size, journal) = (named(&dataset), query.size.unwrap_or(500), Journal::quiet());
    if size > MOST_SAMPLE_ROWS {
        return Err(crate::error::Error::new(format!("a sample has at most {MOST_SAMPLE_ROWS} rows")).into());
    }
    let read = move |member: &Member, journal: &Journal| member.rows(&source, &RowView::default(), Some(size), journal);
    match query.format {
        None | Some(DownloadFormat::Json) => {
            caller
                .json(move |member| Ok(Records::new(&read(member, &journal).and_then(Stream::collect)?, &journal)))
                .await
        }
        Some(format) => download(&caller, &dataset, format, move |member| read(member, &journal)).await,
    }
}

/// Deletes a dataset's rows. Its declaration and its decisions stay.
#[utoipa::path(responses((status = 200, body = Done)))]
#[delete("/datasets/{dataset}")]
async fn empty_dataset(caller: Caller, dataset: Path<String>) -> Reply {
    caller.act(move |member| member.empty_dataset(&dataset)).await
}

/// Renames a dataset, in the recipes that use it and in its decisions too.
#[utoipa::path(responses((status = 200, body = Done)))]
#[put("/datasets/{dataset}/name")]
async fn rename_dataset(caller: Caller, dataset: Path<String>, body: Json<NewName>) -> Reply {
    caller.act(move |member| member.rename_dataset(&dataset, &body.name)).await
}

/// Takes a dataset's lines out of its YAML file.
#[utoipa::path(responses((status = 200, body = Done)))]
#[delete("/datasets/{dataset}/declaration")]
async fn undeclare_dataset(caller: Caller, dataset: Path<String>) -> Reply {
    caller.act(move |member| member.undeclare_dataset(&dataset)).await
}

/// The whole file that declares a dataset.
#[utoipa::path(responses((status = 200, body = String, content_type = "text/plain")))]
#[get("/datasets/{dataset}/yaml")]
async fn read_dataset_file(caller: Caller, dataset: Path<String>) -> Reply {
    caller.work(move |member| member.read_file(&member.defining_file("dataset", &dataset)?)).await.map(plain_yaml)
}

/// Deletes the whole file that declares a dataset.
#[utoipa::path(responses((status = 200, body = Done)))]
#[delete("/datasets/{dataset}/yaml")]
async fn delete_dataset_file(caller: Caller, dataset: Path<String>) -> Reply {
    caller.act(move |member| member.delete_file(&member.defining_file("dataset", &dataset)?)).await
}

/// All of a dataset's rows, as a file.
#[utoipa::path(params(FormatQuery), responses((status = 200, content_type = "application/octet-stream")))]
#[get("/datasets/{dataset}/download")]
async fn download_dataset(caller: Caller, dataset: Path<String>, query: Query<FormatQuery>) -> Reply {
    download_view(&caller, named(&dataset), RowView::default(), query.format).await
}

/// A page of rows, searched, filtered and sorted.
#[utoipa::path(responses((status = 200, body = RowPage)))]
#[post("/rows")]
async fn page_of_rows(caller: Caller, body: Json<PageRequest>) -> Reply {
    let (_wanted, journal) = Wanted::journal();
    caller.json(move |member| member.page(body.into_inner(), &journal)).await
}

/// How a file is read: its format, encoding, separator and sheets.
#[utoipa::path(responses((status = 200, body = Reading)))]
#[post("/reading")]
async fn how_it_reads(caller: Caller, body: Json<AboutSource>) -> Reply {
    let describe = move |member: &Member| {
        let layout = member.source(&body.source)?.layout().ok().flatten();
        let head =
            member.rows(&body.source, &RowView::default(), Some(1000), &Journal::quiet()).and_then(Stream::collect);
        Ok(Reading { layout, error: head.err().map(Failure::from) })
    };
    caller.json(describe).await
}

/// What each column holds, and the cleaning rules that it calls for.
#[utoipa::path(responses((status = 200, body = TableProfile)))]
#[post("/profile")]
async fn profile_columns(caller: Caller, body: Json<AboutSource>) -> Reply {
    IsolatedRequest::Profile(body.into_inner().source).send(&caller, None).await
}

/// The rows of a view, as a file in which no cell is a formula.
#[utoipa::path(params(RowsQuery, FormatQuery), responses((status = 200, content_type = "application/octet-stream")))]
#[get("/download")]
async fn download_rows(caller: Caller, rows: Query<RowsQuery>, query: Query<FormatQuery>) -> Reply {
    fn parse<T: DeserializeOwned>(name: &str, json: Option<&String>) -> Result<T> {
        serde_json::from_str(json.map_or("{}", String::as_str)).context(name)
    }
    download_view(&caller, parse("source", Some(&rows.source))?, parse("view", rows.view.as_ref())?, query.format).await
}

async fn download_view(caller: &Caller, mut source: RowSource, view: RowView, format: Option<DownloadFormat>) -> Reply {
    // Those numbers serve only the screen.
    source.result.iter_mut().for_each(|result| result.numbered = false);
    let (stem, (_wanted, journal)) = (source.stem().to_owned(), Wanted::journal());
    let rows = move |member: &Member| member.rows(&source, &view, None, &journal);
    download(caller, &stem, format.unwrap_or_default(), rows).await
}

fn named(dataset: &str) -> RowSource {
    RowSource { dataset: Some(dataset.to_owned()), ..RowSource::default() }
}
