#include "runtime/graph/autograd.hpp"

#include <algorithm>
#include <unordered_map>

#include "runtime/array/record.hpp"
#include "runtime/base/error.hpp"
#include "runtime/operators/functions.hpp"

namespace heddle::runtime {
namespace {

void check_usable(const Record& record) {
  if (!record.op) return;
  if (record.inputs.empty()) {
    reject("backward: an earlier backward has freed the record of ", record.op->name(),
           "; pass keep_records to that one");
  }
  const bool reads_values = record.op->form(record.training) != Operator::Form::kView;
  if (reads_values && record.version() != record.recorded_version) {
    reject("backward: an array of ", record.op->name(), " was changed in place after that call");
  }
}

// One run of backward. The map is only looked up, so addresses decide no order.
class Sweep {
 public:
  void add_head(const Array& head, const Array& gradient) {
    if (!wants_gradient(head)) {
      reject("backward: this array was not computed, while recording, from an attached gradient");
    }
    if (gradient.type() != head.type() || gradient.device() != head.device()) {
      reject("backward: a head of ", head.type(), " on ", head.device(), " got a gradient of ",
             gradient.type(), " on ", gradient.device());
    }
    visit(record_of(head));
    accumulate(head, gradient);
  }

  void run(bool keep_records) {
    for (; !order_.empty(); order_.pop_back()) {
      Record& record = *order_.back();
      Arrays gradients = std::move(gradients_[&record]);
      if (!record.op) {
        // A gradient that merely passed through is also some other array.
        if (gradients[0].shares_memory()) gradients[0] = gradients[0].copy();
        record.gradient = std::move(gradients[0]);
        continue;
      }
      if (std::ranges::any_of(gradients, &Array::defined)) step_back(record, std::move(gradients));
      if (keep_records) continue;
      record.inputs.clear();
      record.outputs.clear();
    }
  }

 private:
  // Appends each new record to `order_` after all that it depends on.
  void visit(const RecordPtr& root) {
    std::vector<std::pair<RecordPtr, size_t>> path;
    const auto enter = [&](const RecordPtr& record) {
      const size_t outputs = record->op ? record->outputs.size() : 1;
      if (!gradients_.try_emplace(record.get(), outputs).second) return;
      check_usable(*record);
      path.emplace_back(record, 0);
    };
    enter(root);
    while (!path.empty()) {
      auto& [record, next] = path.back();
      if (next == record->inputs.size()) {
        order_.push_back(std::move(record));
        path.pop_back();
      } else if (const Array& input = record->inputs[next++]; wants_gradient(input)) {
        enter(record_of(input));
      }
    }
  }

  void accumulate(const Array& array, const Array& gradient) {
    Array& total = gradients_[record_of(array).get()][array.origin().output];
    if (!total.defined()) {
      total = gradient;
    } else if (total.device().is_gpu()) {
      total = total + gradient;
    } else {
      total =
          (total.copy_to(Device::gpu()) + gradient.copy_to(Device::gpu())).copy_to(Device::host());
    }
  }

  void step_back(const Record& record, Arrays gradients) {
    Backward pass{.outputs = record.outputs, .training = record.training};
    for (size_t index = 0; index < gradients.size(); ++index) {
      const Array& output = record.outputs[index];
      if (gradients[index].defined()) continue;
      gradients[index] = zeros(output.runtime(), output.shape(), output.device());
    }
    pass.output_gradients = std::move(gradients);
    for (const Array& input : record.inputs) {
      pass.inputs.push_back(input.detach());
      pass.wanted.push_back(wants_gradient(input));
    }
    const Arrays results = record.op->gradient(pass);
    for (size_t index = 0; index < results.size(); ++index) {
      if (pass.wanted[index] && results[index].defined()) {
        accumulate(record.inputs[index], results[index]);
      }
    }
  }

  std::vector<RecordPtr> order_;
  std::unordered_map<const Record*, Arrays> gradients_;
};

}  // namespace

void backward(const Arrays& heads, const BackwardOptions& options) {
  const Arrays& head_gradients = options.head_gradients;
  if (!head_gradients.empty() && head_gradients.size() != heads.size()) {
    reject("backward: got ", heads.size(), " heads and ", head_gradients.size(), " gradients");
  }
  if (this_mode.tracer != nullptr) reject("a hybridized block cannot call backward");
  const ModeGuard plain({});
  Sweep sweep;
  for (size_t index = 0; index < heads.size(); ++index) {
    const Array& head = heads[index];
    sweep.add_head(head, head_gradients.empty()
                             ? full(head.runtime(), head.shape(), 1, head.device())
                             : head_gradients[index].with_origin({}));
  }
  sweep.run(options.keep_records);
}

Array Array::gradient() const {
  if (!wants_gradient(*this) || record_of(*this)->op) {
    reject("this array has no gradient: call attach_gradient on it before recording");
  }
  const Array& found = record_of(*this)->gradient;
  return found.defined() ? found : zeros(runtime(), shape(), device());
}

}  // namespace heddle::runtime
