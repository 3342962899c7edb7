"""What NVIDIA's headers declare, and what the fronts in sim/abi define.

Both come from the preprocessor's output for a front, so macros that define calls are seen through.
"""

import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

FRONTS = r"driver|cudart|cublas\w*|cudnn\w*|nccl|curand|cufft"
HEADERS = (r"(cuda|cuda_runtime_api|cublas_api|cublasLt|cudnn\w*|nccl|curand|cufft|cufftXt"
           r"|(driver|library|texture|surface)_types)\.h")
# CUDA 12's forms of calls only pass their arguments on, and the newest headers may lack them.
OLDER_FORMS = "cuda12"
EXPORT = 'extern "C" __attribute__((visibility("default")))'
# Words that end a parameter which has no name.
TYPE_WORDS = {"int", "unsigned", "long", "short", "char", "float", "double", "void", "const"}


@dataclass(frozen=True)
class Member:
    """A parameter, a field, an enumerator or a flag."""

    name: str
    types: tuple[str, ...] = ()  # The words before a parameter's or a field's name.
    value: int | None = None
    is_pointer: bool = False


@dataclass
class Declarations:
    # By the name that a program writes, without suffixes such as _v2. One list for each form.
    calls: dict[str, list[list[Member]]] = field(default_factory=dict)
    structs: dict[str, list[Member]] = field(default_factory=dict)
    enums: dict[str, list[Member]] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)
    macros: dict[str, int] = field(default_factory=dict)  # Those that are plain numbers.
    # For each call that a front defines: each form's number of parameters, and the unused ones.
    defined: dict[str, list[tuple[int, list[int]]]] = field(default_factory=dict)

    def canonical(self, name: str) -> str:
        while self.aliases.get(name, name) != name:
            name = self.aliases[name]
        return name


def base_name(function: str) -> str:
    return re.sub(r"(_v[2-6]|_64|_ptsz|_ptds)+$", "", function)


def closing(text: str, start: int) -> int:
    """The position of the bracket that closes the one at `start`."""
    depth = 0
    for bracket in re.compile(r"[(){}]").finditer(text, start):
        depth += 1 if bracket.group() in "({" else -1
        if depth == 0:
            return bracket.start()
    raise ValueError(f"unbalanced brackets after {text[start:start + 60]}")


def split(text: str, separator: str) -> list[str]:
    """The parts of `text` between separators that are in no brackets."""
    parts, depth, start = [], 0, 0
    for mark in re.finditer(rf"[(){{}}{separator}]", text):
        depth += (mark.group() in "({") - (mark.group() in ")}")
        if mark.group() == separator and depth == 0:
            parts.append(text[start : mark.start()])
            start = mark.end()
    return [part.strip() for part in [*parts, text[start:]] if part.strip()]


def member_of(declaration: str) -> Member:
    declaration = re.sub(r"\[[^\]]*\]|=.*|:\s*\d+\s*$", "", declaration, flags=re.S)
    *types, name = re.findall(r"\w+", declaration)
    if not set(types) - {"const", "enum", "struct"} or name in TYPE_WORDS:
        return Member("", (*types, name))
    return Member(name, tuple(types), is_pointer="*" in declaration)


def parameters_of(text: str) -> list[Member]:
    return [member_of(part) for part in split(text, ",") if part != "void"]


def fields_of(body: str, prefix: str = "") -> Iterator[Member]:
    """A field of a nested struct is named OUTER.INNER."""
    for part in split(body, ";"):
        if "{" in part:
            inner, outer = part[part.index("{") + 1 :].rsplit("}", 1)
            yield from fields_of(inner, f"{prefix}{outer.strip()}." if outer.strip() else prefix)
        elif "(" not in part:
            first, *more = split(part, ",")
            member = member_of(first)
            for name in (member.name, *more):
                yield Member(prefix + name, member.types, is_pointer=member.is_pointer)


def enumerators_of(body: str) -> list[Member]:
    values: dict[str, int | None] = {}
    last: int | None = -1
    for part in split(body, ","):
        name, _, text = (side.strip() for side in part.partition("="))
        if text:
            last = values.get(text, number_in(text))
        elif last is not None:
            last += 1
        values[name] = last
    return [Member(name, value=value) for name, value in values.items()]


def number_in(text: str) -> int | None:
    number = re.fullmatch(r"\(?(-?(?:0x[0-9a-fA-F]+|0|[1-9]\d*))[uUlL]*(?: *<< *(\d+))?\)?",
                          text.strip())
    return int(number[1], 0) << int(number[2] or 0) if number else None


def without_attributes(text: str) -> str:
    text = re.sub(r'"(?:[^"\\\n]|\\.)*"', '""', text)
    pieces, position = [], 0
    for attribute in re.finditer(r"\b(?:__attribute__|alignas)\s*\(", text):
        if attribute.start() >= position:
            pieces.append(text[position : attribute.start()])
            position = closing(text, attribute.end() - 1) + 1
    return re.sub(r"\[\[.*?\]\]", "", "".join(pieces) + text[position:])


def read_headers(text: str, found: Declarations) -> None:
    for name, body in re.findall(r"^#define (\w+) (.*)$", text, re.M):
        if (value := number_in(body)) is not None:
            found.macros[name] = value
    text = without_attributes(re.sub(r"^#.*$", "", text, flags=re.M))
    end = 0
    for start in re.finditer(r"\b(enum|struct|union)\s*(\w*)\s*\{", text):
        if start.start() < end:
            continue
        end = closing(text, start.end() - 1)
        alias = text[end + 1 : text.index(";", end)].strip()
        name, body = start[2] or alias, text[start.end() : end]
        if alias:
            found.aliases[alias] = name
        if start[1] == "enum":
            found.enums[name] = enumerators_of(body)
        else:
            found.structs[name] = list(fields_of(body))
    for target, alias in re.findall(r"typedef\s+(?:enum|struct|union)?\s*(\w+)\s+(\w+)\s*;", text):
        found.aliases[alias] = target
    prototype = r"[\w*](?<!return)\s+\**((?:cu|nccl)\w+)\s*\(([^;{}()]*)\)\s*;"
    for name, listed in re.findall(prototype, text):
        found.calls.setdefault(base_name(name), []).append(parameters_of(listed))


def read_definitions(text: str, found: Declarations) -> None:
    text = without_attributes(text.replace(EXPORT, "@"))
    for start in re.finditer(r"@[^(]*?\b((?:cu|nccl)\w+)\s*\(", text):
        end = closing(text, start.end() - 1)
        if not text[end + 1 :].lstrip().startswith("{"):
            continue
        opening = text.index("{", end)
        words = set(re.findall(r"\w+", text[opening : closing(text, opening)]))
        parameters = parameters_of(text[start.end() : end])
        unused = [place for place, member in enumerate(parameters) if member.name not in words]
        found.defined.setdefault(base_name(start[1]), []).append((len(parameters), unused))


def front_folders(root: Path) -> list[Path]:
    return sorted(at for at in (root / "sim/abi").iterdir() if re.fullmatch(FRONTS, at.name))


def read(root: Path, compiler: str, includes: list[str]) -> Declarations:
    """`includes` are the folders of NVIDIA's headers."""
    files = [path for at in front_folders(root) for path in sorted(at.glob("*.cpp"))]
    unit = "".join(f'#include "{path}"\n' for path in files)
    flags = [f"-I{root}", f"-I{root}/sim/include", *(f"-I{folder}" for folder in includes)]
    command = [compiler, "-std=c++20", "-w", "-E", "-dD", "-xc++", *flags, "-"]
    output = subprocess.check_output(command, input=unit, text=True)
    headers: list[str] = []
    fronts: list[str] = []
    older: list[str] = []
    pieces = re.split(r'^# \d+ "(.*)".*$', output, flags=re.M)
    for origin, text in zip(pieces[1::2], pieces[2::2]):
        if origin.startswith(f"{root}/sim/abi/"):
            parts = older if Path(origin).name.startswith(OLDER_FORMS) else fronts
            parts.append(re.sub(r"^#.*$", "", text, flags=re.M))
        elif re.fullmatch(HEADERS, Path(origin).name):
            headers.append(text)
    found = Declarations()
    read_headers("".join(headers), found)
    read_definitions("".join(older), found)
    found.defined = {name: forms for name, forms in found.defined.items() if name in found.calls}
    read_definitions("".join(fronts), found)
    return found
