//! Choosing a proxy from the environment.
//!
//! ureq's own choice ignores the scheme, goes direct when the address is mistyped, and does not apply
//! a bare `NO_PROXY` domain to its subdomains.

use riposte_os::proxy::is_exempt;
use ureq::Proxy;
use ureq::http::Uri;

use crate::ModelError;

/// A variable's name and value.
type Setting = (&'static str, String);

pub(super) struct Proxies {
    http: Option<Setting>,
    https: Option<Setting>,
    no_proxy: String,
}

impl Proxies {
    pub fn from_variables(variable: &dyn Fn(&str) -> Option<String>) -> Self {
        let first =
            |names: &[&'static str]| names.iter().find_map(|&name| Some((name, variable(name)?)));
        let (_, no_proxy) = first(&["no_proxy", "NO_PROXY"]).unwrap_or_default();
        Self {
            http: first(&["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"]),
            https: first(&["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"]),
            no_proxy,
        }
    }

    pub fn choose(&self, url: &Uri) -> Result<Option<Proxy>, ModelError> {
        let setting = if url.scheme_str() == Some("https") { &self.https } else { &self.http };
        let host = url.host().unwrap_or_default();
        let is_direct = is_exempt(&self.no_proxy, host, super::request::port(url));
        let Some((variable, address)) = setting.as_ref().filter(|_| !is_direct) else {
            return Ok(None);
        };
        let wanted = "an address such as http://HOST:PORT or socks5://HOST:PORT";
        Proxy::new(address).map(Some).map_err(|_| ModelError::Environment { variable, wanted })
    }
}
