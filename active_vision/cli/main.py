"""The active-vision command: its table of subcommands, and how they all end on bad input or Ctrl-C."""

from __future__ import annotations

import atexit
import gc
import os
import signal
from importlib import import_module
from typing import Any

import click

from active_vision.cli.output import in_plain_words
from active_vision.errors import InputError

# Command -> "module:function" in this folder. --help imports them all, so none imports anything heavy at its top.
COMMANDS = {
    "teach": "teach:teach",
    "find": "find:find",
    "search": "search:search",
    "console": "console:console",
    "list": "manage:list_objects",
    "show": "manage:show",
    "rename": "manage:rename",
    "forget": "manage:forget",
    "merge": "manage:merge",
    "evaluate": "evaluate:evaluate",
    "average": "average:average",
    "saliency": "saliency:saliency",
    "demo": "demo:demo",
    "gazebo": "gazebo:gazebo",
    "doctor": "doctor:doctor",
    "calibrate-head": "calibrate_head:calibrate_head",
}
_OBJECTS_PER_COLLECTION = 100_000


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, function = COMMANDS[cmd_name].split(":")
        return getattr(import_module(f"active_vision.cli.{module}"), function)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when the reader, such as `head`, has had enough
        except (InputError, OSError) as error:
            raise click.ClickException(in_plain_words(error)) from error
        except (KeyboardInterrupt, SystemError) as error:
            if not _is_interrupt(error):
                raise
            ctx.exit(128 + signal.SIGINT)


def _is_interrupt(error: BaseException | None) -> bool:
    """Ctrl-C during a numba kernel comes out as the cause of a SystemError."""
    return error is not None and (isinstance(error, KeyboardInterrupt) or _is_interrupt(error.__context__))


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
def main() -> None:
    """Teach objects from a few pictures, then find them in images or with a pan-tilt head.

    A LIBRARY is a folder of taught objects. The first `teach` creates it.
    """
    os.environ.setdefault("OPENCV_LOG_LEVEL", "ERROR")  # its warnings would only repeat our one-line errors
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the matrices are small, and idle threads spin
    # Loading numba makes many lasting objects. Walking them, then and again at exit, is a fifth of a short run.
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)
