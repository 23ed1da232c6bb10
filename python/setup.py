"""Builds the library and the bindings with the project's Makefile, and puts them in the package."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.build_py import build_py
from setuptools.command.sdist import sdist

HERE = Path(__file__).resolve().parent
# A source distribution carries the C sources in a folder of its own.
ROOT = HERE / "library" if (HERE / "library").is_dir() else HERE.parent


class BuildWithLibrary(build_py):
    def run(self) -> None:
        super().run()
        build = ROOT / os.environ.get("BUILD", "build")
        variables = [f"PYTHON={sys.executable}", f"PYTHON_SOURCE={os.path.relpath(HERE, ROOT)}"]
        jobs = f"-j{len(os.sched_getaffinity(0))}"
        subprocess.run(["make", "-C", ROOT, jobs, "python-native", *variables], check=True)
        package = (HERE if self.editable_mode else Path(self.build_lib)) / "w2v"
        for file in (build / "python" / "w2v").glob("*.so*"):
            shutil.copy(file, package)


class SourceWithLibrary(sdist):
    def make_release_tree(self, base_dir: str, files: list[str]) -> None:
        super().make_release_tree(base_dir, files)
        shutil.copytree(HERE / "native", Path(base_dir, "native"))
        for folder in ("src", "kernels", "include"):
            shutil.copytree(ROOT / folder, Path(base_dir, "library", folder))
        for file in ("Makefile", "LICENSE"):
            shutil.copy(ROOT / file, Path(base_dir, "library"))


class ForThisPlatform(Distribution):
    def has_ext_modules(self) -> bool:
        return True


setup(
    version=re.findall(r'W2V_VERSION "(.*)"', (ROOT / "include" / "w2v" / "base.h").read_text())[0],
    cmdclass={"build_py": BuildWithLibrary, "sdist": SourceWithLibrary},
    distclass=ForThisPlatform,
    options={"bdist_wheel": {"py_limited_api": "cp310"}},
)
