"""LTTng's own relay daemon, on loopback."""

import socket
import subprocess

from harness import eventually

RELAY_DAEMON = "/usr/bin/lttng-relayd"


def free_ports(count):
    listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [listener.getsockname()[1] for listener in listeners]
    for listener in listeners:
        listener.close()
    return ports


class Relay:
    def __init__(self, furrow, *options, wrapper=(), address="127.0.0.1"):
        self.furrow, self.options, self.wrapper, self.address = furrow, options, wrapper, address
        self.control, self.data, self.live = free_ports(3)
        self.output = furrow.fresh("relayed")
        self.url = f"net://{address}:{self.control}:{self.data}"
        self.start()

    def start(self):
        ports = {"control": self.control, "data": self.data, "live": self.live}
        self.process = self.furrow.spawn(
            *self.wrapper,
            RELAY_DAEMON,
            f"--output={self.output}",
            *self.options,
            *(f"--{name}-port=tcp://{self.address}:{port}" for name, port in ports.items()),
            env={"LD_LIBRARY_PATH": ""},
            stderr=subprocess.DEVNULL,
        )
        listening = (*self.wrapper, "ss", "--listening", "--tcp", "--numeric")
        eventually(lambda: all(f":{port} " in self.furrow.run(*listening).stdout for port in ports.values()))

    def kill(self):
        self.process.kill()
        self.process.wait()

    def session(self, *setup, create=(), path=""):
        """Starts the session `streamed`."""
        self.furrow("create", "streamed", f"--set-url={self.url}{path}", *create)
        for command in setup or [("enable-event", "load:*")]:
            self.furrow(*command)
        self.furrow("start")

    def folders(self, pattern="*"):
        """Those of the sessions."""
        return sorted(self.output.glob(f"*/{pattern}"))
