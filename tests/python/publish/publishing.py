"""What the tests of `imf publish` share."""

import yaml
from fake_hosts import REPO
from support import ROOT, rezip

ID = "upper-1.0"
STORED = ROOT / "tests/released/0.2/release"
INT8 = f"{ID}-int8.zip"
FLAGS = {"github": ["--github", REPO], "hub": ["--hub", "team"]}


def index_of(github, version):
    return yaml.safe_load(github.public()[f"index-v{version}/models.yaml"])


def forge(site, **metadata):
    rezip(STORED / "upper" / INT8, site.folder / INT8, metadata=metadata)
