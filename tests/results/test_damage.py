"""A damaged file gives an answer or a clear error: never a traceback, a crash or a hang."""

import base64
import json
import os
import random
import zlib

import numpy as np
import pytest

import rootfence as rf
from problem_samples import bistable, ghost, half_done, nearly_low_rank
from rootfence.formats.result_files import from_json, to_json

ROUNDS = int(os.environ.get("ROOTFENCE_FUZZ_ROUNDS", "120"))
JUNK = [None, True, -1, 0, 1, 3, 2**63, 1e308, -0.5, "", "inf", "nan", "x", [], [[]], [1], {}]
NUMBERS = [0, 1, 2, 3, 10, 11, 30, 33, 255, -1, 2**31, 1e-300, 1e300, np.inf, -np.inf, np.nan]


def system():
    x, y = rf.variable("x", -9, 9), rf.variable("y")
    return rf.System([rf.sin(x) * y - 0.1, y - x**3 / 100 + rf.max(x, 0) / 50, x + y <= 9])


SAMPLES = {
    "network": lambda: half_done(bistable(3, b=0.1)),
    "system": lambda: half_done(system()),
    "unbounded": lambda: rf.solve(bistable(activation="relu", b=-1.0), time_limit=0),
    "sieve": lambda: rf.solve(nearly_low_rank(), time_limit=0),
    "hiba": lambda: rf.solve(bistable(), strategy="hiba", time_limit=0),
    "cycles": lambda: rf.solve(bistable(1), period=2, workers=1),
    "sweep": lambda: rf.sweep(bistable(1), inputs=[0, 1], workers=1),
    "slow": lambda: rf.slow_points(ghost(), delta=0.02, eps=0.2, workers=1),
}


def damage_array(stored, rng):
    values = np.frombuffer(base64.b64decode(stored["base64"]), stored["dtype"]).copy()
    if len(values):
        with np.errstate(all="ignore"):
            values[rng.randrange(len(values))] = np.array(rng.choice(NUMBERS)).astype(values.dtype)
    stored["base64"] = base64.b64encode(values.tobytes()).decode()
    stored["crc32"] = zlib.crc32(values.tobytes())  # so that the checks behind it are reached


def places(parent):
    for key in parent if isinstance(parent, dict) else range(min(len(parent), 3)):
        yield parent, key
        if isinstance(parent[key], dict | list):
            yield from places(parent[key])


def damaged(text, rng):
    document = json.loads(text)
    spots = list(places(document))
    parent, key = rng.choice(spots)
    match rng.randrange(6):
        case 0:
            del parent[key]
        case 1 if isinstance(parent, list):
            parent.append(parent[key])
        case 2 | 3:
            damage_array(rng.choice([owner for owner, name in spots if name == "base64"]), rng)
        case _:
            parent[key] = rng.choice(JUNK)
    return json.dumps(document).encode()


@pytest.mark.parametrize("name", SAMPLES)
def test_damage_is_harmless_or_refused(name, tmp_path):
    text, refused = to_json(SAMPLES[name]()), 0
    for seed in range(ROUNDS):
        try:
            answer = from_json(damaged(text, random.Random(seed)))
            assert str(answer)
            answer.save(tmp_path / "table.csv")
            to_json(rf.resume(answer, workers=1, time_limit=0.02))
        except rf.InputError as error:
            assert "\n" not in str(error)
            refused += "can be resumed" not in str(error)
        except rf.CrossCheckError:  # fibers noticed that a pending box was moved
            pass
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise
    assert 0 < refused < ROUNDS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b'{"format": 1, "roots": [', "not a whole"),
        (b"[" * 100_000, "not a whole"),
        (b"\xff\xfe", "not a whole"),
        (b"[1, 2]", "not a result"),
        (b'{"format": 2}', "format 2"),
    ],
)
def test_other_files_are_refused(text, cause):
    with pytest.raises(rf.InputError, match=cause):
        from_json(text)


def test_a_flipped_bit_is_noticed():
    document = json.loads(to_json(SAMPLES["network"]()))
    raw = bytearray(base64.b64decode(document["state"]["boxes"]["base64"]))
    raw[20] ^= 1
    document["state"]["boxes"]["base64"] = base64.b64encode(raw).decode()
    with pytest.raises(rf.InputError, match="checksum"):
        from_json(json.dumps(document).encode())


def test_a_result_cannot_claim_more_than_it_holds():
    document = json.loads(to_json(half_done(bistable(3, b=0.1))))
    for change in ({"status": "complete"}, {"status": "complete", "pending": 0}, {"state": None}):
        with pytest.raises(rf.InputError, match="damaged"):
            from_json(json.dumps(document | change).encode())


def test_a_checkpoint_with_an_edited_problem_is_refused():
    search = json.loads(to_json(half_done(bistable(3, b=0.1))))
    search["problem"]["W"]["values"][0][1] = 0.5
    sweep = json.loads(to_json(rf.sweep(bistable(), gains=[1, 2], time_limit=0)))
    sweep["values"][0] = 3.0
    for document in (search, sweep):
        with pytest.raises(rf.InputError, match="problem was changed"):
            from_json(json.dumps(document).encode())
