"""`imfkit`, under the name that it had in release 0.1.

The package of interscript-ml-tools is called imf too, and wins wherever both are installed. In one
folder Python sees to that, since it prefers a package to a module. This file sees to the rest.
"""

import importlib
import importlib.util
import runpy
import sys
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path


def _package_of_the_other_tool() -> ModuleSpec | None:
    on_path = [PathFinder.find_spec("imf", [entry]) for entry in sys.path]
    editable = [one.find_spec("imf", None) for one in sys.meta_path if hasattr(one, "find_spec")]
    for spec in on_path + editable:
        if spec and spec.origin and Path(spec.origin).with_name("validator.py").is_file():
            return spec
    return None


if (_other := _package_of_the_other_tool()) and _other.loader:
    _package = sys.modules["imf"] = importlib.util.module_from_spec(_other)
    _other.loader.exec_module(_package)
else:
    _package = importlib.import_module("imfkit")
    globals().update({key: value for key, value in vars(_package).items() if key[0] != "_"})
    __version__ = _package.__version__
    # A star must bring no new name, which could hide one of the program's own.
    __all__ = "Error Export GateError Hypothesis InputError IoError Model ModelWarning Parity TruncationWarning UsageError Validation export parity validate".split()  # noqa: SIM905
    # Old pickles name these.
    sys.modules.update({f"imf.{name}": getattr(_package, name) for name in ["_errors", "_results"]})

if __name__ == "__main__":
    runpy.run_module(_package.__name__, run_name="__main__", alter_sys=True)
