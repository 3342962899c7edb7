// Runs a network that MXNet saved.
#include <algorithm>
#include <filesystem>

#include "properties/workloads/workload.hpp"
#include "runtime/io/npy.hpp"
#include "runtime/io/params.hpp"
#include "runtime/io/symbol_json.hpp"

namespace heddle::workloads {

struct LoadedModel {
  Symbol symbol;
  std::string input_name;
  std::optional<std::vector<NamedArray>> weights;
  std::optional<StoredArray> input;
};

namespace {

// MXNet's name for it is "data", and otherwise it comes first.
std::string input_of(const Symbol& symbol) {
  const bool has_data = std::ranges::any_of(symbol.nodes, [](const Symbol::Node& node) {
    return node.is_variable() && node.name == "data";
  });
  return has_data ? "data" : symbol.nodes.front().name;
}

// Too little free memory is bad luck. More than the whole card is a mistake in the input.
void check_fits(std::string_view what, const Shape& shape) {
  size_t free = 0;
  size_t total = 0;
  check_cuda(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
  // A device that `heddle fit` has made small is still only out of memory.
  constexpr size_t kSmallestCard = size_t{4} << 30;
  const size_t bytes = Type{shape}.bytes();
  if (bytes <= std::max(total, kSmallestCard)) return;
  reject(what, " has the shape ", shape, " and takes ", format_bytes(bytes), ", and the GPU has ",
         format_bytes(total));
}

Array make_input(Runtime& runtime, const Settings& settings) {
  if (const auto& stored = settings.model.loaded->input) {
    const Array input = stored->to_device(runtime);
    return input.dtype() == DType::kFloat32 ? input : call("Cast", {input});
  }
  const Shape shape = settings.model.shape.value_or(Shape());
  const Shape batched = settings.batch ? shape.with(0, *settings.batch) : shape;
  check_fits("the input", batched);
  return uniform(runtime, batched);
}

// Y.npy, then Y.1.npy and so on.
std::string output_path(const std::filesystem::path& first, size_t index) {
  if (index == 0) return first;
  return std::filesystem::path(first).replace_extension(
      text(".", index, first.extension().string()));
}

std::string describe_values(const Array& output) {
  if (output.size() == 0 || output.dtype() != DType::kFloat32) return "";
  const std::vector<float> values = output.to_vector();
  const auto largest = std::ranges::max_element(values);
  return text(", largest ", attribute_text(*largest), " at ", largest - values.begin());
}

}  // namespace

Shape parse_shape(std::string_view value) {
  std::string listed(value);
  std::ranges::replace(listed, 'x', ',');
  const Extents extents = Attributes{{"shape", listed}}.integers("shape");
  if (extents.empty() || std::ranges::min(extents) < 1) {
    reject("give positive extents, as in 1,3,224,224");
  }
  return extents;
}

void load_model(Settings& settings) {
  ModelSettings& files = settings.model;
  if (files.symbol.empty()) reject("model needs --symbol FILE");
  if (files.input.empty() != files.shape.has_value()) {
    reject("model needs either --input or --shape");
  }
  if (settings.batch && !files.shape) reject("--batch goes with --shape; --input has its own");
  const auto model = std::make_shared<LoadedModel>();
  model->symbol = load_symbol(files.symbol).pruned();
  model->input_name = files.input_name.empty() ? input_of(model->symbol) : files.input_name;
  try {
    const SymbolBlock checked(model->symbol, {model->input_name});
  } catch (const InvalidArgument& error) {
    reject(files.symbol, ": ", error.what());
  }
  if (!files.params.empty()) model->weights = load_params(files.params);
  if (!files.input.empty()) model->input = load_npy(files.input);
  files.loaded = model;
}

void model(Runtime& runtime, const Settings& settings) {
  const LoadedModel& loaded = *settings.model.loaded;
  SymbolBlock network(loaded.symbol, {loaded.input_name});
  const auto check_parameters = [&] {
    for (const ParameterPtr& parameter : network.parameters()) {
      check_fits(text("the node ", parameter->name()), parameter->shape().value_or(Shape()));
    }
  };
  check_parameters();
  if (loaded.weights) set_parameters(network, *loaded.weights, runtime);
  network.initialize(runtime);
  network.hybridize();
  const Arrays outputs = network.run({make_input(runtime, settings)});
  check_parameters();  // Now all their shapes are known.

  for (size_t index = 0; index < outputs.size(); ++index) {
    const Array& output = outputs[index];
    output.wait();
    say(text(loaded.symbol.nodes[loaded.symbol.outputs[index].node].name, " ", output.shape(),
             settings.verify ? describe_values(output) : ""));
    if (!settings.model.output.empty()) save_npy(output_path(settings.model.output, index), output);
  }
  runtime.wait_all();
  say(describe_memory(runtime));
}

}  // namespace heddle::workloads
