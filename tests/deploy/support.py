"""Runs the deployment tools, and servers in a network that holds nothing else."""

import contextlib
import ctypes
import functools
import importlib.util
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import time
import unittest
import urllib.request
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("RULECOV_BUILD", ROOT / "build"))
CLI = BUILD / "bin/rulecov"
SERVER = BUILD / "bin/rulecov-server"
CHART = ROOT / "deploy/helm/rulecov"
DEMO = ROOT / "examples/greenhouse"
DEMO_COUNTS = [(3, 2), (2, 1), (3, 3), (1, 3), (3, 1), (3, 0)]

# What cmake/deploy-tools.sh installed.
os.environ["PATH"] = f"{BUILD / 'deploy-tools/bin'}:{os.environ['PATH']}"
sys.path.append(str(BUILD / "deploy-tools/python"))


def cached(name, build=BUILD):
    """A variable of CMake's cache, or None."""
    found = re.search(rf"^{name}:\w+=(.*)", (build / "CMakeCache.txt").read_text(), re.MULTILINE)
    return found and found[1]


def need(*programs, modules=()):
    missing = [name for name in programs if not shutil.which(name)]
    missing += [name for name in modules if not importlib.util.find_spec(name)]
    if missing:
        raise unittest.SkipTest(f"not installed: {', '.join(missing)}")


def has_debian_libraries():
    return cached("gRPC_DIR").startswith("/usr/")


def need_debian_libraries():
    if not has_debian_libraries():
        raise unittest.SkipTest("a .deb is made from Debian's libraries")


def need_debian_12_target():
    """A conda build is for Debian 12 wherever it is made; any other is for its own system."""
    system = platform.freedesktop_os_release().get("VERSION_CODENAME")
    if has_debian_libraries() and system != "bookworm":
        raise unittest.SkipTest("this build is for another system than Debian 12")


def run(*command, **options):
    words = [str(word) for word in command]
    return subprocess.run(
        words, capture_output=True, text=True, timeout=300, check=False, **options
    )


def output(*command, **options):
    result = run(*command, **options)
    assert result.returncode == 0, f"{command}\n{result.stdout}{result.stderr}"
    return result.stdout


def eventually(condition, explain=lambda: "the condition never held"):
    give_up = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < give_up, explain()
        time.sleep(0.1)


def get(port_and_path):
    with urllib.request.urlopen(f"http://127.0.0.1:{port_and_path}", timeout=60) as response:
        return response.read().decode()


def demo_counts(cli, *flags, task=DEMO):
    return counts_in(output(cli, "score", task, "--format=tsv", *flags))


def counts_in(table):
    header, *rows = table.splitlines()
    rows = [dict(zip(header.split("\t"), row.split("\t"), strict=True)) for row in rows]
    return [(int(row["positives"]), int(row["negatives"])) for row in rows]


@functools.cache
def isolate():
    """Gives this process and its children their own mounts, and a network of loopback alone.

    Servers can then take the fixed ports, addresses and paths that they have in a pod.
    """
    need("ip", "mount")
    new_mounts, new_user, new_network = 0x20000, 0x10000000, 0x40000000
    user, group = os.getuid(), os.getgid()
    flags = new_mounts | new_network | (new_user if user else 0)
    if ctypes.CDLL(None, use_errno=True).unshare(flags) != 0:
        raise unittest.SkipTest(f"cannot make namespaces: {os.strerror(ctypes.get_errno())}")
    if user:
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"0 {user} 1")
        Path("/proc/self/gid_map").write_text(f"0 {group} 1")
    output("mount", "--make-rprivate", "/")
    output("ip", "link", "set", "lo", "up")
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        del os.environ[name]


@contextlib.contextmanager
def background(*command):
    """Yields the process, whose `log()` is what it has printed."""
    with tempfile.TemporaryFile("a+") as log:
        process = subprocess.Popen([str(word) for word in command], stdout=log, stderr=log)
        process.log = lambda: os.pread(log.fileno(), 1 << 24, 0).decode()
        try:
            yield process
        finally:
            process.kill()
            process.wait()


def render(*flags):
    """The chart's objects, for the release `demo` in the namespace `lab`."""
    import yaml

    text = output("helm", "template", "demo", CHART, "--namespace=lab", *flags)
    return [found for found in yaml.safe_load_all(text) if found]


def only(objects, kind):
    (found,) = (found for found in objects if found["kind"] == kind)
    return found


def make_certificate(folder, name):
    """A self-signed certificate for `name`, and its key."""
    certificate, key = folder / f"{name}.crt", folder / f"{name}.key"
    request = f"req -x509 -nodes -newkey rsa:2048 -subj /CN={name}".split()
    output("openssl", *request, "-out", certificate, "-keyout", key)
    return certificate, key


class TestCase(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))

    def assert_fails(self, result, message):
        self.assertNotEqual(result.returncode, 0, result.stdout)
        self.assertIn(message, result.stderr)
