// One generated program of 20 operations on the runtime, with two workers. `generated_bench SEED`.
#include <rapidcheck.h>

#include <iostream>
#include <string>

#include "properties/programs/generator.hpp"
#include "properties/programs/properties.hpp"

int main(int count, char** arguments) {
  using namespace heddle::programs;
  if (count != 2) return 2;
  constexpr size_t kOperations = 20;
  Program program;
  for (rc::Random random(std::stoull(arguments[1])); program.instructions.size() < kOperations;) {
    program.instructions = any_program()(random.split(), rc::kNominalSize).value().instructions;
  }
  program.instructions.resize(kOperations);
  const auto violation = find_violation(program, predict(program));
  if (violation) std::cerr << *violation << "\n";
  return violation ? 1 : 0;
}
