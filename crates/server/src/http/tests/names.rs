use std::net::IpAddr;

use fastrand::Rng;

use crate::tests::mangled;
use crate::{Host, Origin};

const PIECES: [&str; 14] =
    [":", ".", "@", "/", "[", "]", "%", "#", " ", "+", "80", "://", "localhost", ".other.example"];

fn host(text: &str) -> Host {
    text.parse().unwrap()
}

#[test]
fn only_a_name_with_an_optional_port_is_a_host() {
    for text in ["a", "A-b_c.example:80", "127.0.0.1:0", "[::1]", "[::ffff:127.0.0.1]:65535"] {
        assert!(text.parse::<Host>().is_ok(), "{text}");
    }
    for text in
        ["", ":80", "a:", "a:+1", "a:65536", "a:1:2", "::1", "[::1", "[a]", "a@b", "a..b", "a/"]
    {
        assert!(text.parse::<Host>().is_err(), "{text}");
    }
}

#[test]
fn an_origin_is_at_a_host_with_its_name_and_port() {
    for (origin, at, holds) in [
        ("http://localhost:9", "LocalHost:9", true),
        ("https://kitchen.example", "kitchen.example", true),
        ("https://kitchen.example", "kitchen.example:443", true),
        ("http://kitchen.example", "kitchen.example:443", false),
        ("http://localhost:3000", "localhost:9", false),
        ("http://localhost", "localhost:9", false),
        ("http://localhost:9", "127.0.0.1:9", false),
        ("ftp://localhost:9", "localhost:9", false),
    ] {
        assert_eq!(origin.parse::<Origin>().unwrap().is_at(&host(at)), holds, "{origin} {at}");
    }
}

#[test]
fn no_mangled_host_passes_for_a_known_one() {
    let (mut rng, known, mut passed) = (Rng::with_seed(3), [host("kitchen.example")], 0);
    for _ in 0..50_000 {
        let sound = rng.choice(["localhost:80", "127.0.0.1:80", "[::1]:80", "kitchen.example"]);
        let text =
            String::from_utf8_lossy(&mangled(&mut rng, sound.unwrap(), &PIECES)).into_owned();
        let Some(ours) = text.parse::<Host>().ok().filter(|host| host.is_among(&known)) else {
            continue;
        };
        // As another parser reads it.
        let authority: axum::http::uri::Authority = text.parse().expect(&text);
        let name = authority.host().to_lowercase();
        let address = name.trim_matches(['[', ']']).parse::<IpAddr>().ok();
        assert!(address.is_some() || ["localhost", "kitchen.example"].contains(&&*name), "{text}");
        let is_here =
            address.map_or(name == "localhost", |ip| ip.is_loopback() || ip.is_unspecified());
        assert_eq!(ours.is_loopback(), is_here, "{text}");
        passed += 1;
    }
    assert!(passed > 500, "{passed}");
}

#[test]
fn no_mangled_origin_passes_for_the_page() {
    let (mut rng, here, mut passed) = (Rng::with_seed(4), host("localhost:8080"), 0);
    for _ in 0..50_000 {
        let bytes = mangled(&mut rng, "http://localhost:8080", &PIECES);
        let text = String::from_utf8_lossy(&bytes).to_lowercase();
        if text.parse::<Origin>().is_ok_and(|origin| origin.is_at(&here)) {
            let (site, port) = text.rsplit_once(':').unwrap();
            assert!(["http://localhost", "https://localhost"].contains(&site), "{text}");
            assert_eq!(port.trim_start_matches('0'), "8080");
            passed += 1;
        }
    }
    assert!(passed > 100, "{passed}");
}
