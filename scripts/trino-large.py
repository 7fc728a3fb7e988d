#!/usr/bin/env python3
"""Writes a synthetic log of 200 million requests as Parquet, for timing. It needs NumPy and PyArrow.

Usage: trino-large.py FOLDER

2,000 users are there on each of 10 days. A visit is 20 requests for one host, in adjacent rows. Hosts follow a power law
over a million names, and 15% of visits go to a user's 60 favorites. Prints the statement that makes the folder a table.
"""
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import parquet

USERS, DAYS, VISITS_PER_DAY, REQUESTS_PER_VISIT = 2000, 10, 1_000_000, 20
HOSTS, FAVORITES, START = 1_000_000, 60, 1_772_409_600
VISITS_PER_ROW_GROUP = 50_000


def power_law(random: np.random.Generator, ranks: int, shape: int | tuple[int, int]) -> np.ndarray:
    return (ranks ** random.random(shape)).astype(int) - 1


def names(pattern: str, numbers: np.ndarray) -> pa.DictionaryArray:
    distinct, index = np.unique(numbers, return_inverse=True)
    return pa.DictionaryArray.from_arrays(index.astype("int32").repeat(REQUESTS_PER_VISIT), [pattern % n for n in distinct])


def main() -> None:
    folder = Path(sys.argv[1]).resolve()
    folder.mkdir()
    random = np.random.default_rng(1)
    favorites = power_law(random, HOSTS, (USERS, FAVORITES))
    text = pa.dictionary(pa.int32(), pa.string())
    schema = pa.schema([("time", pa.timestamp("ms")), ("user", text), ("host", text)])
    for day in range(DAYS):
        user = random.integers(0, USERS, VISITS_PER_DAY)
        habit = favorites[user, power_law(random, FAVORITES, VISITS_PER_DAY)]
        host = np.where(random.random(VISITS_PER_DAY) < 0.15, habit, power_law(random, HOSTS, VISITS_PER_DAY))
        second = START + 86400 * day + np.sort(random.integers(0, 86400, VISITS_PER_DAY))
        with parquet.ParquetWriter(folder / f"{day}.parquet", schema) as out:
            for first in range(0, VISITS_PER_DAY, VISITS_PER_ROW_GROUP):
                part = slice(first, first + VISITS_PER_ROW_GROUP)
                time = pa.array((1000 * second[part]).repeat(REQUESTS_PER_VISIT), pa.timestamp("ms"))
                out.write_table(pa.table([time, names("user%d", user[part]), names("www.site%d.example", host[part])], schema=schema))
    print(f"""CREATE TABLE hive.logs.large (time timestamp, "user" varchar, host varchar)
WITH (format = 'PARQUET', external_location = 'file://{folder}')""")


if __name__ == "__main__":
    main()
