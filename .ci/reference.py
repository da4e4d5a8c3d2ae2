"""Writes docs/reference from the public headers. With --check it writes nothing, and fails if the pages are stale.

Doxygen says which declarations there are, who may use them, and on which line each stands. Their text and comments are
then copied from the header, because Doxygen's own rendering drops attributes, `typename` and the `<>` of a template.
Declarations that follow a `///` comment with no blank line between them share it.
"""

import argparse
import dataclasses
import difflib
import functools
import itertools
import re
import sys
import tempfile
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from jobs import ROOT, Failure, run

INCLUDE = ROOT / "include"
OUTPUT = ROOT / "docs" / "reference"

# Each page's title, and how the paths of its headers begin.
PAGES: dict[str, tuple[str, str | tuple[str, ...]]] = {
    "ragged": ("ragged views", "trellis/ragged"),
    "tridiagonal": ("the solver", "trellis/tridiagonal"),
    "distributed": ("across MPI ranks", "trellis/distributed"),
    "interop": ("files and other matrices", "trellis/interop"),
    "c": ("the C interface", ("trellis.h", "trellis_")),
}

PRIVATE_NAME = re.compile(r"^std\b|\bdetail\b|\bimpl_")
OWN_USE = "for the library's own use"
TOKEN = re.compile(r'//.*|/\*.*?\*/|"(?:\\.|[^"\\])*"|\s:\s|[][(){};]')


@dataclasses.dataclass(frozen=True, order=True)
class Declaration:
    header: str
    first: int  # Lines count from 0, and `last` is one of them.
    last: int
    name: str
    code: str
    comment: str
    members: tuple["Declaration", ...] = ()
    inherited: tuple["Declaration", ...] = ()


@functools.cache
def lines_of(header: str) -> list[str]:
    return (INCLUDE / header).read_text().splitlines()


def first_line(lines: list[str], named: int, is_template: bool) -> int:
    """Where the declaration starts whose name stands on line `named`."""
    if is_template:
        return next(k for k in range(named, -1, -1) if re.match(r"\s*template\s*<", lines[k]))
    while named > 0 and not re.search(r"^\s*($|//|#)|[;{}:]\s*(//.*)?$", lines[named - 1]):
        named -= 1
    return named


def through_end(lines: list[str], named: int, with_body: bool) -> list[str]:
    """The lines from `named` to the semicolon; or, without the body, to its brace or the list of initializers."""
    depth = 0
    for k in range(named, len(lines)):
        for token in TOKEN.finditer(lines[k]):
            if depth == 0 and token[0] == ";":
                return lines[named:k + 1]
            if depth == 0 and not with_body and token[0].strip() in ("{", ":"):
                return "\n".join([*lines[named:k], lines[k][:token.start()]]).rstrip().splitlines()
            depth += (token[0] in "([{") - (token[0] in ")]}")
    raise Failure(f"The declaration `{lines[named].strip()}` has no end")


def comment_before(lines: list[str], first: int) -> str:
    above = itertools.takewhile(lambda line: re.match(r"\s*///(?!<)", line), reversed(lines[:first]))
    return "\n".join(re.sub(r"\s*/// ?", "", line, count=1) for line in reversed(list(above)))


def declaration(element: Element, name: str, with_body: bool) -> Declaration:
    place = element.findall("location")[0].attrib
    header, named = place["file"], int(place["line"]) - 1
    lines = lines_of(header)
    first = first_line(lines, named, element.find("templateparamlist") is not None)
    if element.get("kind") == "define":
        first, text = named, [lines[named]]
    else:
        text = lines[first:named] + through_end(lines, named, with_body)
    code = textwrap.dedent("\n".join(text))
    if not with_body and not re.search(r";\s*(//.*)?$", code):
        code += ";"
    last = max(first + len(text), int(place.get("bodyend", 0))) - 1
    return Declaration(header, first, last, name, code, comment_before(lines, first))


def only_explains_misuse(found: Declaration) -> bool:
    """An overload that exists for the sake of a static_assert, and so comments out its parameters' names."""
    body = "\n".join(lines_of(found.header)[found.first:found.last + 1])
    return found.code.count("/*") > 1 and re.search(r"static_assert|explain_", body) is not None


def members_of(compound: Element) -> Iterator[Declaration]:
    for member in compound.iter("memberdef"):
        name, kind = member.findtext("name", ""), member.get("kind")
        if member.get("prot") != "public" or PRIVATE_NAME.search(name):
            continue
        if kind == "define" and member.find("initializer") is None:  # An include guard.
            continue
        if kind == "friend" and not member.findtext("argsstring"):
            continue
        place = member.findall("location")[0].attrib
        if lines_of(place["file"])[int(place["line"]) - 1].startswith("}"):  # The end of a C `typedef struct`.
            continue
        if kind == "enum" and not name.isidentifier():  # It has no name, so it goes by its values.
            name = "`, `".join(value.findtext("name", "") for value in member.iter("enumvalue"))
        found = declaration(member, name, with_body=kind not in ("function", "friend"))
        if not only_explains_misuse(found) and not found.code.startswith("using Base"):
            yield found


def public_part(members: Iterable[Declaration], start: int) -> tuple[Declaration, ...]:
    """Leaves out the members of the class at line `start` that a comment reserves for the library."""
    def reserved(member: Declaration) -> bool:
        before = lines_of(member.header)[start:member.first]
        return any(line.strip().lower() == f"// the rest is {OWN_USE}." for line in before)

    kept = (group for group in groups(members) if not group[0].comment.lower().startswith(OWN_USE))
    return tuple(member for group in kept for member in group if not reserved(member))


def type_of(compound: Element, compounds: dict[str, Element]) -> Declaration:
    """A concept or a plain struct as it is written; any other class as its head and its public members."""
    name = compound.findtext("compoundname", "").partition("<")[0].split("::")[-1]
    if compound.get("kind") != "class" and compound.find(".//memberdef[@kind='function']") is None:
        whole = declaration(compound, name, with_body=True)
        return dataclasses.replace(whole, code=re.sub(r"\n *static_assert\(.*?\);$", "", whole.code, flags=re.S | re.M))
    head = declaration(compound, name, with_body=False)
    inner = [compounds[link.attrib["refid"]] for link in compound.findall("innerclass[@prot='public']")]
    nested = [type_of(other, compounds) for other in inner if is_public(other)]
    # A base in `detail` has no entry of its own, so its public members are listed here. Any other base is named.
    code = head.code
    inherited: list[Declaration] = []
    for base in compound.findall("basecompoundref[@prot='public']"):
        hidden = compounds.get(base.get("refid", ""))
        if hidden is not None and not is_public(hidden):
            constructor = hidden.findtext("compoundname", "").split("::")[-1]
            inherited += (member for member in members_of(hidden) if member.name not in (constructor, "operator="))
        else:
            code = f"{code[:-1]} : public {base.text};"
    members = public_part([*members_of(compound), *nested], head.first)
    return dataclasses.replace(head, code=code, members=members, inherited=tuple(inherited))


def is_public(compound: Element) -> bool:
    return not PRIVATE_NAME.search(compound.findtext("compoundname", "").partition("<")[0])


def public_declarations() -> list[Declaration]:
    with tempfile.TemporaryDirectory() as folder:
        settings = Path(folder) / "Doxyfile"
        settings.write_text(f'@INCLUDE = .ci/Doxyfile\nOUTPUT_DIRECTORY = "{folder}"\n')
        run(["doxygen", settings])
        every = (compound for file in Path(folder).glob("xml/*.xml")
                 for compound in ElementTree.parse(file).iter("compounddef"))
        compounds = {compound.attrib["id"]: compound for compound in every}
    types = ("class", "struct", "union", "concept")
    nested = {link.get("refid") for compound in compounds.values() if compound.get("kind") in types
              for link in compound.findall("innerclass")}
    found: list[Declaration] = []
    for key, compound in compounds.items():
        kind = compound.get("kind")
        if kind in types and key not in nested and is_public(compound):
            found.append(type_of(compound, compounds))
        elif (kind == "namespace" and is_public(compound)) or compound.findtext("compoundname", "").endswith(".h"):
            found += members_of(compound)
    # In C, Doxygen lists a `typedef struct` or `typedef enum` twice.
    unique: list[Declaration] = []
    for item in sorted(found):
        if not unique or unique[-1].header != item.header or unique[-1].last < item.first:
            unique.append(item)
    return unique


def groups(declarations: Iterable[Declaration]) -> list[list[Declaration]]:
    """Puts together the declarations that stand on neighbouring lines under one comment."""
    result: list[list[Declaration]] = []
    for item in sorted(declarations):
        before = result[-1][-1] if result else None
        if before and (before.header, before.last + 1) == (item.header, item.first):
            result[-1].append(item)
        else:
            result.append([item])
    return result


def prose(comment: str) -> str:
    """Makes indented lines code, and elsewhere escapes what Markdown would take for a tag or for emphasis."""
    comment = re.sub(r"^  ", "    ", comment, flags=re.M)
    return re.sub(r"^ {4}.*|`[^`]*`|([<*])", lambda match: rf"\{match[1]}" if match[1] else match[0], comment,
                  flags=re.M)


def commented(members: Iterable[Declaration]) -> Iterator[str]:
    for group in groups(members):
        comment = [f"/// {line}".rstrip() for line in group[0].comment.splitlines()]
        yield "\n".join([*comment, *map(synopsis, group)])


def synopsis(item: Declaration) -> str:
    """A declaration's code. That of a class has its public members, each under its comment."""
    parts = list(commented(item.members))
    if item.inherited:
        parts += ["// From its base class:", *commented(item.inherited)]
    if not parts:
        return item.code
    access = " public:\n" if re.search(r"^class ", item.code, re.M) else ""
    body = textwrap.indent("\n\n".join(parts), "  ")
    return f"{item.code.removesuffix(';')} {{\n{access}{body}\n}};"


def entries(listed: list[list[Declaration]]) -> Iterator[str]:
    """Each comment, and then in one block the declarations up to the next comment."""
    # Not `cpp`, which docs.py would look for in a compiled file.
    language = "c" if listed[0][0].header.endswith(".h") else "hpp"
    starts = [k for k, group in enumerate(listed) if k == 0 or group[0].comment]
    for start, end in itertools.pairwise([*starts, len(listed)]):
        code = "\n\n".join("\n".join(map(synopsis, group)) for group in listed[start:end])
        yield prose(listed[start][0].comment)
        yield f"```{language}\n{code}\n```"


def names(items: Iterable[Declaration]) -> str:
    return ", ".join(f"`{name}`" for name in dict.fromkeys(item.name for item in items))


def opening_comment(header: str) -> str:
    """The plain comments that stand before a header's first #include."""
    top = itertools.takewhile(lambda line: re.match(r"$|//|#pragma once|#ifndef|#define \w+$", line), lines_of(header))
    return "\n".join(line[3:] for line in top if re.match("//( |$)", line))


def page(title: str, headers: dict[str, list[Declaration]]) -> str:
    parts = [f"# Reference: {title}",
             "This page is generated from the headers, so make changes there. The [API reference](../api.md) says how "
             "to read it."]
    rows = (f"| [`{header}`](#{re.sub(r'[/.]', '', header)}) | {names(items)} |" for header, items in headers.items())
    parts.append("\n".join(["| Header | Declares |", "|---|---|", *rows]))
    for header, items in headers.items():
        parts += [f"## `{header}`", prose(opening_comment(header))]
        sections: dict[str, list[list[Declaration]]] = {}
        for group in groups(items):
            sections.setdefault(names(group), []).append(group)
        for heading, listed in sections.items():
            parts += [f"### {heading}", *entries(listed)]
    return "\n\n".join(part for part in parts if part) + "\n"


def pages() -> dict[Path, str]:
    by_page: dict[str, dict[str, list[Declaration]]] = {}
    for item in public_declarations():
        # A public class that is defined in detail/ is listed under the public header of the same name.
        header = item.header.replace("/detail/", "/")
        name = next((name for name, (_, start) in PAGES.items() if header.startswith(start)), None)
        if name is None or not (INCLUDE / header).exists():
            raise Failure(f"{item.header} declares {item.name}, but belongs to no page of the reference")
        by_page.setdefault(name, {}).setdefault(header, []).append(item)
    return {OUTPUT / f"{name}.md": page(PAGES[name][0], dict(sorted(headers.items())))
            for name, headers in by_page.items()}


def check(wanted: dict[Path, str]) -> None:
    differences: list[str] = []
    for path in sorted({*wanted, *OUTPUT.glob("*.md")}):
        old = path.read_text() if path.exists() else ""
        name = str(path.relative_to(ROOT))
        differences += difflib.unified_diff(old.splitlines(), wanted.get(path, "").splitlines(), name, name, n=1,
                                            lineterm="")
    if differences:
        raise Failure("\n".join([*differences[:60], "The reference is stale: run python3 .ci/reference.py"]))
    print(f"The {len(wanted)} pages of the reference match the headers")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if the pages differ from the headers")
    only_check = parser.parse_args().check
    try:
        run(["bash", "cmake/debian/require.sh", "doxygen"])
        wanted = pages()
        if only_check:
            check(wanted)
            return
    except (Failure, FileNotFoundError) as failure:
        sys.exit(str(failure))
    OUTPUT.mkdir(exist_ok=True)
    for path in set(OUTPUT.glob("*.md")) - set(wanted):
        path.unlink()
    for path, text in wanted.items():
        path.write_text(text)


if __name__ == "__main__":
    main()
