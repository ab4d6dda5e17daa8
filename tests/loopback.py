"""Holding other Python processes to loopback, and seeing which hosts they asked for."""

import os

# Runs in each process. It stops an outside connection before it is made.
WATCH = """
import os, sys

def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event == "socket.getaddrinfo" and arguments[0] is not None:
        host = arguments[0]
    else:
        return
    with open(os.environ["HOSTS_SEEN"], "a") as file:
        print(host, file=file)
    if host not in ("127.0.0.1", "::1", "0.0.0.0", "localhost", __import__("socket").gethostname()):
        raise OSError("not loopback")

sys.addaudithook(watch)
"""


def watch_variables(folder):
    (folder / "sitecustomize.py").write_text(WATCH)
    return {"PYTHONPATH": str(folder), "HOSTS_SEEN": str(folder / "hosts")}


def outside_hosts(folder):
    seen = set((folder / "hosts").read_text().split())
    # 0.0.0.0 is looked up in order to listen, for the token-guarded metrics port.
    return seen - {"127.0.0.1", "::1", "0.0.0.0", "localhost", os.uname().nodename}
