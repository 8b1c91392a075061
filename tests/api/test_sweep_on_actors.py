import numpy as np

import rootfence as rf
from problem_samples import chaotic


def test_actors_give_the_sweep_of_one_process():
    here, there = (rf.sweep(chaotic(6), gains=[0.2, 1, 2], workers=count) for count in (1, 2))
    assert there.status == "complete"
    for ours, theirs in zip(here.results, there.results, strict=True):
        assert np.allclose(ours.points, theirs.points, rtol=0, atol=1e-12)
