"""Serialized messages, against ROS's own serializer."""

import random

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from geometry_msgs.msg import Point, PointStamped
from rclpy.serialization import deserialize_message, serialize_message
from ros_support import header_at
from sensor_msgs.msg import Image, PointCloud2, PointField

from active_vision.errors import InputError
from active_vision.ros import cdr


@pytest.mark.parametrize("seed", range(40))
def test_messages_agree_with_rclpys_whatever_the_lengths_of_their_strings(seed):
    chance = random.Random(seed)

    def text():
        return "".join(chance.choices("ab é猫", k=chance.randrange(9)))

    header, data = header_at(chance.uniform(0, 2e9)), chance.randbytes(chance.randrange(20))
    header.frame_id = text()
    point = PointStamped(header=header, point=Point(x=1.5, y=-2.0, z=0.1))
    assert deserialize_message(cdr.point_bytes(header, 1.5, -2.0, 0.1), PointStamped) == point

    statuses = [(text(), text(), [(text(), text()) for _ in range(chance.randrange(3))]) for _ in range(seed % 5)]
    expected = [
        DiagnosticStatus(name=name, message=message, values=[KeyValue(key=key, value=value) for key, value in entries])
        for name, message, entries in statuses
    ]
    written = deserialize_message(cdr.diagnostics_bytes(header, statuses), DiagnosticArray)
    assert written == DiagnosticArray(header=header, status=expected)

    fields = [(text(), 4 * number, PointField.UINT8, number) for number in range(seed % 3)]
    cloud = PointCloud2(header=header, height=1, width=1, point_step=len(data), row_step=len(data), data=data)
    cloud.fields, cloud.is_dense = [PointField(name=a, offset=b, datatype=c, count=d) for a, b, c, d in fields], True
    written = cdr.cloud_bytes(header, 1, fields, len(data), [np.frombuffer(data, np.uint8)])
    assert deserialize_message(written, PointCloud2) == cloud
    assert cdr.read_cloud(serialize_message(cloud)) == (header, 1, fields, 0, data)

    image = Image(header=header, height=2, width=3, encoding=text(), is_bigendian=seed % 2, step=7, data=data)
    assert cdr.read_image(serialize_message(image)) == (header, 2, 3, image.encoding, seed % 2, 7, data)


def test_an_image_from_a_big_endian_computer_and_one_cut_short():
    serialized = bytes.fromhex("00000000 00000005 00000006 00000002 63000000 00000001 00000002 00000006 6d6f6e6f3800")
    serialized += bytes.fromhex("0100 00000002 00000002 0708")
    image = cdr.read_image(serialized)
    assert deserialize_message(serialized, Image).header == image.header
    assert image[1:] == (1, 2, "mono8", 1, 2, b"\7\10")
    with pytest.raises(InputError, match="cut short"):
        cdr.read_image(serialized[:30])
