import shutil
from types import SimpleNamespace

import pytest
from fake_hosts import hosts
from publishing import FLAGS, STORED
from support import imf


@pytest.fixture
def site(tmp_path):
    """Both hosts, and a folder with one zip, under a name that gh would take for its own syntax."""
    folder = tmp_path / "-release #1 [a]*"
    folder.mkdir()
    with hosts(tmp_path / "home") as (github, hub, env):

        def publish(*flags, to="github", **options):
            options = {"env": env, "cwd": tmp_path} | options
            return imf("publish", *FLAGS[to], *flags, "--", folder.name, **options)

        def take(*patterns, model="upper"):
            for path in list(folder.iterdir()):
                path.unlink()
            for pattern in patterns:
                for path in (STORED / model).glob(pattern):
                    shutil.copy(path, folder)

        take("*-int8*")
        yield SimpleNamespace(
            github=github, hub=hub, env=env, folder=folder, publish=publish, take=take
        )
        assert github.strays == []
