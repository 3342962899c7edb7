"""Runs the commands that the manual shows, with the `heddle` on PATH, and checks its links.

usage: check_docs.py FOLDER UNIT_TESTS

FOLDER holds README.md, CHANGELOG.md, docs/ and examples/. Each command in an `sh` block must end
with status 0, or with the one that its comment names ("# status 1"). Each line of a `text` block
must be in the output of the block before it; "..." stands for anything. A block with no language is
a synopsis, or needs a GPU, the build tree or somebody else's files; its options to `heddle` must
still exist.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

# CI runs ./dev itself, and is neither an administrator nor a cluster.
NOT_RUN = ("./dev ", "sudo ", "sbatch ")
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
COMMAND = r"heddle (check|test|run|replay|fit|merge|doctor) ([^`\n]*)"


def shell(command: str, folder: Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        ["bash", "-c", command],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=300,
        check=False,
    )


def make_fixtures(folder: Path, examples: Path, unit_tests: Path) -> None:
    """What the pages call app.cu, ./app, input.bin and ./unit_tests, and a project around them."""
    shutil.copytree(examples, folder / "examples")
    shutil.copy(examples / "pipeline/pipeline.cu", folder / "app.cu")
    shutil.copy(unit_tests, folder / "unit_tests")
    (folder / "input.bin").write_bytes(b"\0")
    (folder / "Makefile").write_text("app: app.cu\n\t$(NVCC) app.cu -o app\n")
    (folder / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.22)\nproject(App CUDA)\nadd_executable(app app.cu)\n"
    )
    shell("heddle nvcc app.cu -o app", folder).check_returncode()


def run_page(text: str, folder: Path) -> list[str]:
    problems = []
    output = ""
    for language, block in re.findall(BLOCK, text):
        lines = block.replace("\\\n", "").replace("|\n", "|").splitlines()
        if language == "text":
            for line in lines:
                if not re.search(".*".join(map(re.escape, line.strip().split("..."))), output):
                    problems.append(f"the output lacks: {line}\n{output}")
        elif language == "sh":
            output = ""
            for command in (line for line in lines if not line.startswith(NOT_RUN)):
                named = re.search(r"#.*status (\d)", command)
                result = shell(command, folder)
                output += result.stdout
                if result.returncode != (int(named[1]) if named else 0):
                    problems.append(f"status {result.returncode} from: {command}\n{result.stdout}")
    return problems


def unknown_options(text: str) -> list[str]:
    problems = []
    for name, words in re.findall(COMMAND, text):
        known = re.findall(r"--[a-z-]+", shell(f"heddle {name} --help", Path()).stdout)
        for option in re.findall(r"--[a-z-]+", f" {words} ".split(" -- ")[0]):
            if option not in known:
                problems.append(f"heddle {name} has no option {option}")
    return problems


def undocumented_options(text: str) -> list[str]:
    options = set(re.findall(r"--[a-z-]+", shell("heddle replay --help", Path()).stdout))
    return [f"{option} is not described" for option in sorted(options) if option not in text]


def anchors_of(page: Path) -> set[str]:
    """The anchors that GitHub gives to a page's headings."""
    headings = re.findall(r"^#+ (.*)", re.sub(BLOCK, "", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page: Path) -> list[str]:
    problems = []
    for link in re.findall(r"\]\((?!https?:)([^)]*)\)", re.sub(BLOCK, "", page.read_text())):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            problems.append(f"the link to {link} is broken")
    return problems


def main() -> int:
    manual = Path(sys.argv[1])
    failures = 0
    with TemporaryDirectory() as scratch:
        fixtures = Path(scratch, "fixtures")
        make_fixtures(fixtures, manual / "examples", Path(sys.argv[2]))
        for page in [*sorted(manual.glob("*.md")), *sorted(manual.glob("docs/*.md"))]:
            text = page.read_text()
            problems = broken_links(page) + unknown_options(text)
            problems += run_page(text, shutil.copytree(fixtures, Path(scratch, page.stem)))
            if page.stem == "command-line":
                problems += undocumented_options(text)
            for problem in problems:
                print(f"{page.name}: {problem}")
            failures += len(problems)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
