"""Small runs of `make safety`."""

import pytest

from benchmarks.safety import crowd, disk, erasure, fuzz, growth, kills, limits, outbound
from benchmarks.safety.findings import failed


def test_kills_lose_no_write_and_leave_no_half_written_model(tmp_path):
    assert failed(kills.run(tmp_path, kills=3)) == []


def test_a_full_disk_gives_a_clear_error_until_there_is_room(tmp_path):
    assert failed(disk.run(tmp_path)) == []


def test_a_crowd_sees_no_fault_and_no_deleted_name(tmp_path, database):
    assert failed(crowd.soak(tmp_path, seconds=4, workers=1, **database)) == []


def test_requests_beyond_the_queue_get_a_503(tmp_path):
    assert failed(crowd.overload(tmp_path, clients=60, max_queue=4, threads=1)) == []


def test_no_byte_of_what_was_deleted_stays_in_the_files(tmp_path):
    assert failed(erasure.run(tmp_path, people=20)) == []


@pytest.mark.sqlite
def test_schemathesis_finds_no_fault_and_no_reply_outside_the_schema(tmp_path):
    assert failed(fuzz.run(tmp_path, examples=3, phases="fuzzing")) == []


def test_under_a_memory_cap_each_limit_holds_and_a_large_photo_is_served(tmp_path):
    assert failed(limits.run(tmp_path, formats=1)) == []


def test_memory_stays_level(tmp_path):
    assert failed(growth.run(tmp_path, early=50, late=150, photos=12, longest=400)) == []


def test_with_its_weights_the_server_connects_nowhere(tmp_path):
    assert failed(outbound.run(tmp_path)) == []
