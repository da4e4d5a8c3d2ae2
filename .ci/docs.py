"""Checks the manual: its code comes from files that are compiled or run, and its relative links lead somewhere.

The lines of a block of C++, C, Fortran or Python must stand, in that order, in one example or test. Others may lie
between them there. Indentation, blank lines and comments are ignored, so a page can explain in its own words.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from jobs import ROOT, project_files

FENCED = re.compile(r"^ *```(\S*)[^\n]*\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"""\]\(([^)\s]+)|\b(?:src|href)="([^"]+)\"""")
COMMENT_OR_STRING = re.compile(r'//.*|(?:^|\s)[#!] .*|("(?:\\.|[^"\\])*")')


def code_lines(text: str) -> list[str]:
    lines = (COMMENT_OR_STRING.sub(lambda match: match[1] or "", line) for line in text.splitlines())
    return [" ".join(line.split()) for line in lines if line.strip()]


def lines_found(block: list[str], source: list[str]) -> int:
    """How many of the block's first lines stand in the source, in order."""
    rest = iter(source)
    return next((count for count, line in enumerate(block) if line not in rest), len(block))


def line_of(text: str, match: re.Match[str]) -> int:
    return text.count("\n", 0, match.start()) + 1


def stale_blocks(text: str, sources: dict[str, list[str]]) -> Iterator[tuple[int, str]]:
    for match in FENCED.finditer(text):
        if match[1] in ("cpp", "c++", "c", "fortran", "python"):
            block = code_lines(match[2])
            count, nearest = max((lines_found(block, source), name) for name, source in sources.items())
            if count < len(block):
                where = f"{nearest} has the lines before it" if count else "no compiled file has it"
                yield line_of(text, match), f"`{block[count]}` is not compiled; {where}"


def without_blocks(text: str) -> str:
    return FENCED.sub(lambda match: "\n" * match[0].count("\n"), text)


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ +(.+?) *$", without_blocks(page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page: Path, text: str) -> Iterator[tuple[int, str]]:
    prose = re.sub(r"`[^`\n]*`", "", without_blocks(text))
    for match in LINK.finditer(prose):
        link = match[1] or match[2]
        if re.match(r"\w+:", link):
            continue
        path, _, anchor = unquote(link).partition("#")
        target = (page.parent / path).resolve() if path else page
        if not target.exists() or not target.is_relative_to(ROOT):
            yield line_of(prose, match), f"the link {link} leads to no file of the project"
        elif anchor and target.suffix == ".md" and anchor not in anchors(target):
            yield line_of(prose, match), f"the link {link} leads to no heading"


def main() -> None:
    folders = ("examples", "unit_tests", "perf_tests", "src", "include")
    compiled = project_files(*(f"{folder}/*.{kind}" for folder in folders for kind in ("[ch]pp", "[ch]", "f90", "py")))
    sources = {str(file.relative_to(ROOT)): code_lines(file.read_text()) for file in compiled}
    pages = project_files("README.md", "CHANGELOG.md", "docs/*.md")
    faults = []
    for page in pages:
        text = page.read_text()
        found = sorted([*stale_blocks(text, sources), *broken_links(page, text)])
        faults += [f"{page.relative_to(ROOT)}:{line}: {fault}" for line, fault in found]
    if faults:
        sys.exit("\n".join(faults))
    print(f"The code and the links of {len(pages)} pages are right")


if __name__ == "__main__":
    main()
