//! The `Host` and `Origin` headers. Both are read strictly, and what cannot be read is refused.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::str::FromStr;

#[derive(Clone, Debug, PartialEq, Eq)]
enum Name {
    Address(IpAddr),
    /// In lower case.
    Domain(String),
}

/// `NAME` or `NAME:PORT`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Host {
    name: Name,
    port: Option<u16>,
}

impl FromStr for Host {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::parse(text).ok_or("write each as a bare name, such as \"kitchen.example\"")
    }
}

impl Host {
    fn parse(text: &str) -> Option<Self> {
        let (name, port) = match text.rsplit_once(':').filter(|_| !text.ends_with(']')) {
            Some((name, port)) if port.bytes().all(|byte| byte.is_ascii_digit()) => {
                (name, Some(port.parse().ok()?))
            }
            _ => (text, None),
        };
        let is_label = |label: &str| {
            !label.is_empty()
                && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
        };
        let name = match (name.strip_prefix('['), name.parse::<Ipv4Addr>()) {
            (Some(rest), _) => {
                Name::Address(rest.strip_suffix(']')?.parse::<Ipv6Addr>().ok()?.into())
            }
            (None, Ok(address)) => Name::Address(address.into()),
            _ if name.len() <= 253 && name.split('.').all(is_label) => {
                Name::Domain(name.to_ascii_lowercase())
            }
            _ => return None,
        };
        Some(Self { name, port })
    }

    /// Whether the caller meant its own machine.
    pub(super) fn is_loopback(&self) -> bool {
        match &self.name {
            Name::Address(address) => {
                address.to_canonical().is_loopback() || address.is_unspecified()
            }
            Name::Domain(domain) => domain == "localhost",
        }
    }

    /// Whether no stranger can have pointed this name here, as DNS rebinding needs. The port says
    /// nothing of that, and tunnels change it.
    pub(super) fn is_among(&self, known: &[Self]) -> bool {
        matches!(self.name, Name::Address(_))
            || self.is_loopback()
            || known.iter().any(|host| host.name == self.name)
    }
}

/// `SCHEME://NAME` or `SCHEME://NAME:PORT`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    scheme: String,
    /// With the scheme's usual port filled in.
    host: Host,
}

impl FromStr for Origin {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::parse(text).ok_or("write each with no path, such as \"https://app.example:8443\"")
    }
}

impl Origin {
    fn parse(text: &str) -> Option<Self> {
        let (scheme, host) = text.split_once("://")?;
        let is_scheme = scheme.starts_with(|c: char| c.is_ascii_alphabetic())
            && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte));
        is_scheme.then_some(Self::of(&scheme.to_ascii_lowercase(), &Host::parse(host)?))
    }

    fn of(scheme: &str, host: &Host) -> Self {
        let usual = match scheme {
            "http" => Some(80),
            "https" => Some(443),
            _ => None,
        };
        Self { scheme: scheme.into(), host: Host { port: host.port.or(usual), ..host.clone() } }
    }

    /// Whether it is a page from `host` itself, which a proxy may serve with TLS.
    pub(super) fn is_at(&self, host: &Host) -> bool {
        ["http", "https"].iter().any(|scheme| *self == Self::of(scheme, host))
    }
}
