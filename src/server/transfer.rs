//! Files in and out. They go through the disk, never whole through memory.

use std::io::Write;

use actix_multipart::{Field, Multipart};
use actix_web::body::SizedStream;
use actix_web::http::StatusCode;
use actix_web::http::header::{Charset, ContentDisposition, DispositionParam, DispositionType, ExtendedValue};
use actix_web::web::{Json, Path, Query};
use actix_web::{HttpResponse, delete, get, post, put};
use futures_util::TryStreamExt;
use serde::{Deserialize, Serialize};
use tokio::io::AsyncReadExt;
use utoipa::{IntoParams, ToSchema};

use super::caller::Caller;
use super::projects::NewName;
use super::reply::{Done, Failure, Reply, blocking};
use crate::error::{Context, Error, ErrorKind, Result};
use crate::format::Layout;
use crate::table::Stream;
use crate::workspace::Member;
use crate::workspace::paging::rows::{DownloadFormat, RowSource};
use crate::workspace::uploads::{LooseFile, Upload};

routes![list_uploads, upload_files, describe_upload, move_upload, rename_upload, delete_upload];

const CHUNK_BYTES: usize = 1 << 20;

/// A multipart form.
#[derive(ToSchema)]
pub struct FileForm {
    #[schema(value_type = String, format = Binary)]
    #[expect(dead_code, reason = "it only describes the form")]
    file: (),
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct UploadOptions {
    /// Replaces a file of the same name, where the answer would be 409.
    overwrite: Option<bool>,
    /// Whose file it is. By default, the only project that the caller edits, or `conf` for an editor of all.
    project: Option<String>,
}

#[derive(Deserialize, ToSchema)]
struct Destination {
    project: String,
    /// Replaces that project's file of the same name, where the answer would be 409.
    overwrite: Option<bool>,
}

#[derive(Serialize, ToSchema)]
struct Uploaded {
    files: Vec<Upload>,
}

/// The names of the uploaded files.
#[utoipa::path(responses((status = 200, body = Vec<String>)))]
#[get("/upload")]
async fn list_uploads(caller: Caller) -> Reply {
    caller.json(|member| Ok(member.uploads()?.into_iter().map(|upload| upload.name).collect::<Vec<_>>())).await
}

/// Stores each file of the form. A file appears whole or not at all.
#[utoipa::path(
    params(UploadOptions),
    request_body(content = FileForm, content_type = "multipart/form-data"),
    responses((status = 200, body = Uploaded)),
)]
#[post("/upload")]
async fn upload_files(caller: Caller, options: Query<UploadOptions>, mut form: Multipart) -> Reply {
    let overwrite = options.overwrite == Some(true);
    let mut files = Vec::new();
    while let Some((name, field)) = next_file(&mut form).await? {
        let project = options.project.clone();
        let incoming = caller.work(move |member| member.start_upload(project.as_deref(), &name, overwrite)).await?;
        let incoming = pump(&caller, field, incoming).await?;
        files.push(caller.work(|member| member.finish_upload(incoming)).await?);
    }
    if files.is_empty() { Err(no_file()) } else { Ok(HttpResponse::Ok().json(Uploaded { files })) }
}

/// How an uploaded file is read by default.
#[utoipa::path(responses((status = 200, body = Layout)))]
#[get("/upload/{file}")]
async fn describe_upload(caller: Caller, file: Path<String>) -> Reply {
    let source = RowSource { upload: Some(file.into_inner()), ..RowSource::default() };
    caller.json(move |member| member.source(&source)?.layout()).await
}

/// Moves an uploaded file that no dataset reads to another project.
#[utoipa::path(responses((status = 200, body = Upload)))]
#[put("/upload/{file}")]
async fn move_upload(caller: Caller, file: Path<String>, to: Json<Destination>) -> Reply {
    caller.json(move |member| member.move_upload(&file, &to.project, to.overwrite == Some(true))).await
}

/// Renames an uploaded file within its folder, and in the datasets that name it.
#[utoipa::path(responses((status = 200, body = Upload)))]
#[put("/upload/{file}/name")]
async fn rename_upload(caller: Caller, file: Path<String>, body: Json<NewName>) -> Reply {
    caller.json(move |member| member.rename_upload(&file, &body.name)).await
}

/// Deletes an uploaded file.
#[utoipa::path(responses((status = 200, body = Done)))]
#[delete("/upload/{file}")]
async fn delete_upload(caller: Caller, file: Path<String>) -> Reply {
    caller.act(move |member| member.delete_upload(&file)).await
}

/// The form's first file, kept only while it is in use. Check the caller's role first.
pub async fn receive(caller: &Caller, mut form: Multipart) -> Reply<LooseFile> {
    let (name, field) = next_file(&mut form).await?.ok_or_else(no_file)?;
    let file = caller.work(|member| member.workspace.home().scratch_file()).await?;
    Ok(LooseFile { name, file: pump(caller, field, file).await? })
}

async fn next_file(form: &mut Multipart) -> Reply<Option<(String, Field)>> {
    while let Some(field) = form.try_next().await.map_err(broken_form)? {
        if let Some(name) = field.content_disposition().and_then(ContentDisposition::get_filename) {
            return Ok(Some((name.to_owned(), field)));
        }
    }
    Ok(None)
}

async fn pump<W: Write + Send + 'static>(caller: &Caller, mut field: Field, mut file: W) -> Reply<W> {
    let most = caller.work(|member| member.workspace.most_upload_bytes()).await?;
    let (mut total, mut ended) = (0, false);
    while !ended {
        let mut chunk = Vec::new();
        while chunk.len() < CHUNK_BYTES && !ended {
            let bytes = field.try_next().await.map_err(broken_form)?;
            ended = bytes.is_none();
            chunk.extend_from_slice(&bytes.unwrap_or_default());
        }
        total += chunk.len() as u64;
        if total > most {
            let refusal = Error::of(ErrorKind::TooLarge, format!("the file is larger than the limit of {most} bytes"));
            return Err(refusal.hint("`global.upload.max_bytes` sets the limit").into());
        }
        file =
            blocking(Box::new(move || file.write_all(&chunk).map(|()| file).context("cannot store the file"))).await?;
    }
    Ok(file)
}

fn broken_form(error: actix_multipart::MultipartError) -> Failure {
    Failure::new(StatusCode::BAD_REQUEST, format!("the file did not arrive whole, and was not kept: {error}"))
}

fn no_file() -> Failure {
    Failure::new(StatusCode::BAD_REQUEST, "the form holds no file; with curl, write `-F file=@clients.csv`")
}

/// Replies with `rows` as a file to save. It is written whole first, so a failure is never a short file.
pub async fn download(
    caller: &Caller,
    stem: &str,
    format: DownloadFormat,
    rows: impl FnOnce(&Member) -> Result<Stream> + Send + 'static,
) -> Reply {
    let stem = stem.to_owned();
    attachment(caller.work(move |member| member.workspace.export(rows(member)?, &stem, format)).await?)
}

/// Replies with a file to save. A browser never shows it as a page.
pub fn attachment(LooseFile { name, file }: LooseFile) -> Reply {
    let size = file.metadata().map_err(Error::from)?.len();
    let chunks = futures_util::stream::try_unfold(tokio::fs::File::from_std(file), async |mut file| {
        let mut chunk = bytes::BytesMut::with_capacity(CHUNK_BYTES);
        std::io::Result::Ok((file.read_buf(&mut chunk).await? > 0).then(|| (chunk.freeze(), file)))
    });
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || " .-_+".contains(letter);
    let plain = deunicode::deunicode(&name).replace(|letter| !is_plain(letter), "_");
    let exact =
        ExtendedValue { charset: Charset::Ext("UTF-8".to_owned()), language_tag: None, value: name.into_bytes() };
    let parameters = vec![DispositionParam::Filename(plain), DispositionParam::FilenameExt(exact)];
    let mut reply = HttpResponse::Ok();
    reply.insert_header(ContentDisposition { disposition: DispositionType::Attachment, parameters });
    Ok(reply.content_type("application/octet-stream").body(SizedStream::new(size, chunks)))
}
