"""Runs the Ray runner on two nodes, and kills one of them while it builds.

Ray's defaults can contact outside addresses, so this refuses to start unless it is in a network
namespace that has nothing but loopback.
"""

import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

from ray.cluster_utils import Cluster


def builds_on(node):
    for process in Path("/proc").glob("[0-9]*"):
        try:
            worker = Path("/proc") / (process / "stat").read_text().rsplit(")", 1)[1].split()[1]
            raylet = int((worker / "stat").read_text().rsplit(")", 1)[1].split()[1])
            if (process / "comm").read_text() == "imf\n" and raylet == node.all_processes["raylet"][
                0
            ].process.pid:
                yield int(worker.name), int(process.name)
        except OSError:
            continue


if [name for _, name in socket.if_nameindex()] != ["lo"]:
    sys.exit("this must run in a network namespace that has only loopback")

options = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 80_000_000}
cluster = Cluster(initialize_head=True, head_node_args=options | {"include_dashboard": False})
second = cluster.add_node(**options)
runner = subprocess.Popen([sys.executable, *sys.argv[1:], "--address", cluster.address])
while not (victims := list(builds_on(second))) and runner.poll() is None:
    time.sleep(0.01)
for pid in victims[0]:
    os.kill(pid, signal.SIGKILL)
cluster.remove_node(second, allow_graceful=False)
print("killed a worker and its node midway", flush=True)
sys.exit(runner.wait())
