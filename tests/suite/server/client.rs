//! A server on a free port, and clients of it.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};
use ureq::http::{HeaderMap, Request};

use crate::support::Sandbox;

pub const PREFIX: &str = "/matchID/api/v0";

/// Dropping it kills the server, as a power cut would.
pub struct Served {
    pub process: Child,
    /// `http://127.0.0.1:PORT`.
    pub origin: String,
    /// That of the sign-in link.
    pub token: String,
}

#[derive(Clone)]
pub struct Client {
    agent: ureq::Agent,
    /// What paths are relative to.
    pub base: String,
    headers: Vec<(String, String)>,
}

pub struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Served {
    pub fn start(sandbox: &Sandbox) -> Served {
        Served::from(&mut Served::command(sandbox))
    }

    /// Its standard error goes to `server.log` in the sandbox.
    pub fn command(sandbox: &Sandbox) -> Command {
        let log = std::fs::File::options().create(true).append(true).open(sandbox.path("server.log")).unwrap();
        let mut command = sandbox.command(&["serve", "--host", "127.0.0.1", "--port", "0"]);
        command.stderr(log);
        command
    }

    pub fn from(command: &mut Command) -> Served {
        let mut process = command.stdout(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(process.stdout.take().unwrap()).lines().next().expect("the server did not start");
        let link = line.unwrap().rsplit(' ').next().unwrap().to_owned();
        let (origin, fragment) = link.split_once("/login").unwrap();
        Served { process, origin: origin.to_owned(), token: fragment.trim_start_matches("#token=").to_owned() }
    }

    pub fn nobody(&self) -> Client {
        let config = ureq::Agent::config_builder().http_status_as_error(false).max_redirects(0).proxy(None);
        let agent = config.timeout_global(Some(Duration::from_secs(300))).build().new_agent();
        Client { agent, base: format!("{}{PREFIX}", self.origin), headers: Vec::new() }
    }

    pub fn bearer(&self, token: &str) -> Client {
        self.nobody().with("authorization", &format!("Bearer {token}"))
    }

    pub fn admin(&self) -> Client {
        self.bearer(&self.token)
    }

    /// A new account, with a role in each of those projects.
    pub fn user(&self, sandbox: &Sandbox, name: &str, roles: &[(&str, &str)]) -> Client {
        let roles: Value = roles.iter().copied().collect();
        self.admin().put(&format!("/users/{}", encoded(name)), json!({"roles": roles})).ok();
        self.bearer(sandbox.succeeds(&["user", "token", name]).stdout.trim())
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

impl Client {
    pub fn with(&self, header: &str, value: &str) -> Client {
        let mut client = self.clone();
        client.headers.push((header.to_owned(), value.to_owned()));
        client
    }

    /// Fails only if the connection does.
    pub fn try_send(&self, method: &str, path: &str, kind: &str, body: &[u8]) -> Result<Response, ureq::Error> {
        let request = Request::builder().method(method).uri(format!("{}{path}", self.base));
        let request = self.headers.iter().fold(request, |request, (name, value)| request.header(name, value));
        let (head, mut body) = match method {
            "GET" | "DELETE" => self.agent.run(request.body(())?),
            _ => self.agent.run(request.header("content-type", kind).body(body)?),
        }?
        .into_parts();
        let body = body.with_config().limit(u64::MAX).read_to_vec()?;
        Ok(Response { status: head.status.as_u16(), headers: head.headers, body })
    }

    pub fn try_json(&self, method: &str, path: &str, body: &Value) -> Result<Response, ureq::Error> {
        self.try_send(method, path, "application/json", body.to_string().as_bytes())
    }

    pub fn try_file(&self, path: &str, name: &str, content: &[u8]) -> Result<Response, ureq::Error> {
        let head = format!("--=cut=\r\ncontent-disposition: form-data; name=\"file\"; filename=\"{name}\"\r\n\r\n");
        let form = [head.as_bytes(), content, b"\r\n--=cut=--\r\n"].concat();
        self.try_send("POST", path, "multipart/form-data; boundary=\"=cut=\"", &form)
    }

    pub fn get(&self, path: &str) -> Response {
        self.try_json("GET", path, &Value::Null).unwrap()
    }

    pub fn delete(&self, path: &str) -> Response {
        self.try_json("DELETE", path, &Value::Null).unwrap()
    }

    pub fn post(&self, path: &str, body: Value) -> Response {
        self.try_json("POST", path, &body).unwrap()
    }

    pub fn put(&self, path: &str, body: Value) -> Response {
        self.try_json("PUT", path, &body).unwrap()
    }

    pub fn post_file(&self, path: &str, name: &str, content: impl AsRef<[u8]>) -> Response {
        self.try_file(path, name, content.as_ref()).unwrap()
    }

    pub fn upload(&self, name: &str, content: impl AsRef<[u8]>) -> Response {
        self.post_file("/upload", name, content)
    }

    /// Saves `PROJECT/FILE`, whatever its version.
    pub fn save(&self, file: &str, yaml: &str) -> Response {
        self.post(&format!("/conf/{file}"), json!({"yaml": yaml}))
    }

    /// Queues a run, and gives its id.
    #[track_caller]
    pub fn start(&self, recipe: &str) -> String {
        self.put(&format!("/recipes/{}/run", encoded(recipe)), Value::Null).ok()["id"].as_str().unwrap().to_owned()
    }

    /// A run's details, once it has ended.
    #[track_caller]
    pub fn wait_for(&self, id: &str) -> Value {
        let has_ended = |details: &Value| !["queued", "running"].contains(&details["run"]["status"].as_str().unwrap());
        eventually(|| Some(self.get(&format!("/runs/{id}")).ok()).filter(has_ended))
    }

    /// Runs a recipe, which must succeed, and gives its details.
    #[track_caller]
    pub fn run(&self, recipe: &str) -> Value {
        let details = self.wait_for(&self.start(recipe));
        assert_eq!(details["run"]["status"], "done", "{details:#}");
        details
    }
}

impl Response {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    /// The JSON of a success.
    #[track_caller]
    pub fn ok(&self) -> Value {
        assert_eq!(self.status, 200, "{}", self.text());
        serde_json::from_slice(&self.body).unwrap()
    }

    /// Expects that status, with `words` in the body.
    #[track_caller]
    pub fn refused(&self, status: u16, words: &str) {
        assert!(self.status == status && self.text().contains(words), "{} {}", self.status, self.text());
    }
}

/// A name as one segment of a path, or one value of a query.
pub fn encoded(name: &str) -> String {
    url::form_urlencoded::byte_serialize(name.as_bytes()).collect::<String>().replace('+', "%20")
}

#[track_caller]
pub fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    for _ in 0..30_000 {
        match attempt() {
            Some(outcome) => return outcome,
            None => std::thread::sleep(Duration::from_millis(10)),
        }
    }
    panic!("it never happened");
}
