// heddle::AnnotatedResource: any RMM-style memory resource, with each block checked on its own.
//
//   heddle::AnnotatedResource resource{rmm::mr::pool_memory_resource(upstream, 1 << 30)};
//   rmm::mr::set_current_device_resource(resource);
//
// It needs only C++17 and heddle/annotate.h, and outside the simulator it only forwards. Use
// whichever of these calls the resource has:
//
//   allocate(stream, bytes, alignment)    deallocate(stream, pointer, bytes, alignment)
//   allocate_sync(bytes, alignment)       deallocate_sync(pointer, bytes, alignment)
//   allocate(bytes, stream)               deallocate(pointer, bytes, stream)
//
// To leave the resource where it is, give a pointer to it.
#pragma once

#include <heddle/annotate.h>

#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>

namespace heddle {

namespace detail {

template <typename Stream, typename = void>
inline constexpr bool kHasGet = false;
template <typename Stream>
inline constexpr bool kHasGet<Stream, std::void_t<decltype(std::declval<Stream>().get())>> = true;

// Of a cudaStream_t, a cuda::stream_ref or an rmm::cuda_stream_view.
template <typename Stream>
const void* stream_handle(const Stream& stream) {
  const void* handle = nullptr;
  if constexpr (std::is_convertible_v<Stream, const void*>) {
    handle = stream;
  } else if constexpr (kHasGet<const Stream&>) {
    handle = stream.get();
  } else {
    handle = stream.value();
  }
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
  if (handle == nullptr) return reinterpret_cast<const void*>(2);  // cudaStreamPerThread
#endif
  return handle;
}

template <typename Stream>
using IfStream = std::enable_if_t<!std::is_integral_v<Stream>, int>;

}  // namespace detail

template <typename Held>
class AnnotatedResource {
 public:
  using Resource = std::remove_pointer_t<Held>;
  static constexpr std::size_t kAlignment = 256;

  explicit AnnotatedResource(Held resource)
      : state_(std::make_shared<State>(std::move(resource))) {}

  Resource& resource() const noexcept {
    if constexpr (std::is_pointer_v<Held>) {
      return *state_->held;
    } else {
      return state_->held;
    }
  }

  template <typename Stream, detail::IfStream<Stream> = 0>
  void* allocate(const Stream& stream, std::size_t bytes, std::size_t alignment = kAlignment) {
    heddle_pool_request(state_.get(), bytes);
    void* block = resource().allocate(stream, bytes, alignment);
    heddle_pool_hand_out(state_.get(), block, bytes, detail::stream_handle(stream));
    return block;
  }

  template <typename Stream>
  void deallocate(const Stream& stream, void* block, std::size_t bytes,
                  std::size_t alignment = kAlignment) noexcept {
    heddle_pool_take_back(state_.get(), block, detail::stream_handle(stream));
    resource().deallocate(stream, block, bytes, alignment);
  }

  void* allocate_sync(std::size_t bytes, std::size_t alignment = kAlignment) {
    heddle_pool_request(state_.get(), bytes);
    void* block = resource().allocate_sync(bytes, alignment);
    heddle_pool_hand_out(state_.get(), block, bytes, HEDDLE_NO_STREAM);
    return block;
  }

  void deallocate_sync(void* block, std::size_t bytes,
                       std::size_t alignment = kAlignment) noexcept {
    heddle_pool_take_back(state_.get(), block, HEDDLE_NO_STREAM);
    resource().deallocate_sync(block, bytes, alignment);
  }

  template <typename Stream, detail::IfStream<Stream> = 0>
  void* allocate(std::size_t bytes, const Stream& stream) {
    heddle_pool_request(state_.get(), bytes);
    void* block = resource().allocate(bytes, stream);
    heddle_pool_hand_out(state_.get(), block, bytes, detail::stream_handle(stream));
    return block;
  }

  template <typename Stream, detail::IfStream<Stream> = 0>
  void deallocate(void* block, std::size_t bytes, const Stream& stream) noexcept {
    heddle_pool_take_back(state_.get(), block, detail::stream_handle(stream));
    resource().deallocate(block, bytes, stream);
  }

  bool operator==(const AnnotatedResource& other) const noexcept { return state_ == other.state_; }
  bool operator!=(const AnnotatedResource& other) const noexcept { return state_ != other.state_; }

  // It has those of the resource's properties that carry no value, such as device_accessible.
  template <typename Property>
  friend constexpr auto get_property(const AnnotatedResource&, Property property) noexcept
      -> std::enable_if_t<
          std::is_void_v<decltype(get_property(std::declval<const Resource&>(), property))>> {}

 private:
  // Copies share it, as they would share an RMM resource.
  struct State {
    explicit State(Held resource) : held(std::move(resource)) {}
    State(const State&) = delete;
    State& operator=(const State&) = delete;
    ~State() { heddle_pool_expect_empty(this); }

    Held held;
  };

  std::shared_ptr<State> state_;
};

}  // namespace heddle
