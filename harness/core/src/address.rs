//! Reads addresses as a browser does, and checks them against a list of domains.

pub use url::Url;
use url::{Host, Position};

/// Where an address leads.
#[derive(Debug, PartialEq)]
pub enum Address {
    /// Somewhere on the same site.
    Relative,
    /// To a server, by HTTP. The host is in its standard form: lower case, Punycode, and IP addresses in their usual notation.
    #[allow(missing_docs)]
    Server { host: String, port: u16 },
    /// To another scheme, in lower case.
    Scheme(String),
    /// An HTTP address whose host or port is malformed. No list of domains allows it.
    Invalid,
}

impl Address {
    /// Reads an address.
    pub fn parse(text: &str) -> Address {
        let url = match scheme(text) {
            Some(scheme) if scheme != "http" && scheme != "https" => return Address::Scheme(scheme),
            Some(_) => Url::parse(text).ok(),
            // `//host` and `\\host` name a server too. Only such an address leads to one host from any page.
            None => match ["http://a", "http://b"].map(|page| Url::parse(page).ok()?.join(text).ok()) {
                [Some(one), Some(other)] if one.host() != other.host() => return Address::Relative,
                [url, _] => url,
            },
        };
        match url.as_ref().and_then(|url| url.host_str().zip(url.port_or_known_default())) {
            Some((host, port)) => Address::Server { host: host.trim_end_matches('.').to_owned(), port },
            None => Address::Invalid,
        }
    }
}

/// The scheme in lower case, even if the rest is malformed. `None` for a relative address.
pub fn scheme(text: &str) -> Option<String> {
    Url::parse(&format!("{}://host", text.split_once(':')?.0)).ok().map(|url| url.scheme().to_owned())
}

/// Whether it has the form `scheme://…`, unlike a path, an app's name or `localhost:3000`.
pub fn is_url(text: &str) -> bool {
    scheme(text).is_some() && text.split_once(':').is_some_and(|(_, rest)| rest.starts_with("//"))
}

/// The URL, if it is a well-formed `http://` or `https://` one.
pub fn http_url(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| is_url(text) && matches!(url.scheme(), "http" | "https"))
}

/// What follows the host in a URL: its path, query and fragment.
pub fn after_host(text: &str) -> Option<String> {
    Url::parse(text).ok().filter(Url::has_authority).map(|url| url[Position::BeforePath..].to_owned())
}

/// Splits `host:port`, as in a list of domains or a `Host` header. What is not a port stays in the host.
pub fn split_port(authority: &str) -> (&str, Option<u16>) {
    match authority.rsplit_once(':').map(|(host, port)| (host, port.parse())) {
        Some((host, Ok(port))) => (host, Some(port)),
        _ => (authority, None),
    }
}

/// Whether a host is this machine. An IPv6 address may lack its brackets.
pub fn is_loopback(host: &str) -> bool {
    match Host::parse(host).or_else(|_| Host::parse(&format!("[{host}]"))) {
        Ok(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Ok(Host::Ipv4(address)) => address.is_loopback(),
        Ok(Host::Ipv6(address)) => address.is_loopback(),
        Err(_) => false,
    }
}

/// Whether an entry in a list of domains allows the host and port of an [`Address::Server`].
pub fn admits(entry: &str, host: &str, port: u16) -> bool {
    let (name, only_port) = split_port(entry);
    only_port.is_none_or(|only| only == port)
        && match name.strip_prefix('*') {
            Some(suffix) => host.ends_with(suffix),
            None if name == "loopback" => is_loopback(host),
            None => Host::parse(name).is_ok_and(|name| name.to_string() == host),
        }
}

impl crate::Domains {
    /// Whether a browser may load `url` as a page or a frame. Files on this machine are never allowed.
    pub fn allows(&self, url: &str) -> bool {
        match Address::parse(url) {
            Address::Relative => true,
            Address::Server { host, port } => self.allowed.iter().any(|entry| admits(entry, &host, port)),
            Address::Scheme(scheme) => matches!(scheme.as_str(), "about" | "blob" | "data"),
            Address::Invalid => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hosts_are_read_as_a_browser_reads_them() {
        let allowed = ["*.shop.test", "xn--bcher-kva.test", "127.0.0.1:81", "[0:0::1]"].map(String::from).to_vec();
        let domains = crate::Domains { allowed, navigation_only: false };
        let same =
            ["http://BÜCHER.test./", "http://0x7f.1:81", "http://[::1]", " h\tttps:\\\\%61.shop.test", "//a.shop.test"];
        for url in same.into_iter().chain(["/a?to=http://other.test", "a", "", "about:blank"]) {
            assert!(domains.allows(url), "{url}");
        }
        let malformed =
            ["http://other.test%2f.shop.test", "http://a b.shop.test", "http://other.test:1.shop.test", "//"];
        let elsewhere = ["//a", "/\\other.test", "http://a.shop.test@other.test", "http:other.test", "FILE://a b/c"];
        for url in malformed.into_iter().chain(elsewhere) {
            assert!(!domains.allows(url), "{url}");
        }
    }

    #[test]
    fn a_url_is_told_from_a_path_and_a_name() {
        assert!(["https://a.test", "com.shop+x://cart", "http://localhost:${PORT}"].into_iter().all(is_url));
        assert!(!["/in?next=https://a.test", "localhost:3000", "com.shop", r"C:\shop.exe"].into_iter().any(is_url));
        assert_eq!(after_host("http://a.test:1/b?c=/d#e").unwrap(), "/b?c=/d#e");
    }
}
