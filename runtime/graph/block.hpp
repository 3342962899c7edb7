// A block is a function on arrays, with parameters and with other blocks inside it.
//
// After `hybridize`, the first call with some input types traces `forward`, children included, and
// later ones run the cached graph. So `forward` must do the same whenever the types are the same,
// and cannot look at values. One thread at a time may use a block.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "runtime/graph/cached_graph.hpp"
#include "runtime/graph/parameter.hpp"

namespace heddle::runtime {

class Block {
 public:
  Block() = default;
  virtual ~Block() = default;
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

  Arrays run(const Arrays& inputs);
  // For a block with one input and one output.
  Array operator()(const Array& input);

  void hybridize(GraphOptions options = {});

  // Its own and its children's, each once, in the order in which they were added.
  std::vector<ParameterPtr> parameters() const;
  void initialize(Runtime& runtime, Device device = Device::gpu());
  void move_to(Device device);

 protected:
  virtual Arrays forward(const Arrays& inputs) = 0;

  ParameterPtr add_parameter(std::string name, std::optional<Shape> shape = {});

  template <typename Child>
  std::shared_ptr<Child> add_child(std::shared_ptr<Child> child) {
    adopt(child);
    return child;
  }

 private:
  struct Variant {
    Types types;
    std::vector<Device> devices;
    bool training;
    std::shared_ptr<Runtime*> runtime;
    std::vector<std::function<Array()>> captures;
    std::shared_ptr<CachedGraph> graph;
  };

  void adopt(std::shared_ptr<Block> child);
  const Variant& variant_for(const Arrays& inputs);
  void forget_graphs();

  std::vector<ParameterPtr> parameters_;
  std::vector<std::shared_ptr<Block>> children_;
  std::optional<GraphOptions> hybrid_;
  std::vector<Variant> variants_;  // The most recently used last.
};

using BlockPtr = std::shared_ptr<Block>;

}  // namespace heddle::runtime
