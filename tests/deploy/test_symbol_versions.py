"""What is installed needs no newer glibc or libstdc++ than it will find on Debian 12."""

import re
import runpy
import shutil
import sys
import tempfile
from pathlib import Path

import support
from support import BUILD, ROOT, cached, output, run

CHECK = (sys.executable, ROOT / "deploy/symbol_versions.py")


class SymbolVersionTest(support.TestCase):
    def setUp(self):
        self.prefix = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def compile(self, name, source, *flags):
        command = (cached("CMAKE_CXX_COMPILER"), "-std=c++23", "-xc++", "-", "-xnone", *flags)
        output(*command, "-o", self.prefix / name, input=source)

    def test_what_is_installed(self):
        support.need_debian_12_target()
        if support.has_debian_libraries():
            output("cmake", "--install", BUILD, "--prefix", self.prefix, "--component=programs")
        else:
            output(ROOT / "deploy/bundle.sh", BUILD, self.prefix)
        self.assertEqual(len(list(self.prefix.rglob("libstdc++*"))), 1)
        self.assertIn("suit Debian 12", output(*CHECK, self.prefix))

    def test_sysroots_are_no_newer_than_the_last_stage_of_the_image(self):
        stages = re.findall(r"^FROM (\S+)", (ROOT / "Dockerfile").read_text(), re.MULTILINE)
        self.assertEqual(stages[-1], "debian:12-slim")
        glibc = runpy.run_path(CHECK[1])["DEBIAN_12"]["GLIBC"]
        for name in ("environment.yml", "cmake/cuda-environment.yml"):
            (pin,) = re.findall(r"- sysroot_linux-64=(\d+)\.(\d+)", (ROOT / name).read_text())
            self.assertLessEqual(tuple(map(int, pin)), glibc, name)

    def test_would_catch_a_newer_glibc(self):
        script = self.folder / "versions.map"
        script.write_text("GLIBC_2.38 { global: Newer; };")
        flags = ("-shared", "-fPIC", f"-Wl,--version-script={script},-soname,libnewer.so")
        self.compile("libnewer.so", 'extern "C" void Newer() {}', *flags)
        library = shutil.move(self.prefix / "libnewer.so", self.folder)
        self.compile("program", 'extern "C" void Newer(); int main() { Newer(); }', library)
        self.assert_fails(run(*CHECK, self.prefix), "program needs GLIBC_2.38")

    def test_would_catch_a_missing_libstdcxx_and_a_module_that_counts_on_one(self):
        support.need_debian_12_target()
        source = '#include <iostream>\nint main() { std::cout << "started"; }'
        self.compile("program", source)
        self.assert_fails(run(*CHECK, self.prefix), "program needs GLIBCXX_3.4.3")
        library = output(cached("CMAKE_CXX_COMPILER"), "-print-file-name=libstdc++.so").strip()
        shutil.copy(library, self.prefix / "libstdc++.so.6")
        output(*CHECK, self.prefix)
        self.compile("module.so", source, "-shared", "-fPIC")
        self.assert_fails(run(*CHECK, self.prefix), "module.so needs GLIBCXX_3.4.3")
