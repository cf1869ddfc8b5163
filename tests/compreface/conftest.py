import pytest

from benchmarks.compreface_api import Api
from benchmarks.scenes import scene, shot


@pytest.fixture
def api(album):
    return Api(album)


@pytest.fixture(scope="session")
def portraits(lfw):
    """Three people's photos, cut so that each shows one face."""
    return [
        [shot(scene((250, 250), [(photo, 100, (125, 125))])).data for photo in photos[:4]]
        for photos in lfw[:3]
    ]


@pytest.fixture(scope="session")
def ada(portraits):
    return portraits[0]


@pytest.fixture(scope="session")
def bo(portraits):
    return portraits[1]


@pytest.fixture(scope="session")
def stranger(portraits):
    return portraits[2][0]


@pytest.fixture(scope="session")
def group(lfw):
    """The stranger, Ada and Bo, in falling size."""
    places = (2, 110, (420, 120)), (0, 100, (100, 120)), (1, 90, (260, 120))
    return shot(scene((520, 250), [(lfw[who][3], *place) for who, *place in places])).data


@pytest.fixture(scope="session")
def landscape():
    return shot(scene((160, 120))).data
