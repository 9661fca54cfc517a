"""`Model`, and what all calls share. test_install.py runs these where the wheel is installed."""

import concurrent.futures
import fileinput
import itertools
import multiprocessing
import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
import warnings
from pathlib import Path

import imfkit
import pytest

EXAMPLE = Path(__file__).resolve().parents[3] / "examples/cyrl-grek-latn"


@pytest.fixture(scope="module")
def zip_path(tmp_path_factory):
    return imfkit.export(
        EXAMPLE / "checkpoint", tmp_path_factory.mktemp("zips"), precisions="int8"
    ).zips["int8"]


def test_export_gate_and_validate(zip_path, tmp_path):
    assert "no parity record" in imfkit.validate(zip_path, strict=True).errors[-1]
    result = imfkit.parity(zip_path, EXAMPLE / "checkpoint", EXAMPLE / "test.jsonl", limit=10)
    assert not result and result.samples == 10 and result.zip == zip_path

    gated = {
        "test_data": EXAMPLE / "test.jsonl",
        "precisions": ["fp16"],
        "license": "MIT",
        "id": "m-1.0",
    }
    with pytest.raises(imfkit.GateError, match="sample limit"):
        imfkit.export(EXAMPLE / "checkpoint", tmp_path, limit=10, **gated)
    exported = imfkit.export(EXAMPLE / "checkpoint", tmp_path, **gated)
    assert exported.zips == {"fp16": tmp_path / "m-1.0-fp16.zip"}
    assert exported.parity["fp16"].passed and imfkit.validate(exported.zips["fp16"], strict=True)


def test_translate(zip_path):
    model = imfkit.Model(zip_path)
    assert model.translate("мир", max_len="auto") == "mir"
    assert model.translate(text for text in ["Αθήνα", "", "да"]) == ["Athina", "", "da"]
    assert [best.output == "mir" for best in model.n_best("мир", 3)] == [True, False, False]
    with pytest.warns(imfkit.TruncationWarning):
        assert model.translate("Москва", max_len=3) == "Mos"
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert list(pool.map(model.translate, ["мир", "да"] * 20)) == ["mir", "da"] * 20
    assert "torch" not in sys.modules


def test_errors_have_types(zip_path, tmp_path):
    with pytest.raises(imfkit.InputError, match="absent.zip"):
        imfkit.Model(tmp_path / "absent.zip")
    with pytest.raises(imfkit.UsageError, match="unknown precision"):
        imfkit.export(EXAMPLE / "checkpoint", tmp_path, precisions=["fp8"])


def test_a_bad_text_among_many_is_named_by_its_index(zip_path):
    model = imfkit.Model(zip_path)
    for bad, error in [
        (1, TypeError),
        ("\udc80", imfkit.InputError),
        ("a" * 5000, imfkit.InputError),
    ]:
        with pytest.raises(error, match="at index 2"):
            model.translate(["мир", "", bad, "да"], raw=True)


def test_engines_and_drafts(zip_path):
    native, onnx = imfkit.Model(zip_path), imfkit.Model(zip_path, engine="onnx")
    assert (native.engine, onnx.engine, onnx.instruction_set) == ("native", "onnx", None)
    assert native.instruction_set and imfkit.Model(zip_path, decoder="kv").engine == "onnx"
    assert native.n_best("stol i stul") == native.n_best("stol i stul", draft=False)
    assert onnx.translate("мир") == "mir"
    with pytest.raises(imfkit.UsageError, match='engine="native"'):
        imfkit.Model(zip_path, engine="native", decoder="plain")


def test_a_cancelled_call_leaves_other_threads_unharmed(zip_path):
    model = imfkit.Model(zip_path)

    def cancel(stage, done, total):
        if done > 0:
            raise LookupError

    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        other = pool.submit(model.translate, ["библиотека", "мир"] * 3000, raw=True)
        for _ in range(3):
            with pytest.raises(LookupError):
                model.translate(["Москва"] * 5000, raw=True, progress=cancel)
        assert other.result() == ["biblioteka", "mir"] * 3000


def test_messages_name_keyword_arguments_and_never_flags(zip_path, tmp_path):
    model = imfkit.Model(zip_path)
    with pytest.raises(imfkit.UsageError, match="^max_len= must be from 1") as usage:
        model.translate("a", max_len=0)
    assert (usage.value.option, usage.value.file) == ("max_len", None)
    with pytest.raises(imfkit.InputError, match="with window=, for example window=1400$"):
        model.translate("a" * 5000, raw=True)
    with pytest.raises(imfkit.UsageError) as choice:
        imfkit.export(EXAMPLE / "checkpoint", tmp_path, precisions="fp8")
    assert choice.value.option == "precisions"

    lone = EXAMPLE / "checkpoint/model.safetensors"
    with pytest.raises(imfkit.InputError, match="trained from with base=$") as refused:
        imfkit.export(lone, tmp_path)
    assert (refused.value.option, refused.value.file) == ("base", str(lone))
    assert pickle.loads(pickle.dumps(refused.value)).option == "base"

    assert imfkit.validate(zip_path, strict=True).errors[-1].endswith("export with test_data=")
    needs = imfkit.export(EXAMPLE / "checkpoint", tmp_path, precisions="fp32").release_needs
    assert any(need.endswith("or with source_script=") for need in needs)
    gated = imfkit.parity(
        zip_path, EXAMPLE / "checkpoint", EXAMPLE / "test.jsonl", limit=9, max_len=2
    )
    assert any(failure.endswith('use max_len="auto"') for failure in gated.failures)
    assert gated.native.scores["cer"].percent == gated.native.cer == gated.cer_onnx


def test_a_progress_callback_can_cancel(tmp_path):
    def progress(stage, done, total):
        if stage == "writing zips":
            raise LookupError(total)

    with pytest.raises(LookupError):
        imfkit.export(EXAMPLE / "checkpoint", tmp_path, progress=progress)
    assert not list(tmp_path.iterdir())


def test_ctrl_c_stops_a_call(zip_path):
    model = imfkit.Model(zip_path)
    texts = ["библиотека"] * 300_000
    counts = []
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.

    def progress(stage, done, total):
        if not counts:
            threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
        counts.append(done)

    with pytest.raises(KeyboardInterrupt):
        model.translate(texts, raw=True, progress=progress)
    assert counts[-1] < len(texts)


def test_other_threads_run_during_a_call(zip_path):
    model = imfkit.Model(zip_path)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # Threads now change over only where the GIL is released.
    try:
        caller = threading.Thread(
            target=model.translate, args=(["библиотека"] * 3000,), kwargs={"raw": True}
        )
        caller.start()
        assert caller.is_alive()
        caller.join()
    finally:
        sys.setswitchinterval(interval)


@pytest.mark.parametrize("engine", ["native", "onnx"])
def test_a_forked_child_can_use_and_drop_a_model(zip_path, engine):
    models = [imfkit.Model(zip_path, engine=engine, threads=threads) for threads in (1, 2, 4)]
    assert [model.translate("мир") for model in models] == ["mir"] * 3

    def work():
        assert [model.translate(["библиотека"] * 50)[0] for model in models] == ["biblioteka"] * 3
        models.clear()
        assert imfkit.Model(zip_path, engine=engine, threads=3).translate("да") == "da"

    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0 and models[2].translate("да") == "da"


def test_prefixes_and_warnings(zip_path, tmp_path):
    assert imfkit.Model(zip_path).translate("мир", prefix="про") == "promir"
    assert imfkit.Model(zip_path).n_best("мир", prefix="про")[0].output == "promir"
    options = {
        "subfolder": "checkpoint",
        "precisions": "fp32",
        "prefix": "про",
        "assume_bytes": True,
    }
    fixed = imfkit.export(EXAMPLE, tmp_path, any_past_shape=False, **options).zips["fp32"]
    assert b"past_heads" not in fixed.read_bytes()
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        path = imfkit.export(EXAMPLE, tmp_path, **options).zips["fp32"]
        assert b"past_heads" in path.read_bytes()
        assert imfkit.Model(path).translate("мир", beam=2) == "promir"


def test_a_stream_reads_only_a_little_ahead_of_an_endless_iterable(zip_path):
    read = itertools.count()
    texts = (["мир", "", "да"][number % 3] for number in read)
    outputs = imfkit.Model(zip_path).stream(texts)
    assert list(itertools.islice(outputs, 3000)) == ["mir", "", "da"] * 1000
    assert next(read) < 3000 + 1100


def test_the_lines_of_a_file_lose_their_ends(zip_path, tmp_path):
    (tmp_path / "words.txt").write_bytes("мир\r\n\nдом".encode())
    model = imfkit.Model(zip_path)
    for method in [model.translate, model.stream]:
        with (tmp_path / "words.txt").open(encoding="utf-8", newline="") as lines:
            assert list(method(lines)) == ["mir", "", "dom"]


def test_a_file_of_any_class_loses_its_byte_order_mark_and_line_ends(zip_path, tmp_path):
    model, text = imfkit.Model(zip_path), "\ufeffмир\nдом\n"
    (tmp_path / "words.txt").write_text(text, encoding="utf-8")
    for method in [model.translate, model.stream]:
        with fileinput.input(tmp_path / "words.txt", encoding="utf-8") as lines:
            assert list(method(lines)) == ["mir", "dom"]
        for kind in [tempfile.NamedTemporaryFile, tempfile.SpooledTemporaryFile]:
            with kind(mode="w+", encoding="utf-8") as lines:
                lines.write(text)
                lines.seek(0)
                assert list(method(lines)) == ["mir", "dom"]


def test_bytes_are_refused(zip_path, tmp_path):
    model = imfkit.Model(zip_path)
    (tmp_path / "words.txt").write_bytes(b"da\n")
    for method in [model.translate, model.stream]:
        with pytest.raises(TypeError, match="decode"):
            method(b"")
        with (tmp_path / "words.txt").open("rb") as lines, pytest.raises(TypeError, match="bytes"):
            list(method(lines))


def test_a_beam_of_none_is_the_default(zip_path):
    model = imfkit.Model(zip_path)
    for method in [model.translate, model.stream]:
        assert list(method(["мир"], beam=None)) == ["mir"]


def test_a_stream_answers_all_that_came_before_a_fault(zip_path):
    def broken():
        yield from ["мир", "да"]
        raise LookupError

    model = imfkit.Model(zip_path)
    for texts, error, message in [
        (["мир", "да", "a" * 5000, "мир"], imfkit.InputError, "at index 2"),
        (["мир", "да", 1], TypeError, "at index 2"),
        (broken(), LookupError, "^$"),
    ]:
        outputs = model.stream(texts, raw=True)
        assert [next(outputs), next(outputs)] == ["mir", "da"]
        with pytest.raises(error, match=message):
            next(outputs)
    with pytest.warns(imfkit.TruncationWarning, match="at index 1") as caught:
        assert list(model.stream(["да", "Москва", "Москва"], max_len=3)) == ["da", "Mos", "Mos"]
    assert len(caught) == 1
    with pytest.raises(TypeError, match="use translate"):
        model.stream("мир")


def test_a_model_pickles_by_its_path(zip_path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = imfkit.Model(shutil.copy(zip_path, "m.zip"), engine="onnx")
    monkeypatch.chdir("/")
    pickled = pickle.dumps(model)
    assert len(pickled) < 1000 and pickle.loads(pickled).engine == "onnx"
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map(model.translate, ["мир", "да"], chunksize=1) == ["mir", "da"]

    other = imfkit.export(EXAMPLE / "checkpoint", tmp_path, id="other-1.0", precisions="fp32")
    other.zips["fp32"].rename(tmp_path / "m.zip")
    assert pickle.loads(pickled).id == "other-1.0"
    (tmp_path / "m.zip").unlink()
    with (
        multiprocessing.get_context("fork").Pool(1) as pool,
        pytest.raises(imfkit.InputError, match="m.zip"),
    ):
        pool.apply_async(model.translate, ["мир"]).get(60)


@pytest.mark.parametrize("engine", ["native", "onnx"])
def test_a_fork_in_the_middle_of_other_work_harms_neither_side(zip_path, engine):
    model = imfkit.Model(zip_path, engine=engine)
    outputs = model.stream(["да"] * 20)
    next(outputs)
    is_over = threading.Event()

    def keep_busy():
        while not is_over.is_set():
            assert model.translate(["библиотека"] * 50, raw=True) == ["biblioteka"] * 50

    def work():
        assert model.translate("да") == "da" and list(outputs) == ["da"] * 19

    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        busy = pool.submit(keep_busy)
        try:
            for _ in range(100):
                child = multiprocessing.get_context("fork").Process(target=work)
                child.start()
                child.join(20)
                child.kill()
                assert child.exitcode == 0
        finally:
            is_over.set()
        busy.result()
    work()


def test_a_forked_child_keeps_its_model_when_the_zip_is_gone(zip_path, tmp_path):
    model = imfkit.Model(shutil.copy(zip_path, tmp_path / "m.zip"), engine="onnx")
    (tmp_path / "m.zip").unlink()
    child = multiprocessing.get_context("fork").Process(target=model.translate, args=["да"])
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_a_fork_waits_for_a_model_that_is_loading(zip_path):
    has_begun, ended = threading.Event(), []

    def progress(stage, done, total):
        if not has_begun.is_set():
            has_begun.set()
            time.sleep(0.3)
            ended.append(True)

    threading.Thread(target=lambda: imfkit.Model(zip_path, progress=progress)).start()
    has_begun.wait()
    child = multiprocessing.get_context("fork").Process(target=ended.pop)
    child.start()
    child.join(60)
    assert child.exitcode == 0


@pytest.mark.parametrize("engine", ["native", "onnx"])
def test_python_exits_in_silence_with_work_unfinished(zip_path, engine):
    script = f"""
import imfkit, threading, time
model = imfkit.Model({str(zip_path)!r}, engine={engine!r})
outputs = model.stream(["да"] * 5000, progress=lambda *_: None)
next(outputs)
def work(texts):
    while True:
        model.translate(texts, raw=True)
for texts in ["да", ["библиотека"] * 5000]:
    threading.Thread(target=work, args=[texts], daemon=True).start()
time.sleep(0.2)
"""
    for _ in range(3):
        ended = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
        assert (ended.returncode, ended.stderr) == (0, b"")


def test_a_star_does_not_hide_the_builtin_eval():
    assert callable(imfkit.eval) and "eval" not in imfkit.__all__


def test_a_notebook_shows_a_bar_for_long_work_and_clears_it(zip_path):
    from jupyter_client.manager import start_new_kernel

    def shown_by(code):
        messages = []
        reply = client.execute_interactive(code, output_hook=messages.append, timeout=120)
        assert reply["content"]["status"] == "ok", reply
        return [one["content"]["data"]["text/html"] for one in messages if "data" in one["content"]]

    manager, client = start_new_kernel()
    try:
        assert not shown_by(f"import imfkit, time; model = imfkit.Model({str(zip_path)!r});")
        slow = "list(model.stream((time.sleep(0.3) or 'да' for _ in 'ab'), progress={}));"
        *bars, last = shown_by(slow.format(None))
        assert "<progress" in bars[0] and "decoding" in bars[0] and last == ""
        assert not shown_by(slow.format(False))
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
