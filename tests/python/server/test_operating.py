"""What an operator sees of `imf serve`, and its reloading."""

import hashlib
import json
import os
import pty
import re
import shutil
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families
from serving import JOB, LONG_JOB, MODEL, reply_on, serving, wait_until
from support import ENGINES, IMF, ROOT, json_lines, members, refusal, rezip, run


def metrics(server):
    """Gives the value of the one sample with a name and at least some labels."""
    families = text_string_to_metric_families(server.fetch("GET", "/metrics").body.decode())
    samples = [sample for family in families for sample in family.samples]

    def value(name, **labels):
        (found,) = [s for s in samples if s.name == name and labels.items() <= s.labels.items()]
        return found.value

    return value


def digest_of(path):
    return hashlib.sha256(members(path)["metadata.yaml"]).hexdigest()


def test_models_are_listed_with_what_they_are(example, plane):
    with serving(example["int8"], plane["fp16"]) as server:
        first, second = server.call("GET", "/models")[1]["models"]
    expected = {"name": MODEL, "id": MODEL, "precision": "int8", "engine": "native"}
    assert (
        expected | {"digest": digest_of(example["int8"]), "target": "Latn"}
    ).items() <= first.items()
    assert (second["kind"], second["precision"]) == ("plane", "fp16")
    assert "Cyrl+Grek" in first["profile"] and "adding only marks" in second["profile"]


@pytest.mark.parametrize("engine", ENGINES)
def test_metrics_count_by_model(example, endless, engine, tmp_path):
    odd = 'a"b\\c'
    renamed = rezip(example["int8"], tmp_path / "odd.zip", metadata={"id": odd})
    with serving(example["fp32"], endless, renamed, "--engine", engine) as server:
        for job in [
            JOB,
            JOB | {"input": ["дом", "abc"]},
            JOB | {"keep_marks": True},
            JOB | {"model": "x"},
        ]:
            server.infer(job)
        value = metrics(server)
        assert value("imf_requests_total", model=MODEL, route="/infer", status="200") == 2
        assert value("imf_requests_total", model="", status="404") == 1
        assert [value("imf_errors_total", model=name) for name in [MODEL, "", odd]] == [1, 1, 0]
        assert [
            value("imf_tokens_total", model=MODEL, direction=way) for way in ["input", "output"]
        ] == [12, 6]
        latency = "imf_request_duration_seconds"
        for count in [
            value(f"{latency}_count", model=MODEL),
            value(f"{latency}_bucket", model=MODEL, le="300"),
        ]:
            assert count == value(f"{latency}_bucket", model=MODEL, le="+Inf") == 2
        assert 0 < value(f"{latency}_sum", model=MODEL) < 60
        graphs = members(example["fp32"])
        stored = len(graphs["encoder.onnx"]) + len(graphs["decoder-kv.onnx"])
        assert value("imf_memory_bytes", model=MODEL, use="weights") == pytest.approx(
            stored, rel=0.3
        )
        assert value("process_resident_memory_bytes") == pytest.approx(
            server.megabytes() * 2**20, rel=0.2
        )

        with server.begin(LONG_JOB):
            wait_until(
                lambda: metrics(server)("imf_memory_bytes", model="endless-1.0", use="kv_cache") > 0
            )
            value = metrics(server)
            waiting, running = (
                value(f"imf_{state}_rows", model="endless-1.0") for state in ["waiting", "running"]
            )
            assert waiting + running == 1000 and running > 0
            assert value("imf_waiting_rows", model=MODEL) == 0
        wait_until(lambda: 'status="499"' in server.fetch("GET", "/metrics").body.decode())
        assert metrics(server)("imf_errors_total", model="endless-1.0") == 0
        wait_until(lambda: metrics(server)("imf_running_rows", model="endless-1.0") == 0)


def test_the_access_log_has_a_line_for_each_request_and_nothing_of_a_client(example, tmp_path):
    log, key = tmp_path / "access.log", {"X-API-Key": "secretkey"}
    with serving(example["fp32"], "--access-log", log, env={"IMF_API_KEY": "secretkey"}) as server:
        body = json.dumps(JOB | {"input": ["мир", "secret"]})
        size = len(server.fetch("POST", "/infer?secret", body, key | {"User-Agent": "secret"}).body)
        server.infer(JOB | {"model": "secret"}, key)
        server.infer({"secret": 1}, key)
        server.infer(JOB, {"Authorization": "Bearer secret"})
        server.call("SECRET", "/secret")
        with server.connect(b"secret\r\n\r\n") as connection:
            reply_on(connection)
        rotated = log.rename(tmp_path / "access.log.1")
        server.process.send_signal(signal.SIGHUP)
        assert "secret" not in server.read_until("unchanged")
        server.call("GET", "/health")
    assert not re.search("secret|мир|mir|u043c", rotated.read_text(), re.IGNORECASE)
    first, *_ = lines = json_lines(rotated.read_text())
    assert [line["status"] for line in lines] == [200, 404, 400, 401, 404, 400]
    assert abs(datetime.now(UTC) - datetime.fromisoformat(first.pop("time"))).total_seconds() < 600
    assert 0 < first.pop("seconds") < 60
    request = {
        "client": "127.0.0.1",
        "method": "POST",
        "route": "/infer",
        "model": MODEL,
        "status": 200,
    }
    counts = {"inputs": 2, "input_tokens": 6, "output_tokens": 3}
    assert first == request | counts | {"request_bytes": len(body), "response_bytes": size}
    assert [line["route"] for line in json_lines(log.read_text())] == ["/health"]


def test_an_access_log_that_cannot_be_written(example, tmp_path):
    path = shutil.copy(example["fp32"], tmp_path)
    assert "--access-log would write" in refusal(
        "serve", "--access-log", path, example["int8"], status=2
    )
    assert "cannot write" in refusal("serve", path, "--access-log", tmp_path / "absent/log")
    with serving(path, "--access-log", "/dev/full") as server:
        assert [server.infer(JOB)[0] for _ in range(3)] == [200] * 3
        server.process.terminate()
        assert (server.process.wait(30), server.process.stdout.read().count("No space")) == (0, 1)


def test_a_log_that_nobody_reads_holds_up_no_request(example):
    with serving(example["fp32"], "--access-log") as server:
        for _ in range(600):
            assert server.call("GET", "/health")[0] == 200
        # This makes room in the pipe, so that the next line is written.
        taken = server.process.stdout.read(20_000)
        server.call("GET", "/health")
        server.process.terminate()
        said = taken + server.process.stdout.read()
    assert said.count('"/health"') + int(re.search(r"has lost (\d+) lines", said)[1]) == 601


@pytest.mark.parametrize("engine", ENGINES)
def test_sighup_loads_what_has_changed_and_a_bad_zip_changes_nothing(
    example, endless, engine, tmp_path
):
    def reload():
        server.process.send_signal(signal.SIGHUP)
        said = server.read_until("endless-1.0: unchanged")
        assert server.infer(JOB)[1]["output"] == "mir"
        return said, server.call("GET", "/models")[1]["models"][0]["digest"]

    path, good = tmp_path / "served.zip", example["int8"].read_bytes()
    shutil.copy(example["fp32"], path)
    with serving(path, endless, "--engine", engine) as server:
        assert f"{MODEL}: unchanged" in reload()[0]
        middle = len(good) // 2
        # Each is written over the file that was loaded, as cp does.
        for bad in [b"", good[:middle], good[:middle] + bytes(8) + good[middle + 8 :], None]:
            path.unlink() if bad is None else path.write_bytes(bad)
            said, digest = reload()
            assert re.search(f"error: {MODEL}: not reloaded.*served.zip", said)
            assert digest == digest_of(example["fp32"])
        path.write_bytes(good)
        said, digest = reload()
        assert digest == digest_of(example["int8"]) and f"reloaded, as {MODEL} in int8" in said
        # Neither its size nor its date gives this change away.
        before = path.stat()
        path.write_bytes(good.replace(b"Cyrl", b"Cyrk"))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert "not reloaded" in reload()[0]
        value = metrics(server)
        assert [
            value("imf_reloads_total", model=MODEL, result=one) for one in ["loaded", "failed"]
        ] == [1, 5]


def test_a_hundred_reloads_under_load_lose_no_request_and_leak_nothing(example, tmp_path):
    path, is_over = tmp_path / "served.zip", threading.Event()
    jobs = [("мир", "mir"), (["дом"] * 3, ["dom"] * 3), ("да, мир\n" * 50, "da, mir\n" * 50)]

    def ask(text, expected):
        count = 0
        while not is_over.is_set():
            status, reply = server.infer(JOB | {"input": text})
            assert (status, reply["output"]) == (200, expected)
            count += 1
        return count

    def reload_under_load(times):
        is_over.clear()
        with ThreadPoolExecutor() as pool:
            clients = [pool.submit(ask, *job) for job in jobs]
            try:
                for turn in range(times):
                    shutil.copy(example[["int8", "fp32"][turn % 2]], tmp_path / "next").rename(path)
                    server.process.send_signal(signal.SIGHUP)
                    assert "error" not in server.read_until("reloaded")
            finally:
                is_over.set()
        assert all(client.result() > 0 for client in clients)

    def handles():
        return [
            len([*Path(f"/proc/{server.process.pid}/{kind}").iterdir()]) for kind in ["fd", "task"]
        ]

    shutil.copy(example["fp32"], path)
    with serving(path) as server:
        server.infer(JOB)
        reload_under_load(10)
        server.is_working()
        megabytes, handles_before = server.megabytes(), handles()
        reload_under_load(100)
        assert metrics(server)("imf_reloads_total", result="loaded") == 110
        # One model's weights are 3 MB, so a leak of a hundredth of that would show.
        wait_until(lambda: server.megabytes() < megabytes + 3)
        wait_until(
            lambda: all(now <= was for now, was in zip(handles(), handles_before, strict=True))
        )


def test_it_ends_with_its_terminal(example):
    terminal, own = pty.openpty()
    command = ["setsid", "--ctty", "--wait", IMF, "serve", example["fp32"], "--port", "0"]
    with subprocess.Popen(command, stdin=own, stdout=own, stderr=own) as process:
        try:
            os.close(own)
            while b"engine)" not in os.read(terminal, 4096):
                pass
            os.close(terminal)
            assert process.wait(30) == 0
        finally:
            process.kill()


def test_the_manuals_unit_is_sound_and_its_command_serves(example, tmp_path):
    (unit,) = re.findall(r"```ini\n(.*?)```", (ROOT / "docs/guides/server.md").read_text(), re.S)
    unit = unit.replace("/usr/local/bin/imf", str(IMF))
    (tmp_path / "key").write_text("s3cret\n")
    command = re.search(r"ExecStart=\S+ serve (.*)", unit.replace("\\\n", ""))[1]
    command = re.sub(r"\S+\.zip", str(example["int8"]), command).replace("%d", str(tmp_path))
    with serving(*command.split()) as server:
        assert server.infer(JOB, {"X-API-Key": "s3cret"})[1]["output"] == "mir"
        assert server.infer(JOB)[0] == 401
    if not shutil.which("systemd-analyze"):
        pytest.skip("no systemd-analyze on PATH")
    (tmp_path / "imf.service").write_text(unit)
    # It only warns of a key that it does not know.
    done = run("systemd-analyze", "verify", tmp_path / "imf.service")
    assert "imf.service" not in done.stdout + done.stderr
