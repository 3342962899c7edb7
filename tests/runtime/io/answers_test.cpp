// Every operator and gradient against what MXNet computed. record_answers.py made the answers.
#include <cstring>
#include <fstream>
#include <map>

#include "runtime/io/params.hpp"
#include "runtime/io/symbol_json.hpp"
#include "tests/runtime/support.hpp"

namespace heddle::runtime {
namespace {

// The arrays whose names begin with `prefix`, by the rest of their names.
std::map<std::string, StoredArray> answers(const std::vector<NamedArray>& all,
                                           const std::string& prefix) {
  std::map<std::string, StoredArray> found;
  for (const auto& [name, array] : all) {
    if (name.starts_with(prefix)) found[name.substr(prefix.size())] = array;
  }
  return found;
}

struct Case {
  std::string name;
  Symbol symbol;
  std::map<std::string, StoredArray> inputs, outputs, heads, gradients, after;
};

std::vector<Case> all_cases() {
  const std::vector<NamedArray> all = load_params(ANSWERS ".params");
  std::vector<Case> cases;
  std::ifstream lines(ANSWERS ".tsv");
  for (std::string name, json; std::getline(lines, name, '\t') && std::getline(lines, json);) {
    const std::vector<NamedArray> own = [&] {
      std::vector<NamedArray> arrays;
      for (auto& [rest, array] : answers(all, name + "/")) arrays.push_back({rest, array});
      return arrays;
    }();
    cases.push_back({name, parse_symbol(json), answers(own, "in/"), answers(own, "out/"),
                     answers(own, "head/"), answers(own, "gradient/"), answers(own, "after/")});
  }
  return cases;
}

void expect_answer(const std::string& what, const Array& actual, const StoredArray& answer) {
  SCOPED_TRACE(what);
  Floats values(answer.type.shape.size());
  std::memcpy(values.data(), answer.data.get(), answer.type.bytes());
  // MXNet has no array without an axis.
  expect_array(actual.shape().rank() == 0 ? actual.reshape({1}) : actual, answer.type.shape,
               values);
}

void expect_answers(Runtime& runtime, const Case& one, bool hybridized) {
  std::vector<std::string> names;
  std::map<std::string, Array> variables;
  Arrays inputs;
  for (const auto& [name, stored] : one.inputs) {
    Array input = stored.to_device(runtime);
    if (one.gradients.contains(name)) input.attach_gradient();
    names.push_back(name);
    inputs.push_back(variables[name] = input);
  }
  SymbolBlock block(one.symbol, names);
  if (hybridized) block.hybridize();
  std::optional<Recording> training;
  if (!one.heads.empty()) training.emplace();
  const Arrays outputs = block.run(inputs);
  training.reset();
  ASSERT_EQ(outputs.size(), one.outputs.size());
  for (const auto& [number, answer] : one.outputs) {
    expect_answer("output " + number, outputs[std::stoi(number)], answer);
  }
  if (one.heads.empty()) return;

  Arrays heads;
  for (const auto& [number, head] : one.heads) {
    heads.push_back(head.to_device(runtime).reshape(outputs[heads.size()].shape().extents()));
  }
  backward(outputs, {.head_gradients = heads});
  for (const auto& [name, answer] : one.gradients) {
    expect_answer("the gradient of " + name, variables[name].gradient(), answer);
  }
  for (const auto& [name, answer] : one.after) expect_answer(name, variables[name], answer);
}

void expect_all_answers(bool hybridized) {
  const std::vector<Case> cases = all_cases();
  ASSERT_GE(cases.size(), 90);
  for (const Case& one : cases) {
    SCOPED_TRACE(one.name);
    with_runtime([&](Runtime& runtime) { expect_answers(runtime, one, hybridized); }, 1);
  }
}

TEST(MxnetAnswers, Imperative) {
  expect_all_answers(false);
}

TEST(MxnetAnswers, Hybridized) {
  expect_all_answers(true);
}

}  // namespace
}  // namespace heddle::runtime
