"""Netlink under xtrace's own name. tests/e2e/decode and the differential tester have the text."""

import shutil

import pytest
from harness.paths import Unavailable


def attributes_of(message):
    """Of those that have a value, and no flags."""
    pairs = (each for each in message[2] if isinstance(each, list))
    return {head["nla_type"]: value for head, value in pairs if isinstance(head["nla_type"], str)}


def test_a_link_in_another_namespace_is_structured_in_json(xtrace, processes):
    if not (ip := shutil.which("ip", path="/usr/sbin:/sbin:/usr/bin")):
        raise Unavailable("iproute2 is not installed")
    if processes.run("unshare", "-Urn", "true").status:
        pytest.skip("the kernel makes no user namespace")
    trace = xtrace.json("-v", "-e", "recvmsg", "unshare", "-Urn", ip, "link", "show", "lo")
    message = trace.calls("recvmsg")[-1]["args"]["msg"]["msg_iov"][0]["iov_base"]
    assert message[0]["nlmsg_type"] == "RTM_NEWLINK" and message[1]["ifi_flags"] == ["IFF_LOOPBACK"]
    link = attributes_of(message)
    assert (link["IFLA_IFNAME"], link["IFLA_MTU"]) == ("lo", 65536)
    assert link["IFLA_ADDRESS"] == "00:00:00:00:00:00" and link["IFLA_STATS64"]["rx_packets"] == 0
