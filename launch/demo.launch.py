"""The virtual head explores the demo room, or your own panorama with your own library, until Ctrl-C.

It takes the arguments of head.launch.py too. The head is always the virtual one, whose topics are relative.
It keeps to this machine, since a real robot on the network would have the same topics, and would obey them.
"""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

from launch.actions import DeclareLaunchArgument, ExecuteProcess, IncludeLaunchDescription, OpaqueFunction
from launch.launch_description_sources import PythonLaunchDescriptionSource

from active_vision.ros.environment import confined_to_localhost
from launch import Action, LaunchContext, LaunchDescription


def system(library: str) -> Action:
    arguments = {"library": library, "source": "virtual", "head": "virtual", "image": ""}
    head_launch = PythonLaunchDescriptionSource(str(Path(__file__).with_name("head.launch.py")))
    return IncludeLaunchDescription(head_launch, launch_arguments=arguments.items())


def taught_system(context: LaunchContext) -> list[Action]:
    if context.launch_configurations["network"] == "false":
        confined = confined_to_localhost(os.environ)
        os.environ.clear()
        os.environ.update(confined)
    if context.launch_configurations["library"]:
        return [system(context.launch_configurations["library"])]
    scratch = TemporaryDirectory(prefix="active_vision_demo_")
    context.extend_globals({"demo_library": scratch})  # removed when the launch ends
    teach = ExecuteProcess(
        cmd=["active-vision", "demo", "--teach-only", scratch.name],
        output="screen",
        on_exit=lambda event, _: [] if event.returncode else [system(scratch.name)],
    )
    return [teach]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument("library", default_value="", description="Empty teaches the demo room's objects."),
            DeclareLaunchArgument("explore", default_value="true", description="With no target, search the room."),
            DeclareLaunchArgument(
                "network",
                default_value="false",
                description="Let other machines see the topics.",
                choices=["true", "false"],
            ),
            OpaqueFunction(function=taught_system),
        ]
    )
