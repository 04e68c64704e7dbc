//! A loopback listener, and as much HTTP as a WebDriver server needs.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::Value;

/// Serves each connection on a thread of its own, until it is dropped.
pub(crate) struct Listener {
    pub address: SocketAddr,
    closed: Arc<AtomicBool>,
}

impl Listener {
    pub fn start(serve: impl Fn(TcpStream) -> io::Result<()> + Clone + Send + 'static) -> Listener {
        let socket = TcpListener::bind("127.0.0.1:0").expect("a loopback port is free");
        let listener = Listener { address: socket.local_addr().expect("it is bound"), closed: Arc::default() };
        let closed = listener.closed.clone();
        std::thread::spawn(move || {
            for stream in socket.incoming().flatten().take_while(|_| !closed.load(Ordering::SeqCst)) {
                let serve = serve.clone();
                std::thread::spawn(move || stream.set_nodelay(true).and_then(|()| serve(stream)));
            }
        });
        listener
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.closed.store(true, Ordering::SeqCst);
        let _ = TcpStream::connect(self.address);
    }
}

/// Answers requests until the client leaves. `answer` takes `METHOD path` and the body; `None` hangs up.
pub(crate) fn serve_http(
    stream: impl Read + Write,
    answer: impl Fn(&str, Value) -> Option<(u16, Value)>,
) -> io::Result<()> {
    let mut stream = BufReader::new(stream);
    loop {
        let head: Vec<String> =
            stream.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let Some((request, _version)) = head.first().and_then(|line| line.rsplit_once(' ')) else { return Ok(()) };
        let length =
            head.iter().find_map(|line| line.to_ascii_lowercase().strip_prefix("content-length: ")?.parse().ok());
        let mut body = vec![0; length.unwrap_or(0)];
        stream.read_exact(&mut body)?;
        let Some((status, reply)) = answer(request, serde_json::from_slice(&body).unwrap_or_default()) else {
            return Ok(());
        };
        let reply = reply.to_string();
        let head =
            format!("HTTP/1.1 {status} -\r\nContent-Type: application/json\r\nContent-Length: {}\r\n\r\n", reply.len());
        stream.get_mut().write_all((head + &reply).as_bytes())?;
    }
}
