"""The command line.

Each command is a click command named `command` in the module of its name, and is imported only
when it is run. It returns its exit status, or None for success, and imports heavy modules inside
its function, so that its help is quick.
"""

import gc
import importlib
import logging
import signal
from collections.abc import Sequence

import click

from rootfence.cli.exits import Exit
from rootfence.cli.notices import NoticeHandler, notice
from rootfence.errors import CrossCheckError, InputError

_OBJECTS_BETWEEN_COLLECTIONS = 100_000
_COMMANDS = {
    "demo": "Solve the Hopfield networks of Kubica, Hoser and Wilinski.",
    "solve": "Prove all solutions of a network or a Minibex system.",
    "resume": "Go on from a stopped run's result or checkpoint.",
    "fibers": "Find and prove fixed points along directional fibers.",
    "sweep": "Solve a network for many inputs or gains.",
    "slow": "Cover the states where a network hardly moves.",
    "audit": "Compare another tool's points with the proved roots.",
    "design": "Find weights that store the given patterns.",
    "check": "Prove a result's roots again, independently.",
    "plot": "Draw a result.",
    "job": "Submit searches to a Ray cluster, and follow them.",
    "bench": "Measure how the search scales with workers.",
    "soak": "Test the solver on random problems with planted roots.",
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        return importlib.import_module(f"rootfence.cli.{cmd_name}").command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_COMMANDS.items()))


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="rootfence", prog_name="rootfence")
def _rootfence() -> None:
    """Find and prove all solutions of nonlinear systems and all fixed points of networks.

    Exit status: 0 complete, 3 undecided or incomplete, 2 bad input, 1 internal failure,
    130 interrupted.
    """


def _fail(message: str, status: int) -> int:
    notice(message)
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    log, notices = logging.getLogger("rootfence"), NoticeHandler()
    log.addHandler(notices)
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return _run(arguments)
    finally:
        signal.signal(signal.SIGTERM, usual)
        log.removeHandler(notices)


def program() -> int:
    """`main` as a whole process.

    Importing numba makes so many lasting objects that the collector's usual passes over them, and
    its last one at exit, would take a quarter of a small solve.
    """
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    status = main()
    gc.freeze()
    return status


def _run(arguments: Sequence[str] | None) -> int:
    try:
        return int(_rootfence.main(arguments, "rootfence", standalone_mode=False) or Exit.COMPLETE)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return Exit.BAD_INPUT
    except click.ClickException as error:
        return _fail(error.format_message(), error.exit_code)
    except InputError as error:
        return _fail(str(error), Exit.BAD_INPUT)
    except CrossCheckError as error:
        return _fail(f"internal failure: {error}", Exit.FAILURE)
    except MemoryError:
        return _fail("out of memory", Exit.FAILURE)
    except OSError as error:
        return _fail(str(error), Exit.FAILURE)
    except click.Abort:
        return _fail("interrupted", Exit.INTERRUPTED)
