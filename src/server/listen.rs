//! Starting and stopping.

use std::ffi::OsString;
use std::fs::File;
use std::net::TcpListener;

use actix_web::http::StatusCode;
use actix_web::middleware::{NormalizePath, from_fn};
use actix_web::web::{self, Data, JsonConfig, PathConfig, QueryConfig, ServiceConfig};
use actix_web::{App, HttpServer, ResponseError};

use super::reply::{Failure, Reply};
use super::session::GivenToken;
use super::upkeep::Upkeep;
use super::{AREAS, DEFAULT_PREFIX, Shared, gate, service, stalls, workbench};
use crate::error::{Context, Error, Result};
use crate::workspace::Workspace;

const MOST_JSON_BYTES: usize = 32 << 20;
/// For the requests under way when the server is told to stop.
const GRACE_SECONDS: u64 = 10;

pub struct ServerOptions {
    pub host: String,
    /// 0 takes any free one.
    pub port: u16,
    /// The names that the server answers to, besides `localhost` and addresses.
    pub allowed_hosts: Vec<String>,
    /// The administrator's. Without it, each start makes one.
    pub token: Option<String>,
    /// The `matchbook` binary, with any options of its own: each run is a process of it.
    pub worker: Vec<OsString>,
}

/// A server that has its port, so that clients can already connect.
pub struct Server {
    /// Where to sign in.
    pub link: String,
    shared: Data<Shared>,
    listener: TcpListener,
    _claim: File,
}

impl Server {
    pub fn bind(workspace: &Workspace, options: ServerOptions) -> Result<Server> {
        let ServerOptions { host, port, mut allowed_hosts, token, worker } = options;
        let (prefix, claim) = (api_prefix(workspace)?, workspace.claim()?);
        let listener = TcpListener::bind((host.as_str(), port)).context(format_args!("cannot listen on {host}:{port}"));
        let listener = listener.map_err(|error| error.hint("choose another with `--host` or `--port`"))?;
        let mut address = listener.local_addr()?;
        if address.ip().is_unspecified() {
            address.set_ip(std::net::Ipv4Addr::LOCALHOST.into());
        }
        let fragment = workspace.admit_administrator(token.as_deref())?.map(|token| format!("#token={token}"));
        workspace.open_queue(worker, format!("http://{address}"));
        allowed_hosts.push(host);
        let shared = Shared {
            workspace: workspace.clone(),
            prefix,
            allowed_hosts,
            // Browsers share cookies between the ports of a host, where several workspaces may be served.
            cookie_name: format!(
                "matchbook_{:.8}",
                blake3::hash(workspace.root().as_os_str().as_encoded_bytes()).to_hex()
            ),
            longest_silence: stalls::longest_silence(&workspace.catalog()?.config)?,
            given_token: token.as_deref().map(GivenToken::new),
            throttle: Default::default(),
            metrics: Default::default(),
            shutdown: Default::default(),
        };
        let link = format!("http://{address}/login{}", fragment.unwrap_or_default());
        Ok(Server { link, shared: Data::new(shared), listener, _claim: claim })
    }

    /// Serves until SIGTERM, Ctrl-C or `/shutdown`. Then it stops the runs and answers the requests under way.
    pub fn run(self, on_ready: impl FnOnce(&str)) -> Result<()> {
        let Server { link, shared, listener, _claim } = self;
        let (workspace, for_workers) = (shared.workspace.clone(), shared.clone());
        let _upkeep = Upkeep::start(&workspace)?;
        let app = move || {
            let app = App::new().app_data(for_workers.clone()).configure(|config| mount(config, &for_workers.prefix));
            app.wrap(from_fn(gate::gate)).wrap(NormalizePath::trim())
        };
        actix_web::rt::System::new().block_on(async move {
            #[cfg(unix)]
            let mut terminate = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
            #[cfg(not(unix))]
            let mut terminate = tokio::signal::windows::ctrl_close()?;
            let stop = async move {
                tokio::select! {
                    _ = terminate.recv() => {}
                    _ = tokio::signal::ctrl_c() => {}
                    _ = shared.shutdown.notified() => {}
                }
                shared.workspace.close_queue();
            };
            let server = HttpServer::new(app).tcp_nodelay(true).shutdown_timeout(GRACE_SECONDS).shutdown_signal(stop);
            // A client that closes its end has left, so its handler is dropped.
            let server = server.h1_allow_half_closed(false).listen(listener)?.run();
            on_ready(&link);
            server.await
        })?;
        workspace.wait_for_runs();
        Ok(())
    }
}

fn api_prefix(workspace: &Workspace) -> Result<String> {
    let declared = workspace.catalog()?.config.global::<String>(&["api", "prefix"])?;
    let prefix = format!("/{}", declared.as_deref().unwrap_or(DEFAULT_PREFIX).trim_matches('/'));
    match prefix.len() > 1 && prefix.chars().all(|letter| letter.is_ascii_alphanumeric() || "/-_.".contains(letter)) {
        true => Ok(prefix),
        false => Err(Error::new(format!("`global.api.prefix` is a path such as {DEFAULT_PREFIX}"))),
    }
}

fn mount(config: &mut ServiceConfig, prefix: &str) {
    async fn unknown() -> Reply {
        Err(Failure::new(StatusCode::NOT_FOUND, "no such route, or not with this method"))
    }
    fn unreadable(error: impl ResponseError) -> actix_web::Error {
        Failure::new(error.status_code(), error).into()
    }
    let api = AREAS.iter().fold(web::scope(prefix), |api, (_, routes, _)| api.configure(routes));
    config
        .app_data(
            JsonConfig::default()
                .limit(MOST_JSON_BYTES)
                .content_type_required(false)
                .error_handler(|error, _| unreadable(error)),
        )
        .app_data(QueryConfig::default().error_handler(|error, _| unreadable(error)))
        .app_data(PathConfig::default().error_handler(|error, _| unreadable(error)))
        .service((service::health, service::metrics))
        .service(api.default_service(web::to(unknown)))
        .default_service(web::to(workbench::serve));
}
