"""rulecov as installed outside the checkout: by cmake --install, and from its Debian packages."""

import shutil
from pathlib import Path

import support
from support import BUILD, DEMO_COUNTS, ROOT, cached, output, run

CONSUMER = Path(__file__).with_name("consumer")


class Installed(support.TestCase):
    def assert_scores(self, prefix):
        task = prefix / "share/rulecov/examples/greenhouse"
        self.assertEqual(support.demo_counts(prefix / "bin/rulecov", task=task), DEMO_COUNTS)

    def assert_client_links(self, prefix):
        project = shutil.copytree(CONSUMER, self.folder / "consumer")
        # conda-forge's Abseil links only with NDEBUG.
        flags = [f"-Drulecov_ROOT={prefix}", "-DCMAKE_CXX_FLAGS=-DNDEBUG"]
        flags += [f"-DCMAKE_CXX_COMPILER={cached('CMAKE_CXX_COMPILER')}"]
        output("cmake", "-S", project, "-B", project / "build", *flags)
        output("cmake", "--build", project / "build")
        address = f"unix:{self.folder / 'socket'}"
        with support.background(prefix / "bin/rulecov-server", "--listen", address) as server:
            support.eventually(lambda: "listening on" in server.log(), server.log)
            self.assertEqual(output(project / "build/consumer", address), "2 1\n")


class InstallTest(Installed):
    def test_works_after_the_prefix_is_moved(self):
        output("cmake", "--install", BUILD, "--prefix", self.folder / "first")
        prefix = (self.folder / "first").rename(self.folder / "moved")
        configs = "".join(path.read_text() for path in prefix.rglob("*.cmake"))
        self.assertIn("rulecov::client", configs)
        self.assertNotIn(f"{ROOT}/", configs)
        self.assert_scores(prefix)
        self.assert_client_links(prefix)


class OldConsumerTest(support.TestCase):
    def test_is_told_that_the_client_needs_gcc_16(self):
        support.need("g++-12")
        output("cmake", "--install", BUILD, "--prefix", self.folder, "--component=development")
        flags = [f"-Drulecov_ROOT={self.folder}", "-DCMAKE_CXX_COMPILER=g++-12"]
        result = run("cmake", "-S", CONSUMER, "-B", self.folder / "build", *flags)
        self.assert_fails(result, "rulecov needs GCC 16")


class PackageTest(Installed):
    @classmethod
    def setUpClass(cls):
        support.need("cpack", "dpkg-deb", "dpkg-shlibdeps", "file")
        support.need_debian_libraries()
        super().setUpClass()

    def test_works_when_unpacked(self):
        output("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", self.folder)
        depends = {}
        for package in self.folder.glob("*.deb"):
            output("dpkg-deb", "--extract", package, self.folder / "root")
            depends[package.name.split("_")[0]] = output("dpkg-deb", "--field", package, "Depends")
        self.assertEqual(depends.keys(), {"rulecov", "librulecov-dev"})
        self.assertIn("libgrpc++", depends["rulecov"])
        self.assertNotIn("-dev", depends["rulecov"])
        self.assert_scores(self.folder / "root/usr")
        self.assert_client_links(self.folder / "root/usr")
