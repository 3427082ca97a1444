import pytest

from passlens import PasslensError
from passlens.graph.devices import Device, normalise, parse_device, short_name, typed_device


@pytest.mark.parametrize(
    ("text", "device"),
    [
        ("", Device()),
        ("/job:w_1/replica:2/task:3/device:GPU:4", Device("w_1", 2, 3, "GPU", 4)),
        ("/device:XLA_CPU:1/task:3/job:w", Device("w", None, 3, "XLA_CPU", 1)),
        ("/job:*/device:CPU:*", Device(type="CPU")),
        ("/device:TPU", Device(type="TPU")),
        ("/device:*:1", Device(index=1)),
        ("/cpu:0", Device(type="CPU", index=0)),
        ("/GPU:1", Device(type="GPU", index=1)),
    ],
)
def test_names_are_parsed_and_spelled_back(text, device):
    assert parse_device(text) == device
    assert parse_device(str(device)) == device


@pytest.mark.parametrize(
    "text",
    ["cpu:0", "/tpu:0", "/job:1st", "/task:-1", "/task:٣", "/device:CPU:x", "/cpu:0/", "//", "/cpu:0\n"],
)
def test_anything_else_is_malformed_and_is_shown_as_it_is(text):
    assert parse_device(text) is None
    assert normalise(text) == short_name(text) == text


@pytest.mark.parametrize(
    ("text", "full", "short"),
    [
        ("", "/job:localhost/replica:0/task:0/device:CPU:0", "CPU:0"),
        ("/gpu:*", "/job:localhost/replica:0/task:0/device:GPU:0", "GPU:0"),
        ("/job:ps/task:1", "/job:ps/replica:0/task:1/device:CPU:0", "job:ps/task:1/CPU:0"),
    ],
)
def test_a_short_name_can_be_typed_back(text, full, short):
    assert (normalise(text), short_name(text)) == (full, short)
    assert normalise(str(typed_device(short))) == full


def test_a_default_lends_its_index_only_to_its_own_type():
    default = Device("worker", 0, 3, "GPU", 2)
    assert Device(type="CPU").completed(default) == Device("worker", 0, 3, "CPU", 0)
    assert Device(job="ps").completed(default) == Device("ps", 0, 0, "GPU", 2)


def test_requests_combine_part_by_part():
    job, gpu = Device(job="w"), Device(type="GPU", index=1)
    assert job.merged(gpu) == Device("w", None, None, "GPU", 1)
    assert not job.conflicts_with(gpu)
    assert gpu.conflicts_with(Device(index=0))


@pytest.mark.parametrize("text", ["", "gpu", "job:3", "CPU:one"])
def test_a_mistyped_device_is_refused_with_an_example(text):
    with pytest.raises(PasslensError, match="like CPU:1"):
        typed_device(text)
