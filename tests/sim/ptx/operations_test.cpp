// Holds the executor to the answers that a real GPU gave, which gpu_answers.txt records.
#include "tests/sim/ptx/operations.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <sstream>

#include "sim/ptx/run/float_format.hpp"
#include "tests/sim/ptx/bench.hpp"
#include "tests/sim/ptx/matrix_cases.hpp"

namespace heddle::sim::ptx {
namespace {

std::map<std::string, std::vector<uint64_t>> recorded_summaries() {
  std::map<std::string, std::vector<uint64_t>> summaries;
  std::istringstream lines(read_file(TEST_FOLDER "/gpu_answers.txt"));
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with('#')) continue;
    const size_t sign = line.find(" =");
    std::istringstream values(line.substr(sign + 2));
    std::vector<uint64_t>& summary = summaries[line.substr(0, sign)];
    summary.clear();
    for (uint64_t value = 0; values >> std::hex >> value;) summary.push_back(value);
  }
  return summaries;
}

std::vector<uint64_t> answers_of(const OperationCase& operation) {
  Bench bench(operation.module());
  uint64_t* answers = bench.array(std::vector<uint64_t>(OperationCase::kCases));
  bench.run("operation", OperationCase::kCases / 256, 256, bench.array(operation.inputs()),
            answers);
  EXPECT_EQ(bench.findings(), "");
  return {answers, answers + OperationCase::kCases};
}

bool is_within_error(const OperationCase& operation, uint64_t ours, uint64_t recorded) {
  const double got = widen(ours, operation.types[0]);
  const double wanted = widen(recorded, operation.types[0]);
  if (!std::isfinite(wanted)) return got == wanted || (std::isnan(got) && std::isnan(wanted));
  return std::fabs(got - wanted) <=
         std::max(operation.absolute_error, operation.relative_error * std::fabs(wanted));
}

TEST(Operations, AgreeWithARealGpu) {
  const auto recorded = recorded_summaries();
  for (const OperationCase& operation : operations()) {
    SCOPED_TRACE(operation.code);
    ASSERT_TRUE(recorded.contains(operation.code)) << "run ptx_record_answers on a GPU";
    const std::vector<uint64_t>& wanted = recorded.at(operation.code);
    const std::vector<uint64_t> got = operation.summary(answers_of(operation));
    ASSERT_EQ(got.size(), wanted.size());
    if (got.size() == 1) {
      EXPECT_EQ(got, wanted);
      continue;
    }
    for (size_t index = 0; index < got.size(); ++index) {
      EXPECT_TRUE(is_within_error(operation, got[index], wanted[index]))
          << "sample " << index << std::hex << " is " << got[index] << ", not " << wanted[index];
    }
  }
}

TEST(Operations, OnMatricesAgreeWithARealGpu) {
  const auto recorded = recorded_summaries();
  for (const MatrixCase& matrix : matrix_cases()) {
    SCOPED_TRACE(matrix.name);
    ASSERT_TRUE(recorded.contains(matrix.name)) << "run ptx_record_answers on a GPU";
    Bench bench(matrix.module());
    uint64_t* answers = bench.array(std::vector<uint64_t>(matrix.answer_count()));
    bench.run("operation", matrix.blocks(), matrix.threads, bench.array(matrix.inputs()), answers);
    EXPECT_EQ(bench.findings(), "");
    EXPECT_EQ(hash_of({answers, answers + matrix.answer_count()}), recorded.at(matrix.name).at(0));
  }
}

}  // namespace
}  // namespace heddle::sim::ptx
