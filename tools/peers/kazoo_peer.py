"""Times kazoo's Lock for tools/compare, which describes the lines read and written.

Each session has a process of its own, so that they do not share the interpreter's lock.
"""

import multiprocessing
import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing.synchronize import Barrier
from typing import Iterator

from kazoo.client import KazooClient  # type: ignore[import]

SOLD = "/kazoo/sold"


@dataclass
class Run:
    stock: bool
    sessions: int
    threads: int
    locks: int
    hold_ms: int
    lead_in_ms: int
    duration_ms: int


@dataclass
class Tally:
    waits_ns: list[int]
    sales: int


everyone_connected: Barrier


@contextmanager
def connect() -> Iterator[KazooClient]:
    session = KazooClient(sys.argv[1], timeout=30)
    session.start(timeout=60)
    yield session
    session.stop()
    session.close()


def contend(run: Run, session: KazooClient, start_ns: int) -> Tally:
    end_ns = start_ns + run.duration_ms * 1_000_000
    tally = Tally([], 0)
    while (asked_ns := time.monotonic_ns()) < end_ns:
        with session.Lock(f"/kazoo/lock-{random.randrange(run.locks)}"):
            if run.stock:
                session.set(SOLD, b"%d" % (int(session.get(SOLD)[0]) + 1))
                tally.sales += 1
            granted_ns = time.monotonic_ns()
            if start_ns <= granted_ns < end_ns:
                tally.waits_ns.append(granted_ns - asked_ns)
            if run.hold_ms and granted_ns < end_ns:
                time.sleep(run.hold_ms / 1000)
    return tally


def run_session(run: Run) -> list[Tally]:
    with connect() as session, ThreadPoolExecutor(run.threads) as pool:
        everyone_connected.wait(120)
        start_ns = time.monotonic_ns() + run.lead_in_ms * 1_000_000
        return list(pool.map(lambda _: contend(run, session, start_ns), range(run.threads)))


def measure(run: Run) -> list[int]:
    global everyone_connected
    everyone_connected = multiprocessing.Barrier(run.sessions)
    with connect() as session:
        session.ensure_path(SOLD)
        session.set(SOLD, b"0")
    with multiprocessing.get_context("fork").Pool(run.sessions) as pool:
        tallies = sum(pool.map(run_session, [run] * run.sessions, chunksize=1), list[Tally]())
    with connect() as session:
        session.sync(SOLD)
        if int(session.get(SOLD)[0]) != sum(tally.sales for tally in tallies):
            sys.exit("kazoo: an update was lost")
    return [wait for tally in tallies for wait in tally.waits_ns]


for line in sys.stdin:
    workload, *numbers = line.split()
    print(measure(Run(workload == "stock", *map(int, numbers))), flush=True)
