import oracle
import pytest
from serving import serving
from support import export


@pytest.fixture(scope="session")
def endless(tmp_path_factory):
    """A zip whose outputs never end."""
    folder = tmp_path_factory.mktemp("endless")
    model = oracle.random_model()
    model.lm_head.weight[1] = 0
    model.save_pretrained(folder)
    return export(folder, folder / "zips", "--id", "endless-1.0")["fp32"]


@pytest.fixture(scope="module")
def server(example, endless):
    with serving(example["fp32"], endless) as server:
        yield server
