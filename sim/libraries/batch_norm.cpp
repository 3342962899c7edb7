#include "sim/libraries/batch_norm.hpp"

#include <cmath>

namespace heddle::sim::libraries {
namespace {

using Values = std::vector<double>;

// How the elements of a packed tensor fall into the groups that share their statistics.
struct Groups {
  explicit Groups(const BatchNorm& norm)
      : count(norm.scale.count()),
        members(norm.x.count() / count),
        run(members / norm.x.sizes[0]) {}

  // Calls `visit(index, group)` for each element.
  template <typename Visit>
  void for_each(const Visit& visit) const {
    for (int64_t first = 0; first < count * members; first += run) {
      const int64_t group = first / run % count;
      for (int64_t index = first; index < first + run; ++index) visit(index, group);
    }
  }

  int64_t count;
  int64_t members;
  int64_t run;  // How many neighbours are in one group.
};

struct Statistics {
  Values mean;
  Values variance;
};

Statistics statistics_of(const Values& x, const Groups& groups) {
  Statistics result = {Values(groups.count), Values(groups.count)};
  groups.for_each([&](int64_t index, int64_t group) { result.mean[group] += x[index]; });
  for (double& sum : result.mean) sum /= groups.members;
  groups.for_each([&](int64_t index, int64_t group) {
    result.variance[group] += (x[index] - result.mean[group]) * (x[index] - result.mean[group]);
  });
  for (double& sum : result.variance) sum /= groups.members;
  return result;
}

Values inverse_deviations(Values variances, double epsilon) {
  for (double& value : variances) value = 1 / std::sqrt(value + epsilon);
  return variances;
}

void rectify(Values& y, const Arrays& arrays, size_t mask) {
  Values bits((y.size() + 7) / 8);
  for (size_t index = 0; index < y.size(); ++index) {
    if (y[index] <= 0) {
      y[index] = 0;
    } else {
      bits[index / 8] += 1 << index % 8;
    }
  }
  arrays.write(mask, bits);
}

}  // namespace

Task task_of(const BatchNorm& norm, const BatchNormForward& pass) {
  Task task;
  const size_t y = task.add(pass.y);
  const size_t x = task.add(norm.x, Use::kRead);
  const size_t scale = task.add(norm.scale, Use::kRead);
  const size_t bias = task.add(pass.bias, Use::kRead);
  const size_t addend = task.add(pass.addend, Use::kRead);
  const Use running = pass.trains ? Use::kUpdate : Use::kRead;
  const size_t running_mean = task.add(pass.running_mean, running);
  const size_t running_variance = task.add(pass.running_variance, running);
  const size_t saved_mean = task.add(norm.saved_mean, Use::kWrite);
  const size_t saved_inverse = task.add(norm.saved_inverse_deviation, Use::kWrite);
  const size_t mask = task.add(norm.mask, Use::kWrite);
  task.add(norm.workspace, Use::kScratch);

  task.compute = [=](const Arrays& arrays) {
    const Groups groups(norm);
    Values values = arrays.read<double>(x);
    const Statistics used = pass.trains ? statistics_of(values, groups)
                                        : Statistics{arrays.read<double>(running_mean),
                                                     arrays.read<double>(running_variance)};
    const Values inverses = inverse_deviations(used.variance, norm.epsilon);
    const Values scales = arrays.read<double>(scale);
    const Values biases = arrays.read<double>(bias);
    const Values addends = arrays.read<double>(addend);
    groups.for_each([&](int64_t index, int64_t group) {
      values[index] = (values[index] - used.mean[group]) * inverses[group] * scales[group] +
                      biases[group] + (addends.empty() ? 0 : addends[index]);
    });
    if (norm.rectifies) rectify(values, arrays, mask);
    arrays.write(y, values, pass.y.alpha, pass.y.beta);
    if (!pass.trains) return;

    // The running variance is the unbiased one.
    const double correction = groups.members / (groups.members - 1.0);
    arrays.write(running_mean, used.mean, pass.momentum, 1 - pass.momentum);
    arrays.write(running_variance, used.variance, pass.momentum * correction, 1 - pass.momentum);
    arrays.write(saved_mean, used.mean);
    arrays.write(saved_inverse, inverses);
  };
  return task;
}

Task task_of(const BatchNorm& norm, const BatchNormBackward& pass) {
  Task task;
  const size_t dx = task.add(pass.dx);
  const size_t dscale = task.add(pass.dscale);
  const size_t dbias = task.add(pass.dbias);
  const size_t daddend = task.add(pass.daddend, Use::kWrite);
  const size_t x = task.add(norm.x, Use::kRead);
  const size_t dy = task.add(pass.dy, Use::kRead);
  const size_t scale = task.add(norm.scale, Use::kRead);
  const size_t saved_mean = task.add(norm.saved_mean, Use::kRead);
  const size_t saved_inverse = task.add(norm.saved_inverse_deviation, Use::kRead);
  const size_t mask = task.add(norm.mask, Use::kRead);
  const size_t bias = task.add(pass.bias, Use::kRead);
  task.add(norm.workspace, Use::kScratch);

  task.compute = [=](const Arrays& arrays) {
    const Groups groups(norm);
    Values values = arrays.read<double>(x);
    Values gradients = arrays.read<double>(dy);
    Values means = arrays.read<double>(saved_mean);
    Values inverses = arrays.read<double>(saved_inverse);
    if (means.empty()) {
      const Statistics again = statistics_of(values, groups);
      means = again.mean;
      inverses = inverse_deviations(again.variance, norm.epsilon);
    }
    const Values bits = arrays.read<double>(mask);
    const Values scales = arrays.read<double>(scale);
    const Values biases = arrays.read<double>(bias);
    Values scale_sums(groups.count);
    Values bias_sums(groups.count);
    groups.for_each([&](int64_t index, int64_t group) {
      values[index] = (values[index] - means[group]) * inverses[group];
      const bool is_cut = bits.empty()
                              ? norm.rectifies && values[index] * scales[group] + biases[group] <= 0
                              : (static_cast<int>(bits[index / 8]) >> index % 8 & 1) == 0;
      if (is_cut) gradients[index] = 0;
      scale_sums[group] += gradients[index] * values[index];
      bias_sums[group] += gradients[index];
    });
    groups.for_each([&](int64_t index, int64_t group) {
      const double shared = (bias_sums[group] + values[index] * scale_sums[group]) / groups.members;
      values[index] = scales[group] * inverses[group] * (gradients[index] - shared);
    });
    arrays.write(dx, values, pass.dx.alpha, pass.dx.beta);
    arrays.write(dscale, scale_sums, pass.dscale.alpha, pass.dscale.beta);
    arrays.write(dbias, bias_sums, pass.dbias.alpha, pass.dbias.beta);
    arrays.write(daddend, gradients);
  };
  return task;
}

}  // namespace heddle::sim::libraries
