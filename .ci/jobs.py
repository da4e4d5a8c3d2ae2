"""What the compile checks share: the build's compile commands, and jobs whose passes are cached by content."""

import dataclasses
import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("TRELLIS_CACHE_DIR") or
             Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "trellis") / "checks"

Command = Sequence[str | Path]


class Failure(Exception):
    """A check did not pass; the text says why."""


def run(command: Command) -> str:
    """Returns what a command prints, or raises Failure with that."""
    done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace",
                          check=False)
    if done.returncode != 0:
        raise Failure(f"{shlex.join(map(str, command))}\n{done.stdout}")
    return done.stdout


def write(path: Path, text: str) -> None:
    """Replaces a file in one step, and only to change it: a running Clang knows its headers by their inodes."""
    if path.exists() and path.read_text() == text:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as partial:
        partial.write(text)
    os.replace(partial.name, path)


def project_files(*patterns: str) -> list[Path]:
    names = run(["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", *patterns]).split("\0")
    return sorted(ROOT / name for name in names if (ROOT / name).is_file())


def debian_prefix(name: str) -> Path:
    return Path(run(["bash", "cmake/debian/unpack.sh", name]).splitlines()[-1])


def compile_flags(build: Path) -> dict[Path, list[str]]:
    """Maps each source file of a configured build to the flags that decide what its text means."""
    flags = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = iter(shlex.split(entry["command"])[1:])
        kept = []
        for word in words:
            if word in ("-isystem", "-include"):
                kept.append(word + next(words))
            elif word.startswith(("-I", "-D", "-std=", "-march=", "-mcpu=", "-mavx", "-mfma", "-fopenmp")):
                kept.append(word)
        flags[Path(entry["file"]).resolve()] = kept
    return flags


def merged(flag_lists: Iterable[Iterable[str]]) -> list[str]:
    return list(dict.fromkeys(flag for flags in flag_lists for flag in flags))


def included_files(compile_command: Command) -> set[Path]:
    """Every file that a compile command reads, system headers included."""
    with tempfile.TemporaryDirectory() as folder:
        rule = Path(folder) / "rule.d"
        run([*compile_command, "-M", "-MF", rule])
        prerequisites = rule.read_text().split(":", 1)[1].replace("\\\n", " ")
    return {(ROOT / name.replace("\\ ", " ")).resolve() for name in re.findall(r"(?:\\ |\S)+", prerequisites)}


def portable(text: str | Path) -> str:
    return str(text).replace(str(ROOT), "<root>")


@functools.cache
def version(tool: str | Path) -> str:
    return "".join(line for line in run([tool, "--version"]).splitlines() if "Host CPU" not in line)


@functools.cache
def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes().replace(bytes(ROOT), b"<root>")).hexdigest()


@dataclasses.dataclass
class Job:
    name: str
    command: Command  # Identifies the job, with the version of its first word.
    inputs: set[Path]  # Every file that the result depends on.
    action: Callable[[], str]  # Returns a report, or raises Failure.

    def key(self) -> str:
        scripts = {Path(__file__).resolve(), Path(self.action.__code__.co_filename).resolve()}
        files = sorted(f"{portable(path)} {digest(path)}" for path in {*self.inputs, *scripts})
        text = "\n".join([version(self.command[0]), *map(portable, self.command), *files])
        return hashlib.sha256(text.encode()).hexdigest()

    def run(self) -> tuple[str, str]:
        """Returns how long the job took and its report. Failures are never cached."""
        entry = CACHE / self.key()
        if entry.exists():
            return "cached", entry.read_text()
        start = time.time()
        report = self.action()
        # A file edited since it was hashed would put this pass under the wrong key.
        if all(digest(path) == digest.__wrapped__(path) for path in self.inputs):
            write(entry, report)
        return f"{time.time() - start:.0f} s", report
