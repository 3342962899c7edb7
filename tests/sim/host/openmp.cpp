// OpenMP.
#include <vector>

#include "tests/support/scenario.hpp"

SCENARIO(openmp_loops_and_reductions, "pass") {
  std::vector<int> values(10);
  long sum = 0;
  int singles = 0;
  for (int round = 0; round < 2; ++round) {
#pragma omp parallel for schedule(dynamic, 3)
    for (int index = 9; index >= 0; --index) values[index] += index;
#pragma omp parallel
    {
#pragma omp for schedule(guided) reduction(+ : sum)
      for (size_t index = 0; index < values.size(); index += 2) sum += values[index];
#pragma omp single
      ++singles;
#pragma omp critical
      ++sum;
    }
  }
  REQUIRE(sum == 20 + 40 + 8 && singles == 2);
}

SCENARIO(openmp_sections_that_share, "race") {
  static int shared = 0;
#pragma omp parallel sections
  {
#pragma omp section
    ++*opaque(&shared);
#pragma omp section
    --*opaque(&shared);
  }
}

SCENARIO(openmp_tasks, "not-modelled") {
#pragma omp parallel
#pragma omp task
  opaque(0);
}
