"""Python's zeroconf, which Home Assistant uses, finds the daemon.

This file runs itself in a network namespace, so that no real network hears the announcement.
"""

import os
import queue
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import Daemon
from zeroconf import ServiceBrowser, ServiceStateChange, Zeroconf

SERVICE_TYPE = "_wyoming._tcp.local."
ADDRESS = "192.0.2.1"
NETWORK = [
    "link set lo up",
    "link add near type veth peer name far",
    f"address add {ADDRESS}/24 dev near",
    "link set near up",
    "link set far up",
]
NAMESPACE = ["unshare", "--net", "--map-root-user"]


@pytest.mark.skipif(sys.platform != "linux", reason="network namespaces are Linux's")
def test_it_is_announced_only_beyond_loopback_and_until_it_stops(tmp_path_factory):
    if subprocess.run([*NAMESPACE, "true"]).returncode != 0:
        pytest.skip("this user may not make a network namespace")
    folder = tmp_path_factory.mktemp("mdns")
    subprocess.run([*NAMESPACE, sys.executable, __file__, folder, network()], check=True)


def network():
    return os.readlink("/proc/self/ns/net")


def uses_mdns():
    return f":{5353:04X} " in Path("/proc/self/net/udp").read_text()


def browse(folder):
    ip = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}
    subprocess.run(["ip", "-batch", "-"], input="\n".join(NETWORK), text=True, check=True, env=ip)
    changes, daemon = queue.Queue(), Daemon(folder)
    everywhere = f"wyoming.listen=0.0.0.0:{daemon.wyoming_port}"
    for unannounced in ([], [everywhere, "wyoming.announce=false"]):
        with daemon.running(*unannounced):
            assert not uses_mdns()

    def note(name, state_change, **_):
        if state_change != ServiceStateChange.Updated:
            changes.put((state_change, name))

    with daemon.running(everywhere), Zeroconf(interfaces=[ADDRESS]) as zeroconf:
        ServiceBrowser(zeroconf, SERVICE_TYPE, handlers=[note])
        change, name = changes.get(timeout=60)
        assert change == ServiceStateChange.Added
        found = zeroconf.get_service_info(SERVICE_TYPE, name, timeout=60_000)
        assert (found.parsed_addresses(), found.port) == ([ADDRESS], daemon.wyoming_port)
        daemon.stop()
        assert changes.get(timeout=60) == (ServiceStateChange.Removed, name)


if __name__ == "__main__":
    folder, real_network = sys.argv[1:]
    assert network() != real_network
    browse(Path(folder))
