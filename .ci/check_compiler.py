"""Says plainly what is missing, before a build would bury that in its log."""

import os
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path

for variable, default in (("CXX", "c++"), ("CC", "cc")):
    compiler = shlex.split(os.environ.get(variable) or sysconfig.get_config_var(variable) or default)[0]
    if not shutil.which(compiler):
        sys.exit(
            f"navkit needs a C++ compiler, and '{compiler}' was not found. Install one (Debian or Ubuntu: "
            f"'sudo apt install g++'; macOS: 'xcode-select --install'), or name yours in {variable}."
        )
if not Path(sysconfig.get_path("include"), "Python.h").exists():
    sys.exit("navkit needs Python's C headers. On Debian or Ubuntu: 'sudo apt install python3-dev'.")
