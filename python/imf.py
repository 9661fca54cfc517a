"""`imfkit`, under the name that it had in release 0.1.

The package of interscript-ml-tools is called imf too, and wins wherever both are installed. In one
folder Python sees to that, since it prefers a package to a module. This file sees to the rest.
"""

import importlib
import importlib.util
import runpy
import sys
from importlib.machinery import ModuleSpec
from pathlib import Path


def _package_of_the_other_tool() -> ModuleSpec | None:
    elsewhere = [
        entry for entry in sys.path if Path(entry).resolve() != Path(__file__).resolve().parent
    ]
    for finder in sys.meta_path:
        spec = finder.find_spec("imf", elsewhere)
        if spec and spec.origin and Path(spec.origin).with_name("validator.py").is_file():
            return spec
    return None


if (_other := _package_of_the_other_tool()) and _other.loader:
    sys.modules["imf"] = importlib.util.module_from_spec(_other)
    _other.loader.exec_module(sys.modules["imf"])
else:
    sys.modules["imf"] = importlib.import_module("imfkit")

if __name__ == "__main__":
    runpy.run_module(sys.modules["imf"].__name__, run_name="__main__", alter_sys=True)
