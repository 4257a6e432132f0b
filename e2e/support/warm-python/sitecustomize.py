"""Python runs this as it starts. It hands a program that would import PyTorch to fork_server.py, and waits for it."""

import json
import os
import signal
import socket
import sys

MODULES = ("trainwright_runtime", "model_card")


def hand_over(path: str) -> None:
    server = socket.socket(socket.AF_UNIX)
    server.connect(path)
    socket.send_fds(server, [b"."], [0, 1, 2])
    server.sendall(json.dumps([sys.orig_argv, dict(os.environ), os.getcwd()]).encode() + b"\n")
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: server.send(bytes([received])))
    os._exit((server.recv(1) or b"\1")[0])


python, flag, module, *_ = [*sys.orig_argv, "", ""]
if python == os.environ.get("WARM_PYTHON") and flag == "-m" and module.startswith(MODULES):
    # What the program starts in turn, itself included, starts in the usual way.
    del os.environ["WARM_PYTHON"]
    hand_over(os.environ["WARM_PYTHON_SOCKET"])
