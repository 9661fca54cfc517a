"""What is in the npm package, and how it meets Node, TypeScript and Vite."""

import json
import re
import shutil

import pytest
from browser import QUIET_FLAGS, SCRIPTS, find_browser
from support import ROOT, RUNTIME_LICENCES, node_env, run


def node(script, *flags, cwd, **env):
    return run(
        ROOT / ".envs/node20/bin/node",
        *flags,
        "--input-type=module",
        "-e",
        script,
        cwd=cwd,
        env=env,
    )


def test_it_is_small_and_stands_alone(project):
    package = project / "node_modules/imfkit"
    manifest = json.loads((package / "package.json").read_text())
    assert manifest["version"] == (ROOT / "runtime/version.txt").read_text().strip()
    assert not [key for key in manifest if re.search("scripts|dependencies", key, re.I)]
    sizes = [path.stat().st_size for path in package.rglob("*.wasm")]
    assert len(sizes) == 2 and max(sizes) <= 1_200_000
    assert not [
        path for path in package.rglob("*.*") if path.is_file() and bytes(ROOT) in path.read_bytes()
    ]

    cmake = (ROOT / "runtime/cmake/libraries.cmake").read_text()
    licensed = {path.name for path in (package / "licenses").iterdir() if any(path.iterdir())}
    assert licensed == {*re.findall(r"use_source\((\S+-\S+)", cmake), "emscripten", "unicode"}
    assert set(manifest["license"].strip("()").split(" AND ")) > RUNTIME_LICENCES


def test_its_types_hold_for_a_user(project):
    flags = ["--noEmit", "--strict", "--module", "nodenext", "--target", "es2022", "--types", ""]
    run(ROOT / "bindings/js/node_modules/.bin/tsc", *flags, "typed.ts", cwd=project, env=node_env())


def test_node_waits_for_a_call_but_not_for_an_idle_model(project, example):
    script = f"""
        import {{ Model }} from "imfkit";
        globalThis.kept = await Model.load("{example["int8"]}");
        kept.translate("Москва").then(console.log);
    """
    assert node(script, cwd=project).stdout == "Moskva\n"


def test_disposing_of_a_model_with_threads_frees_its_memory(project, files):
    path = files / "odd-fp32.zip"
    script = f"""
        import {{ Model }} from "imfkit";
        const sizes = [];
        while (sizes.length < 20) {{
          await (await Model.load("{path}", {{ threads: 2 }})).dispose();
          sizes.push(process.memoryUsage.rss());
        }}
        console.log(Math.max(...sizes) - sizes[0]);
    """
    # The native program's instruction sets mean nothing here.
    growth = int(node(script, cwd=project, IMF_INSTRUCTION_SET="AVX2").stdout)
    assert growth < 6 * path.stat().st_size


def test_a_lack_of_memory_is_named(project, files):
    script = f"""
        import {{ Model }} from "imfkit";
        await Model.load("{files}/odd-fp32.zip").catch((error) => console.log(`${{error}}`));
        const model = await Model.load("{files}/int8.zip");
        await model.translate("я".repeat(2000), {{ raw: true, beam: 99 }}).catch((error) => console.log(`${{error}}`));
        console.log(await model.translate("Москва"));
    """
    loading, decoding, after = node(
        script, "--wasm-max-mem-pages=130", cwd=project
    ).stdout.splitlines()
    assert re.match(r"IoError: .*odd-fp32.zip: out of memory.*smaller precision", loading)
    assert re.match(r"IoError: .*out of memory", decoding)
    assert after == "Moskva"
    script = f"""import {{ Model }} from "imfkit"; await Model.load("{files}/int8.zip").catch((e) => console.log(`${{e}}`))"""
    assert node(script, "--wasm-max-mem-pages=8", cwd=project).stdout.startswith(
        "IoError: out of memory"
    )


def test_the_engine_falls_back_where_relaxed_products_are_wrong(project, example, tmp_path):
    package = shutil.copytree(project / "node_modules/imfkit", tmp_path / "node_modules/imfkit")
    shutil.copy(package / "imfkit/relaxed.wasm", package / "imfkit/plain.wasm")
    script = f"""
        import {{ Model }} from "imfkit";
        const model = await Model.load("{example["int8"]}");
        console.log(model.instructionSet, await model.translate("Москва"));
    """
    flags = ["--experimental-wasm-relaxed-simd", "--liftoff-only"]
    assert node(script, *flags, cwd=tmp_path).stdout == "portable Moskva\n"


@pytest.mark.parametrize("mode", ["dev", "build"])
def test_under_vite_with_no_settings(mode, project, example, tmp_path):
    app = shutil.copytree(project / "vite", tmp_path / "app")
    shutil.copytree(project / "node_modules/imfkit", app / "node_modules/imfkit")
    (app / "public").mkdir()
    shutil.copy(example["int8"], app / "public/model.zip")
    task = {"browser": find_browser(), "flags": QUIET_FLAGS, "root": str(app), "mode": mode}
    done = run("node", SCRIPTS / "vite.js", stdin=json.dumps(task), env=node_env())
    assert (json.loads(done.stdout), done.stderr) == ({"page": "Moskva", "worker": "Athina"}, "")


@pytest.mark.parametrize(
    "page", ["docs/guides/web.md", "docs/guides/moving.md", "bindings/js/README.md"]
)
def test_the_examples_of_the_manual_run(page, project, example, tmp_path):
    shutil.copy(example["int8"], tmp_path / "my-model-1.0-int8.zip")
    (tmp_path / "node_modules").symlink_to(project / "node_modules")
    blocks = "".join(re.findall(r"^```js\n(.*?)^```", (ROOT / page).read_text(), re.S | re.M))
    # A line that ends in `// => value` must give that value.
    script, checks = re.subn(
        r"(?m)^(\S.*?); +// => (.*)$", r"assert.deepStrictEqual(\1, \2);", blocks
    )
    node(f'import assert from "node:assert";\n{script}', cwd=tmp_path)
    assert checks == blocks.count("// =>") > 0
