"""Growing one tree on several threads: whenever a thread is idle, a busy grower hands it a subtree."""

import threading
from concurrent.futures import FIRST_EXCEPTION, Future, wait

from dtviewer.model.kernels import growth_loop
from dtviewer.model.kernels.jit import select_implementation
from dtviewer.model.training.grower import GROWTH_ACTIVITY, TreeGrower
from dtviewer.model.tree.merging import concatenate_trees
from dtviewer.model.tree.tree import Tree
from dtviewer.progress import get_cpu_count, get_shared_executor

_MIN_PARALLEL_STEPS = 500_000
_MAX_BATCH_FRACTION = 0.1  # of the whole work, while a thread is idle
_REPORT_INTERVAL_SECONDS = 0.05


def grow_pending_nodes(grower: TreeGrower, thread_count: int | None) -> Tree:
    """Grow every pending node of `grower`, and return the tree. `thread_count=None` uses every core.

    Nodes are renumbered breadth first, so the tree is the same for any number of threads.
    """
    grow_kernel = select_implementation(growth_loop.grow_nodes, grower.estimated_step_count, grower.progress)
    thread_count = thread_count or get_cpu_count()
    is_small = grow_kernel is growth_loop.grow_nodes or grower.estimated_step_count < _MIN_PARALLEL_STEPS
    if thread_count == 1 or is_small or grower.uses_search_helpers:
        grower.run_tasks(GROWTH_ACTIVITY, lambda: grower.grow_batch(grow_kernel))
        grower.release_buffers()
        tree = grower.to_tree()
    else:
        tree = _GrowerPool(grower, thread_count).grow_tree()
    renumbered_tree, _ = tree.extract_reachable_nodes(0)
    return renumbered_tree


class _GrowerPool:
    """The growers of one tree's subtrees, and the threads that run them."""

    def __init__(self, root_grower: TreeGrower, thread_count: int) -> None:
        self._grow_kernel = select_implementation(
            growth_loop.grow_nodes, root_grower.estimated_step_count, root_grower.progress
        )
        self._idle_threads = threading.Semaphore(thread_count - 1)
        self._lock = threading.Lock()
        self._is_stopped = False
        self._growers = [root_grower]
        # For each grower after the first: the index of the grower that it came from, and its root's node there.
        self._subtree_origins: list[tuple[int, int]] = []
        self._futures: list[Future[None]] = []

    def grow_tree(self) -> Tree:
        """Run the growers until all have finished, reporting progress, and return the merged tree."""
        finished_count = 0
        try:
            self._run_grower(0)
            while finished_count < len(self._futures):
                done, _ = wait(self._futures[:], _REPORT_INTERVAL_SECONDS, FIRST_EXCEPTION)
                for future in done:
                    future.result()  # raises any exception from the thread
                finished_count = len(done)
                self._report_progress()
        finally:
            with self._lock:
                self._is_stopped = True
        return self._merge_subtrees()

    def _report_progress(self) -> None:
        root_grower = self._growers[0]
        completed_weight = sum(float(grower.state["completed_weight"]) for grower in self._growers[:])
        root_grower.progress.report(GROWTH_ACTIVITY, completed_weight / root_grower.total_weight)

    def _run_grower(self, index: int) -> None:
        """Run the grower at `index` to completion, handing a subtree to any idle thread between batches."""
        grower = self._growers[index]
        while grower.state["task_count"] and not self._is_stopped:
            if index == 0:  # on the calling thread
                self._report_progress()
            has_idle_thread = self._idle_threads.acquire(blocking=False)
            if has_idle_thread and grower.state["task_count"] > 1 and self._submit_subtree(index):
                continue
            if has_idle_thread:
                self._idle_threads.release()
            # Each return to Python may wait for the GIL, so batches are short only while a thread needs work.
            if not grower.grow_batch(self._grow_kernel, _MAX_BATCH_FRACTION if has_idle_thread else 1.0):
                grower.ensure_capacity()
        grower.release_buffers()
        self._idle_threads.release()

    def _submit_subtree(self, index: int) -> bool:
        """Submit the largest task of the grower at `index` to another thread, and return whether that happened."""
        detached = self._growers[index].detach_largest_task()
        with self._lock:
            if detached is None or self._is_stopped:
                return False
            node, subtree_grower = detached
            self._subtree_origins.append((index, node))
            self._growers.append(subtree_grower)
            self._futures.append(get_shared_executor().submit(self._run_grower, len(self._growers) - 1))
        return True

    def _merge_subtrees(self) -> Tree:
        """Concatenate the growers' arrays, and replace each detached node by the root of its subtree."""
        tree, roots = concatenate_trees([grower.to_tree() for grower in self._growers])
        for root, (source_grower, node) in zip(roots[1:], self._subtree_origins, strict=True):
            tree.nodes[roots[source_grower] + node] = tree.nodes[root]
        return tree
