//! Restricts a browser context to a list of domains.
//!
//! The context gets a proxy that only the listed hosts bypass, and that proxy refuses everything. This happens in
//! the browser's network stack, so it also covers WebSockets, workers and prefetching, which no page event shows.

use uiproof_core::address::split_port;
use uiproof_core::{Code, Domains, Error, Result};
use uiproof_support::http::Server;

/// Starts the proxy. It gives `blocked` the address of each request, and closes the connection without an answer.
pub(super) fn start(blocked: impl Fn(String) + Send + Sync + 'static) -> Result<Server> {
    let started = Server::start(move |request, _| {
        blocked(request.target);
        Ok(())
    });
    started.map_err(|cause| {
        Error::new(Code::PolicyDenied, format!("the policy's domains cannot be enforced: {cause}"))
            .hint("allow listening on loopback")
    })
}

/// The hosts that bypass the proxy, in Chromium's notation.
pub(super) fn bypass_list(domains: &Domains) -> String {
    let rules = domains.allowed.iter().flat_map(|entry| match split_port(entry) {
        ("loopback", None) => ["localhost", "*.localhost", "127.0.0.0/8", "[::1]"].map(String::from).to_vec(),
        ("loopback", Some(port)) => {
            ["localhost", "*.localhost", "127.0.0.1", "[::1]"].map(|host| format!("{host}:{port}")).to_vec()
        }
        _ => vec![entry.clone()],
    });
    // Loopback bypasses any proxy unless the first rule says otherwise. Later rules win.
    ["<-loopback>".to_owned()].into_iter().chain(rules).collect::<Vec<_>>().join(";")
}
