"""Bubblewrap's commands that confine an entrant, and that put a bot's folder where Kaggle does."""

import errno
import functools
import os
import platform
import shutil
import struct
import subprocess
import sys
from pathlib import Path

from c4league import limits
from c4league.bots.programs.confined import WRITABLE
from c4league.bots.programs.sources import KAGGLES_FOLDER
from c4league.errors import BadRequest

PROGRAMS, PROGRAMS_INSIDE = Path(__file__).with_name("programs"), "/run/programs"
NOBODY = "65534"
# Ours has the solver, and BitBully is another.
HIDDEN = ["c4league", "c4train", "c4serve", "bitbully", "bitbully_databases"]
_PACKAGE_FOLDERS = ("site-packages", "dist-packages")
_OF_A_PREFIX = ("bin", "lib", "lib64", "libexec", "include", "pyvenv.cfg")
_OF_THE_SYSTEM = ("/bin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache")
_THREADS = ("OMP", "OPENBLAS", "MKL", "NUMBA")

# By machine: seccomp's name for it, the numbers of `socket` and `mmap`, and the calls that are
# refused. Those hold memory that no limit counts (memfd_create, shmget, semget, msgget), or reach
# the user's keys (add_key, request_key, keyctl).
_CALLS = {
    "x86_64": (0xC000003E, 41, 9, (319, 29, 64, 68, 248, 249, 250)),
    "aarch64": (0xC00000B7, 198, 222, (279, 194, 190, 186, 217, 218, 219)),
}
_CALLS_EVERYWHERE = (425, 447)  # io_uring_setup, which would get round this; and memfd_secret.
_SHARED_MEMORY = 0x21  # MAP_SHARED and MAP_ANONYMOUS: it can be held where no limit counts it.
_AF_VSOCK = 40  # It leads out of a virtual machine, whatever the network namespace.


def refusal(cause: str) -> BadRequest:
    return BadRequest(
        f"an entrant runs only in a sandbox, which can't start here: {cause}. It needs Linux with "
        "user namespaces, and bubblewrap 0.8 or later: apt install bubblewrap"
    )


@functools.cache
def require_sandbox() -> None:
    if sys.platform != "linux" or platform.machine() not in _CALLS:
        raise refusal(f"this is {platform.system()} on {platform.machine()}")
    with os.fdopen(calls := call_filter(), "rb"):
        command = [*confining(PROGRAMS, calls), sys.executable, "-S", "-c", ""]
        if cause := _failure_of(command, calls):
            raise refusal(cause)


def confining(folder: Path, calls: int) -> list[str]:
    """What goes before a command. `calls` is from `call_filter`."""
    bwrap, own = _program("bwrap"), {KAGGLES_FOLDER: str(folder), PROGRAMS_INSIDE: str(PROGRAMS)}
    outer = []
    if os.getuid() == 0:
        # The kernel limits root's processes in no namespace. So root only gathers the folders, to
        # which nobody else may have a way, and the sandbox is nobody's.
        outer = [bwrap, "--die-with-parent", *_mounts(own), "--bind", "/proc", "/proc"]
        outer += ["--dev", "/dev", "--dir", "/tmp", "--chdir", "/", _program("setpriv")]
        outer += ["--reuid", NOBODY, "--regid", NOBODY, "--clear-groups", "--pdeathsig", "KILL"]
        own = {place: place for place in own}
    command = [*outer, bwrap, "--unshare-all", "--unshare-user", "--disable-userns"]
    command += ["--die-with-parent", "--cap-drop", "ALL", "--seccomp", str(calls)]
    command += ["--hostname", "sandbox", "--proc", "/proc", "--dev", "/dev"]
    command += ["--dev-bind", "/dev/full", "/dev/zero"]  # It reads alike, but can't be mapped.
    for place in WRITABLE:
        command += ["--size", str(limits.SANDBOX_DISK_BYTES // len(WRITABLE)), "--tmpfs", place]
    command += _mounts(own)  # After /tmp, since Python may be there.
    for hidden in _hidden_folders():
        command += ["--tmpfs", hidden, "--remount-ro", hidden]
    return [*command, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/tmp"]


def confinement(niceness: int) -> dict[str, object]:
    """The arguments of `confined.confine`."""
    each_process = {
        "RLIMIT_DATA": limits.SANDBOX_MEMORY_BYTES,
        "RLIMIT_NPROC": limits.SANDBOX_PROCESSES,
        "RLIMIT_NOFILE": 256,  # Each may be a pipe, whose contents no other limit counts.
        "RLIMIT_CORE": 0,
        "RLIMIT_NICE": 0,
        "RLIMIT_MSGQUEUE": 0,
    }
    return {"limits": each_process, "hidden": HIDDEN, "niceness": niceness}


def environment() -> dict[str, str]:
    return {
        "PATH": f"{Path(sys.executable).parent}:/usr/local/bin:/usr/bin:/bin",
        "PYTHONPATH": os.pathsep.join(each for each in _packages() if not _in_a_prefix(each)),
        "HOME": "/tmp",
        "USER": "nobody",
        "LANG": "C.UTF-8",
        "PYTHONHASHSEED": "0",
        "ORT_DISABLE_TELEMETRY": "1",
        **{f"{library}_NUM_THREADS": "1" for library in _THREADS},
    }


def call_filter() -> int:
    """A descriptor from which bubblewrap reads a seccomp program. The caller closes it."""
    machine, socket_call, mmap_call, refused = _CALLS[platform.machine()]
    load, keep_bits, if_equal, if_at_least, give = 0x20, 0x54, 0x15, 0x35, 0x06
    allow, refuse = (give, 0, 0, 0x7FFF0000), (give, 0, 0, 0x00050000 | errno.ENOSYS)
    # Each is an operation, how many to skip if true and if false, and a value.
    program = [(load, 0, 0, 4), (if_equal, 1, 0, machine), refuse]
    program += [(load, 0, 0, 0), (if_at_least, 0, 1, 0x40000000), refuse]  # The x32 numbers.
    for call in (*refused, *_CALLS_EVERYWHERE):
        program += [(if_equal, 0, 1, call), refuse]
    program += [(if_equal, 0, 5, mmap_call), (load, 0, 0, 40), (keep_bits, 0, 0, _SHARED_MEMORY)]
    program += [(if_equal, 0, 1, _SHARED_MEMORY), refuse, allow]
    program += [(if_equal, 0, 3, socket_call), (load, 0, 0, 16), (if_equal, 0, 1, _AF_VSOCK)]
    reading, writing = os.pipe()
    with os.fdopen(writing, "wb") as pipe:
        pipe.writelines(struct.pack("HBBI", *each) for each in (*program, refuse, allow))
    return reading


def mounting(folder: Path) -> list[str]:
    """What goes before a command that keeps all its access. Empty where that can't be had."""
    return _mounting(folder) if _can_mount() else []


@functools.cache
def _can_mount() -> bool:
    return bool(shutil.which("bwrap")) and not _failure_of([*_mounting(PROGRAMS), "true"])


def _mounting(folder: Path) -> list[str]:
    command = [_program("bwrap")]
    for entry in Path("/").iterdir():
        if entry.is_symlink():
            command += ["--symlink", str(entry.readlink()), str(entry)]
        elif entry != Path(KAGGLES_FOLDER).parent:
            command += ["--dev-bind-try", str(entry), str(entry)]
    return [*command, "--bind", str(folder), KAGGLES_FOLDER]


def _program(name: str) -> str:
    if path := shutil.which(name):
        return path
    raise refusal(f"there is no program {name}")


def _failure_of(command: list[str], *descriptors: int) -> str:
    done = subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        pass_fds=descriptors,
        env=environment(),
    )
    said = " ".join(done.stderr.decode(errors="replace").split())[-300:].rstrip(".")
    return (said or f"it ended with status {done.returncode}") if done.returncode else ""


def _mounts(more: dict[str, str]) -> list[str]:
    """Read-only, by their places inside."""
    programs = [shutil.which(name) or "" for name in ("bwrap", "setpriv")]
    places = {each: each for each in (*_system(), *filter(None, programs))} | more
    arguments = []
    for place, source in places.items():
        if not any(place.startswith(f"{other}/") for other in places):
            # Or bubblewrap makes the folders above it for their owner alone.
            for above in reversed(Path(place).parents[:-1]):
                arguments += ["--dir", str(above)]
            arguments += ["--ro-bind", source, place]
    return arguments


@functools.cache
def _system() -> list[str]:
    """Programs and libraries only: a project may lie in /usr/src, or around its own venv."""
    places = [*_OF_THE_SYSTEM, *_packages()]
    places += [f"{prefix}/{part}" for prefix in _prefixes() for part in _OF_A_PREFIX]
    return [place for place in dict.fromkeys(places) if Path(place).exists()]


def _prefixes() -> list[str]:
    pythons = [Path(sys.executable).resolve(), Path(getattr(sys, "_base_executable", "/usr/bin/"))]
    prefixes = ["/usr", "/usr/local", sys.prefix, sys.base_prefix]
    return [*prefixes, *(str(each.parent.parent).rstrip("/") for each in pythons)]


def _packages() -> list[str]:
    return [entry for entry in sys.path if Path(entry).name in _PACKAGE_FOLDERS]


def _in_a_prefix(folder: str) -> bool:
    return Path(folder).is_relative_to(sys.prefix)


@functools.cache
def _hidden_folders() -> list[str]:
    """Wherever they can be seen, another Python's packages included."""
    folders = {*map(Path, _packages())}
    folders |= {each for place in _system() for each in Path(place).glob("python*/*-packages")}
    return sorted(str(each / name) for each in folders for name in HIDDEN if (each / name).is_dir())
