"""kazoo's locks behind the line protocol of interop.c."""

import sys

from kazoo.client import KazooClient


def main() -> None:
    client = KazooClient(sys.argv[1], timeout=30)
    client.start()
    for line in sys.stdin:
        order, path = line.split()
        lock = (client.ReadLock if order == "read" else client.Lock)(path, "kazoo's identifier")
        with lock:
            print(flush=True)
            sys.stdin.readline()
        print(flush=True)
    client.stop()


main()
