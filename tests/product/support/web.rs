//! A web server on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

pub struct Web {
    pub url: String,
    /// Each request, in lower case.
    pub asked: Arc<Mutex<Vec<String>>>,
}

impl Web {
    /// A route is a path (after its method, unless that is GET), the status with any header lines after it, and the body. Any other path gets no answer.
    pub fn start(routes: &[(&str, &str, &str)]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let web = Self { url: format!("http://{}", listener.local_addr().unwrap()), asked: Arc::default() };
        let reply = |&(path, head, body): &(&str, &str, &str)| {
            (
                if path.starts_with('/') { format!("GET {path} ") } else { format!("{path} ") },
                format!(
                    "HTTP/1.1 {head}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{body}",
                    body.len()
                ),
            )
        };
        let (routes, asked): (Vec<_>, _) = (routes.iter().map(reply).collect(), web.asked.clone());
        std::thread::spawn(move || {
            let mut hanging = Vec::new();
            for mut stream in listener.incoming().flatten() {
                let mut input = BufReader::new(&stream);
                let head: Vec<String> =
                    (&mut input).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
                let head = head.join("\n");
                let length = head
                    .to_lowercase()
                    .lines()
                    .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
                let mut body = String::new();
                _ = input.take(length.unwrap_or(0)).read_to_string(&mut body);
                asked.lock().unwrap().push(format!("{head}\n{body}").to_lowercase());
                match routes.iter().find(|(start, _)| head.starts_with(start)) {
                    Some((_, reply)) => _ = stream.write_all(reply.as_bytes()),
                    None => hanging.push(stream),
                }
            }
        });
        web
    }
}

/// A port that was free a moment ago.
pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}
