"""What runs on the nodes."""

import pickle

import ray
import threadpoolctl

from rootfence_workers.actors.parcels import packed, unpacked


class RootfenceActor:
    """Tasks and answers travel as bytes: arrays that Ray itself unpacks are read-only."""

    def prepare(self, recipe: bytes) -> str:
        make_worker, self._shared = pickle.loads(recipe)
        self._work = make_worker()
        if self._shared is not None:
            self._shared.load()
        threadpoolctl.threadpool_limits(1)
        return self.node()

    def node(self) -> str:
        return ray.get_runtime_context().get_node_id()

    def work(self, task: bytes) -> bytes:
        return packed(self._work(unpacked(task, self._shared)), self._shared)
