// cuRAND's generators, on the device and on the host. Integers and uniform numbers must agree in
// every bit, and normal ones to two places.
#include <curand.h>

#include <array>

#include "tests/sim/nccl_curand_cufft/transcript.hpp"

namespace {

// More than any generator's lanes give in one round of turns.
constexpr size_t kLong = 262'150;

class Script {
 public:
  Script(curandRngType_t type, bool on_host) : on_host_(on_host) {
    const int status = (on_host ? curandCreateGeneratorHost : curandCreateGenerator)(&handle, type);
    std::printf("= generator %d on the %s: %d\n", type, on_host ? "host" : "device", status);
    cudaMalloc(&device_, kLong * sizeof(double));
  }
  Script(const Script&) = delete;
  Script& operator=(const Script&) = delete;
  ~Script() {
    SHOW(curandDestroyGenerator(handle));
    cudaFree(device_);
  }

  // Prints the status, and the first, middle and last of the numbers.
  template <typename T, typename... Parameters>
  void show(curandStatus_t (*generate)(curandGenerator_t, T*, size_t, Parameters...), size_t count,
            std::type_identity_t<Parameters>... parameters) {
    std::vector<T> numbers(count);
    T* output = on_host_ ? numbers.data() : static_cast<T*>(device_);
    const int status = generate(handle, output, count, parameters...);
    std::printf(" %d", status);
    if (status != 0 || count == 0) return;
    if (!on_host_) cudaMemcpy(numbers.data(), output, count * sizeof(T), cudaMemcpyDeviceToHost);
    for (const size_t index : {size_t{0}, count / 2, count - 1}) {
      std::printf(sizeof...(parameters) == 0 ? "/%a" : "/%.2f",
                  static_cast<double>(numbers[index]));
    }
  }

  void show_each_kind(const char* label) {
    std::printf("= %s:", label);
    show(curandGenerate, 9);
    show(curandGenerateLongLong, 3);
    show(curandGenerateUniform, 3);
    show(curandGenerateNormal, 6, 1, 2);
    show(curandGenerateUniformDouble, 3);
    std::printf("\n=  ");
    show(curandGenerateNormal, 3, 0, 1);
    show(curandGenerateLogNormal, 6, 1, 0.5);
    show(curandGenerateNormalDouble, 6, 1, 2);
    show(curandGenerateLogNormalDouble, 6, 1, 0.5);
    show(curandGenerate, 0);
    std::printf("\n");
  }

  curandGenerator_t handle = nullptr;

 private:
  bool on_host_;
  void* device_ = nullptr;
};

void sequences(curandRngType_t type, bool on_host) {
  Script script(type, on_host);
  curandGenerator_t generator = script.handle;
  // The simulator refuses to seed it again once it is in use.
  const bool is_twister = type == CURAND_RNG_PSEUDO_MTGP32 && !on_host;
  if (!is_twister) script.show_each_kind("new");
  SHOW(curandSetPseudoRandomGeneratorSeed(generator, 0x1234'5678'9abcULL));
  SHOW(curandSetQuasiRandomGeneratorDimensions(generator, 3));
  script.show_each_kind("changed");
  if (is_twister) {
    std::printf("= round the lanes:");
    script.show(curandGenerate, 60'000);
    std::printf("\n");
  }
  if (on_host || is_twister) return;
  SHOW(curandSetGeneratorOffset(generator, 1'000'003));
  script.show_each_kind("at an offset");
  for (const auto order : {CURAND_ORDERING_PSEUDO_SEEDED, CURAND_ORDERING_PSEUDO_LEGACY,
                           CURAND_ORDERING_QUASI_DEFAULT}) {
    std::printf("= ordering %d: %d", order, curandSetGeneratorOrdering(generator, order));
    script.show(curandGenerateUniform, type == CURAND_RNG_PSEUDO_PHILOX4_32_10 ? kLong : 17'001);
    script.show(curandGenerateUniformDouble, 3);
    std::printf("\n");
  }
  SHOW(curandGenerateSeeds(generator));
  script.show_each_kind("seeded again");
}

// Each launch goes on from the lanes' states, at the position that was captured.
void graphs(curandRngType_t type, cudaStream_t stream) {
  const Script script(type, false);
  Buffer<unsigned> numbers(8);
  curandSetStream(script.handle, stream);
  curandGenerateSeeds(script.handle);
  run_as_graph(stream, 3, [&] { return curandGenerate(script.handle, numbers.data(), 8); });
  SHOW(numbers.digest());
  curandGenerate(script.handle, numbers.data(), 8);
  SHOW(numbers.digest());
}

}  // namespace

void curand_transcript(cudaStream_t stream) {
  for (const auto type :
       {CURAND_RNG_PSEUDO_DEFAULT, CURAND_RNG_PSEUDO_PHILOX4_32_10, CURAND_RNG_PSEUDO_MRG32K3A,
        CURAND_RNG_PSEUDO_MTGP32, CURAND_RNG_QUASI_SOBOL32, CURAND_RNG_QUASI_SOBOL64}) {
    for (const bool on_host : {false, true}) sequences(type, on_host);
  }
  for (const auto type : {CURAND_RNG_PSEUDO_XORWOW, CURAND_RNG_PSEUDO_PHILOX4_32_10,
                          CURAND_RNG_PSEUDO_MRG32K3A, CURAND_RNG_QUASI_SOBOL32}) {
    graphs(type, stream);
  }
  curandGenerator_t generator = nullptr;
  int value = 0;
  SHOW(curandCreateGenerator(&generator, static_cast<curandRngType_t>(5)));
  SHOW(curandGenerate(nullptr, nullptr, 4));
  SHOW(curandSetStream(nullptr, stream));
  SHOW(curandDestroyGenerator(nullptr));
  SHOW(curandGetProperty(MAJOR_VERSION, &value));
  SHOW(value);
  SHOW(curandGetProperty(static_cast<libraryPropertyType>(3), &value));
  SHOW(curandCreateGenerator(&generator, CURAND_RNG_QUASI_DEFAULT));
  SHOW(curandSetQuasiRandomGeneratorDimensions(generator, 0));
  SHOW(curandSetQuasiRandomGeneratorDimensions(generator, 20'001));
  SHOW(curandDestroyGenerator(generator));
}
