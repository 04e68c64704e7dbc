//! Just enough HTTP for an example that needs no dependencies.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;

const MAX_BYTES: u64 = 64 * 1024;

#[derive(Default)]
pub struct Request {
    pub method: String,
    pub path: String,
    pub cookies: String,
    /// The query and the form, still encoded.
    fields: String,
}

impl Request {
    /// A field of the query or the form, or nothing.
    pub fn field(&self, name: &str) -> String {
        let encoded = self.fields.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
        let encoded = encoded.unwrap_or_default().replace('+', " ");
        let mut pieces = encoded.split('%');
        let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
        for (hex, rest) in pieces.filter_map(|piece| piece.split_at_checked(2)) {
            bytes.extend(u8::from_str_radix(hex, 16));
            bytes.extend(rest.bytes());
        }
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

pub struct Response {
    pub status: u16,
    pub headers: Vec<String>,
    body: String,
}

impl Response {
    pub fn new(status: u16, media_type: &str, body: impl Into<String>) -> Self {
        Response { status, headers: vec![format!("Content-Type: {media_type}; charset=utf-8")], body: body.into() }
    }

    pub fn html(body: String) -> Self {
        Self::new(200, "text/html", body)
    }

    pub fn redirect(to: &str) -> Self {
        Response { status: 303, headers: vec![format!("Location: {to}")], body: String::new() }
    }
}

/// Reads one request, and writes its answer.
pub fn serve(stream: TcpStream, answer: impl Fn(&Request) -> Response) -> io::Result<()> {
    let mut input = BufReader::new((&stream).take(MAX_BYTES));
    let head = input.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect::<Vec<_>>();
    let Some((method, rest)) = head.first().and_then(|line| line.split_once(' ')) else { return Ok(()) };
    let target = rest.split(' ').next().unwrap_or_default();
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let header = |name: &str| {
        let mut pairs = head.iter().filter_map(|line| line.split_once(':'));
        pairs.find(|(key, _)| key.eq_ignore_ascii_case(name)).map_or("", |(_, value)| value.trim())
    };
    let mut fields = format!("{query}&");
    input.take(header("content-length").parse().unwrap_or(0)).read_to_string(&mut fields)?;

    let request = Request { method: method.into(), path: path.into(), cookies: header("cookie").into(), fields };
    let Response { status, headers, body } = answer(&request);
    println!("{method} {path} {status}");
    let (headers, length) = (headers.join("\r\n"), body.len());
    let reply =
        format!("HTTP/1.1 {status} \r\n{headers}\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n{body}");
    (&stream).write_all(reply.as_bytes())
}
