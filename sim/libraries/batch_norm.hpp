// Batch normalisation: inference, training, and the gradients.
//
// The tensors have the sizes {batch, channels, ...}. Each parameter and statistic has a value for
// each channel, or for each element of an image. A view that is not used is left empty.
#pragma once

#include "sim/libraries/task.hpp"

namespace heddle::sim::libraries {

// What all three passes have.
struct BatchNorm {
  View x;
  View scale;
  double epsilon = 0;
  // The statistics of this batch, which training writes and the gradients read. Without them, the
  // gradients compute them again.
  View saved_mean = View::none();
  View saved_inverse_deviation = View::none();
  bool rectifies = false;  // Whether ReLU follows.
  // With an addend, a bit for each element, which says whether the gradient passes ReLU there.
  // Without one, the gradients find that out from the bias.
  View mask = View::none();
  View workspace = View::none();
};

struct BatchNormForward {
  Blended y;
  View bias;
  View running_mean = View::none();
  View running_variance = View::none();
  bool trains = false;
  double momentum = 0;         // The batch's share in the new running statistics.
  View addend = View::none();  // Added before ReLU.
};

struct BatchNormBackward {
  View dy;
  Blended dx;
  Blended dscale;
  Blended dbias;
  View daddend = View::none();
  View bias = View::none();
};

Task task_of(const BatchNorm& norm, const BatchNormForward& pass);
Task task_of(const BatchNorm& norm, const BatchNormBackward& pass);

}  // namespace heddle::sim::libraries
