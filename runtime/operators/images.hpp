// What convolution and pooling share: images in two layouts, and attributes that come in pairs.
#pragma once

#include <array>

#include "runtime/base/error.hpp"
#include "runtime/operators/attributes.hpp"

namespace heddle::runtime {

struct ImageLayout {
  // Keeps every coordinate, padding included, within an int.
  static constexpr int64_t kLongestSide = int64_t{1} << 28;

  explicit ImageLayout(const Attributes& attributes)
      : channels_last(attributes.choice("layout", {"NCHW", "NHWC"}) == 1) {}

  int channel_axis() const { return channels_last ? 3 : 1; }
  // `side` is 0 for the height and 1 for the width.
  int side_axis(int side) const { return side + (channels_last ? 1 : 2); }

  Shape shape(int64_t batch, int64_t channels, int64_t height, int64_t width) const {
    return channels_last ? Shape{batch, height, width, channels}
                         : Shape{batch, channels, height, width};
  }

  void check(const Shape& images) const {
    if (images.rank() != 4) {
      reject("takes images of the shape ", channels_last ? "NHWC" : "NCHW", ", and got ", images);
    }
    for (const int side : {0, 1}) {
      if (images[side_axis(side)] < 1 || images[side_axis(side)] > kLongestSide) {
        reject("the sides of ", images, " should be from 1 to ", kLongestSide);
      }
    }
  }

  bool channels_last;
};

// An absent or empty attribute gives `least` twice, if it is optional.
inline std::array<int, 2> read_pair(const Attributes& attributes, std::string_view name, int least,
                                    bool optional = true) {
  const Extents pair = attributes.integers(name);
  if (pair.empty() && optional) return {least, least};
  const auto fits = [&](int64_t value) {
    return value >= least && value <= ImageLayout::kLongestSide;
  };
  if (pair.size() != 2 || !fits(pair[0]) || !fits(pair[1])) {
    reject("the attribute ", name, " should be two numbers from ", least, " to ",
           ImageLayout::kLongestSide, ", and is ", to_string(pair));
  }
  return {static_cast<int>(pair[0]), static_cast<int>(pair[1])};
}

}  // namespace heddle::runtime
