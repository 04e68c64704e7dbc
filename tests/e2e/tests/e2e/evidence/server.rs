//! A web server on loopback that counts whatever reaches it.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream, UdpSocket};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

pub struct Server {
    pub port: u16,
    /// A port for datagrams, which are counted too.
    pub udp_port: u16,
    udp: UdpSocket,
    contacts: Arc<AtomicUsize>,
    has_ended: Arc<AtomicBool>,
}

/// A whole response. `headers` are lines that end in CRLF.
pub fn response(status: u16, headers: &str, body: &str) -> String {
    format!("HTTP/1.1 {status} -\r\n{headers}Content-Length: {}\r\nConnection: close\r\n\r\n{body}", body.len())
}

pub const HTML: &str = "Content-Type: text/html; charset=utf-8\r\n";

impl Server {
    /// `answer` gives the response for a path.
    pub fn start(answer: impl Fn(&str) -> String + Send + Sync + 'static) -> Server {
        let (listener, udp) = (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
        udp.set_nonblocking(true).unwrap();
        let (port, udp_port) = (listener.local_addr().unwrap().port(), udp.local_addr().unwrap().port());
        let server = Server { port, udp_port, udp, contacts: Arc::default(), has_ended: Arc::default() };
        let (contacts, has_ended, answer) = (server.contacts.clone(), server.has_ended.clone(), Arc::new(answer));
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten().take_while(|_| !has_ended.load(SeqCst)) {
                contacts.fetch_add(1, SeqCst);
                let answer = answer.clone();
                std::thread::spawn(move || {
                    let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                    let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
                    if let Some(path) = head.first().and_then(|line| line.split(' ').nth(1)) {
                        _ = stream.write_all(answer(path).as_bytes());
                    }
                });
            }
        });
        server
    }

    /// How many connections and datagrams have come, with or without a request in them.
    pub fn contacts(&self) -> usize {
        while self.udp.recv(&mut [0; 2048]).is_ok() {
            self.contacts.fetch_add(1, SeqCst);
        }
        self.contacts.load(SeqCst)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.has_ended.store(true, SeqCst);
        _ = TcpStream::connect(("127.0.0.1", self.port));
    }
}
