#include "properties/workloads/command_line.hpp"

#include <algorithm>

#include "sim/base/units.hpp"

namespace heddle::workloads {
namespace {

template <typename Rows>
std::string names_of(const Rows& rows) {
  std::string names;
  for (const auto& row : rows) names += text(names.empty() ? "" : ", ", row.name);
  return names;
}

template <typename Rows>
const auto& find_named(const Rows& rows, std::string_view what, std::string_view name) {
  for (const auto& row : rows) {
    if (row.name == name) return row;
  }
  reject("there is no ", what, " \"", name, "\"; choose from ", names_of(rows));
}

template <typename Value>
struct Named {
  std::string_view name;
  Value value;
};

constexpr Named<bool> kSizes[] = {{"small", false}, {"full", true}};
constexpr Named<EngineKind> kEngines[] = {{"threaded", EngineKind::kThreaded},
                                          {"naive", EngineKind::kNaive}};
constexpr Named<PoolKind> kPools[] = {{"exact", PoolKind::kExactSize},
                                      {"power-of-two", PoolKind::kPowerOfTwo},
                                      {"none", PoolKind::kNone}};

int64_t parse_batch(std::string_view value) {
  const uint64_t batch = sim::parse_count(value);
  if (batch < 1 || batch > 1'000'000) reject("the batch should be from 1 to 1,000,000");
  return static_cast<int64_t>(batch);
}

struct Option {
  std::string_view name;
  std::string_view value;  // Empty for a switch.
  std::string_view help;
  void (*apply)(Command& command, std::string_view value);
};

constexpr Option kOptions[] = {
    {"--size", "small|full", "small shapes, or those of the bug report (small)",
     [](Command& command, std::string_view value) {
       command.settings.full = find_named(kSizes, "size", value).value;
     }},
    {"--batch", "N", "the batch size (the workload's own)",
     [](Command& command, std::string_view value) { command.settings.batch = parse_batch(value); }},
    {"--defect", "NAME", "put a historical mistake back into the runtime",
     [](Command& command, std::string_view value) {
       command.defect = find_named(kDefects, "defect", value).defect;
     }},
    {"--no-verify", "", "do not check results on the host",
     [](Command& command, std::string_view) { command.settings.verify = false; }},
    {"--wait", "", "symbol-block: wait for the results, and check them",
     [](Command& command, std::string_view) { command.settings.wait = true; }},
    {"--leave-memory", "SIZE", "first take up all of the GPU's free memory but SIZE",
     [](Command& command, std::string_view value) {
       command.settings.leave_memory = sim::parse_size(value);
     }},
    {"--engine", "KIND", "threaded or naive (threaded)",
     [](Command& command, std::string_view value) {
       command.settings.runtime.engine.kind = find_named(kEngines, "engine", value).value;
     }},
    {"--pool", "KIND", "exact, power-of-two or none (exact)",
     [](Command& command, std::string_view value) {
       command.settings.runtime.pool.kind = find_named(kPools, "pool", value).value;
     }},
    {"--no-autotune", "", "take cuDNN's advice on convolution algorithms, without timing them",
     [](Command& command, std::string_view) { command.settings.runtime.autotune = false; }},
    {"--tf32", "", "let cuDNN and cuBLAS round inputs to TF32, for tensor cores",
     [](Command& command, std::string_view) { command.settings.runtime.allow_tf32 = true; }},
    {"--workspace", "SIZE", "the most that a convolution algorithm may need (1GiB)",
     [](Command& command, std::string_view value) {
       command.settings.runtime.convolution_workspace = sim::parse_size(value);
     }},
    {"--symbol", "FILE", "model: the graph, as symbol JSON",
     [](Command& command, std::string_view value) { command.settings.model.symbol = value; }},
    {"--params", "FILE", "model: the weights (drawn at random)",
     [](Command& command, std::string_view value) { command.settings.model.params = value; }},
    {"--input", "FILE", "model: the input, as .npy",
     [](Command& command, std::string_view value) { command.settings.model.input = value; }},
    {"--shape", "N,C,H,W", "model: the shape of a random input",
     [](Command& command, std::string_view value) {
       command.settings.model.shape = parse_shape(value);
     }},
    {"--input-name", "NAME", "model: the variable that takes the input (data, or the first)",
     [](Command& command, std::string_view value) { command.settings.model.input_name = value; }},
    {"--output", "FILE", "model: where to save the result, as .npy",
     [](Command& command, std::string_view value) { command.settings.model.output = value; }},
    {"--help", "", "print this", [](Command& command, std::string_view) { command.help = true; }},
};

std::string help_row(const std::string& term, std::string_view meaning) {
  constexpr size_t kColumn = 22;
  return text("  ", term, std::string(kColumn - std::min(term.size(), kColumn - 1), ' '), meaning,
              "\n");
}

}  // namespace

Command parse_command(std::span<char* const> arguments) {
  Command command;
  for (size_t index = 0; index < arguments.size(); ++index) {
    const std::string_view word = arguments[index];
    if (!word.starts_with('-')) {
      if (command.workload != nullptr) reject("\"", word, "\" is one workload too many");
      command.workload = &find_named(all_workloads(), "workload", word);
      continue;
    }
    const size_t equals = word.find('=');
    const Option& option =
        find_named(kOptions, "option", word == "-h" ? "--help" : word.substr(0, equals));
    std::string_view value;
    if (equals != std::string_view::npos) {
      if (option.value.empty()) reject(option.name, " takes no value");
      value = word.substr(equals + 1);
    } else if (!option.value.empty()) {
      if (++index == arguments.size()) reject(option.name, " needs a value: ", option.value);
      value = arguments[index];
    }
    try {
      option.apply(command, value);
    } catch (const std::runtime_error& error) {
      reject(option.name, ": ", error.what());
    }
  }
  if (command.workload == nullptr && !command.help) {
    reject("name a workload: ", names_of(all_workloads()));
  }
  return command;
}

std::string usage() {
  std::string out = "Usage: heddle-workloads NAME [OPTIONS]\n\nWorkloads:\n";
  for (const Workload& workload : all_workloads()) {
    out += help_row(std::string(workload.name), workload.summary);
  }
  out += "\nOptions:\n";
  for (const Option& option : kOptions) {
    out += help_row(text(option.name, " ", option.value), option.help);
  }
  out += "\nDefects:\n";
  for (const NamedDefect& defect : kDefects) out += text("  ", defect.name, "\n");
  return out +
         "\nExit status: 0 right, or out of memory and still working; 1 wrong; 2 bad usage or "
         "input;\n3 no usable GPU.";
}

}  // namespace heddle::workloads
