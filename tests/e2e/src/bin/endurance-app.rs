//! A web app whose every task ends badly, slowly enough for a fault to land in it.
//!
//! It notes each step of a task in the file `steps`, and holds the last one back until the file `injected` exists.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::time::Duration;

fn note_step() -> io::Result<()> {
    File::options().create(true).append(true).open("steps")?.write_all(b"step\n")
}

fn await_fault() {
    while !Path::new("injected").exists() {
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn serve(mut client: &TcpStream) -> io::Result<()> {
    let mut request = BufReader::new(client);
    let head: Vec<String> = (&mut request).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("Content-Length: ")?.parse::<u64>().ok());
    match head.first().and_then(|line| line.split(' ').nth(1)) {
        Some("/step") => note_step()?,
        Some("/last") => await_fault(),
        Some("/upload") => {
            let mut body = request.take(length.unwrap_or_default());
            io::copy(&mut (&mut body).take(1 << 10), &mut io::sink())?;
            note_step()?;
            await_fault();
            io::copy(&mut body, &mut io::sink())?;
        }
        _ => {}
    }
    let page = include_str!("endurance-app.html");
    let head = "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nCache-Control: no-store\r\nConnection: close";
    client.write_all(format!("{head}\r\nContent-Length: {}\r\n\r\n{page}", page.len()).as_bytes())
}

fn main() -> io::Result<()> {
    let port = std::env::args().nth(1).expect("a port");
    for client in TcpListener::bind(format!("127.0.0.1:{port}"))?.incoming().flatten() {
        std::thread::spawn(move || serve(&client));
    }
    Ok(())
}
