//! The `NO_PROXY` convention.

use std::net::IpAddr;

use ipnet::IpNet;

/// Whether `no_proxy` exempts a server. It lists `*`, addresses, ranges such as `10.0.0.0/8`, and
/// domains, which cover their subdomains and may have a port.
pub fn is_exempt(no_proxy: &str, host: &str, port: u16) -> bool {
    let host = host.trim_matches(['[', ']']).to_lowercase();
    let with_port = format!("{host}:{port}");
    no_proxy.to_lowercase().split([',', ' ']).any(|entry| {
        if let (Ok(range), Ok(address)) = (entry.parse::<IpNet>(), host.parse::<IpAddr>()) {
            return range.contains(&address.to_canonical());
        }
        let domain = entry.trim_start_matches("*.").trim_start_matches('.');
        let within = |name: &str| {
            name.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
        };
        domain == "*" || !domain.is_empty() && (within(&host) || within(&with_port))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_covers_its_addresses_and_no_others() {
        let exempt = |host| is_exempt("192.0.2.128/25, 2001:DB8::/48,198.51.100.0/99", host, 443);
        for host in ["192.0.2.128", "192.0.2.255", "[2001:db8::7]", "[::ffff:192.0.2.200]"] {
            assert!(exempt(host), "{host}");
        }
        for host in ["192.0.2.127", "[2001:db8:1::7]", "198.51.100.1", "192.0.2.200.test"] {
            assert!(!exempt(host), "{host}");
        }
    }
}
