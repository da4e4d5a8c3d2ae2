"""Seeded matrices, and dense NumPy arithmetic that shares no code with the package."""

import numpy as np

SCALARS = [np.float32, np.float64, np.complex64, np.complex128]


def values(rng, shape, dtype=np.float64):
    parts = rng.uniform(-1, 1, (2, *shape))
    return np.asarray(parts[0] + 1j * parts[1] if np.dtype(dtype).kind == "c" else parts[0]).astype(dtype)


def stacked(rng, batch, rows, n, dtype=np.float64, periodic=False):
    beside = (*batch, rows if periodic else max(rows - 1, 0), n, n)
    diagonal = values(rng, (*batch, rows, n, n), dtype) + 5 * n * np.eye(n, dtype=dtype)
    return values(rng, beside, dtype), diagonal, values(rng, beside, dtype)


def listed(rng, sizes, dtype=np.float64, periodic=False):
    count, largest = len(sizes), max(sizes, default=0)
    lower = [values(rng, (sizes[i], sizes[i - 1]), dtype) for i in range(0 if periodic else 1, count)]
    upper = [values(rng, (sizes[i], sizes[(i + 1) % count]), dtype) for i in range(count if periodic else count - 1)]
    return lower, [values(rng, (n, n), dtype) + 5 * largest * np.eye(n, dtype=dtype) for n in sizes], upper


def dense_system(lower, diagonal, upper, periodic=False):
    first = np.cumsum([0] + [len(block) for block in diagonal])
    dense = np.zeros((first[-1], first[-1]), np.complex128)

    def add(i, j, block):
        j %= len(diagonal)
        dense[first[i] : first[i + 1], first[j] : first[j + 1]] += block

    for i, block in enumerate(diagonal):
        add(i, i, block)
    for i, block in enumerate(lower, 0 if periodic else 1):
        add(i, i - 1, block)
    for i, block in enumerate(upper):
        add(i, i + 1, block)
    return dense


def dense(lower, diagonal, upper, periodic=False):
    batch = np.broadcast_shapes(lower.shape[:-3], diagonal.shape[:-3], upper.shape[:-3])
    bands = [np.broadcast_to(band, batch + band.shape[-3:]) for band in (lower, diagonal, upper)]
    unknowns = diagonal.shape[-3] * diagonal.shape[-1]
    systems = [dense_system(*(band[index] for band in bands), periodic) for index in np.ndindex(batch)]
    return np.reshape(systems, (*batch, unknowns, unknowns))


def solution(matrices, b):
    """For b of (..., N, n, k)."""
    x = np.linalg.solve(matrices, b.reshape((*b.shape[:-3], matrices.shape[-1], b.shape[-1])))
    return x.reshape(x.shape[:-2] + b.shape[-3:])


def assert_close(actual, expected):
    assert actual.shape == np.shape(expected)
    scale = np.max(np.abs(expected), initial=0)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=50 * np.finfo(actual.dtype).eps * scale, equal_nan=False)


def adjoint(blocks):
    return np.conj(np.swapaxes(blocks, -1, -2))


def cut(matrix, sizes):
    """Return lists of the lower, diagonal and upper blocks of (..., m + w, m + w), and right, bottom and corner."""
    first = np.cumsum([0, *sizes])
    rows, m = [slice(*first[i : i + 2]) for i in range(len(sizes))], first[-1]
    lower = [matrix[..., i, j] for i, j in zip(rows[1:], rows, strict=False)]
    upper = [matrix[..., i, j] for i, j in zip(rows, rows[1:], strict=False)]
    border = matrix[..., :m, m:], matrix[..., m:, :m], matrix[..., m:, m:]
    return lower, [matrix[..., i, i] for i in rows], upper, *border


def cut_stacked(matrix, rows, n):
    """The same with arrays for the lists."""
    *bands, right, bottom, corner = cut(matrix, [n] * rows)
    empty = np.empty((*matrix.shape[:-2], 0, n, n), matrix.dtype)
    return *(np.stack(band, axis=-3) if band else empty for band in bands), right, bottom, corner


def arrow(rng, batch, sizes, width, dtype=np.float64, hermitian=False):
    """A dominant dense matrix with the pattern of a bordered system."""
    block = np.repeat(np.arange(len(sizes) + 1), [*sizes, width])
    pattern = (abs(block[:, None] - block) <= 1) | (np.maximum(block[:, None], block) == len(sizes))
    matrix = values(rng, (*batch, *pattern.shape), dtype) * pattern
    return (matrix + adjoint(matrix) if hermitian else matrix) + 3 * len(block) * np.eye(len(block), dtype=dtype)


def inverse(matrix):
    return np.linalg.inv(matrix.astype(np.complex128))


def assert_all_close(actual, expected):
    """For arrays, or lists of blocks, in a tuple."""
    for mine, right in zip(actual, expected, strict=True):
        (assert_all_close if isinstance(right, list) else assert_close)(mine, right)
