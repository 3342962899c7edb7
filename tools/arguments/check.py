"""Checks the table of arguments against NVIDIA's headers and the simulator's sources.

usage: check.py [--compiler CXX] FOLDER_OF_HEADERS...

For a call or a type that has no row, it prints one to start from.
"""

import argparse
import re
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path

import declarations
import table
from declarations import Declarations, Member
from table import Entry, Row

INTEGERS = {"int", "unsigned", "long", "short", "cuuint64_t"}


class Check:
    """Follows each modelled call's parameters to their types and flags, and those to theirs."""

    def __init__(self, found: Declarations, rows: list[Row], source: str) -> None:
        self.found = found
        self.rows = rows
        self.row_of = {found.canonical(subject): row for row in rows for subject in row.subjects}
        self.words = set(re.findall(r"\w+", source))
        self.fields = set(re.findall(r"(?:\.|->|::)(\w+)", source))

    def members(self, subject: str) -> list[Member]:
        if subject.endswith("*"):
            families = [name[:-1] for name in {subject, *self.row_of} if name.endswith("*")]
            return [Member(name, value=value) for name, value in self.found.macros.items()
                    if subject[:-1] == max(filter(name.startswith, families), key=len, default="")]
        if subject in self.found.defined:
            forms = self.found.calls.get(subject, [])
            return list({member.name: member for form in forms for member in form}.values())
        return self.found.structs.get(subject) or self.found.enums.get(subject) or []

    def entry_for(self, row: Row, subject: str, member: Member) -> Entry | None:
        if entry := row.entry_for(member.name):
            return entry
        if subject in self.found.enums and "*" in row.entries and member.name in self.words:
            return row.entries["*"]
        twin = self.found.canonical(row.like)
        for other in self.members(twin) if twin in self.row_of else []:
            if member.value is not None and other.value == member.value:
                return self.entry_for(self.row_of[twin], twin, other)
        return None

    def subjects_behind(self, member: Member, entry: Entry) -> list[str]:
        if entry.verdict != "honoured":
            return []
        types = [self.found.canonical(word) for word in member.types]
        flags = [self.found.canonical(name) for name in entry.text.split(",") if name.strip("0")]
        return flags + [name for name in types if name in self.found.structs | self.found.enums]

    def faults_of_member(self, subject: str, member: Member, entry: Entry) -> Iterator[str]:
        if entry.verdict != "honoured":
            return
        holds_flags = member.name.lower().endswith("flags") and INTEGERS & set(member.types)
        if holds_flags and not entry.text:
            yield f"write {member.name}=ENUM, {member.name}=PREFIX* or {member.name}=0"
        if subject in self.found.structs and member.name.split(".")[-1] not in self.fields:
            yield f"the field {member.name} is called honoured, but the simulator never names it"

    def faults_of_definition(self, call: str, row: Row) -> Iterator[str]:
        for count, unused in self.found.defined.get(call, []):
            forms = [form for form in self.found.calls.get(call, []) if len(form) == count]
            for place in unused:
                name = forms[0][place].name if forms else f"parameter {place + 1}"
                if row.entries.get(name, Entry("")).verdict != "harmless":
                    yield f"the front does not use {name}, which is not called harmless"

    def suggestion(self, subject: str) -> str:
        alias = [name for name in self.found.aliases if self.found.canonical(name) == subject]
        names = " ".join(member.name for member in self.members(subject))
        line = f"{min(alias or [subject], key=len)}: {names}"
        return textwrap.fill(line, 100, subsequent_indent="    ")

    def faults(self) -> Iterator[str]:
        reached = sorted(self.found.defined)
        for subject in reached:  # It grows as the loop goes on.
            row = self.row_of.get(subject)
            if row is None:
                yield f"no row for\n{self.suggestion(subject)}"
                names = [member.name for member in self.members(subject)]
                row = Row("", [], dict.fromkeys(names, Entry("honoured")))
            faults = list(self.faults_of_definition(subject, row))
            for member in self.members(subject):
                entry = self.entry_for(row, subject, member)
                if entry is None:
                    faults.append(f"{member.name} is not placed")
                    continue
                faults += self.faults_of_member(subject, member, entry)
                reached += [name for name in self.subjects_behind(member, entry)
                            if name not in reached]
            if row.place:
                yield from (f"{row.place}: {subject}: {fault}" for fault in dict.fromkeys(faults))
        for row in self.rows:
            yield from (f"{row.place}: {fault}" for fault in self.stale_parts(row, reached))

    def stale_parts(self, row: Row, reached: list[str]) -> Iterator[str]:
        names = {"*"}
        for written in row.subjects:
            subject = self.found.canonical(written)
            if self.row_of[subject] is not row:
                yield f"{written} has another row at {self.row_of[subject].place}"
            elif subject not in reached:
                yield f"{written} is neither a modelled call nor reached from one"
            for member in self.members(subject):
                names |= {member.name, member.name.split(".")[0]}
        yield from (f"the headers have no {name} here" for name in row.entries if name not in names)


def simulator_source(root: Path) -> str:
    """The code behind the calls, without its comments."""
    folders = [*declarations.front_folders(root), root / "sim/device", root / "sim/libraries"]
    files = [file for folder in folders for file in folder.rglob("*.*")]
    return re.sub(r"//.*", "", "".join(file.read_text() for file in files))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--compiler", default="c++")
    parser.add_argument("includes", nargs="+")
    arguments = parser.parse_args()
    root = Path(__file__).resolve().parents[2]
    found = declarations.read(root, arguments.compiler, arguments.includes)
    rows = table.read(root)
    faults = list(Check(found, rows, simulator_source(root)).faults())
    print(*faults, f"{len(found.defined)} calls, {len(rows)} rows, {len(faults)} faults", sep="\n")
    return 1 if faults or not found.defined else 0


if __name__ == "__main__":
    sys.exit(main())
