"""What the four nodes share: parameters, health and time."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, Any

from builtin_interfaces.msg import Time
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.exceptions import InvalidParameterValueException
from rclpy.node import Node, PublisherEventCallbacks, SubscriptionEventCallbacks
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile

from active_vision.errors import InputError
from active_vision.ros.health import Health
from active_vision.ros.parameters import Setting, settings_of
from active_vision.ros.topics import Polled

if TYPE_CHECKING:
    from active_vision.ros.links import ParcelInput, ParcelOutlet

TICK_S = 0.25


def seconds_of(stamp: Time) -> float:
    return float(stamp.sec + stamp.nanosec * 1e-9)


class VisionNode(Node):
    """A node whose parameters are in `settings`. `options` are rclpy's, such as `namespace` and `cli_args`."""

    upstream: ParcelInput | None = None
    downstream: ParcelOutlet | None = None
    intake: Any = None
    """The subscription that brings this node its frames, in whatever form."""

    def __init__(self, role: str, **options: Any) -> None:
        self.last_acts = ExitStack()
        """Run when the node is destroyed, which rclpy may do to one that was only half built."""
        super().__init__(f"{role}_node", **options)
        self.settings: dict[str, Any] = {}
        self._known_settings = settings_of(role)
        self.add_on_set_parameters_callback(self._on_parameters)
        for setting in self._known_settings.values():
            self._declare(setting)
        self.health = Health(self)
        self.routine = Polled(is_polled=False)
        """The intake and the ticks, which `spin` takes over from the executor."""
        # On the steady clock, which runs even when a simulation's does not.
        self.create_timer(TICK_S, self.tick, self.routine, Clock(clock_type=ClockType.STEADY_TIME))

    def _declare(self, setting: Setting) -> None:
        name, constraints = setting.name, setting.range_in_words
        descriptor = ParameterDescriptor(
            description=setting.description, additional_constraints=constraints, dynamic_typing=True
        )
        try:
            self.declare_parameter(name, setting.default, copy(descriptor))
        except InvalidParameterValueException as error:
            raise InputError(str(error).partition("Reason: ")[2].removesuffix(f": {name}")) from error
        if setting.is_shared_path and self.settings[name]:
            self.set_parameters([Parameter(name, value=str(Path(self.settings[name]).expanduser().absolute()))])
        descriptor.read_only = not setting.live
        self.set_descriptor(name, descriptor)

    def open_intake(self, message_type: type, topic: str, on_bytes: Callable[[bytes], None], qos: QoSProfile) -> None:
        self.close_intake()
        self.intake = self.create_subscription(
            message_type, topic, on_bytes, qos, callback_group=self.routine, raw=True
        )

    def close_intake(self) -> None:
        if self.intake is not None:
            self.destroy_subscription(self.intake)
            self.intake = None

    # rclpy gives each topic event handlers that only log, and walks them all twice for every message.
    def create_publisher(self, *arguments: Any, **options: Any) -> Any:
        options["event_callbacks"] = PublisherEventCallbacks(use_default_callbacks=False)
        return super().create_publisher(*arguments, **options)

    def create_subscription(self, *arguments: Any, **options: Any) -> Any:
        options["event_callbacks"] = SubscriptionEventCallbacks(use_default_callbacks=False)
        return super().create_subscription(*arguments, **options)

    def destroy_node(self) -> None:
        self.last_acts.close()
        super().destroy_node()

    def now_s(self) -> float:
        return float(self.get_clock().now().nanoseconds * 1e-9)

    def warm_up(self) -> None:
        """Run every kernel that frames will need."""

    def follow(self, earlier: VisionNode) -> None:
        """Take this node's input straight from one that shares its process, if that is its source."""
        if self.upstream and earlier.downstream:
            self.upstream.bypass(earlier.downstream)

    def tick(self) -> None:
        """Housekeeping, four times a second."""
        self.health.tick()

    def apply(self, name: str, value: Any) -> None:
        """Act on a live parameter's new value, or refuse it with InputError."""

    def _on_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            ours = [each for each in parameters if each.name in self._known_settings]
            for name, value in [(each.name, self._known_settings[each.name].checked(each.value)) for each in ours]:
                if name in self.settings:
                    self.apply(name, value)
                self.settings[name] = value
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)
