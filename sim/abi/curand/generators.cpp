// cuRAND's host API. NVIDIA's prototypes check our signatures.
#include <curand.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>

#include "sim/abi/export.hpp"
#include "sim/device/process.hpp"
#include "sim/libraries/call.hpp"
#include "sim/libraries/curand/generator.hpp"
#include "sim/libraries/handles.hpp"

namespace heddle::sim::curand {
namespace {

using namespace libraries;
using namespace libraries::curand;

constexpr const StandIn& kLibrary = stand_in_named("cuRAND");
constexpr HandleType<curandGenerator_t, Generator> kGenerators{"cuRAND generator"};

constexpr StatusCode kTypeError = {CURAND_STATUS_TYPE_ERROR, "CURAND_STATUS_TYPE_ERROR"};
constexpr StatusCode kNotMultiple = {CURAND_STATUS_LENGTH_NOT_MULTIPLE,
                                     "CURAND_STATUS_LENGTH_NOT_MULTIPLE"};

struct GeneratorType {
  curandRngType_t number;
  const char* name;
  std::optional<Engine> engine;  // None if it is not modelled.
};

#define HEDDLE_TYPE(name, engine) \
  GeneratorType {                 \
    name, #name, engine           \
  }
constexpr std::array kTypes = {
    HEDDLE_TYPE(CURAND_RNG_PSEUDO_DEFAULT, Engine::kXorwow),
    HEDDLE_TYPE(CURAND_RNG_PSEUDO_XORWOW, Engine::kXorwow),
    HEDDLE_TYPE(CURAND_RNG_PSEUDO_MRG32K3A, Engine::kMrg32k3a),
    HEDDLE_TYPE(CURAND_RNG_PSEUDO_PHILOX4_32_10, Engine::kPhilox),
    HEDDLE_TYPE(CURAND_RNG_PSEUDO_MTGP32, Engine::kMtgp32),
    HEDDLE_TYPE(CURAND_RNG_QUASI_DEFAULT, Engine::kSobol32),
    HEDDLE_TYPE(CURAND_RNG_QUASI_SOBOL32, Engine::kSobol32),
    HEDDLE_TYPE(CURAND_RNG_QUASI_SOBOL64, Engine::kSobol64),
    HEDDLE_TYPE(CURAND_RNG_TEST, std::nullopt),
    HEDDLE_TYPE(CURAND_RNG_PSEUDO_MT19937, std::nullopt),
    HEDDLE_TYPE(CURAND_RNG_QUASI_SCRAMBLED_SOBOL32, std::nullopt),
    HEDDLE_TYPE(CURAND_RNG_QUASI_SCRAMBLED_SOBOL64, std::nullopt),
};
#undef HEDDLE_TYPE

template <typename Body>
curandStatus_t run_call(std::string_view name, CallType type, const Body& body) {
  return library_call<curandStatus_t>(kLibrary, name, type, body);
}

// A generator for the host needs no CUDA, so only one for the device makes this a call of `type`.
template <typename Body>
curandStatus_t call(std::string_view name, curandGenerator_t handle, const Body& body,
                    CallType type = CallType::kLocal) {
  return run_call(name, CallType::kPassive, [&] {
    if (!kGenerators.get(handle).is_on_host()) device::enter_call(name, type);
    body(kGenerators.get(handle));
  });
}

curandStatus_t create(std::string_view name, curandGenerator_t* handle, curandRngType_t number,
                      bool is_on_host) {
  return run_call(name, is_on_host ? CallType::kPassive : CallType::kDevice, [&] {
    const auto* type = std::ranges::find(kTypes, number, &GeneratorType::number);
    require(type != kTypes.end(), "there is no such type of generator", kTypeError);
    if (!type->engine) refuse_option(type->name);
    require(handle != nullptr, "the result's pointer is null", &StatusCodes::bad_handle);
    curandGenerator_t made = kGenerators.create();
    kGenerators.get(made).open(*type->engine, is_on_host);
    *handle = made;
  });
}

Order order_for(const Seeding& seeding, curandOrdering_t order) {
  constexpr const char* kWhy = "the generator has no such ordering";
  require(seeding.is_quasirandom() == (order == CURAND_ORDERING_QUASI_DEFAULT), kWhy);
  switch (order) {
    case CURAND_ORDERING_QUASI_DEFAULT:
    case CURAND_ORDERING_PSEUDO_DEFAULT:
      return Order::kDefault;
    case CURAND_ORDERING_PSEUDO_BEST:
      return Order::kBest;
    case CURAND_ORDERING_PSEUDO_LEGACY:
      return Order::kLegacy;
    case CURAND_ORDERING_PSEUDO_SEEDED:
      require(seeding.engine == Engine::kXorwow, kWhy);
      return Order::kSeeded;
    default:
      reject(kWhy);
  }
}

curandStatus_t generate(std::string_view name, curandGenerator_t handle, void* output,
                        const Request& request) {
  const auto body = [&](Generator& generator) {
    const Seeding& seeding = generator.seeding();
    require(request.distribution != Distribution::kBits || request.count == 0 ||
                request.is_wide == (seeding.engine == Engine::kSobol64),
            "the generator's words have another width", kTypeError);
    require(request.count % numbers_per_position(seeding, request) == 0,
            seeding.is_quasirandom() ? "the count is no multiple of the dimensions"
                                     : "the count of normal numbers is odd",
            kNotMultiple);
    require(!checks::check_size(request.count), "the count is negative");
    generator.generate(request, output);
  };
  return call(name, handle, body, CallType::kDevice);
}

}  // namespace
}  // namespace heddle::sim::curand

using namespace heddle::sim;
using namespace heddle::sim::curand;

HEDDLE_EXPORT curandStatus_t curandGetVersion(int* version) {
  return run_call(__func__, CallType::kPassive, [=] { required(version) = CURAND_VERSION; });
}

HEDDLE_EXPORT curandStatus_t curandGetProperty(libraryPropertyType type, int* value) {
  return run_call(__func__, CallType::kPassive, [=] {
    constexpr std::array kParts = {CURAND_VER_MAJOR, CURAND_VER_MINOR, CURAND_VER_PATCH};
    require(static_cast<size_t>(type) < kParts.size(), "there is no such property");
    required(value) = kParts[type];
  });
}

HEDDLE_EXPORT curandStatus_t curandCreateGenerator(curandGenerator_t* generator,
                                                   curandRngType_t rng_type) {
  return create(__func__, generator, rng_type, false);
}

HEDDLE_EXPORT curandStatus_t curandCreateGeneratorHost(curandGenerator_t* generator,
                                                       curandRngType_t rng_type) {
  return create(__func__, generator, rng_type, true);
}

HEDDLE_EXPORT curandStatus_t curandDestroyGenerator(curandGenerator_t generator) {
  return call(
      __func__, generator, [=](Generator&) { kGenerators.destroy(generator).close(); },
      CallType::kRecovery);
}

HEDDLE_EXPORT curandStatus_t curandSetStream(curandGenerator_t generator, cudaStream_t stream) {
  return call(__func__, generator, [=](Generator& named) { named.stream_handle = stream; });
}

HEDDLE_EXPORT curandStatus_t curandSetPseudoRandomGeneratorSeed(curandGenerator_t generator,
                                                                unsigned long long seed) {
  return call(__func__, generator, [=](Generator& named) {
    require(!named.seeding().is_quasirandom(), "the generator is quasirandom", kTypeError);
    named.set_seed(seed);
  });
}

HEDDLE_EXPORT curandStatus_t curandSetGeneratorOffset(curandGenerator_t generator,
                                                      unsigned long long offset) {
  return call(__func__, generator, [=](Generator& named) {
    require(named.seeding().engine != Engine::kMtgp32, "a Twister has no offset", kTypeError);
    named.set_offset(offset);
  });
}

HEDDLE_EXPORT curandStatus_t curandSetGeneratorOrdering(curandGenerator_t generator,
                                                        curandOrdering_t order) {
  return call(__func__, generator, [=](Generator& named) {
    // Its numbers depend on the card. A generator for the host does not have it.
    if (order == CURAND_ORDERING_PSEUDO_DYNAMIC && !named.is_on_host()) {
      refuse_option("CURAND_ORDERING_PSEUDO_DYNAMIC");
    }
    named.set_order(order_for(named.seeding(), order));
  });
}

HEDDLE_EXPORT curandStatus_t curandSetQuasiRandomGeneratorDimensions(curandGenerator_t generator,
                                                                     unsigned int num_dimensions) {
  return call(__func__, generator, [=](Generator& named) {
    constexpr unsigned kMostInCurand = 20'000;
    require(named.seeding().is_quasirandom(), "the generator is pseudorandom", kTypeError);
    require(num_dimensions >= 1 && num_dimensions <= kMostInCurand,
            "the number of dimensions is out of range");
    if (num_dimensions > kMostDimensions) {
      refuse_option(fmt::format("more than {} dimensions", kMostDimensions));
    }
    named.set_dimensions(num_dimensions);
  });
}

HEDDLE_EXPORT curandStatus_t curandGenerateSeeds(curandGenerator_t generator) {
  return call(
      __func__, generator, [](Generator& named) { named.generate_seeds(); }, CallType::kDevice);
}

HEDDLE_EXPORT curandStatus_t curandGenerate(curandGenerator_t generator, unsigned int* outputPtr,
                                            size_t num) {
  return generate(__func__, generator, outputPtr, {Distribution::kBits, false, num});
}

HEDDLE_EXPORT curandStatus_t curandGenerateLongLong(curandGenerator_t generator,
                                                    unsigned long long* outputPtr, size_t num) {
  return generate(__func__, generator, outputPtr, {Distribution::kBits, true, num});
}

// The calls for floats, and with `Double` after their names for doubles.
// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define HEDDLE_DISTRIBUTIONS(suffix, T)                                                   \
  HEDDLE_EXPORT curandStatus_t curandGenerateUniform##suffix(curandGenerator_t generator, \
                                                             T* outputPtr, size_t num) {  \
    return generate(__func__, generator, outputPtr,                                       \
                    {Distribution::kUniform, sizeof(T) == 8, num});                       \
  }                                                                                       \
  HEDDLE_EXPORT curandStatus_t curandGenerateNormal##suffix(                              \
      curandGenerator_t generator, T* outputPtr, size_t n, T mean, T stddev) {            \
    return generate(__func__, generator, outputPtr,                                       \
                    {Distribution::kNormal, sizeof(T) == 8, n, mean, stddev});            \
  }                                                                                       \
  HEDDLE_EXPORT curandStatus_t curandGenerateLogNormal##suffix(                           \
      curandGenerator_t generator, T* outputPtr, size_t n, T mean, T stddev) {            \
    return generate(__func__, generator, outputPtr,                                       \
                    {Distribution::kLogNormal, sizeof(T) == 8, n, mean, stddev});         \
  }
// NOLINTEND(bugprone-macro-parentheses)

HEDDLE_DISTRIBUTIONS(, float)
HEDDLE_DISTRIBUTIONS(Double, double)
