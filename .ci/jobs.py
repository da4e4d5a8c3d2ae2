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
from pathlib import Path
from typing import Callable

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("TRELLIS_CACHE_DIR") or
             Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "trellis") / "checks"


class Failure(Exception):
    """A check did not pass; the text says why."""


def run(command):
    """Returns what a command prints, or raises Failure with that."""
    command = [str(word) for word in command]
    done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace")
    if done.returncode != 0:
        raise Failure(f"{shlex.join(command)}\n{done.stdout}")
    return done.stdout


def write(path, text):
    """Replaces a file in one step, since other jobs may be reading it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as partial:
        partial.write(text)
    os.replace(partial.name, path)


def project_files(*patterns):
    names = run(["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", *patterns]).split("\0")
    return sorted(ROOT / name for name in names if (ROOT / name).is_file())


def debian_prefix(name):
    return Path(run(["bash", "cmake/debian/unpack.sh", name]).splitlines()[-1])


def compile_flags(build):
    """Maps each source file of a configured build to the flags that decide what its text means."""
    flags = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = iter(shlex.split(entry["command"])[1:])
        kept = []
        for word in words:
            if word in ("-isystem", "-include"):
                kept.append(word + next(words))
            elif word.startswith(("-I", "-D", "-std=", "-march=", "-mcpu=", "-fopenmp")):
                kept.append(word)
        flags[Path(entry["file"]).resolve()] = kept
    return flags


def merged(flag_lists):
    return list(dict.fromkeys(flag for flags in flag_lists for flag in flags))


def included_files(compile_command):
    """Every file that a compile command reads, system headers included."""
    with tempfile.TemporaryDirectory() as folder:
        rule = Path(folder) / "rule.d"
        run([*compile_command, "-M", "-MF", rule])
        prerequisites = rule.read_text().split(":", 1)[1].replace("\\\n", " ")
    return {(ROOT / name.replace("\\ ", " ")).resolve() for name in re.findall(r"(?:\\ |\S)+", prerequisites)}


def portable(text):
    return str(text).replace(str(ROOT), "<root>")


@functools.cache
def version(tool):
    return "".join(line for line in run([tool, "--version"]).splitlines() if "Host CPU" not in line)


@functools.cache
def digest(path):
    return hashlib.sha256(path.read_bytes().replace(bytes(ROOT), b"<root>")).hexdigest()


@dataclasses.dataclass
class Job:
    name: str
    command: list  # Identifies the job, with the version of its first word.
    inputs: set  # Every file that the result depends on.
    action: Callable[[], str]  # Returns a report, or raises Failure.

    def key(self):
        scripts = {Path(__file__).resolve(), Path(self.action.__code__.co_filename).resolve()}
        files = sorted(f"{portable(path)} {digest(path)}" for path in {*self.inputs, *scripts})
        text = "\n".join([version(self.command[0]), *map(portable, self.command), *files])
        return hashlib.sha256(text.encode()).hexdigest()

    def run(self):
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
