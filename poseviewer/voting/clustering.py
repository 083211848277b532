"""The two ways to turn descriptors into words."""

import numpy as np

from poseviewer.support.kernels import kernel

_KMEANS_ROUNDS = 12


def cluster_rnn(points: np.ndarray, compactness: float) -> np.ndarray:
    """The cluster (N,) of each point, by average-link clustering with reciprocal nearest neighbours.

    Two clusters join while the root mean square distance between their members is at most `compactness`.
    """
    joined_to = _join_reciprocal_neighbours(np.array(points, np.float32, order="C"), compactness**2)
    while not np.array_equal(joined_to, joined_to[joined_to]):
        joined_to = joined_to[joined_to]
    return np.unique(joined_to, return_inverse=True)[1]


def cluster_kmeans(points: np.ndarray, count: int, seed: int = 0) -> np.ndarray:
    """The cluster (N,) of each point, by k-means from randomly chosen points."""
    from sklearn.cluster import KMeans
    from threadpoolctl import threadpool_limits

    # scikit-learn adds up its threads' results in the order in which they finish.
    with threadpool_limits(1, "openmp"):
        kmeans = KMeans(min(count, len(points)), init="random", n_init=1, max_iter=_KMEANS_ROUNDS, random_state=seed)
        return np.unique(kmeans.fit_predict(points), return_inverse=True)[1]


def cluster_means(points: np.ndarray, cluster: np.ndarray) -> np.ndarray:
    sums = np.zeros((cluster.max() + 1, points.shape[1]))
    np.add.at(sums, cluster, points)
    return (sums / np.bincount(cluster)[:, None]).astype(np.float32)


@kernel
def _nearest(means: np.ndarray, spread: np.ndarray, of: int, count: int) -> tuple[int, float]:
    """The nearest of the first `count` clusters to cluster `of`, and the mean squared distance of their members."""
    best, least = -1, np.inf
    for other in range(count):
        distance = spread[of] + spread[other]
        for k in range(means.shape[1]):
            difference = means[other, k] - means[of, k]
            distance += difference * difference
        if distance < least and other != of:
            best, least = other, distance
    return best, least


@kernel
def _join_reciprocal_neighbours(means: np.ndarray, limit: float) -> np.ndarray:
    """For each of the points (N, D), which are overwritten, a point whose cluster it joined, or itself.

    Follows a chain of nearest neighbours until two are each other's, and joins them. The clusters that may still
    grow are kept in the first `count` rows; `chain` and `row_of` name a cluster by one of its points.
    """
    count = len(means)
    spread, size = np.zeros(count, np.float32), np.ones(count, np.float32)
    joined_to, name, row_of = np.arange(count), np.arange(count), np.arange(count)
    chain, gaps, length = np.zeros(count + 1, np.int64), np.full(count + 1, np.inf), 0
    while count > 1:
        if length == 0:
            chain[0], length = name[0], 1
        row = row_of[chain[length - 1]]
        other, distance = _nearest(means, spread, row, count)
        if length > 1 and (name[other] == chain[length - 2] or distance >= gaps[length - 1]):
            other = row_of[chain[length - 2]]
            share = size[other] / (size[row] + size[other])
            apart = gaps[length - 1] - spread[row] - spread[other]
            spread[other] = share * spread[other] + (1 - share) * (spread[row] + share * apart)
            for k in range(means.shape[1]):
                means[other, k] = share * means[other, k] + (1 - share) * means[row, k]
            size[other] += size[row]
            joined_to[name[row]] = name[other]
            length -= 2
        elif distance <= limit:
            chain[length], gaps[length] = name[other], distance
            length += 1
            continue
        else:
            length -= 1
        count -= 1
        for k in range(means.shape[1]):
            means[row, k] = means[count, k]
        spread[row], size[row], name[row] = spread[count], size[count], name[count]
        row_of[name[row]] = row
    return joined_to
