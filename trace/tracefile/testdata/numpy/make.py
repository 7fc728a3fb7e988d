"""Writes the same three traces in the ways in which NumPy and pickle can store them.

Run it in this folder. Each subfolder, .pkl or .npz is one dataset.
"""
import collections
import os
import pickle
import zipfile

import numpy as np

ROWS = [[1, -1, -1, 1], [1, -1], [-1, -1, 1]]
X = np.array([row + [0] * (300 - len(row)) for row in ROWS])
Y = np.array([7, 7, 3])


def save_pickles(name: str, traces: object, labels: object, protocol: int) -> None:
    os.makedirs(name, exist_ok=True)
    for prefix, value in (("X", traces), ("y", labels)):
        with open(f"{name}/{prefix}_train_NoDef.pkl", "wb") as file:
            pickle.dump(value, file, protocol)


def objects(values: list[object]) -> np.ndarray:
    array = np.empty(len(values), dtype=object)
    array[:] = values
    return array


for protocol in range(6):
    save_pickles(f"array-{protocol}", X.astype("i2"), Y, protocol)
save_pickles("lists-0", ROWS, Y.tolist(), 0)
save_pickles("float-lists-2", [[float(v) for v in row] for row in ROWS], Y.astype(float).tolist(), 2)
save_pickles("list-of-arrays-4", [np.array(row) for row in ROWS], list(Y), 4)
save_pickles("tuples-3", [tuple(row) for row in ROWS], ("7", "7", "3"), 3)
save_pickles("sizes-4", [[512 * v for v in row] for row in ROWS], Y, 4)
save_pickles("fortran-big-endian-4", np.asfortranarray(X[:, :5].astype(">f4")), Y.astype(">i4"), 4)
save_pickles("fortran-5", np.asfortranarray(X[:, :5]), Y, 5)

by_site = {7: ROWS[:2], 3: ROWS[2:]}
for name, value, protocol in (
    ("dict-0", by_site, 0),
    ("dict-of-arrays-4", {"7": X[:2, :5].astype("f4"), "3": np.asfortranarray(X[2:, :5])}, 4),
    ("dict-default-2", collections.defaultdict(list, {np.int64(k): [[r] for r in v] for k, v in by_site.items()}), 2),
    ("dict-ordered-5", collections.OrderedDict((k, dict(enumerate(v))) for k, v in by_site.items()), 5),
    ("dict-x-y-3", {"data": X[:, :5], "label": Y, "note": "made up"}, 3),
):
    with open(f"{name}.pkl", "wb") as out:
        pickle.dump(value, out, protocol)

save = np.savez_compressed
save("dict.npz", by_site=np.array(by_site))
save("float16.npz", X=X.astype("f2"), y=Y.astype("f4"))
save("big-endian.npz", X=X.astype(">i4"), y=Y.astype(">u2"))
save("fortran.npz", X=np.asfortranarray(X[:, :, None]), y=Y[:, None])
save("channels-first.npz", X=X[:, None, :].astype("i1"), y=np.eye(8)[Y])
save("nan-filler.npz", X=np.where(X == 0, np.nan, X), y=Y.astype("S2"))
save("left-filler.npz", data=[[0] * (9 - len(row)) + row for row in ROWS], labels=Y.astype("U3"))
save("ragged-lists.npz", X=objects(ROWS), y=Y)
save("ragged-arrays.npz", data=objects([np.array(row, "i1") for row in ROWS]), labels=objects(["7", "7", "3"]))
save("object-table.npz", X=X[:, :5].astype(object), y=Y.astype(object))
save("unnamed.npz", X, Y)
save("split.npz", X_test=X[:2], y_test=Y[:2], X_train=X[2:], y_train=Y[2:], data_info=np.arange(3))
np.savez("stored.npz", y=Y, X=X[:, :5])
with zipfile.ZipFile("version-3.npz", "w", zipfile.ZIP_DEFLATED) as archive:
    for key, value in (("X", X), ("y", Y)):
        with archive.open(f"{key}.npy", "w", force_zip64=True) as member:
            np.lib.format.write_array(member, value, version=(3, 0))
