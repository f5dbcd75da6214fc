//! Choosing a proxy from the environment.
//!
//! ureq's own choice ignores the scheme, goes direct when the address is mistyped, and does not apply
//! a bare `NO_PROXY` domain to its subdomains.

use ureq::Proxy;
use ureq::http::Uri;

use crate::ModelError;

/// A variable's name and value.
type Setting = (&'static str, String);

pub(super) struct Proxies {
    http: Option<Setting>,
    https: Option<Setting>,
    /// Lower-case hosts and domains, some with a port, or `*`.
    exempt: Vec<String>,
}

impl Proxies {
    pub fn from_variables(variable: &dyn Fn(&str) -> Option<String>) -> Self {
        let first =
            |names: &[&'static str]| names.iter().find_map(|&name| Some((name, variable(name)?)));
        let (_, exempt) = first(&["no_proxy", "NO_PROXY"]).unwrap_or_default();
        Self {
            http: first(&["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"]),
            https: first(&["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"]),
            exempt: exempt
                .split([',', ' '])
                .map(|entry| entry.trim_start_matches("*.").trim_start_matches('.').to_lowercase())
                .filter(|entry| !entry.is_empty())
                .collect(),
        }
    }

    pub fn choose(&self, url: &Uri) -> Result<Option<Proxy>, ModelError> {
        let setting = if url.scheme_str() == Some("https") { &self.https } else { &self.http };
        let Some((variable, address)) = setting.as_ref().filter(|_| !self.exempts(url)) else {
            return Ok(None);
        };
        let wanted = "an address such as http://HOST:PORT or socks5://HOST:PORT";
        Proxy::new(address).map(Some).map_err(|_| ModelError::Environment { variable, wanted })
    }

    fn exempts(&self, url: &Uri) -> bool {
        let host = url.host().unwrap_or_default().trim_matches(['[', ']']).to_lowercase();
        let with_port = format!("{host}:{}", super::request::port(url));
        let within = |name: &str, domain: &str| {
            name.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
        };
        self.exempt
            .iter()
            .any(|entry| entry == "*" || within(&host, entry) || within(&with_port, entry))
    }
}
