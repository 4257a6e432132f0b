"""What the runner does to itself on Linux before it loads a job. Neither step can be undone."""

import ctypes
import errno
import os
import signal
import struct

LIBC = ctypes.CDLL(None, use_errno=True)
PR_SET_PDEATHSIG, PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS = 1, 22, 38

# All that a job may ask of the kernel, by its number on x86-64 and on ARM64. It is enough to read, compute and sleep.
ALLOWED = {
    "read": (0, 63), "write": (1, 64), "close": (3, 57), "lseek": (8, 62), "pread64": (17, 67), "readv": (19, 65),
    "writev": (20, 66), "dup": (32, 23), "dup2": (33, None), "dup3": (292, 24), "getdents64": (217, 61),
    "stat": (4, None), "fstat": (5, 80), "lstat": (6, None), "newfstatat": (262, 79), "statx": (332, 291),
    "getcwd": (79, 17), "chdir": (80, 49), "readlink": (89, None), "readlinkat": (267, 78),
    "mmap": (9, 222), "mprotect": (10, 226), "munmap": (11, 215), "brk": (12, 214), "mremap": (25, 216),
    "rt_sigaction": (13, 134), "rt_sigprocmask": (14, 135), "rt_sigreturn": (15, 139), "sigaltstack": (131, 132),
    "setitimer": (38, 103), "getitimer": (36, 102), "nanosleep": (35, 101), "clock_nanosleep": (230, 115),
    "clock_gettime": (228, 113), "clock_getres": (229, 114), "gettimeofday": (96, 169), "restart_syscall": (219, 128),
    "select": (23, None), "pselect6": (270, 72), "poll": (7, None), "ppoll": (271, 73), "futex": (202, 98),
    "sched_yield": (24, 124), "getrandom": (318, 278), "getrusage": (98, 165), "times": (100, 153), "uname": (63, 160),
    "getpid": (39, 172), "gettid": (186, 178), "getuid": (102, 174), "geteuid": (107, 175), "getgid": (104, 176),
    "getegid": (108, 177),
}  # fmt: skip
OPEN, OPENAT, FCNTL, IOCTL = (2, None), (257, 56), (72, 25), (16, 29)
EXIT, EXIT_GROUP = (60, 93), (231, 94)
PROCESSORS = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
# Those above F_SETFL can lock a file, or have signals sent to another process.
F_SETFL, F_DUPFD_CLOEXEC = 4, 1030

LOAD, IF_EQUAL, IF_ABOVE, IF_ANY_BIT, RETURN = 0x20, 0x15, 0x25, 0x45, 0x06
Instruction = tuple[int, int, int, int]
ALLOW: Instruction = (RETURN, 0, 0, 0x7FFF0000)
KILL: Instruction = (RETURN, 0, 0, 0x80000000)

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446
READ_FILE, READ_DIR, EVERY_ACCESS = 1 << 2, 1 << 3, (1 << 13) - 1
INSTALLED = ("site-packages", "dist-packages")


def restrict_calls() -> None:
    """With seccomp. No socket, process, thread, signal or write to a file is among the calls that are left."""
    column, architecture = PROCESSORS[os.uname().machine]

    def refuse(code: int = errno.EPERM) -> Instruction:
        return RETURN, 0, 0, 0x50000 | code

    def argument(index: int) -> Instruction:
        return LOAD, 0, 0, 16 + 8 * index

    only_reading = [(IF_ANY_BIT, 0, 1, WRITING), refuse(errno.EROFS), ALLOW]
    rules: list[tuple[tuple[int, int | None], list[Instruction]]] = [
        *((numbers, [ALLOW]) for numbers in ALLOWED.values()),
        (OPEN, [argument(1), *only_reading]),
        (OPENAT, [argument(2), *only_reading]),
        (FCNTL, [argument(1), (IF_EQUAL, 2, 0, F_DUPFD_CLOEXEC), (IF_ABOVE, 0, 1, F_SETFL), refuse(), ALLOW]),
        # An exit code from 128 up would let a job pass for one that a signal had ended, and go unscored.
        *((numbers, [argument(0), (IF_ANY_BIT, 0, 1, 128), KILL, ALLOW]) for numbers in (EXIT, EXIT_GROUP)),
        # Python then does without it.
        (IOCTL, [refuse(errno.ENOTTY)]),
    ]
    program: list[Instruction] = [(LOAD, 0, 0, 4), (IF_EQUAL, 1, 0, architecture), refuse(), (LOAD, 0, 0, 0)]
    for numbers, rule in rules:
        if (number := numbers[column]) is not None:
            program += [(IF_EQUAL, 0, len(rule), number), *rule]
    program.append(refuse())

    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *each) for each in program))
    _prctl(PR_SET_NO_NEW_PRIVS, 1)
    _prctl(PR_SET_SECCOMP, 2, struct.pack("HP", len(program), ctypes.addressof(code)))


def restrict_files(readable: list[str]) -> None:
    """With Landlock, for machines on which bubblewrap cannot hide the rest."""
    ruleset = _checked(LIBC.syscall(CREATE_RULESET, struct.pack("Q", EVERY_ACCESS), ctypes.c_size_t(8), 0), "Landlock")

    def allow(path: str, access: int) -> None:
        opened = os.open(path, os.O_PATH)
        rule = struct.pack("=Qi", access if os.path.isdir(path) else access & READ_FILE, opened)
        _checked(LIBC.syscall(ADD_RULE, ruleset, 1, rule, 0), "Landlock")
        os.close(opened)

    for path in filter(os.path.exists, readable):
        if not any(os.path.isdir(f"{path}/{name}") for name in INSTALLED):
            allow(path, READ_FILE | READ_DIR)
            continue
        allow(path, READ_DIR)
        for entry in os.scandir(path):
            if entry.name not in INSTALLED and not entry.is_symlink():
                allow(entry.path, READ_FILE | READ_DIR)
    _prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    _prctl(PR_SET_NO_NEW_PRIVS, 1)
    _checked(LIBC.syscall(RESTRICT_SELF, ruleset, 0), "Landlock")
    os.close(ruleset)


def _prctl(option: int, value: int, pointer: bytes | None = None) -> None:
    _checked(LIBC.prctl(option, ctypes.c_ulong(value), pointer, None, None), "prctl")


def _checked(result: int, what: str) -> int:
    if result < 0:
        raise SystemExit(f"{what} failed: {os.strerror(ctypes.get_errno())}")
    return result
