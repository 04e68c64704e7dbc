//! `uiproof serve`: the commands over HTTP, for callers that are not trusted with this machine.

use std::net::{SocketAddr, TcpListener};
use std::process::ExitCode;

use uiproof_core::{Code, Error, Result};

use crate::agent::{Access, Sessions};
use crate::daemon::DaemonFolder;
use crate::http::{Server, fresh_token, unavailable, write_private};
use crate::terminal::{current_folder, print};

const MIN_TOKEN_LENGTH: usize = 24;

/// Serve this project's sessions over HTTP, behind a bearer token
///
/// The token is UIPROOF_TOKEN, or else a fresh one in a file whose path is printed.
#[derive(clap::Args)]
pub struct Args {
    /// Where to listen; port 0 takes a free one
    #[arg(long, value_name = "ADDRESS:PORT", default_value = "127.0.0.1:7411")]
    listen: SocketAddr,
    /// A DNS name by which callers reach this server
    #[arg(long, value_name = "NAME")]
    host: Vec<String>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let sessions = Sessions::new(Access::Evidence, current_folder()?);
    // A config that cannot be used is reported now, and not to the first caller.
    sessions.evidence()?;
    let given = std::env::var("UIPROOF_TOKEN").ok().map(|token| token.trim().to_owned()).filter(|t| !t.is_empty());
    if given
        .as_ref()
        .is_some_and(|token| token.len() < MIN_TOKEN_LENGTH || !token.bytes().all(|b| b.is_ascii_graphic()))
    {
        return Err(Error::new(Code::InvalidArgs, "UIPROOF_TOKEN is too short, or not plain ASCII")
            .hint(format!("use at least {MIN_TOKEN_LENGTH} random characters, or unset it to get a fresh token")));
    }
    let failed = |cause| unavailable(&format!("listen on {}", args.listen), cause).hint("choose another with --listen");
    let listener = TcpListener::bind(args.listen).map_err(failed)?;
    let address = listener.local_addr().map_err(failed)?;
    let home = DaemonFolder::find()?;
    let file = home.file(&format!("serve-{}.token", address.port()));
    let token = given.clone().map_or_else(fresh_token, Ok)?;
    if given.is_none() {
        write_private(&file, &token)?;
    }
    print(format!("listening on http://{address}"));
    print(given.map_or(format!("token in {}", file.display()), |_| "token from UIPROOF_TOKEN".to_owned()));
    if !address.ip().is_loopback() {
        eprintln!("warning: plain HTTP shows the token to the network; put a TLS proxy or a tunnel in front");
    }
    let sessions = sessions.numbering_in(home.file(&format!("frames-{}", args.listen.port())));
    let served = Server { sessions, token, public_names: Some(args.host) }.run(listener, |_| true);
    _ = std::fs::remove_file(file);
    served.map(|()| ExitCode::SUCCESS)
}
