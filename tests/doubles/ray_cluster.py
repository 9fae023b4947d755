"""A Ray cluster of one-core nodes on loopback. It prints its address, and lasts until its input is closed."""

import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from hunch.runner.cluster.starting import kept_private

ON_LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}


@contextmanager
def ray_cluster(nodes, env):
    command = [sys.executable, "-m", "tests.doubles.ray_cluster", str(nodes)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=Path(__file__).parents[2], env=env, **pipes) as process:
        yield process.stdout.readline().strip()


if __name__ == "__main__":
    with kept_private(local=True):
        from ray.cluster_utils import Cluster

        cluster = Cluster()
        for _ in range(int(sys.argv[1])):
            cluster.add_node(num_cpus=1, include_dashboard=False, object_store_memory=100 * 2**20)
        print(cluster.address, flush=True)
        sys.stdin.read()
        cluster.shutdown()
