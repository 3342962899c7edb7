// Copies and fills.
#include "sim/device/transfers.hpp"

#include "sim/abi/cudart/front.hpp"
#include "sim/device/arrays.hpp"
#include "sim/device/copy_batch.hpp"

namespace {

Fill bytes_of(const Box& box, int value) {
  return {box, static_cast<uint8_t>(value)};
}

Box box_of(const cudaPitchedPtr& memory, const cudaExtent& extent) {
  const bool is_one_row = extent.height <= 1 && extent.depth <= 1;
  require(is_one_row || (extent.width <= memory.pitch && extent.height <= memory.ysize));
  return {reinterpret_cast<Address>(memory.ptr),
          extent.width,
          extent.height,
          extent.depth,
          memory.pitch,
          memory.pitch * memory.ysize};
}

// For cudaMemcpy3DParms and cudaMemcpy3DPeerParms alike. Where an array takes part, the width and
// the array's own position count its texels.
template <typename Parameters>
Copy solid_copy(const Parameters& parameters, cudaMemcpyKind kind) {
  const auto texel_bytes = [](cudaArray_t array, const cudaPitchedPtr& memory) -> size_t {
    if (array == nullptr) return 0;
    require(memory.ptr == nullptr);
    return array_named(array).shape.format.bytes();
  };
  const size_t to_bytes = texel_bytes(parameters.dstArray, parameters.dstPtr);
  const size_t from_bytes = texel_bytes(parameters.srcArray, parameters.srcPtr);
  require(to_bytes == from_bytes || to_bytes == 0 || from_bytes == 0);
  require(suits_arrays(kind, to_bytes != 0, from_bytes != 0));
  const size_t unit = std::max({to_bytes, from_bytes, size_t{1}});
  cudaExtent extent = parameters.extent;
  extent.width *= unit;
  const auto corner = [&](cudaArray_t array, const cudaPitchedPtr& memory, cudaPos position) {
    if (array != nullptr) {
      return corner_in(array_named(array), {position.x * unit, position.y, position.z}, extent);
    }
    // Beside an array, a driver gives these two errors the other way round.
    if (to_bytes + from_bytes != 0 && extent.depth > 1) {
      require(extent.width <= memory.pitch);
      require(extent.height <= memory.ysize, cudaErrorInvalidPitchValue);
    }
    return Corner{memory.ptr, memory.pitch, memory.ysize, position};
  };
  return Copy::solid(corner(parameters.dstArray, parameters.dstPtr, parameters.dstPos),
                     corner(parameters.srcArray, parameters.srcPtr, parameters.srcPos), extent,
                     kind);
}

// One side of the calls that are for arrays: a place in an array, or else rows of memory.
struct ArrayOrRows {
  static ArrayOrRows in(cudaArray_const_t array, size_t x, size_t y) {
    return {&array_named(array), {.position = {x, y, 0}}};
  }
  static ArrayOrRows at(const void* pointer, size_t pitch = 0) {
    return {nullptr, {pointer, pitch}};
  }

  const Array* array = nullptr;
  Corner corner;
};

Copy rectangle_copy(const ArrayOrRows& to, const ArrayOrRows& from, size_t width, size_t height,
                    cudaMemcpyKind kind) {
  require(suits_arrays(kind, to.array != nullptr, from.array != nullptr),
          cudaErrorInvalidMemcpyDirection);
  if (width == 0) return {};
  const cudaExtent extent = {width, height, 1};
  const auto corner = [&](const ArrayOrRows& side) {
    if (side.array != nullptr) return corner_in(*side.array, side.corner.position, extent);
    require(height != 1 || side.corner.pitch == 0 || width <= side.corner.pitch);
    return side.corner;
  };
  return Copy::solid(corner(to), corner(from), extent, kind);
}

Copy run_copy(const ArrayOrRows& to, const ArrayOrRows& from, size_t bytes, cudaMemcpyKind kind) {
  require(suits_arrays(kind, to.array != nullptr, from.array != nullptr),
          cudaErrorInvalidMemcpyDirection);
  const auto start = [&](const ArrayOrRows& side) {
    const cudaPos& position = side.corner.position;
    return side.array != nullptr ? run_in(*side.array, position.x, position.y, bytes)
                                 : const_cast<void*>(side.corner.pointer);
  };
  return Copy::linear(start(to), start(from), bytes, kind);
}

Copy between_devices(Copy copy, int to_device, int from_device) {
  if (!copy.to.empty()) copy.peers = {&device_numbered(to_device), &device_numbered(from_device)};
  return copy;
}

Copy peer_copy_of(const cudaMemcpy3DPeerParms& parameters) {
  return between_devices(solid_copy(parameters, cudaMemcpyDeviceToDevice), parameters.dstDevice,
                         parameters.srcDevice);
}

}  // namespace

Copy copy_of(const cudaMemcpy3DParms& parameters) {
  return solid_copy(parameters, parameters.kind);
}

// Defines the plain call and its per-thread twin. The last arguments are the call's parameters.
#define HEDDLE_PLAIN_TRANSFER(name, transfer, what, ...)                                          \
  HEDDLE_EXPORT cudaError_t name(__VA_ARGS__) {                                                   \
    return call(#name, [&] { transfer(what, stream_named(cudaStreamLegacy), Form::kPlain); });    \
  }                                                                                               \
  HEDDLE_EXPORT cudaError_t name##_ptds(__VA_ARGS__) {                                            \
    return call(#name, [&] { transfer(what, stream_named(cudaStreamPerThread), Form::kPlain); }); \
  }

// Defines those two, and the ...Async form of each.
#define HEDDLE_TRANSFER(name, transfer, what, ...)                                           \
  HEDDLE_PLAIN_TRANSFER(name, transfer, what, __VA_ARGS__)                                   \
  HEDDLE_EXPORT cudaError_t name##Async(__VA_ARGS__, cudaStream_t stream) {                  \
    return call(#name "Async", [&] { transfer(what, stream_named(stream), Form::kAsync); }); \
  }                                                                                          \
  HEDDLE_EXPORT cudaError_t name##Async_ptsz(__VA_ARGS__, cudaStream_t stream) {             \
    return call(#name "Async",                                                               \
                [&] { transfer(what, stream_named(or_per_thread(stream)), Form::kAsync); }); \
  }

HEDDLE_TRANSFER(cudaMemcpy, copy, Copy::linear(to, from, bytes, kind), void* to, const void* from,
                size_t bytes, cudaMemcpyKind kind)

HEDDLE_TRANSFER(cudaMemcpy2D, copy,
                Copy::planar(to, to_pitch, from, from_pitch, width, height, kind), void* to,
                size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                cudaMemcpyKind kind)

HEDDLE_TRANSFER(cudaMemcpy3D, copy, copy_of(required(parameters)),
                const cudaMemcpy3DParms* parameters)

HEDDLE_TRANSFER(cudaMemcpy3DPeer, copy, peer_copy_of(required(parameters)),
                const cudaMemcpy3DPeerParms* parameters)

HEDDLE_TRANSFER(cudaMemcpyToSymbol, copy, Copy::to_symbol(symbol, from, bytes, offset, kind),
                const void* symbol, const void* from, size_t bytes, size_t offset,
                cudaMemcpyKind kind)

HEDDLE_TRANSFER(cudaMemcpyFromSymbol, copy, Copy::from_symbol(to, symbol, bytes, offset, kind),
                void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind)

HEDDLE_TRANSFER(cudaMemcpy2DToArray, copy,
                rectangle_copy(ArrayOrRows::in(to, x, y), ArrayOrRows::at(from, pitch), width,
                               height, kind),
                cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch, size_t width,
                size_t height, cudaMemcpyKind kind)

HEDDLE_TRANSFER(cudaMemcpy2DFromArray, copy,
                rectangle_copy(ArrayOrRows::at(to, pitch), ArrayOrRows::in(from, x, y), width,
                               height, kind),
                void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width,
                size_t height, cudaMemcpyKind kind)

HEDDLE_PLAIN_TRANSFER(cudaMemcpy2DArrayToArray, copy,
                      rectangle_copy(ArrayOrRows::in(to, to_x, to_y),
                                     ArrayOrRows::in(from, from_x, from_y), width, height, kind),
                      cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from,
                      size_t from_x, size_t from_y, size_t width, size_t height,
                      cudaMemcpyKind kind)

HEDDLE_TRANSFER(cudaMemcpyToArray, copy,
                run_copy(ArrayOrRows::in(to, x, y), ArrayOrRows::at(from), bytes, kind),
                cudaArray_t to, size_t x, size_t y, const void* from, size_t bytes,
                cudaMemcpyKind kind)

HEDDLE_TRANSFER(cudaMemcpyFromArray, copy,
                run_copy(ArrayOrRows::at(to), ArrayOrRows::in(from, x, y), bytes, kind), void* to,
                cudaArray_const_t from, size_t x, size_t y, size_t bytes, cudaMemcpyKind kind)

HEDDLE_PLAIN_TRANSFER(cudaMemcpyArrayToArray, copy,
                      run_copy(ArrayOrRows::in(to, to_x, to_y),
                               ArrayOrRows::in(from, from_x, from_y), bytes, kind),
                      cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from,
                      size_t from_x, size_t from_y, size_t bytes, cudaMemcpyKind kind)

HEDDLE_TRANSFER(cudaMemset, fill, bytes_of(Box::of(to, bytes), value), void* to, int value,
                size_t bytes)

HEDDLE_TRANSFER(cudaMemset2D, fill, bytes_of(Box::of(to, width, height, pitch), value), void* to,
                size_t pitch, int value, size_t width, size_t height)

HEDDLE_TRANSFER(cudaMemset3D, fill, bytes_of(box_of(to, extent), value), cudaPitchedPtr to,
                int value, cudaExtent extent)

HEDDLE_EXPORT cudaError_t cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device,
                                         size_t bytes) {
  return call(__func__, [&] {
    const Copy linear = Copy::linear(to, from, bytes, cudaMemcpyDeviceToDevice);
    copy(between_devices(linear, to_device, from_device), stream_named(cudaStreamLegacy),
         Form::kPlain);
  });
}

HEDDLE_EXPORT cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from,
                                              int from_device, size_t bytes, cudaStream_t stream) {
  return call(__func__, [&] {
    const Copy linear = Copy::linear(to, from, bytes, cudaMemcpyDeviceToDevice);
    copy(between_devices(linear, to_device, from_device), stream_named(stream), Form::kAsync);
  });
}

HEDDLE_EXPORT cudaError_t cudaMemcpyBatchAsync(void* const* to, const void* const* from,
                                               const size_t* bytes, size_t count,
                                               cudaMemcpyAttributes* attributes, size_t* starts,
                                               size_t attribute_count, cudaStream_t handle) {
  return call(__func__, [&] {
    require(attributes != nullptr);
    const auto attributes_of = [&](size_t set) { return attributes[set]; };
    copy_batch({to, from, bytes, count, starts, attribute_count, attributes_of}, handle);
  });
}
HEDDLE_PER_THREAD(cudaMemcpyBatchAsync,
                  (void* const* to, const void* const* from, const size_t* bytes, size_t count,
                   cudaMemcpyAttributes* attributes, size_t* starts, size_t sets,
                   cudaStream_t stream),
                  to, from, bytes, count, attributes, starts, sets, or_per_thread(stream))
