//! Stands between matchbook and a server, to make the server seem to fail at a chosen moment.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread::spawn;

use url::Url;

/// Serves each connection with one to the server at `url`, and gives the URL to use instead.
fn listen(url: &str, serve: impl Fn(TcpStream, TcpStream) + Send + Sync + 'static) -> String {
    let (mut url, serve) = (Url::parse(url).unwrap(), Arc::new(serve));
    let (listener, server) = (TcpListener::bind("127.0.0.1:0").unwrap(), url.socket_addrs(|| None).unwrap()[0]);
    url.set_port(Some(listener.local_addr().unwrap().port())).unwrap();
    spawn(move || {
        for client in listener.incoming().flatten() {
            let serve = serve.clone();
            spawn(move || serve(client, TcpStream::connect(server).unwrap()));
        }
    });
    url.into()
}

/// Breaks a connection whenever `is_down`, given the number of bytes that the server has been sent.
pub fn unreliable(url: &str, is_down: impl FnMut(usize) -> bool + Send + 'static) -> String {
    let (sent, is_down) = (AtomicUsize::new(0), Mutex::new(is_down));
    listen(url, move |mut client, mut server| {
        let (mut replies, mut back) = (server.try_clone().unwrap(), client.try_clone().unwrap());
        spawn(move || std::io::copy(&mut replies, &mut back));
        let mut buffer = [0; 16 << 10];
        while let Ok(count @ 1..) = client.read(&mut buffer)
            && !is_down.lock().unwrap()(sent.fetch_add(count, SeqCst))
            && server.write_all(&buffer[..count]).is_ok()
        {}
        let _ = (client.shutdown(Shutdown::Both), server.shutdown(Shutdown::Both));
    })
}

/// Lets `tamper` see each HTTP request's head and change the status and body of its answer. Status 0 hangs up.
pub fn tampering(url: &str, tamper: impl FnMut(&str, &mut u16, &mut String) + Send + 'static) -> String {
    let tamper = Mutex::new(tamper);
    listen(url, move |client, server| {
        let (mut requests, mut replies) = (BufReader::new(&client), BufReader::new(&server));
        while let Some((head, body)) = message(&mut requests) {
            (&server).write_all(format!("{head}{body}").as_bytes()).unwrap();
            let (reply, mut body) = message(&mut replies).unwrap();
            let mut status = reply[9..12].parse().unwrap();
            tamper.lock().unwrap()(&head, &mut status, &mut body);
            let reply = format!("HTTP/1.1 {status} X\r\ncontent-length: {}\r\n\r\n{body}", body.len());
            if status == 0 || (&client).write_all(reply.as_bytes()).is_err() {
                return;
            }
        }
    })
}

fn message(input: &mut impl BufRead) -> Option<(String, String)> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        input.read_line(&mut head).ok().filter(|count| *count > 0)?;
    }
    let length = head.lines().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
    let mut body = String::new();
    input.take(length.unwrap_or(0)).read_to_string(&mut body).ok()?;
    Some((head, body))
}
