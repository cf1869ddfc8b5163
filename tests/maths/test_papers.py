"""The papers' experiments, in part."""

import pytest

from benchmarks import papers
from facespace.vision.pixels import PixelExtractor


def test_pca_reproduces_nhat_and_lee_and_weighting_changes_little():
    rates = {name: row[-1] for (name, _), row in papers.nhat_and_lee(8, photos=(5,)).items()}
    assert rates["pca"] == pytest.approx(papers.PUBLISHED["pca", 5][-1], abs=2)
    assert rates["2dpca"] > rates["pca"] + 2
    assert (rates["wpca"], rates["2dwpca"]) == pytest.approx((rates["pca"], rates["2dpca"]), abs=1)


def test_three_people_of_yale_give_no_more_errors_than_kim_and_lee_had():
    assert papers.kim_and_lee(PixelExtractor()) <= papers.PUBLISHED_ERRORS
