"""Sweeps and slow points as JSON documents, and back. The problem is stored by the caller."""

from typing import Any, get_args

import numpy as np

from rootfence.formats.result_json import read_result, write_boxes, write_result
from rootfence.formats.result_values import Json, bound_rows, read_bounds, read_rows, require
from rootfence.results.boxes import BoxList
from rootfence.results.slow import Holding, SlowPoints, SlowRegion
from rootfence.results.sweep import MOST_VALUES, Sweep, varied


def write_sweep(sweep: Sweep) -> Json:
    return {
        "parameter": sweep.parameter,
        "values": sweep.values.tolist(),
        "interrupted": sweep.interrupted,
        "stats": {"seconds": sweep.seconds},
        "results": [write_result(result) for result in sweep.results],
    }


def read_sweep(stored: Json, model: Any) -> Sweep:
    parameter, values = stored["parameter"], np.array(stored["values"], float)
    require(values.ndim == {"gain": 1, "input": 2}[parameter], "'values' has the wrong shape")
    require(0 < len(values) <= MOST_VALUES, "there are no 'values', or too many")
    results = tuple(
        read_result(result, varied(model, parameter, value))
        for value, result in zip(values, stored["results"], strict=True)
    )
    seconds = float(stored["stats"]["seconds"])
    return Sweep(parameter, values, results, seconds, stored["interrupted"] is True)


def write_slow(slow: SlowPoints) -> Json:
    labels = slow.labels.tolist()
    regions = []
    for region in slow.regions:
        lower, upper, slowest = bound_rows(np.array([region.lower, region.upper, region.slowest]))
        mark = {"fixed_point": region.fixed_point, "slowest": slowest}
        speed = region.speed if np.isfinite(region.speed) else "inf"
        regions.append({"lower": lower, "upper": upper, **mark, "speed": speed})
    return {
        "delta": slow.delta,
        "eps": slow.eps,
        "regions": regions,
        "inner": write_boxes(slow.inner, region=labels[: len(slow.inner)]),
        "boundary": write_boxes(slow.boundary, region=labels[len(slow.inner) :]),
        "fixed_points": write_result(slow.fixed_points),
        "finished": slow.finished,
        "interrupted": slow.interrupted,
        "stats": {"seconds": slow.seconds},
    }


def read_slow(stored: Json, model: Any) -> SlowPoints:
    width, regions = len(model.state_variables), stored["regions"]
    hulls, slowest = read_bounds(regions, width), read_rows(regions, "slowest", width)
    marks = [region["fixed_point"] for region in regions]
    require(set(marks) <= set(get_args(Holding)), "a region's 'fixed_point' is unknown")
    speeds = [float(region["speed"]) for region in regions]
    require(all(speed >= 0 for speed in speeds), "a region's 'speed' is not a speed")
    labels = [box["region"] for cover in ("inner", "boundary") for box in stored[cover]]
    require(set(labels) <= set(range(len(regions))), "a box is in a region that is not there")
    return SlowPoints(
        problem=model,
        delta=float(stored["delta"]),
        eps=float(stored["eps"]),
        inner=BoxList(*read_bounds(stored["inner"], width)),
        boundary=BoxList(*read_bounds(stored["boundary"], width)),
        labels=np.array(labels, np.int64),
        regions=tuple(map(SlowRegion, *hulls, marks, slowest, speeds)),
        fixed_points=read_result(stored["fixed_points"], model),
        finished=stored["finished"] is True,
        seconds=float(stored["stats"]["seconds"]),
        interrupted=stored["interrupted"] is True,
    )
