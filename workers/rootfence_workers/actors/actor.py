"""What runs on the nodes."""

import pickle

import ray
import threadpoolctl


class RootfenceActor:
    """Tasks and answers travel as bytes: arrays that Ray itself unpacks are read-only."""

    def prepare(self, make_worker: bytes) -> str:
        self._work = pickle.loads(make_worker)()
        threadpoolctl.threadpool_limits(1)
        return self.node()

    def node(self) -> str:
        return ray.get_runtime_context().get_node_id()

    def work(self, task: bytes) -> bytes:
        return pickle.dumps(self._work(pickle.loads(task)))
