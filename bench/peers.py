"""The race's peers: starting their processes, and finding their best settings."""

import json
import os
import subprocess
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from bench.courses import SIZES, Course, Job
from bench.measure import ROOT, THREADS, WORK, run

PEERS = {"ctranslate2": "CTranslate2", "openvino": "OpenVINO", "optimum": "Optimum"}
Outputs = list[list[int]]


@dataclass(frozen=True)
class Settings:
    batch: int = 1  # Rows at a time, over all the replicas.
    replicas: int = 1
    switches: str = ""  # Environment variables.

    def __str__(self) -> str:
        replicas = f"{self.replicas} replicas" if self.replicas > 1 else ""
        return ", ".join(filter(None, [f"batch {self.batch}", replicas, self.switches]))


def switches_to_try(peer: str, precision: str) -> list[str]:
    if peer == "ctranslate2":
        # By default, CTranslate2 uses MKL on Intel's CPUs only, and oneDNN on others.
        is_intel = "GenuineIntel" in Path("/proc/cpuinfo").read_text()
        packed = "CT2_USE_MKL=1 CT2_USE_EXPERIMENTAL_PACKED_GEMM=1"
        return [f"CT2_USE_MKL={int(not is_intel)}", packed]
    if peer == "openvino" and precision == "int8":
        return ["DYNAMIC_QUANTIZATION_GROUP_SIZE=64"]
    return []


def python_of(peer: str) -> Path:
    return ROOT / ".envs" / ("openvino" if peer == "openvino" else "bench") / "bin/python"


class Peer:
    """Keeps one process, until the settings need a new process or the peer is closed."""

    def __init__(self, kind: str, precision: str, course: Course) -> None:
        self.kind, self.precision, self.course = kind, precision, course
        self.folder = WORK / "peers" / course.name / f"{kind}-{precision}"
        self.process: subprocess.Popen[str] | None = None
        self.loaded = Settings()
        self.tuned: dict[str, Settings] = {}

    def convert(self) -> None:
        if not self.folder.exists():
            arguments = [self.kind, self.course.model(), self.folder.parent, self.precision]
            run(python_of(self.kind), "-m", "bench.convert", *arguments)

    def start(self, settings: Settings) -> "subprocess.Popen[str]":
        arguments = [self.kind, str(self.folder), self.precision, str(settings.replicas)]
        return subprocess.Popen(
            [str(python_of(self.kind)), "-W", "ignore", "-m", "bench.contender", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            cwd=ROOT,
            env={**os.environ, **dict(pair.split("=") for pair in settings.switches.split())},
        )

    def close(self) -> None:
        if self.process:
            self.process.kill()
            self.process.communicate()
            self.process = None

    def decode(self, job: Job, settings: Settings) -> tuple[float, Outputs]:
        if not self.process or replace(settings, batch=1) != self.loaded:
            self.close()
            self.process, self.loaded = self.start(settings), replace(settings, batch=1)
        print(json.dumps([*job, settings.batch]), file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline() if self.process.stdout else ""
        if not answer:
            raise RuntimeError(f"{PEERS[self.kind]} stopped, in {self.precision} at {settings}")
        seconds, outputs = json.loads(answer)
        return seconds, outputs

    def tune(self, mode: str) -> Settings:
        if mode not in self.tuned:
            self.tuned[mode] = self.search(mode)
        return self.tuned[mode]

    def search(self, mode: str) -> Settings:
        """Changes one setting at a time, and keeps each change that is faster on the probe."""
        probe = self.course.probe(mode)

        @cache
        def seconds(settings: Settings) -> float:
            taken = self.decode(probe, settings)[0]
            print(f"    {PEERS[self.kind]} {self.precision}, {settings}: {taken:.2f} s", flush=True)
            return taken

        rows = len(probe.texts) if mode == "file" else 1
        best = Settings(min(SIZES[self.course.workload].first_batch, rows))
        others = [replace(best, switches=one) for one in switches_to_try(self.kind, self.precision)]
        if others:
            best = min(best, *others, key=seconds)
        if 1 < THREADS <= best.batch:
            best = min(best, replace(best, replicas=THREADS), key=seconds)
        first = best
        for factor in (0.5, 2):
            while best.replicas <= (batch := int(best.batch * factor)) <= rows:
                if seconds(best) <= seconds(replace(best, batch=batch)):
                    break
                best = replace(best, batch=batch)
            if best != first:
                break
        return best
