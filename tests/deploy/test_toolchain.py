"""What configuring makes of an old CMake, an old GCC, and an nvcc that refuses the project's."""

import os
import shlex
import shutil
import tempfile
import unittest
from pathlib import Path

import support
from support import ROOT, cached, output, run

CHOICES = ("CUDACXX", "CUDAHOSTCXX", "CUDAFLAGS", "NVCC_CCBIN", "NVCC_PREPEND_FLAGS")


class Configuring(support.TestCase):
    def setUp(self):
        self.build = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def configure(self, *flags, source=ROOT, cmake="cmake", **variables):
        """The exit status, and what was printed, without CMake's line breaks."""
        variables = {name: os.environ[name] for name in os.environ.keys() - CHOICES} | variables
        result = run(cmake, "-S", source, "-B", self.build, "-GNinja", *flags, env=variables)
        return result.returncode, " ".join((result.stdout + result.stderr).split())


class OldToolchainTest(Configuring):
    def test_old_cmake_is_sent_to_the_environment_file(self):
        support.need("/usr/bin/cmake")
        version = output("/usr/bin/cmake", "--version").split()[2]
        if tuple(map(int, version.split(".")[:2])) >= (4, 4):
            self.skipTest("the system's CMake is new enough")
        status, printed = self.configure(cmake="/usr/bin/cmake")
        self.assertEqual(status, 1)
        self.assertIn(f"needs CMake 4.4, but this is {version}. environment.yml", printed)

    def test_old_gcc_is_sent_to_the_environment_file(self):
        support.need("g++-12")
        status, printed = self.configure("-DCMAKE_CXX_COMPILER=g++-12")
        self.assertEqual(status, 1)
        self.assertRegex(printed, r"needs GCC 16, but \S+ is GNU 12\S+ environment\.yml")


class NvccTest(Configuring):
    @classmethod
    def setUpClass(cls):
        support.need("g++-12")
        if not cached("RULECOV_WORKING_NVCC"):
            raise unittest.SkipTest("this build has no nvcc")
        super().setUpClass()
        cls.gcc_16, cls.gcc_12 = cached("CMAKE_CXX_COMPILER"), shutil.which("g++-12")
        # The machine's nvcc may be set up for an older GCC. This one defaults to the project's,
        # as a stock one does.
        cls.nvcc = cls.folder / "nvcc"
        cls.nvcc.write_text(f"""#!/bin/sh
            case "$*" in *-ccbin*) ;; *) set -- -ccbin "${{NVCC_CCBIN:-{cls.gcc_16}}}" "$@" ;; esac
            exec {shlex.quote(cached("RULECOV_WORKING_NVCC"))} "$@"
        """)
        cls.nvcc.chmod(0o755)
        if "unsupported GNU version" not in run(cls.nvcc, "-E", "-x", "cu", os.devnull).stderr:
            raise unittest.SkipTest("this nvcc accepts the project's GCC")
        cls.path = f"{cls.folder}:{os.environ['PATH']}"

        # The search alone, which spares each case the rest of the project.
        cls.search = cls.folder / "search"
        cls.search.mkdir()
        (cls.search / "CMakeLists.txt").write_text(f"""
            cmake_minimum_required(VERSION 4.4)
            project(search NONE)
            include("{ROOT}/cmake/nvcc.cmake")
            rulecov_find_nvcc(usable)
            message(STATUS "usable: ${{usable}}, host: <${{CMAKE_CUDA_HOST_COMPILER}}>")
        """)

    def find(self, *flags, **variables):
        status, printed = self.configure(
            *flags, source=self.search, **{"PATH": self.path} | variables
        )
        self.assertEqual(status, 0, printed)
        return printed

    def test_project_gets_a_host_compiler_and_links_its_own_libstdcxx(self):
        status, printed = self.configure(
            f"-DCMAKE_CXX_COMPILER={self.gcc_16}",
            "-DRULECOV_SERVICE=OFF",
            "-DCMAKE_CUDA_ARCHITECTURES=90",
            PATH=self.path,
        )
        self.assertEqual(status, 0, printed)
        self.assertIn("rulecov: building CUDA", printed)
        self.assertEqual(cached("CMAKE_CUDA_COMPILER", self.build), str(self.nvcc))
        host = cached("CMAKE_CUDA_HOST_COMPILER", self.build)
        older = Path(output(host, "-print-libgcc-file-name").strip()).parent.resolve()
        self.assertNotIn(f"-L{older}", (self.build / "build.ninja").read_text())
        output("ctest", "--test-dir", self.build, "--no-tests=error", "-R", "DoNotSpillRegisters")

    def test_keeps_the_users_host_compiler(self):
        printed = self.find(f"-DCMAKE_CUDA_HOST_COMPILER={self.gcc_12}")
        self.assertIn(f"usable: ON, host: <{self.gcc_12}>", printed)

    def test_says_why_the_users_host_compiler_fails_and_takes_no_other(self):
        for flags, variables in (
            ([f"-DCMAKE_CUDA_HOST_COMPILER={self.gcc_16}"], {}),
            ([f"-DCMAKE_CUDA_FLAGS=-ccbin={self.gcc_16}"], {}),
            ([], {"CUDAHOSTCXX": self.gcc_16}),
            ([], {"NVCC_CCBIN": self.gcc_16}),
        ):
            with self.subTest(flags or variables):
                printed = self.find("--fresh", *flags, **variables)
                self.assertIn("usable: OFF", printed)
                self.assertIn("unsupported GNU version", printed)
                self.assertNotIn("no nvcc found", printed)

    def test_says_why_without_an_older_gcc_and_finds_one_installed_later(self):
        programs = self.build / "programs"
        programs.mkdir()
        for name in ("as", "cmake", "env", "ninja"):
            (programs / name).symlink_to(shutil.which(name))
        variables = {"PATH": str(programs), "CUDACXX": str(self.nvcc)}
        printed = self.find(**variables)
        self.assertRegex(printed, rf"CPU only, because {self.nvcc} .* unsupported GNU version")
        (programs / "g++-12").symlink_to(self.gcc_12)
        self.assertIn(f"usable: ON, host: <{programs}/g++-12>", self.find(**variables))

    def test_says_so_without_nvcc(self):
        printed = self.find(
            f"-DCMAKE_MAKE_PROGRAM={shutil.which('ninja')}",
            f"-DCMAKE_FIND_ROOT_PATH={self.build}",
            "-DCMAKE_FIND_ROOT_PATH_MODE_PROGRAM=ONLY",
        )
        self.assertIn("no nvcc found; building for the CPU only -- usable: OFF", printed)
