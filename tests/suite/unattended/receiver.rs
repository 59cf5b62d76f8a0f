//! A webhook on loopback.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::Value;

#[derive(Clone)]
pub struct Received {
    pub headers: BTreeMap<String, String>,
    pub body: Value,
    /// What it was answered.
    pub status: u16,
}

pub struct Receiver {
    pub address: String,
    received: Arc<Mutex<Vec<Received>>>,
}

impl Receiver {
    /// Answers with each of `refusals`, and from then on with 200.
    pub fn start(refusals: &[u16]) -> Receiver {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("http://{}/secret-path", listener.local_addr().unwrap());
        let receiver = Receiver { address, received: Arc::default() };
        let received = receiver.received.clone();
        let mut refusals: VecDeque<u16> = refusals.iter().copied().collect();
        std::thread::spawn(move || {
            for mut connection in listener.incoming().flatten() {
                let Some((headers, body)) = read_request(&connection) else { continue };
                let status = refusals.pop_front().unwrap_or(200);
                received.lock().unwrap().push(Received { headers, body, status });
                write!(connection, "HTTP/1.1 {status} -\r\ncontent-length: 0\r\nconnection: close\r\n\r\n").ok();
            }
        });
        receiver
    }

    pub fn received(&self) -> Vec<Received> {
        self.received.lock().unwrap().clone()
    }

    /// The notices that it accepted.
    pub fn notices(&self) -> Vec<Value> {
        self.received().into_iter().filter(|request| request.status == 200).map(|request| request.body).collect()
    }

    /// The same, without those that came again because their sender was killed.
    pub fn distinct_notices(&self) -> Vec<Value> {
        let mut keys = BTreeSet::new();
        let accepted = self.received().into_iter().filter(|request| request.status == 200);
        accepted.filter(|it| keys.insert(it.headers["idempotency-key"].clone())).map(|request| request.body).collect()
    }

    /// YAML that sends it every notice.
    pub fn subscription(&self) -> String {
        format!("global:\n  notices:\n    team: {{webhook: '{}', token: a-token}}\n", self.address)
    }
}

/// `None` if the sender was killed halfway.
fn read_request(connection: &TcpStream) -> Option<(BTreeMap<String, String>, Value)> {
    let mut reader = BufReader::new(connection);
    let lines = reader.by_ref().lines().skip(1).map_while(Result::ok);
    let header = |line: String| line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.to_owned()));
    let headers: BTreeMap<String, String> = lines.map_while(header).collect();
    let body = serde_json::from_reader(reader.take(headers.get("content-length")?.parse().ok()?)).ok()?;
    Some((headers, body))
}
