"""The scores without a truth from their definitions, by differences in extended precision."""

import numpy as np

WIDE = np.longdouble


def _wide(X):
    """Scaled by a power of two, for platforms whose long double is no wider than a double."""
    X = np.asarray(X).astype(WIDE)
    return np.ldexp(X, -np.frexp(np.abs(X).max())[1])


def distances(X, metric="euclidean"):
    if metric == "cosine":
        rows = [_wide(row) for row in np.asarray(X)]
        unit = np.array([row / (np.sqrt((row**2).sum()) or 1) for row in rows])
        is_zero = ~unit.any(axis=1)
        between = np.array([((unit - row) ** 2).sum(axis=1) / 2 for row in unit])
        between[is_zero] = between[:, is_zero] = 1
        np.fill_diagonal(between, 0)
        return between
    X = _wide(X)
    squares = np.array([((X - row) ** 2).sum(axis=1) for row in X])
    return squares if metric == "sqeuclidean" else np.sqrt(squares)


def silhouettes_of(between, labels):
    _, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    sums = np.array([between[:, codes == code].sum(axis=1) for code in range(len(sizes))]).T
    cells = np.arange(len(codes)), codes
    own = sums[cells] / np.maximum(sizes[codes] - 1, 1)
    sums[cells] = np.inf
    nearest = (sums / sizes).min(axis=1)
    larger = np.maximum(own, nearest)
    is_defined = (sizes[codes] > 1) & (larger > 0)
    return np.where(is_defined, (nearest - own) / np.where(is_defined, larger, 1), 0).astype(float)


def silhouettes(X, labels, metric="euclidean"):
    return silhouettes_of(distances(X, metric), labels)


def ratios(X, labels):
    X, labels = _wide(X), np.asarray(labels)
    clusters = [X[labels == label] for label in np.unique(labels)]
    # From a member, so that an offset costs no digits.
    means = [(cluster - cluster[0]).mean(axis=0) for cluster in clusters]
    centred = [cluster - cluster[0] - mean for cluster, mean in zip(clusters, means, strict=True)]
    firsts, means = np.array([cluster[0] for cluster in clusters]), np.array(means)
    gaps = (firsts[:, None] - firsts) + (means[:, None] - means)
    squares, sizes = (gaps**2).sum(axis=2), np.array(list(map(len, clusters)))
    between = sizes @ squares @ sizes / (2 * len(X))
    within = sum((cluster**2).sum() for cluster in centred)
    spreads = np.array([np.sqrt((cluster**2).sum(axis=1)).mean() for cluster in centred])
    both = spreads[:, None] + spreads
    likeness = both / np.where(np.sqrt(squares) > 2.0**-44 * both, np.sqrt(squares), np.inf)
    freedom = (len(X) - len(sizes)) / (len(sizes) - 1)
    return {
        "calinski_harabasz": float(between / within * freedom) if within else 1.0,
        "davies_bouldin": float(likeness.max(axis=1).mean()),
    }


def dbcv(X, labels):
    """From the definition, with Kruskal's tree. -1 is noise."""
    X, labels, clusters = np.asarray(X, float), np.asarray(labels), []
    for label in set(labels.tolist()) - {-1}:
        points = np.array(sorted(X[labels == label].tolist()))
        if len(points) > 1:
            clusters.append(_internal_points(points))
    total = 0.0
    for size, sparseness, points, cores in clusters if len(clusters) > 1 else ():
        separation = min(
            _reach(points, cores, *other[2:]).min() for other in clusters if other[2] is not points
        )
        if longer := max(separation, sparseness):
            total += size * (separation - sparseness) / longer
    return total / len(X)


def _squares(first, second):
    return np.array([((second - point) ** 2).sum(axis=1) for point in first])


def _reach(first, first_cores, second, second_cores):
    return np.maximum(_squares(first, second), np.maximum.outer(first_cores, second_cores))


def _core_distance(squares, d):
    if not len(apart := np.sort(squares[squares > 0])):
        return 0.0
    return apart[0] * (np.sum((apart[0] / apart) ** d) / (len(squares) - 1)) ** (-1 / d)


def _internal_points(points):
    size, d = points.shape
    cores = np.array([_core_distance(row, d) for row in _squares(points, points)])
    order = np.argsort(cores, kind="stable")
    points, cores = points[order], cores[order]
    reach, trees, edges = _reach(points, cores, points, cores), np.arange(size), []
    pairs = np.transpose(np.triu_indices(size, 1))
    for first, second in pairs[np.argsort(reach[tuple(pairs.T)], kind="stable")].tolist():
        if trees[first] != trees[second]:
            trees[trees == trees[second]] = trees[first]
            edges.append((first, second))
    is_internal = np.bincount(np.ravel(edges)) > 1
    internal_edges = [edge for edge in edges if is_internal[list(edge)].all()]
    sparseness = max(reach[edge] for edge in internal_edges or edges)
    kept = is_internal | (size == 2)
    return size, sparseness, points[kept], cores[kept]
