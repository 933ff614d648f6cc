"""The .deb and the GPU bundle on a Debian 12 that has nothing of the build machine's.

The build machine itself cannot show a missing library: its loader knows GCC 16's libstdc++.
"""

import os
import shutil
import unittest
from pathlib import Path

import support
from support import BUILD, ROOT, SERVER, output, run

NOBODY = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")


class CleanSystemTest(support.TestCase):
    @classmethod
    def setUpClass(cls):
        support.need("cpack", "debootstrap", "dpkg-shlibdeps", "file", "unshare")
        support.need_debian_libraries()
        support.need_debian_12_target()
        if os.getuid() != 0 or run("unshare", "--mount", "--pid", "--fork", "true").returncode:
            raise unittest.SkipTest("debootstrap needs root, and mounts of its own")
        super().setUpClass()
        cls.root = cls.folder / "root"
        # Whatever is mounted or started in these namespaces ends with the command.
        cls.unshare = ("unshare", "--mount", "--pid", "--kill-child")
        flags = ("--variant=minbase", "--include=python3")
        output(*cls.unshare, "debootstrap", *flags, "bookworm", cls.root)

    def inside(self, *command):
        variables = {name: os.environ[name] for name in os.environ if name.endswith("_proxy")}
        variables |= {"PATH": "/usr/sbin:/usr/bin", "DEBIAN_FRONTEND": "noninteractive"}
        return output(*self.unshare, f"--root={self.root}", "--mount-proc", *command, env=variables)

    def copy_in(self, path):
        (shutil.copytree if path.is_dir() else shutil.copy)(path, self.root / "opt" / path.name)
        return f"/opt/{path.name}"

    def test_bundle_checks_itself(self):
        # First by name: the package brings libraries that could stand in for the bundle's.
        output("cmake", "--build", BUILD, "--target", "gpu-bundle")
        output(ROOT / "deploy/symbol_versions.py", BUILD / "gpu-bundle")
        bundle = self.copy_in(BUILD / "gpu-bundle")
        table = self.inside(*NOBODY, f"{bundle}/check", "--backend=cpu", "--scale=0.1")
        self.assertRegex(table, r"server machines +ok +\d+ rules right")

    def test_package_serves_and_loads_into_python(self):
        flags = ("-B", self.folder, "-D", "CPACK_COMPONENTS_ALL=programs")
        output("cpack", "--config", BUILD / "CPackConfig.cmake", *flags)
        (package,) = self.folder.glob("rulecov_*.deb")
        self.inside("apt-get", "update")
        self.inside("apt-get", "install", "-y", "--no-install-recommends", self.copy_in(package))

        check = self.copy_in(ROOT / "deploy/self-check.sh")
        self.assertIn("starts and scores", self.inside(*NOBODY, check, "/usr"))

        host = self.copy_in(Path(__file__).with_name("probe") / "host.py")
        modules = ("/usr/lib/rulecov/service-1.so", self.copy_in(BUILD / "tests/probe.so"))
        printed = self.inside(*NOBODY, "python3", host, *modules)
        self.assertIn("caught 0.50 from a worker\ncaught invalid_argument from oneTBB\n", printed)
        self.assertIn("--no-such-flag", printed)
        self.assertIn(output(SERVER, "--version").strip(), printed)
