"""The lint of the architecture's arrows, on small trees that break them."""

import unittest
from pathlib import Path
from tempfile import TemporaryDirectory

from check_arrows import ARROWS, Arrows, problems_in


def problems_of(files: dict[str, str], arrows: Arrows = ARROWS) -> list[str]:
    with TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
        return problems_in(root, arrows)


def including(user: str, header: str) -> list[str]:
    return problems_of({user: f'#include "{header}"\n', header: ""})


class ArrowsTest(unittest.TestCase):
    def test_a_folder_may_use_what_its_dependencies_may(self) -> None:
        self.assertEqual(including("sim/worker/a.cpp", "sim/order/b.hpp"), [])

    def test_an_arrow_goes_one_way(self) -> None:
        self.assertEqual(
            including("sim/core/a.cpp", "sim/host/b.hpp"),
            ["sim/core/a.cpp: sim/core may not include sim/host/b.hpp"],
        )

    def test_an_arrow_to_a_header_allows_no_other(self) -> None:
        self.assertEqual(including("sim/device/a.cpp", "sim/host/services.hpp"), [])
        self.assertEqual(len(including("sim/device/a.cpp", "sim/host/thread.hpp")), 1)

    def test_a_relative_path_is_no_way_round(self) -> None:
        files = {"sim/core/a.cpp": '#include "../host/b.hpp"\n', "sim/host/b.hpp": ""}
        self.assertEqual(len(problems_of(files)), 1)

    def test_the_runtime_knows_only_the_annotations(self) -> None:
        files = {"runtime/a.cpp": "#include <heddle/check.hpp>\n", "sim/include/heddle/check.hpp": ""}
        self.assertEqual(len(problems_of(files)), 1)

    def test_no_front_includes_another(self) -> None:
        self.assertEqual(including("sim/abi/driver/a.cpp", "sim/abi/driver/front.hpp"), [])
        self.assertEqual(len(including("sim/abi/driver/a.cpp", "sim/abi/cudart/front.hpp")), 1)

    def test_the_build_follows_the_arrows(self) -> None:
        files = {"sim/search/CMakeLists.txt": "heddle_sim_library(search USES core host)"}
        self.assertEqual(
            problems_of(files), ["sim/search/CMakeLists.txt: sim/search may not link sim/host"]
        )

    def test_a_new_folder_needs_arrows(self) -> None:
        self.assertEqual(len(problems_of({"sim/checks/a.cpp": ""})), 1)

    def test_a_cycle_fails_even_through_one_header(self) -> None:
        (problem,) = problems_of({}, ARROWS | {"sim/host": ["sim/device"]})
        self.assertIn("cycle", problem)


if __name__ == "__main__":
    unittest.main()
