"""Builds a registry on a Ray cluster, with a task for each model and each shard of its gate.

Every node needs the `imf` program and PyYAML, and must see REGISTRY and DIR at the same paths.
"""

import argparse
import os
import sys
from collections.abc import Iterator
from pathlib import Path

import build_job
import ray
from ray.exceptions import RayError

USUAL_MEMORY_MB = 8192
# 600 sentences make about this many chunks, and a chunk is not divided.
MOST_USEFUL_SHARES = 16
HUB_VARIABLES = ["HF_TOKEN", "HF_ENDPOINT"]


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="Example: python ray_export.py /shared/registry.yaml --out /shared/release",
    )
    parser.add_argument("registry", type=Path, metavar="REGISTRY")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument("--model", action="append", help="build only this model; may be repeated")
    parser.add_argument("--address", default="auto", help="the cluster (default: the running one)")
    parser.add_argument("--imf", default="imf", help="the program's path on the nodes")
    parser.add_argument("--cpus", type=int, default=1, help="CPUs for each model (default: 1)")
    parser.add_argument(
        "--memory-mb",
        type=int,
        help=f"memory for each model (default: {USUAL_MEMORY_MB}, or all of the largest node's)",
    )
    parser.add_argument(
        "--shards",
        type=int,
        help="tasks for each model's gate (default: as many as keep the cluster busy)",
    )
    args = parser.parse_args()
    if min(args.cpus, 1 if args.shards is None else args.shards) < 1:
        parser.error("--cpus and --shards must be at least 1")
    registry, out = str(args.registry.absolute()), str(args.out.absolute())

    ray.init(address=args.address)
    resources = [node["Resources"] for node in ray.nodes()]  # type: ignore[no-untyped-call]
    nodes = [node for node in resources if node.get("CPU", 0) >= args.cpus]
    largest = max((node.get("memory", 0) for node in nodes), default=0)
    usual = USUAL_MEMORY_MB << 20
    memory = args.memory_mb << 20 if args.memory_mb else int(min(usual, largest or usual))
    if memory > largest:
        print(
            f"warning: no node has {args.cpus} CPUs and {memory >> 20} MB yet; waiting for one",
            file=sys.stderr,
        )
    # The nodes need no copy of this folder.
    ray.cloudpickle.register_pickle_by_value(build_job)  # type: ignore[no-untyped-call]
    # Ray's own retries would multiply the rounds of build_all.
    task = ray.remote(
        num_cpus=args.cpus, memory=memory, max_retries=0, scheduling_strategy="SPREAD"
    )(build_job.build_model)
    # These are passed as an argument, since Ray's dashboard would show a runtime_env.
    env = {name: os.environ[name] for name in HUB_VARIABLES if name in os.environ}

    def fan_out(work: list[tuple[str, str]]) -> Iterator[build_job.Outcome | BaseException]:
        jobs = [(args.imf, registry, out, name, args.cpus, env, shard) for name, shard in work]
        for future in [task.remote(*job) for job in jobs]:  # type: ignore[call-arg]
            try:
                yield ray.get(future)
            except RayError as error:
                yield error

    names = args.model or build_job.model_names(args.registry)
    slots = sum(min(node["CPU"] // args.cpus, node.get("memory", 0) // memory) for node in nodes)
    shards = args.shards or min(int(slots) // max(len(set(names)), 1), MOST_USEFUL_SHARES)
    build_job.store_shares(names, shards, fan_out)
    return build_job.summarize(
        build_job.build_all(names, lambda pending: fan_out([(name, "") for name in pending]))
    )


if __name__ == "__main__":
    sys.exit(main())
