"""Episodes in the mock hosted service, by calls of exec and by a port."""

import base64
import json
import os
import socket
import struct
import subprocess
import sys
import time

import kit
from mock_project import HERE, WAYS, Hosted, agent

QUICK = ("--round-trip", "0.01")


class Episodes(Hosted):
    def assert_passes(self):
        self.assertEqual(
            [(line["status"], line["reward"]) for line in self.run_matrix()], [("pass", 1)]
        )

    def test_the_plugin_is_under_60_lines(self):
        self.assertLess(len((HERE / "hosted.py").read_text().splitlines()), 60)

    def test_a_reference_episode_by_calls_takes_under_30(self):
        self.start("calls")
        self.assert_passes()
        calls = self.calls()
        print(f"{len(calls)} calls", flush=True)
        self.assertLess(len(calls), 30)
        self.assertFalse([call for call in calls if "/ports/" in call["path"]])
        self.assertGreater(int(calls[0]["path"].split("lifetime=")[1]), 120)

    def test_by_a_port_exec_only_starts_the_guest_and_the_address_may_be_wss(self):
        pem = self.folder / "service.pem"
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes"]
        name = ["-subj", "/CN=mock", "-addext", "subjectAltName=IP:127.0.0.1"]
        self.execute("openssl", "req", "-x509", *key, *name, "-keyout", pem, "-out", pem)
        self.start("port", *QUICK, "--tls", pem, settings=f'ca_file = "{pem}"')
        self.assert_passes()
        self.assertEqual(sum(call["path"].endswith("/exec") for call in self.calls()), 2)

    def test_an_episode_outlasts_cuts_that_are_not_declared_and_lost_calls(self):
        for way in WAYS:
            with self.subTest(way):
                self.start(way, *QUICK, "--cut", "1.5", "--drop", "4", **agent("sleep 3"))
                self.assert_passes()
                self.assertTrue([call for call in self.calls() if call.get("cut")])

    def test_output_may_be_merged_and_capped_without_notice(self):
        script = "head -c 100000 /dev/urandom >&2"
        self.start("calls", *QUICK, "--cap", "10000", "--inside", "merge", **agent(script))
        self.assert_passes()

    def test_an_agent_may_empty_tmp(self):
        self.start("calls", *QUICK, **agent("rm /tmp/wf-guest /tmp/wf-link-*"))
        self.assert_passes()

    def test_a_guest_that_dies_is_an_error_at_once(self):
        script = 'kill -KILL $(cut -d " " -f 4 /proc/$PPID/stat); sleep 60'
        self.start("calls", *QUICK, **agent(script))
        began = time.monotonic()
        (line,) = self.run_matrix(status=3)
        self.assertEqual((line["code"], line["reward"]), ("sandbox-failed", None))
        self.assertLess(time.monotonic() - began, 25)

    def test_a_timeout_ends_the_tree_without_a_subreaper(self):
        self.start("port", *QUICK, "--inside", "no-subreaper")
        self.assertEqual(self.check("exec.timeout-ends-tree").popitem()[1]["status"], "pass")

    def test_a_program_is_compressed_once_and_its_hard_links_are_sent_once(self):
        folder = self.copy_of_agent(noise=os.urandom(3_000_000), zeros=bytes(20_000_000))
        (folder / "twin").hardlink_to(folder / "noise")
        harness = agent('cmp "$0/noise" "$0/twin"; test "$(wc -c <"$0/zeros")" = 20000000', folder)
        packs = set()
        for _ in range(2):
            self.start("calls", *QUICK, **harness)
            self.assert_passes()
            sent = sum(call["bytes"] for call in self.calls() if "wf-part-" in call["path"])
            self.assertTrue(3_000_000 < sent < 3_200_000, sent)
            packs |= {pack.stat().st_ino for pack in (self.folder / "cache/packs").iterdir()}
        self.assertEqual(len(packs), 1)


class Declarations(Hosted):
    def test_an_undeclared_cap_is_measured(self):
        self.start("calls", *QUICK, "--rate", "1e9", "--cap", "6000000")
        item = self.check("declared.output-size", status=1).popitem()[1]
        self.assertEqual(item["fix"], "declare max_output_bytes = 6000000")

    def test_an_overstated_time_limit_is_measured(self):
        self.env["WFCORE_LONG_CALL_SECONDS"] = "3"
        self.start("calls", *QUICK, "--cut", "1.2")
        item = self.check("declared.call-time", status=1).popitem()[1]
        self.assertIn("declared as 5, but a call ended after", item["reason"])


class Port(kit.Project):
    """The guest alone, in a network of its own."""

    def test_only_the_secret_opens_it(self):
        namespace = ["bwrap", "--dev-bind", "/", "/", "--unshare-net", "--unshare-pid"]
        said = self.execute(
            *namespace, "--die-with-parent", "/usr/bin/python3", "-B", __file__, "knock"
        )
        self.assertEqual(json.loads(said.stdout), {"wrong": False, "": False, "right": True})


def is_greeted(secret):
    with socket.create_connection(("127.0.0.1", 20000)) as web:
        web.sendall(
            b"GET / HTTP/1.1\r\nHost: guest\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
            b"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: %s\r\n\r\n"
            % base64.b64encode(bytes(16))
        )
        assert web.recv(4096).startswith(b"HTTP/1.1 101")
        frame = struct.pack("<BII", 0, 0, len(secret)) + secret.encode()
        web.sendall(bytes([0x82, 0x80 | len(frame)]) + bytes(4) + frame)
        heard = b""
        while b"wfcore-guest-1" not in heard and (more := web.recv(4096)):
            heard += more
        return b"wfcore-guest-1" in heard


def knock():
    subprocess.Popen(
        [kit.BUILD / "lib/wfcore/wf-guest", "stay", "20000"], env={"WF_LINK_SECRET": "right"}
    )
    while socket.socket().connect_ex(("127.0.0.1", 20000)) != 0:
        time.sleep(0.02)
    print(json.dumps({secret: is_greeted(secret) for secret in ("wrong", "", "right")}))


if __name__ == "__main__":
    knock() if sys.argv[1:] == ["knock"] else kit.main()
