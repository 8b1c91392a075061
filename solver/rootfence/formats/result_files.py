"""Save and load results. docs/reference.md describes the files."""

import zlib
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any

import orjson

from rootfence.errors import InputError
from rootfence.formats.output import RESULT_SUFFIXES, atomic_file, check_suffix
from rootfence.formats.reading import reading
from rootfence.formats.result_analyses import read_slow, read_sweep, write_slow, write_sweep
from rootfence.formats.result_json import read_problem, read_result, write_problem, write_result
from rootfence.formats.result_tables import root_columns, save_table, slow_columns
from rootfence.formats.result_values import Json, require
from rootfence.results.result import Result
from rootfence.results.slow import SlowPoints
from rootfence.results.sweep import Sweep

FORMAT = 1
MOST_BYTES = 4 * 2**30

Answer = Result | Sweep | SlowPoints

# What reading a document of the wrong shape can raise, here or in a problem's `from_record`.
_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)


def save(answer: Answer, path: str | PathLike[str]) -> None:
    if check_suffix(Path(path), RESULT_SUFFIXES) == ".json":
        with atomic_file(Path(path)) as file:
            file.writelines(_lines(_document(answer)))
    else:
        columns = slow_columns(answer) if isinstance(answer, SlowPoints) else root_columns(answer)
        save_table(path, columns, answer.variables, status=answer.status)


def load_result(path: str | PathLike[str]) -> Any:
    """Read a .json file that rootfence wrote: a `Result`, a `Sweep` or `SlowPoints`."""
    path = Path(path)
    with reading(path, MOST_BYTES):
        text = path.read_bytes()
    return from_json(text, str(path))


def to_json(answer: Answer) -> bytes:
    return b"".join(_lines(_document(answer)))


def from_json(text: bytes, source: str = "the result") -> Any:
    try:
        stored = orjson.loads(text.removeprefix(b"\xef\xbb\xbf"))
    except orjson.JSONDecodeError as error:
        raise InputError(f"{source} is not a whole .json result of rootfence ({error})") from None
    if not isinstance(stored, dict) or "format" not in stored:
        raise InputError(f"{source} is not a result of rootfence")
    if stored["format"] != FORMAT:
        raise InputError(
            f"{source} is in format {stored['format']!r:.20}, and this version reads {FORMAT}"
        )
    if "problem" not in stored:
        raise InputError(f"{source} is not the result of a search: it holds no problem")
    try:
        return _answer(stored)
    except KeyError as error:
        raise InputError(f"{source} is damaged: {error!s:.60} is missing or unknown") from None
    except _MALFORMED as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{source} is damaged: {cause:.200}") from None


def _document(answer: Answer) -> Json:
    if isinstance(answer, Sweep):
        kind, problem, body = "sweep", answer.results[0].problem, write_sweep(answer)
    elif isinstance(answer, SlowPoints):
        kind, problem, body = "slow", answer.problem, write_slow(answer)
    else:
        kind, problem, body = "search", answer.problem, write_result(answer)
    document = {
        "format": FORMAT,
        "kind": kind,
        "status": answer.status,
        "equation": problem.equation,
        "variables": answer.variables,
        **body,
        "problem": write_problem(problem),
    }
    if not isinstance(answer, SlowPoints) and answer.resumable:
        document["problem_crc32"] = _problem_checksum(document)
    return document


def _problem_checksum(document: Json) -> int:
    """Pending boxes belong to one problem: resumed under another, they would prove a falsehood."""
    posed = [document["problem"], document.get("values")]
    return zlib.crc32(orjson.dumps(posed, option=orjson.OPT_SORT_KEYS | orjson.OPT_SERIALIZE_NUMPY))


def _answer(stored: Json) -> Answer:
    if "problem_crc32" in stored:
        unchanged = stored["problem_crc32"] == _problem_checksum(stored)
        require(unchanged, "its problem was changed after the search began; solve that one anew")
    problem = read_problem(stored["problem"])
    readers: dict[str, Any] = {"search": read_result, "sweep": read_sweep, "slow": read_slow}
    answer: Answer = readers[stored["kind"]](stored, problem)
    require(stored["variables"] == list(answer.variables), "the variables do not fit the problem")
    return answer


def _lines(document: Json) -> Iterator[bytes]:
    """The document with a line for each key and each box, so that it can be read and compared."""

    def dumped(value: Any) -> bytes:
        return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY)

    for position, (key, value) in enumerate(document.items()):
        yield b"%s\n %s: " % (b"," if position else b"{", dumped(key))
        if isinstance(value, list) and value:
            for row, item in enumerate(value):
                yield (b",\n  " if row else b"[\n  ") + dumped(item)
            yield b"\n ]"
        else:
            yield dumped(value)
    yield b"\n}\n"
