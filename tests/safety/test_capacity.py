"""Clients that stall, and queues that are full."""

import socket
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress

import pytest

from benchmarks.server import Gallery, Server, eventually
from facespace import memory
from facespace.errors import TooLargeError
from facespace.vision.budget import Budget
from tests.helpers import assert_problem, noise, start_slow_training


@pytest.fixture(scope="module")
def small(tmp_path_factory, orl):
    limits = {"client_timeout_seconds": 1.5, "max_queue": 2, "max_queue_bytes": 1_000_000}
    with Server(tmp_path_factory.mktemp("small"), threads=1, **limits) as server:
        gallery = Gallery(server)
        gallery.enrol_all({label: photos[:3] for label, photos in orl.items()})
        gallery.train(method="pca")
        yield gallery
    assert not server.faults()


def connected(gallery, sent):
    connection = socket.create_connection(("127.0.0.1", gallery.server.client.base_url.port), 60)
    with suppress(ConnectionError):
        connection.sendall(sent)
    return connection


def head(gallery, call, length):
    lines = [call.format(gallery.path) + " HTTP/1.1", "Host: x", f"Content-Length: {length}"]
    return "\r\n".join([*lines, f"Authorization: Bearer {gallery.server.key}", "", ""]).encode()


def rest(connection):
    """All that comes until the server closes the connection."""
    received = bytearray()
    with connection, suppress(ConnectionError):
        while block := connection.recv(1 << 20):
            received += block
    return received


def test_stalled_clients_hold_no_thread_and_no_memory_and_are_cut_off(small, orl):
    begun = head(small, "POST {}/identify", 900_000) + b"{"
    in_body = [connected(small, begun) for _ in range(50)]
    in_head = [connected(small, begun[:30]) for _ in range(50)]
    assert small.identify(orl["s5"][0])["label"] == "s5"
    assert all(b"request_timeout" in rest(each) for each in in_body)
    assert all(rest(each) == b"" for each in in_head)


def test_a_trickle_is_cut_off_too(small):
    connection = connected(small, head(small, "POST {}/train", 10_000))
    connection.settimeout(0.2)
    for _ in range(200):
        connection.sendall(b" ")
        with suppress(TimeoutError):
            reply = connection.recv(1000)
            break
    connection.close()
    assert b" 408 " in reply


def test_a_client_that_stops_reading_an_export_is_cut_off(small):
    large = small.server.new_gallery()
    large.enrol_all({str(n): [noise(n, (256, 256))] for n in range(10)})
    large.train(method="pca", crop=[256, 256], shifts=False)
    large.train(method="pca", crop=[256, 255], shifts=False)
    size = len(large.call("GET", "/export").content)
    connection = connected(large, head(large, "GET {}/export", 0))
    eventually(
        lambda: [line.get("route") for line in large.server.logged()].count("export_gallery") == 2
    )
    assert 0 < len(rest(connection)) < size


def test_endless_headers_are_refused(small):
    connection = connected(small, b"GET / HTTP/1.1\r\nX: " + b"a" * 2_000_000)
    assert rest(connection)[:12] in (b"HTTP/1.1 400", b"")  # the reply can be lost in the reset
    at_the_limit = connected(small, b"GET / HTTP/1.1\r\nX: " + b"a" * 65_520)
    assert b"headers are over" in rest(at_the_limit)


def test_uploads_share_their_memory_and_one_alone_always_fits(small, orl):
    def send_large():
        return small.call("POST", "/identify", content=b" " * 2_000_000)

    def crowded_out():
        """Until the unfinished upload is read, either of the two can be the one refused."""
        with connected(small, head(small, "POST {}/identify", 3_000_000) + b" " * 2_000_000):
            assert small.identify(orl["s5"][0])["label"] == "s5"
            return send_large().status_code == 503

    assert_problem(send_large(), 400, "malformed_body")
    eventually(crowded_out)
    eventually(lambda: send_large().status_code == 400)


def test_the_queue_of_jobs_has_an_end(small):
    paths = [start_slow_training(small) for _ in range(3)]
    refused = small.call("POST", "/train")
    for path in reversed(paths):
        small.call("DELETE", path).raise_for_status()
    assert_problem(refused, 503, "overloaded", "3 jobs")


def test_identify_answers_while_writes_wait_for_a_long_one(small, orl):
    def waiting():
        return [connected(small, head(small, "PUT {}", 0)) for _ in range(5)]

    key = small.server.client.post("/v1/keys").json()["key"]
    probe = {"files": {"image": orl["s5"][0].data}, "data": {"cropped": "true"}}
    path = small.server.data_dir / "facespace.db"
    with ThreadPoolExecutor() as pool, ExitStack() as stack:
        stack.enter_context(closing(sqlite3.connect(path))).execute("BEGIN IMMEDIATE")
        enrolments = []
        for _ in range(3):  # more than there are threads for images
            enrolments.append(pool.submit(small.send, "/enroll", orl["s5"][0], label="s5"))
            time.sleep(0.1)
        for _ in range(12):
            for connection in waiting():
                stack.enter_context(connection)
            time.sleep(0.02)
        assert_problem(small.call("GET", timeout=20), 503, "overloaded")
        reply = small.call("POST", "/identify", headers={"Authorization": f"Bearer {key}"}, **probe)
        assert reply.json()["faces"][0]["label"] == "s5"
        assert small.server.client.get("/readyz").is_success
        assert not any(each.done() for each in enrolments)
    assert all(each.result().is_success for each in enrolments)
    eventually(lambda: small.call("GET").is_success)


def test_large_images_take_turns_and_one_past_the_budget_is_refused():
    def decode(size):
        with budget.holding(size):
            held.append(size)
            time.sleep(0.01)
            totals.append(sum(held))
            held.remove(size)

    budget, held, totals = Budget(10**9), [], []
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(decode, [10**8, 2 * 10**8, 9 * 10**8, 10**8] * 5))
    assert all(total <= 3 * 10**8 or total == 9 * 10**8 for total in totals)
    with pytest.raises(TooLargeError, match="FACESPACE_MAX_DECODE_BYTES"):
        decode(10**9 + 1)


@pytest.mark.parametrize(
    ("group", "file"),
    [
        ("0::/", "memory.max"),
        ("0::/system.slice/facespace.service", "system.slice/memory.max"),
        ("5:cpu:/\n4:memory:/docker/1f", "memory/memory.limit_in_bytes"),
    ],
)
def test_the_default_budget_follows_a_containers_limit(tmp_path, group, file):
    def megabytes(workers):
        return [size // 10**6 for size in memory.default_budgets(workers, tmp_path).values()]

    limit = tmp_path / "sys/fs/cgroup" / file
    for path, text in {tmp_path / "proc/self/cgroup": group, limit: "max"}.items():
        path.parent.mkdir(parents=True)
        path.write_text(f"{text}\n")
    assert megabytes(1) == [2000, 2000, 200]
    limit.write_text("2000000000\n")
    assert (megabytes(1), megabytes(2)) == ([1550, 1550, 200], [550, 550, 110])
