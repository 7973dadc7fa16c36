import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist, pdist

from detectors.matching.linkage import Groups, link

NO_PAIRS, NONE = np.empty((0, 2), np.int64), np.empty(0, np.int64)


def together(labels):
    return labels[:, None] == labels


def cloud(seed, people=25, count=300):
    rng = np.random.default_rng(seed)
    centres = rng.normal(0, 0.16, (people, 8))
    return (centres[rng.integers(0, people, count)] + rng.normal(0, 0.06, (count, 8))).astype("f4")


@pytest.mark.parametrize("seed", range(4))
def test_the_groups_are_scipys_average_linkage_of_squared_distances(seed):
    points = cloud(seed)
    tree = hierarchy.linkage(pdist(points, "sqeuclidean"), "average")
    expected = hierarchy.fcluster(tree, 0.4**2, "distance")
    found = link(points, np.arange(len(points)), 0.4, NO_PAIRS, NONE)
    assert 5 < len(set(expected)) < 100
    assert (together(found) == together(expected)).all()


def test_a_person_with_more_clips_than_neighbours_is_still_one():
    points = cloud(0, people=1, count=500)
    assert set(link(points, np.arange(500), 0.4, NO_PAIRS, NONE)) == {0}


def test_a_chain_of_near_faces_is_not_one_person():
    points = np.arange(0, 3, 0.3, dtype=np.float32)[:, None]
    assert np.bincount(link(points, np.arange(10), 0.45, NO_PAIRS, NONE)).max() <= 3


def test_the_distance_of_groups_is_the_root_mean_square_of_their_pairs():
    points, labels = cloud(1, count=40), np.arange(40) % 2
    expected = np.sqrt(cdist(points[::2], points[1::2], "sqeuclidean").mean())
    assert Groups.of(points, labels).between(np.array([0]), np.array([1])) == pytest.approx(
        expected
    )
