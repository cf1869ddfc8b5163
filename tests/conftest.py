import os
from contextlib import nullcontext

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

from benchmarks import datasets, postgres
from benchmarks.console import chromium
from benchmarks.server import Server

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")
pytest.register_assert_rewrite("tests.helpers")


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="run the servers on PostgreSQL")
    parser.addoption("--long", action="store_true", help="run only the tests of large samples")


def pytest_collection_modifyitems(config, items):
    def runs(item):
        if config.option.long != bool(item.get_closest_marker("long")):
            return False
        if not config.option.postgres:
            return not item.get_closest_marker("postgres")
        uses_one = "cluster" in item.fixturenames or item.get_closest_marker("postgres")
        return uses_one and not item.get_closest_marker("sqlite")

    config.hook.pytest_deselected(items=[item for item in items if not runs(item)])
    items[:] = filter(runs, items)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        return (yield)
    except datasets.MissingDataError as error:
        pytest.skip(str(error))


pytest_runtest_setup = pytest_runtest_call


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("FACESPACE_TEST_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"No test may be skipped here. {report.longrepr[-1]}"
    return report


@pytest.fixture(scope="session", autouse=True)
def _one_blas_thread():
    """As in the service. More would spin against the other test processes."""
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def orl():
    return datasets.bundled_orl()


@pytest.fixture(scope="session")
def cluster(request):
    """None on SQLite."""
    with postgres.cluster() if request.config.option.postgres else nullcontext() as running:
        yield running


@pytest.fixture
def database(cluster):
    """The settings that give a test's own servers a new database."""
    return postgres.settings(cluster)


@pytest.fixture(scope="session")
def server(tmp_path_factory, cluster):
    with Server(tmp_path_factory.mktemp("server"), **postgres.settings(cluster)) as running:
        yield running
    assert not running.faults()


@pytest.fixture(scope="session")
def neural_server(tmp_path_factory, cluster):
    """Unlike `server`, it has the weights. A second thread would spin against the other tests."""
    settings = {"weights_dir": datasets.weights(), "threads": 1, **postgres.settings(cluster)}
    with Server(tmp_path_factory.mktemp("neural"), **settings) as running:
        yield running
    assert not running.faults()


@pytest.fixture(scope="session")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def lfw():
    """The photos of each LFW person who has eight."""
    return [photos for photos in datasets.everyday("known").values() if len(photos) == 8]


@pytest.fixture
def album(neural_server):
    """An empty gallery on the server that has weights."""
    created = neural_server.new_gallery()
    yield created
    created.call("DELETE")


@pytest.fixture
def gallery(server):
    created = server.new_gallery()
    yield created
    created.call("DELETE")


@pytest.fixture
def enrolled(gallery, orl):
    """s5, s6, s10 and s11, with their first five photos."""
    gallery.enrol_all({label: orl[label][:5] for label in ("s5", "s6", "s10", "s11")})
    return gallery


@pytest.fixture
def trained(enrolled):
    enrolled.train(method="rlda")
    return enrolled
