"""Stands between a process and the tests' database server, so that it can be taken down or frozen for that one."""

import select
import socket
import threading
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer


class Relay(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 50

    def __init__(self, target):
        super().__init__(("127.0.0.1", 0), _Line)
        self.target, self.up, self.thawed = target, True, threading.Event()
        self.thawed.set()
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *_):
        self.up = False
        self.thawed.set()
        self.shutdown()
        self.server_close()


class _Line(BaseRequestHandler):
    def handle(self):
        with suppress(OSError), socket.create_connection(self.server.target) as database:
            other = {self.request: database, database: self.request}
            while True:
                ready, _, _ = select.select(list(other), [], [], 0.02)
                self.server.thawed.wait()
                if not self.server.up:
                    return
                for end in ready:
                    if not (data := end.recv(65536)):
                        return
                    other[end].sendall(data)
