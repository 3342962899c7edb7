// What the workloads of heddle-workloads share. Each is an ordinary program over the runtime, and
// knows nothing of the defect that may be planted beneath it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "runtime/runtime.hpp"

namespace heddle::workloads {

using namespace heddle::runtime;

struct LoadedModel;

struct ModelSettings {
  std::string symbol;  // These four are paths, and empty if they were not given.
  std::string params;
  std::string input;
  std::string output;
  std::string input_name;
  std::optional<Shape> shape;
  std::shared_ptr<const LoadedModel> loaded;
};

struct Settings {
  bool full = false;  // The shapes of the bug report, or small ones.
  std::optional<int64_t> batch;
  bool verify = true;
  bool wait = false;
  std::optional<uint64_t> leave_memory;
  RuntimeOptions runtime;
  ModelSettings model;
};

struct Workload {
  std::string_view name;
  std::string_view summary;
  void (*run)(Runtime& runtime, const Settings& settings);
  // Reads its files before the runtime starts, so that a bad one is refused even without a GPU.
  void (*prepare)(Settings& settings) = nullptr;
};

std::span<const Workload> all_workloads();

void custom_op(Runtime& runtime, const Settings& settings);
void foreach_take(Runtime& runtime, const Settings& settings);
void top_k(Runtime& runtime, const Settings& settings);
void symbol_block(Runtime& runtime, const Settings& settings);
void slice_pool(Runtime& runtime, const Settings& settings);
void model(Runtime& runtime, const Settings& settings);
void load_model(Settings& settings);
// "1,3,224,224", "(1, 3, 224, 224)" or "1x3x224x224".
Shape parse_shape(std::string_view value);

class WrongResult : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Tolerance {
  double relative = 1e-5;
  double absolute = 1e-6;
};

// Throws WrongResult unless |actual - expected| <= absolute + relative |expected| throughout.
void expect_close(std::string_view what, std::span<const float> actual,
                  std::span<const float> expected, Tolerance tolerance = {});

// Prints a line at once, so that it shows even if the program then hangs.
void say(const std::string& line);
// "verified", or that it was not.
const char* verdict(const Settings& settings);
// "live 1.00 MiB, workspace 0 B, ..."
std::string describe_memory(Runtime& runtime);

}  // namespace heddle::workloads
