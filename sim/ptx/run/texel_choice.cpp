// Which texels a fetch reads, and with which weights.
//
// The hardware works in fixed point. A position has eight bits below the texel, as does a level of
// detail, and each product of two such fractions is rounded to eight bits again.
#include <algorithm>
#include <cmath>
#include <utility>

#include "sim/ptx/run/sampling.hpp"

namespace heddle::sim::ptx {
namespace {

using FetchAction = TextureForm::Action;
using Point = std::array<double, 3>;

constexpr int kFractionBits = 8;
constexpr int64_t kBorder = -1;
// Beyond every texture, and small enough for arithmetic in 64 bits.
constexpr double kFarAway = 1 << 20;

// Denormal numbers and NaNs count as 0.
double coordinate_in(uint32_t bits) {
  const auto value = std::bit_cast<float>(bits);
  return std::isnan(value) || std::abs(value) < std::numeric_limits<float>::min() ? 0 : value;
}

// In 256ths.
int64_t fixed_level(double level) {
  return static_cast<int64_t>(std::clamp(level, -kFarAway, kFarAway) * kWholeWeight);
}

uint32_t share_of(uint32_t weight, uint32_t share) {
  return (weight * share + kWholeWeight / 2) >> kFractionBits;
}

// An axis of a cube's face, or its normal: an axis of the cube, and a sign.
struct CubeAxis {
  uint8_t axis;
  int8_t sign;

  double of(const Point& point) const { return sign * point[axis]; }
};

// The x and y axes and the normal of each face.
constexpr std::array<std::array<CubeAxis, 3>, kCubeFaces> kFaceAxes = {{
    {{{2, -1}, {1, -1}, {0, 1}}},
    {{{2, 1}, {1, -1}, {0, -1}}},
    {{{0, 1}, {2, 1}, {1, 1}}},
    {{{0, 1}, {2, -1}, {1, -1}}},
    {{{0, 1}, {1, -1}, {2, 1}}},
    {{{0, -1}, {1, -1}, {2, -1}}},
}};

// Replaces a direction by normalized coordinates on the face that it points at. Returns that face.
uint32_t project_on_cube(Point& point) {
  uint32_t major = 2;
  for (const uint32_t axis : {1, 0}) {
    if (std::abs(point[axis]) > std::abs(point[major])) major = axis;
  }
  const uint32_t face = 2 * major + (point[major] < 0 ? 1 : 0);
  const auto reciprocal = static_cast<float>(1 / std::abs(point[major]));
  const auto along = [&](const CubeAxis& axis) {
    const float ratio = static_cast<float>(axis.of(point)) * reciprocal;
    return std::isnan(ratio) ? 0.5 : ratio / 2.0 + 0.5;
  };
  point = {along(kFaceAxes[face][0]), along(kFaceAxes[face][1]), 0};
  return face;
}

// The hardware's estimate of a vector's length.
double rough_length(Point vector) {
  for (double& element : vector) element = std::abs(element);
  std::ranges::sort(vector);
  return vector[2] + vector[1] * 11 / 32 + vector[0] / 4;
}

class TexelChooser {
 public:
  TexelChooser(const Texture& texture, const TextureForm& form, const FetchInputs& inputs,
               Taps& taps)
      : texture_(texture), sampler_(texture.sampler), form_(form), inputs_(inputs), taps_(taps) {}

  // The sampler has no say, and outside the texture there is nothing.
  void choose_by_index() {
    level_ = &texture_.levels.front();
    std::array<uint32_t, 3> place{};
    for (size_t axis = 0; axis < place.size(); ++axis) {
      place[axis] = inputs_[FetchInput::kCoordinates + axis] + offset(axis);
    }
    if (form_.geometry.is_layered) place[2] = inputs_[FetchInput::kLayer];
    if (std::ranges::equal(place, level_->size, std::less())) {
      add(place[0], place[1], place[2], kWholeWeight);
    }
  }

  void choose_by_position() {
    for (size_t axis = 0; axis < point_.size(); ++axis) {
      point_[axis] = coordinate_in(inputs_[FetchInput::kCoordinates + axis]);
    }
    const uint32_t faces = texture_.geometry.is_cube ? kCubeFaces : 1;
    if (form_.geometry.is_layered) {
      const uint32_t layers = texture_.levels[0].size[2] / faces;
      slice_ = std::min(inputs_[FetchInput::kLayer], layers - 1) * faces;
    }
    if (faces > 1) slice_ += project_on_cube(point_);

    const uint32_t detail = texture_.levels.size() > 1 ? level_of_detail() : 0;
    const uint32_t first = detail / kWholeWeight;
    const uint32_t share = detail % kWholeWeight;
    if (!sampler_.interpolates_levels || gathers()) {
      return choose_in_level(first + share / (kWholeWeight / 2), kWholeWeight);
    }
    choose_in_level(first, kWholeWeight - share);
    if (share != 0) choose_in_level(first + 1, share);
  }

 private:
  // Along one axis: the texel at or before a position, and the share of the next, in 256ths.
  struct Span {
    int64_t first = 0;
    uint32_t share = 0;
  };

  bool gathers() const { return form_.action == FetchAction::kGather; }

  AddressMode mode_of(size_t axis) const { return sampler_.address_modes[axis]; }

  // It has only four bits, or six in a gather.
  int32_t offset(size_t axis) const {
    const int unused = gathers() ? 26 : 28;
    return static_cast<int32_t>(inputs_[FetchInput::kOffsets + axis] << unused) >> unused;
  }

  // How many texels a pixel covers, along its longer side or a diagonal.
  double footprint() const {
    std::array<Point, 4> sides{};
    for (size_t axis = 0; axis < 3; ++axis) {
      const auto gradient = [&](size_t side) {
        const double value = coordinate_in(inputs_[FetchInput::kDetail + 3 * side + axis]);
        return std::clamp(value, -kFarAway, kFarAway) * texture_.levels[0].size[axis];
      };
      sides[0][axis] = gradient(0);
      sides[1][axis] = gradient(1);
      sides[2][axis] = (gradient(0) + gradient(1)) * 11 / 16;
      sides[3][axis] = (gradient(0) - gradient(1)) * 11 / 16;
    }
    return rough_length(std::ranges::max(sides, {}, rough_length));
  }

  // In 256ths.
  uint32_t level_of_detail() const {
    int64_t level = 0;
    if (form_.action == FetchAction::kSampleLevel) {
      level = fixed_level(coordinate_in(inputs_[FetchInput::kDetail]));
    } else if (form_.action == FetchAction::kSampleByGradients) {
      level = fixed_level(std::round(std::log2(footprint()) * kWholeWeight) / kWholeWeight);
    }
    const auto setting = [](float value) {
      return fixed_level(coordinate_in(std::bit_cast<uint32_t>(value)));
    };
    if (form_.action != FetchAction::kSample && !gathers()) level += setting(sampler_.level_bias);
    level =
        std::max(std::min(level, setting(sampler_.greatest_level)), setting(sampler_.least_level));
    return std::clamp<int64_t>(level, 0, (std::ssize(texture_.levels) - 1) * kWholeWeight);
  }

  // A normalized coordinate has 21 bits below the point, and more in a large texture.
  double normalized_unit() const {
    const uint32_t longest = std::ranges::max(texture_.levels.front().size);
    return 1 << (21 + (longest > 1 << 13 ? 1 : 0) + (longest > 1 << 16 ? 1 : 0));
  }

  Span span_along(size_t axis) const {
    const uint32_t size = level_->size[axis];
    double position = point_[axis];
    if (sampler_.has_normalized_coordinates) {
      const AddressMode mode = mode_of(axis);
      if (std::abs(position) > 2 && (mode == AddressMode::kWrap || mode == AddressMode::kMirror)) {
        position = std::isinf(position) ? 0 : std::fmod(position, 2);
      }
      const double unit = normalized_unit();
      position = std::floor(position * unit) / unit * size;
    }
    position = std::clamp(position, -kFarAway, kFarAway);
    if (!sampler_.interpolates && !gathers()) {
      return {static_cast<int64_t>(std::floor(position)) + offset(axis)};
    }
    const int64_t fixed =
        static_cast<int64_t>(std::floor(position * kWholeWeight + 0.5)) - kWholeWeight / 2;
    const int64_t first = (fixed >> kFractionBits) + offset(axis);
    const bool is_held = mode_of(axis) == AddressMode::kClamp && !sampler_.is_seamless &&
                         (first < 0 || first >= size - 1);
    return {first, is_held ? 0 : static_cast<uint32_t>(fixed) % kWholeWeight};
  }

  int64_t addressed(int64_t index, size_t axis) const {
    const int64_t size = level_->size[axis];
    if (index >= 0 && index < size) return index;
    const AddressMode mode = mode_of(axis);
    if (mode == AddressMode::kBorder) return kBorder;
    if (mode == AddressMode::kClamp) return std::clamp<int64_t>(index, 0, size - 1);
    const int64_t phase = (index % (2 * size) + 2 * size) % (2 * size);
    if (phase < size) return phase;
    return mode == AddressMode::kWrap ? phase - size : 2 * size - 1 - phase;
  }

  void add(int64_t x, int64_t y, int64_t z, uint32_t weight) {
    Tap& tap = taps_.list[taps_.count++];
    const bool is_border = x == kBorder || y == kBorder || z == kBorder;
    tap.address = is_border ? 0 : level_->row(y, z) + x * texture_.format.bytes();
    tap.weight = weight;
    tap.pass = pass_;
  }

  // The texel may lie just beyond an edge of its face, and so on another one.
  void add_on_cube(int64_t x, int64_t y, uint32_t weight) {
    const uint32_t size = level_->size[0];
    const uint32_t face = slice_ % kCubeFaces;
    const Point on_face = {(2.0 * x + 1) / size - 1, (2.0 * y + 1) / size - 1, 1};
    Point point{};
    for (size_t axis = 0; axis < point.size(); ++axis) {
      point[kFaceAxes[face][axis].axis] = kFaceAxes[face][axis].sign * on_face[axis];
    }
    const uint32_t found = project_on_cube(point);
    const auto index = [size](double position) {
      return std::clamp<int64_t>(static_cast<int64_t>(position * size), 0, size - 1);
    };
    add(index(point[0]), index(point[1]), slice_ - face + found, weight);
  }

  // Where three faces meet, their texels share the weight of the fourth, which does not exist.
  void share_out_corner(const Span& x, const Span& y, std::array<uint32_t, 4>& weights) const {
    const auto is_outside = [&](int64_t index) { return index < 0 || index >= level_->size[0]; };
    for (uint32_t corner = 0; corner < weights.size(); ++corner) {
      if (!is_outside(x.first + corner % 2) || !is_outside(y.first + corner / 2)) continue;
      const uint32_t missing = std::exchange(weights[corner], 0);
      const uint32_t third = (missing + 1) / 3;
      weights[corner ^ 1] += third;
      weights[corner ^ 2] += third;
      weights[corner ^ 3] += missing - 2 * third;
    }
  }

  void choose_in_square(const Span& x, const Span& y, int64_t z, uint32_t weight) {
    const uint32_t right = share_of(weight, x.share);
    const uint32_t first = share_of(weight - right, kWholeWeight - y.share);
    const uint32_t last = share_of(right, y.share);
    std::array<uint32_t, 4> weights = {first, right - last, weight - right - first, last};
    const bool crosses_edges = sampler_.is_seamless && (sampler_.interpolates || gathers());
    if (crosses_edges) share_out_corner(x, y, weights);
    // In the order of a gather's results.
    for (const uint32_t corner : {2, 3, 1, 0}) {
      if (weights[corner] == 0 && !gathers()) continue;
      const int64_t column = x.first + corner % 2;
      const int64_t row = y.first + corner / 2;
      crosses_edges ? add_on_cube(column, row, weights[corner])
                    : add(addressed(column, 0), addressed(row, 1), z, weights[corner]);
    }
    ++pass_;
  }

  void choose_in_level(uint32_t number, uint32_t weight) {
    level_ = &texture_.levels[number];
    const Span x = span_along(0);
    // A plain 1D texture is a 2D one with one row, whose upper edge is read.
    const Span y = texture_.geometry == Geometry{1, true} ? Span() : span_along(1);
    if (texture_.geometry.dimensions < 3) return choose_in_square(x, y, slice_, weight);
    const Span z = span_along(2);
    const uint32_t nearer = share_of(weight, kWholeWeight - z.share);
    choose_in_square(x, y, addressed(z.first, 2), nearer);
    choose_in_square(x, y, addressed(z.first + 1, 2), weight - nearer);
  }

  const Texture& texture_;
  const Sampler& sampler_;
  const TextureForm& form_;
  const FetchInputs& inputs_;
  Taps& taps_;
  const TextureLevel* level_ = nullptr;
  Point point_{};
  uint32_t slice_ = 0;  // The layer and the face.
  uint32_t pass_ = 0;
};

}  // namespace

void choose_texels(const Texture& texture, const TextureForm& form, const FetchInputs& inputs,
                   Taps& taps) {
  taps.count = 0;
  TexelChooser chooser(texture, form, inputs, taps);
  form.has_integer_coordinates ? chooser.choose_by_index() : chooser.choose_by_position();
}

}  // namespace heddle::sim::ptx
