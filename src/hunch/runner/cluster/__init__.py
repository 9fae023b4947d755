"""`run --ray`: Ray's workers take the batches through the pipeline, and run the models that are not hosted.

The command's own process is "home". It reads the source and writes the tables in order, and it holds the
store, the budget, the pacing and the keys, so those need no agreement between machines.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial

from hunch.runner.cluster.starting import connected
from hunch.runner.cluster.watching import Watcher
from hunch.runner.job import Job
from hunch.runner.session import Session
from hunch.runner.tabulating import Spread


@contextmanager
def on_ray(address: str, job: Job, session: Session) -> Iterator[Spread]:
    """Within this, the session's engines answer on the cluster. Gives what spreads a pass over it."""
    with connected(address) as ray:
        from hunch.runner.cluster.answering import placed
        from hunch.runner.cluster.home import reachable_home
        from hunch.runner.cluster.passes import Spreader

        cpus = max(1, int(ray.cluster_resources().get("CPU", 0)))
        session.progress.note(
            f"Ray is ready: {sum(node['Alive'] for node in ray.nodes())} nodes, {cpus} CPUs"
        )
        # Enough that no worker waits for its next task, and few enough that memory stays flat.
        ahead = 2 * cpus
        session.place = partial(placed, job.project.folder, session.budget, ahead)
        watcher = Watcher(ray, session)
        with (
            watcher.watching(),
            reachable_home(watcher) as home,
            closing(Spreader(home, watcher, session, ahead)) as spread,
        ):
            yield spread
