"""Processes that tests start, stop and talk to."""

import json
import socket
import time
from subprocess import PIPE


class Child:
    """See tests.building.child."""

    def __init__(self, spawn, **env):
        self.process = spawn("-m", "tests.building.child", stdin=PIPE, stdout=PIPE, text=True, env=env)

    def tell(self, line):
        print(line, file=self.process.stdin, flush=True)

    def hear(self):
        return json.loads(self.process.stdout.readline())

    def ask(self, line):
        self.tell(line)
        return self.hear()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value
