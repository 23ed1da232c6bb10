"""Builds libw2v.so from the surrounding checkout, and puts it in the package."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.build_py import build_py

ROOT = Path(__file__).resolve().parent.parent


class BuildWithLibrary(build_py):
    def run(self) -> None:
        super().run()
        jobs = f"-j{len(os.sched_getaffinity(0))}"
        subprocess.run(["make", "-C", ROOT, jobs, "build/libw2v.so"], check=True)
        package = ROOT / "python" if self.editable_mode else Path(self.build_lib)
        shutil.copy(ROOT / "build" / "libw2v.so", package / "w2v")


class ForThisPlatform(Distribution):
    def has_ext_modules(self) -> bool:
        return True


setup(
    version=re.findall(r'W2V_VERSION "(.*)"', (ROOT / "include" / "w2v" / "base.h").read_text())[0],
    cmdclass={"build_py": BuildWithLibrary},
    distclass=ForThisPlatform,
)
