"""active-vision doctor"""

from __future__ import annotations

import click

from active_vision.cli.output import echo_json, json_option
from active_vision.ros.process import ros_running


@click.command()
@click.option("--namespace", default="/active_vision", show_default=True, help="Where the nodes run.")
@click.option("--seconds", type=click.FloatRange(0.5, 600), default=3.0, show_default=True, help="How long to listen.")
@json_option
@click.pass_context
def doctor(context: click.Context, namespace: str, seconds: float, as_json: bool) -> None:
    """Check a running system, and say what to change.

    It only listens. The exit status is 1 if anything needs changing.
    """
    from active_vision.ros.children import ros_arguments

    with ros_running(ros_arguments(namespace, {})):
        from active_vision.ros.doctor import Doctor

        node = Doctor()
        findings = node.examine(seconds)
        node.destroy_node()
    if as_json:
        echo_json({"findings": [each._asdict() for each in findings]})
    else:
        width = max(len(each.subject) for each in findings)
        for subject, observed, advice in findings:
            mark = click.style("FIX", fg="red") if advice else click.style("ok ", fg="green")
            click.echo(f"{mark}  {subject:{width}}  {observed}" + (f"\n     -> {advice}" if advice else ""))
    context.exit(int(any(each.advice for each in findings)))
