// Small CUDA programs that share one executable, since compiling each alone would take minutes.
//
// `scenarios NAME bug|fixed` runs one. Without arguments it lists them all, with what to expect.
#pragma once

#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>

struct Scenario {
  const char* name;
  void (*body)(bool bug);
  const char* kind;          // Found in `bug` mode. Empty if the program has no such mode.
  const char* words = "";    // Part of that finding's text.
  const char* options = "";  // For `heddle check`.
};

bool add_scenario(const Scenario& scenario);

// The arguments are the members of a Scenario from `kind` on.
#define BUGGY(name, ...)                                                     \
  static void name(bool bug);                                                \
  static const bool name##_added = add_scenario({#name, name, __VA_ARGS__}); \
  static void name(bool bug)

// A correct program that could be taken for a faulty one. The argument is its options.
#define CORRECT(name, options)                                                                   \
  static void name();                                                                            \
  static const bool name##_added = add_scenario({#name, [](bool) { name(); }, "", "", options}); \
  static void name()

#define REQUIRE(condition) \
  ((condition) ? void()    \
               : (std::fprintf(stderr, "line %d: %s\n", __LINE__, #condition), std::abort()))
#define CHECK(call) REQUIRE((call) == cudaSuccess)

constexpr int kCount = 64;
constexpr size_t kBytes = kCount * sizeof(int);

// Each launches one thread for each of `count` elements, `stride` elements apart.
void fill(int* out, int value, cudaStream_t stream = nullptr, int count = kCount, int stride = 1);
void increment(const int* in, int* out, cudaStream_t stream = nullptr, int count = kCount);
// Copies one element to the host, on the default stream.
int fetch(const int* element);
// Makes later work on `waiter` wait for the work now on `source`.
void order_after(cudaStream_t waiter, cudaStream_t source);

class Stream {
 public:
  explicit Stream(unsigned flags = cudaStreamNonBlocking) {
    CHECK(cudaStreamCreateWithFlags(&stream_, flags));
  }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() { cudaStreamDestroy(stream_); }

  operator cudaStream_t() const { return stream_; }
  void wait() const { CHECK(cudaStreamSynchronize(stream_)); }

 private:
  cudaStream_t stream_ = nullptr;
};

// Of ints. It waits for the device before it frees them, so it is right under any rules.
class Buffer {
 public:
  enum Place { kDevice, kZeroedDevice, kPinned, kManaged };

  explicit Buffer(Place place = kZeroedDevice, size_t count = kCount);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  operator int*() const { return data_; }

 private:
  Place place_;
  int* data_ = nullptr;
};
