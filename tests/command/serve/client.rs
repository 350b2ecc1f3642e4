//! Enough of HTTP/1.1 to ask well, and badly.

use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::time::Duration;

use serde_json::Value;

pub struct Connection(BufReader<TcpStream>);

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    headers: Vec<String>,
    pub body: Vec<u8>,
    /// Whether the body has come to its proper end.
    pub is_whole: bool,
}

impl Connection {
    pub fn new(address: &str) -> Connection {
        let (stream, patience) =
            (TcpStream::connect(address).unwrap(), Some(Duration::from_secs(120)));
        stream.set_nodelay(true).unwrap();
        stream.set_read_timeout(patience).and(stream.set_write_timeout(patience)).unwrap();
        Connection(BufReader::new(stream))
    }

    /// Sends all of a request before it reads anything, as most clients do.
    pub fn ask(
        &mut self,
        method: &str,
        path: &str,
        headers: &[&str],
        body: impl AsRef<[u8]>,
    ) -> Reply {
        let length = format!("Content-Length: {}", body.as_ref().len());
        self.begin(method, path, &[headers, &[&length]].concat()).send(body).reply()
    }

    pub fn begin(&mut self, method: &str, path: &str, headers: &[&str]) -> &mut Connection {
        let host = (!headers.iter().any(|it| it.starts_with("Host:"))).then_some("Host: localhost");
        let headers = Vec::from_iter(host.iter().chain(headers).copied()).join("\r\n");
        self.send(format!("{method} {path} HTTP/1.1\r\n{headers}\r\n\r\n"))
    }

    pub fn send(&mut self, bytes: impl AsRef<[u8]>) -> &mut Connection {
        self.0.get_mut().write_all(bytes.as_ref()).unwrap();
        self
    }

    pub fn send_chunk(&mut self, text: &str) -> &mut Connection {
        self.send(format!("{:x}\r\n{text}\r\n", text.len()))
    }

    pub fn stop_sending(&mut self) -> &mut Connection {
        self.0.get_ref().shutdown(Shutdown::Write).unwrap();
        self
    }

    /// The status and the headers of a reply.
    pub fn head(&mut self) -> Reply {
        let status = self.line().split(' ').nth(1).expect("there is no reply").parse().unwrap();
        let headers =
            std::iter::repeat_with(|| self.line()).take_while(|it| !it.is_empty()).collect();
        Reply { status, headers, body: Vec::new(), is_whole: false }
    }

    /// The next chunk, which is empty at the end. There is none if the reply is broken off.
    pub fn chunk(&mut self) -> Option<Vec<u8>> {
        let mut chunk = vec![0; usize::from_str_radix(&self.line(), 16).ok()?];
        self.0.read_exact(&mut chunk).ok()?;
        self.line();
        Some(chunk)
    }

    pub fn reply(&mut self) -> Reply {
        let mut reply = self.head();
        if let Some(length) = reply.header("content-length") {
            reply.body = vec![0; length.parse().unwrap()];
            reply.is_whole = self.0.read_exact(&mut reply.body).is_ok();
            return reply;
        }
        while !reply.is_whole
            && let Some(chunk) = self.chunk()
        {
            reply.is_whole = chunk.is_empty();
            reply.body.extend(chunk);
        }
        reply
    }

    /// Waits until the server closes it.
    pub fn is_closed(&mut self) -> bool {
        let failure = self.0.read_to_end(&mut Vec::new()).err();
        failure.is_none_or(|failure| failure.kind() == ErrorKind::ConnectionReset)
    }

    fn line(&mut self) -> String {
        let mut line = String::new();
        self.0.read_line(&mut line).unwrap();
        line.trim_end().to_owned()
    }
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find_map(|header| header.strip_prefix(name)?.strip_prefix(": "))
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    #[track_caller]
    pub fn json(&self, status: u16) -> Value {
        assert_eq!((self.status, self.is_whole), (status, true), "{}", self.text());
        serde_json::from_slice(&self.body).unwrap()
    }

    /// The lines of a whole batch.
    #[track_caller]
    pub fn lines(&self) -> Vec<Value> {
        assert_eq!((self.status, self.is_whole), (200, true), "{}", self.text());
        self.text().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    #[track_caller]
    pub fn refuses(&self, status: u16, phrase: &str) {
        let error = &self.json(status)["error"];
        assert!(error["message"].as_str().unwrap().contains(phrase), "{error}");
    }
}
