"""Where independent jobs run: in this process, on several cores, or on a Dask cluster."""

import os
import pickle
import sys
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from typing import Any, TypeVar

from kinehub.core.progress import progress

T = TypeVar("T")
_JOBS_PER_THREAD = 3  # submitted ahead, which bounds the results that wait in memory

# joblib takes a process that imports torch after its first job for one that leaks memory. No work is lost.
warnings.filterwarnings("ignore", "A worker stopped while some jobs were given to the executor")


@contextmanager
def parallel(n_jobs: int | None = None, cluster: str | None = None) -> Iterator[None]:
    """Inside the block, spread work over cores or over a cluster. An active Dask `Client` is used without this.

    Parameters
    ----------
    n_jobs
        The number of processes, or -1 for all cores.
    cluster
        The address of a Dask scheduler.

    Returns
    -------
    context manager
        For use in a `with` statement.
    """
    from joblib import parallel_config

    with ExitStack() as stack:
        if cluster is not None:
            try:
                from distributed import Client
            except ImportError as error:
                raise OSError("A cluster needs Dask. Install it with: pip install 'kinehub[cluster]'") from error
            stack.enter_context(Client(cluster, timeout=10))
        stack.enter_context(parallel_config(n_jobs=n_jobs))
        yield


def run_all(
    function: Callable[[Any], T], items: Sequence[Any], description: str, n_jobs: int | None = None
) -> Iterable[T]:
    """The function's result for each item, in order, with progress."""
    if len(items) == 1:
        return [function(items[0])]
    if client := _active_client():
        return progress(_on_cluster(client, function, items), description, len(items))
    from joblib import Parallel, delayed

    if "LOCAL_RANK" in os.environ:  # children of a launched process would try to join its group of trainers
        n_jobs = 1
    return progress(Parallel(n_jobs, return_as="generator")(map(delayed(function), items)), description, len(items))


def _active_client() -> Any:
    """None inside a worker too, so that a job does not wait for jobs of its own."""
    if "distributed" not in sys.modules:
        return None
    from distributed import default_client
    from distributed.worker import thread_state

    try:
        return None if hasattr(thread_state, "key") else default_client()
    except ValueError:
        return None


def _on_cluster(client: Any, function: Callable[[Any], T], items: Sequence[Any]) -> Iterator[T]:
    from distributed.protocol.pickle import dumps

    if not client.nthreads():
        warnings.warn("Waiting for the cluster's first worker. Start some with 'dask worker'.", stacklevel=2)
        client.wait_for_workers(1)
    ahead = _JOBS_PER_THREAD * sum(client.nthreads().values())

    def submit(*call: Any) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")  # scattered data would die with its worker
            return client.submit(*call, pure=False)

    job = submit(bytes, dumps(function))
    waiting: deque[Any] = deque()
    for item in items:
        waiting.append(submit(_call, job, dumps(item)))
        if len(waiting) > ahead:
            yield waiting.popleft().result()
    while waiting:
        yield waiting.popleft().result()


def _call(job: bytes, item: bytes) -> Any:
    """Both arrive as bytes, so that the datasets in them are opened by the task, and not while Dask delivers it."""
    return _unpickled(job)(pickle.loads(item))


@lru_cache(1)
def _unpickled(job: bytes) -> Callable[[Any], Any]:
    return pickle.loads(job)
