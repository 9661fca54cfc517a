"""The packed gem, installed outside the checkout. Its own tests are in tests/ruby."""

import re
import shutil

import pytest
from support import ROOT, RUNTIME_LICENCES, built, run

RUBY = ROOT / ".envs/ruby/bin"
TESTS = ROOT / "tests/ruby"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A folder of gems with ours alone."""
    folder = tmp_path_factory.mktemp("gems")
    # conda-forge's gemrc would choose another folder, and hide the gems that come with Ruby.
    flags = ["--norc", "--local", "--no-document"]
    run(RUBY / "gem", "install", *flags, built("imfkit-*.gem"), env={"GEM_HOME": folder})
    return folder


@pytest.fixture
def ruby(home, tmp_path):
    def run_ruby(*args, **env):
        # A call that is never stopped must fail its test, and may not hear a gentler signal.
        command = ["timeout", "--signal=KILL", "120", RUBY / "ruby", *args]
        return run(*command, cwd=tmp_path, env={"GEM_HOME": home, **env})

    return run_ruby


def assert_passed(done):
    assert re.search(r"^[1-9]\d* runs, .* 0 failures, 0 errors", done.stdout, re.M), done.stdout


@pytest.mark.parametrize("path", sorted(TESTS.glob("*_test.rb")), ids=lambda path: path.stem)
def test_minitest(path, ruby):
    done = ruby("-w", path, LC_ALL="C")
    assert_passed(done)
    assert "imfkit" not in done.stderr


def test_the_signatures_hold_as_the_tests_run(ruby, home):
    (signatures,) = home.glob("gems/imfkit-*/sig")
    done = ruby(
        "-rrbs/test/setup",
        TESTS / "answers_test.rb",
        RBS_TEST_TARGET="Imfkit::Model,Imfkit::Answer,Imfkit::Span,Imfkit::Hypothesis",
        RBS_TEST_OPT=f"-I {signatures}",
    )
    assert_passed(done)
    assert "Setting up hooks for ::Imfkit::Model" in done.stderr


def test_bundler_finds_all_that_it_needs(ruby, tmp_path):
    (tmp_path / "Gemfile").write_text('gem "imfkit"\n')
    ruby(RUBY / "bundle", "install", "--local")
    done = ruby("-rbundler/setup", "-e", "Bundler.require; puts Imfkit::VERSION")
    assert (done.stdout, done.stderr) == ((ROOT / "runtime/version.txt").read_text(), "")


def test_each_library_inside_has_its_licence(home):
    (licences,) = home.glob("gems/imfkit-*/licenses")
    folders = {path.parent.name for path in licences.glob("*/*") if path.stat().st_size}
    cmake = (ROOT / "runtime/cmake/libraries.cmake").read_text()
    conda_names = {"json": "nlohmann_json", "highway": "libhwy"}
    used = {conda_names.get(name, name) for name in re.findall(r"use_source\((\w+)-", cmake)}
    assert folders == used | {"gcc", "unicode"}
    (spec,) = home.glob("specifications/imfkit-*")
    assert all(f'"{name}"' in spec.read_text() for name in RUNTIME_LICENCES)
    assert (licences.parent / "LICENSE").read_text() == (ROOT / "LICENSE").read_text()


def test_the_examples_of_the_manual_run(ruby, example, tmp_path):
    (tmp_path / "zips").mkdir()
    shutil.copy(example["int8"], tmp_path / "zips/my-model-1.0-int8.zip")
    blocks = re.findall(
        r"^```ruby\n(.*?)^```", (ROOT / "docs/guides/ruby.md").read_text(), re.S | re.M
    )
    # A line that ends in `# => value` must give that value.
    script, checks = re.subn(
        r"(?m)^(\S.*?) +# => (.*)$",
        r"(\1).then { |got| got == (\2) or raise got.inspect }",
        "".join(blocks),
    )
    (tmp_path / "manual.rb").write_text(script)
    ruby("manual.rb")
    assert checks == "".join(blocks).count("# =>") > 0
