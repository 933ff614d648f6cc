"""The wheel, the .deb and the GPU bundle on a Debian 12 that has nothing of the build machine's.

The build machine itself cannot show a missing library: its loader knows GCC 16's libstdc++.
"""

import os
import shutil
import unittest
from pathlib import Path

import support
from support import BUILD, DEMO, DEMO_COUNTS, ROOT, cached, output, run

NOBODY = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")
# Runs "$@" beside a server with TLS, whose address takes the place of the word ADDRESS.
WITH_TLS_SERVER = """
    coproc server { exec /opt/venv/bin/rulecov-server --listen=127.0.0.1:0 --exit-with-stdin \
      --tls-cert=/opt/localhost.crt --tls-key=/opt/localhost.key; }
    read -r -t 60 -u "${server[0]}" _ _ address && "${@/ADDRESS/$address}"
    exit  # Or bash would make way for the last command, and so end the server.
"""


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

    def assert_still_clean(self):
        """Tests run by name, and the last brings libraries that could stand in for missing ones."""
        self.assertNotRegex(self.inside("dpkg-query", "--show"), "absl|grpc|protobuf|tbb")

    def test_bundle_checks_itself(self):
        self.assert_still_clean()
        output("cmake", "--build", BUILD, "--target", "gpu-bundle")
        output(ROOT / "deploy/symbol_versions.py", BUILD / "gpu-bundle")
        bundle = self.copy_in(BUILD / "gpu-bundle")
        table = self.inside(*NOBODY, f"{bundle}/check", "--backend=cpu", "--scale=0.1")
        self.assertRegex(table, r"server machines +ok +\d+ rules right")

    def install_wheel(self, *others):
        """Makes /opt/venv. Debian's python3 has no pip, so that runs from its own wheel."""
        if cached("RULECOV_PYTHON") != "ON" or not (BUILD / "patchelf").exists():
            self.skipTest("`make wheel` prepares a build for this")
        python = cached("Python_EXECUTABLE")
        if not output(python, "--version").startswith("Python 3.11."):
            self.skipTest("this build is not for Debian 12's Python")
        output("cmake", "--build", BUILD, "--target", "wheel")
        (wheel,) = (BUILD / "dist").glob("*manylinux*.whl")
        wheels = self.root / "opt/wheels"
        output(python, "-m", "pip", "download", "--dest", wheels, "pip", wheel, *others)
        pip = f"/opt/wheels/{next(wheels.glob('pip-*')).name}/pip"
        self.inside("python3", "-m", "venv", "--without-pip", "/opt/venv")
        install = ("/opt/venv/bin/python", pip, "install", "--no-compile", "--no-index")
        install += ("--find-links=/opt/wheels",)
        self.inside(*install, "rulecov")
        self.inside(*NOBODY, "/opt/venv/bin/python", "-c", "import rulecov.popper")
        self.inside(*install, *others)

    def test_one_wheel_is_enough(self):
        self.assert_still_clean()
        self.install_wheel("grpcio", "ortools")
        python, task = "/opt/venv/bin/python", self.copy_in(DEMO)

        with self.subTest("beside OR-Tools and grpcio"):
            user = self.copy_in(Path(__file__).with_name("wheel_user.py"))
            modules = ["rulecov", "grpc", "ortools.sat.python.cp_model"]
            for order in (modules, reversed(modules)):
                printed = self.inside(*NOBODY, python, user, *order)
                self.assertEqual(printed, "7 echo\n(1, 0) (1, 0) True\n7 echo\n")

        with self.subTest("the commands"):
            with self.assertRaisesRegex(AssertionError, "No module named 'popper'; install Popper"):
                self.inside(*NOBODY, "/opt/venv/bin/rulecov-popper", task)
            # As pipx links it.
            (self.root / "opt/linked").symlink_to("venv/bin/rulecov")
            table = self.inside(*NOBODY, "/opt/linked", "score", task, "--format=tsv")
            self.assertEqual(support.counts_in(table), DEMO_COUNTS)

        with self.subTest("the system's authorities"):
            certificate, _ = support.make_certificate(self.root / "opt", "localhost")
            served = ("bash", "-c", WITH_TLS_SERVER, "bash")
            score = ("/opt/venv/bin/rulecov", "score", task, "--format=tsv", "--server=ADDRESS")
            score += ("--tls", "--tls-server-name=localhost")
            info = (
                "from rulecov import *; connect('ADDRESS', tls=Tls(server_name='localhost')).info()"
            )
            authorities = self.root / "etc/ssl/certs/ca-certificates.crt"
            authorities.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(support.make_certificate(self.folder, "another")[0], authorities)
            with self.assertRaisesRegex(AssertionError, "certificate verify failed"):
                self.inside(*served, *score, "--connect-for=1")
            shutil.copy(certificate, authorities)
            self.assertEqual(support.counts_in(self.inside(*served, *score)), DEMO_COUNTS)
            self.inside(*served, python, "-c", info)

    def test_package_serves(self):
        flags = ("-B", self.folder, "-D", "CPACK_COMPONENTS_ALL=programs")
        output("cpack", "--config", BUILD / "CPackConfig.cmake", *flags)
        (package,) = self.folder.glob("rulecov_*.deb")
        self.inside("apt-get", "update")
        self.inside("apt-get", "install", "-y", "--no-install-recommends", self.copy_in(package))

        check = self.copy_in(ROOT / "deploy/self-check.sh")
        self.assertIn("starts and scores", self.inside(*NOBODY, check, "/usr"))
