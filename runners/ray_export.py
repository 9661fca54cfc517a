"""Builds a registry on a Ray cluster, one task per model.

Every node needs the `imf` program and PyYAML, and must see REGISTRY and DIR at the same paths.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

import build_job
import ray
from ray.exceptions import RayError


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
    args = parser.parse_args()
    registry, out = str(args.registry.absolute()), str(args.out.absolute())

    ray.init(address=args.address)
    if not any(node["Resources"].get("CPU", 0) >= args.cpus for node in ray.nodes()):  # type: ignore[no-untyped-call]
        print(f"warning: no node has {args.cpus} CPUs yet; waiting for one", file=sys.stderr)
    # The nodes need no copy of this folder.
    ray.cloudpickle.register_pickle_by_value(build_job)  # type: ignore[no-untyped-call]
    task = ray.remote(num_cpus=args.cpus, scheduling_strategy="SPREAD")(build_job.build_model)

    def fan_out(names: list[str]) -> Iterator[build_job.Outcome | BaseException]:
        for future in [task.remote(args.imf, registry, out, name, args.cpus) for name in names]:
            try:
                yield ray.get(future)
            except RayError as error:
                yield error

    names = args.model or build_job.model_names(args.registry)
    return build_job.summarize(build_job.build_all(names, fan_out))


if __name__ == "__main__":
    sys.exit(main())
