"""Creates a conda environment where there is no conda tool: `create.py FILE PREFIX`.

It needs only Python. py-rattler, which does the work, is installed beside the environments.
"""

from __future__ import annotations

import asyncio
import contextlib
import importlib.util
import os
import subprocess
import sys
import tempfile
from pathlib import Path

REQUIREMENTS = ["py-rattler==0.30.0", "pyyaml==6.0.3"]
# Under `pip install .`, this variable hides pip itself.
PLAIN_ENVIRONMENT = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}


def run(*command: object, cwd: object = ".") -> None:
    words = [str(word) for word in command]
    subprocess.run(words, check=True, cwd=str(cwd), env=PLAIN_ENVIRONMENT)


def find_pip(scratch: Path) -> list[object]:
    """The arguments with which this Python runs pip."""
    probe = [sys.executable, "-m", "pip", "--version"]
    if subprocess.run(probe, capture_output=True, env=PLAIN_ENVIRONMENT).returncode == 0:
        return ["-m", "pip"]
    ensurepip = importlib.util.find_spec("ensurepip")
    wheels = list(Path(str(ensurepip.origin)).parent.rglob("pip-*.whl")) if ensurepip else []
    if not wheels and Path("/etc/debian_version").exists():
        # Debian's Python has neither pip nor ensurepip. With its own lists, apt needs no
        # privileges.
        (scratch / "lists/partial").mkdir(parents=True)
        apt = ["apt-get", "-qq", f"-oDir::State::lists={scratch}/lists", f"-oDir::Cache={scratch}"]
        run(*apt, "update")
        run(*apt, "download", "python3-pip-whl", cwd=scratch)
        run("dpkg-deb", "--extract", *scratch.glob("*.deb"), scratch)
        wheels = list(scratch.rglob("pip-*.whl"))
    if not wheels:
        sys.exit(f"error: {sys.executable} has no pip; install it, or micromamba")
    return [wheels[0] / "pip"]


def provide_tools(home: Path) -> None:
    # The Python version is in the name, since PyYAML is compiled for that version.
    folder = home / f"rattler-{sys.implementation.cache_tag}"
    if not folder.exists():
        home.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=home) as scratch:
            staged = Path(scratch) / "tools"
            pip = find_pip(Path(scratch))
            run(sys.executable, *pip, "install", "--quiet", "--target", staged, *REQUIREMENTS)
            # Under `make -j`, another job may have been quicker.
            with contextlib.suppress(OSError):
                staged.rename(folder)
    sys.path.insert(0, str(folder))


async def create(file: Path, prefix: Path) -> None:
    import rattler
    import yaml

    wanted = yaml.safe_load(file.read_text())
    records = await rattler.solve(
        [channel for channel in wanted["channels"] if channel != "nodefaults"],
        [
            rattler.MatchSpec(entry, strict=False)
            for entry in wanted["dependencies"]
            if isinstance(entry, str)
        ],
        virtual_packages=rattler.VirtualPackage.detect(),
        add_pip_as_python_dependency=True,
    )
    await rattler.install(records, prefix, execute_link_scripts=True, show_progress=False)
    for entry in wanted["dependencies"]:
        if isinstance(entry, dict):
            run(prefix / "bin/python", "-m", "pip", "install", "--quiet", *entry["pip"])


def main() -> None:
    if sys.version_info < (3, 10):  # noqa: UP036
        sys.exit("error: this needs Python 3.10 or newer; install that, or micromamba")
    file, prefix = (Path(argument).resolve() for argument in sys.argv[1:])
    try:
        provide_tools(prefix.parent)
        asyncio.run(create(file, prefix))
    except Exception as error:
        sys.exit(f"error: {file}: cannot create this environment: {error}")


if __name__ == "__main__":
    main()
