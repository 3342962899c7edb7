#include "sim/libraries/cufft/transform.hpp"

#include <algorithm>
#include <numeric>

#include "sim/device/checks/detectors.hpp"
#include "sim/libraries/cufft/fourier.hpp"

namespace heddle::sim::libraries::cufft {
namespace {

enum class Side : uint8_t { kInput, kOutput };

bool is_real(const Transform& transform, Side side) {
  return transform.form == (side == Side::kInput ? Form::kFromReal : Form::kToReal);
}

// Its dimensions are the batch, those of a signal, and the parts of a number.
View view_of(const Transform& transform, Side side, const void* pointer, bool is_in_place) {
  const int64_t parts = is_real(transform, side) ? 1 : 2;
  const int64_t half = transform.sizes.back() / 2 + 1;
  Extents sizes = transform.sizes;
  if (transform.form != Form::kComplex && parts == 2) sizes.back() = half;

  Layout packed = {sizes};
  if (parts == 1 && is_in_place) packed.embedding.back() = 2 * half;
  packed.distance = product_of(packed.embedding);
  const Layout layout =
      (side == Side::kInput ? transform.input : transform.output).value_or(packed);

  View view = {reinterpret_cast<Address>(pointer), transform.element, sizes,
               packed_strides(layout.embedding)};
  for (int64_t& stride : view.strides) stride *= layout.stride * parts;
  view.sizes.insert(view.sizes.begin(), transform.batch);
  view.strides.insert(view.strides.begin(), layout.distance * parts);
  view.sizes.push_back(parts);
  view.strides.push_back(1);
  return view;
}

Range hull_of(const View& view) {
  int64_t last = 0;
  for (size_t axis = 0; axis < view.sizes.size(); ++axis) {
    last += (view.sizes[axis] - 1) * view.strides[axis];
  }
  return Range::sized(view.address, (last + 1) * size_of(view.element));
}

// Whether a byte is in two of the boxes' rows.
bool has_overlap(const std::vector<device::Box>& boxes) {
  std::vector<Range> rows;
  for (const device::Box& box : boxes) {
    for (uint64_t row = 0; row < box.rows(); ++row) rows.push_back(box.row(row));
  }
  std::ranges::sort(rows, {}, &Range::begin);
  return std::ranges::adjacent_find(rows, &Range::overlaps) != rows.end();
}

// Whether two of the view's elements are at one address.
bool repeats_elements(const View& view) {
  std::vector<size_t> axes(view.sizes.size());
  std::iota(axes.begin(), axes.end(), 0);
  std::ranges::sort(axes, {}, [&](size_t axis) { return view.strides[axis]; });
  int64_t reach = 0;
  bool is_nested = true;
  for (const size_t axis : axes) {
    is_nested &= view.sizes[axis] == 1 || view.strides[axis] > reach;
    reach += (view.sizes[axis] - 1) * view.strides[axis];
  }
  if (is_nested) return false;
  if (view.count() > reach + 1) return true;
  std::vector<int64_t> offsets = {0};
  for (const size_t axis : axes) {
    const size_t known = offsets.size();
    for (size_t index = known; index < known * view.sizes[axis]; ++index) {
      offsets.push_back(offsets[index - known] + view.strides[axis]);
    }
  }
  std::ranges::sort(offsets);
  return std::ranges::adjacent_find(offsets) != offsets.end();
}

void check_overlaps(const View& from, const View& to) {
  if (repeats_elements(to)) {
    return checks::report_misuse(Cause::kLibraryArraysOverlap,
                                 "is given a plan whose layout puts two results in one place");
  }
  const bool may_overlap = from.address != to.address && hull_of(from).overlaps(hull_of(to));
  if (!may_overlap || repeats_elements(from)) return;
  std::vector<device::Box> boxes = from.boxes();
  std::ranges::copy(to.boxes(), std::back_inserter(boxes));
  if (has_overlap(boxes)) {
    checks::report_misuse(Cause::kLibraryArraysOverlap,
                          "is given an input and an output that overlap, and are not in place");
  }
}

}  // namespace

Task task_for(const Transform& transform, const void* input, const void* output, bool is_inverse,
              const View& work_area) {
  const bool is_in_place = input == output;
  const View from = view_of(transform, Side::kInput, input, is_in_place);
  const View to = view_of(transform, Side::kOutput, output, is_in_place);
  check_overlaps(from, to);

  Task task;
  const bool spoils_input = transform.form == Form::kToReal;
  task.add(from, spoils_input && is_in_place ? Use::kUpdate : Use::kRead);
  task.add(to, Use::kWrite);
  task.operands.push_back({work_area, Use::kScratch, 2 * size_of(transform.element)});
  if (spoils_input && !is_in_place) task.add(from, Use::kScratch);
  task.compute = [form = transform.form, sizes = transform.sizes,
                  is_inverse](const Arrays& arrays) {
    const std::vector<double> values = arrays.read<double>(0);
    arrays.write(1, form == Form::kComplex    ? complex_transforms(values, sizes, is_inverse)
                    : form == Form::kFromReal ? transforms_from_real(values, sizes)
                                              : transforms_to_real(values, sizes));
  };
  return task;
}

}  // namespace heddle::sim::libraries::cufft
