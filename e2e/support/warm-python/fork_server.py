"""python fork_server.py SOCKET: imports the runtime's libraries once, and forks each program from there."""

import gc
import importlib
import json
import os
import runpy
import select
import signal
import socket
import sys
import threading
from contextlib import suppress

# None of our own code, so that each program loads that as it does in use.
LIBRARIES = ["fastapi", "uvicorn", "peft", "transformers.models.llama.modeling_llama"]


def next_caller(path: str) -> socket.socket:
    """Returns in a new process for each caller. The server itself ends when its stdin closes."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with socket.create_server(path, family=socket.AF_UNIX) as server:
        print("listening", flush=True)
        while sys.stdin not in select.select([server, sys.stdin], [], [])[0]:
            for name in LIBRARIES:
                importlib.import_module(name)
            gc.freeze()
            caller, _ = server.accept()
            if os.fork() == 0:
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                return caller
            caller.close()
    os.remove(path)
    os._exit(0)


def stand_between(caller: socket.socket, pid: int) -> None:
    """Passes the caller's signals to its program, and the exit code back. A caller's death kills its program."""

    def pass_signals() -> None:
        with suppress(OSError):
            while received := caller.recv(1):
                os.kill(pid, received[0])
            os.kill(pid, signal.SIGKILL)

    threading.Thread(target=pass_signals).start()
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    with suppress(OSError):
        caller.send(bytes([code % 256]))
    os._exit(0)


gc.disable()
caller = next_caller(sys.argv[1])
_, streams, *_ = socket.recv_fds(caller, 1, 3)
argv, env, cwd = json.loads(caller.makefile("rb", buffering=0).readline())
if pid := os.fork():
    stand_between(caller, pid)

caller.close()
for number, stream in enumerate(streams):
    os.dup2(stream, number)
os.chdir(cwd)
os.environ.clear()
os.environ.update(env)
sys.orig_argv, sys.argv, sys.path[0] = argv, argv[2:], cwd
gc.enable()
runpy.run_module(argv[2], run_name="__main__", alter_sys=True)
