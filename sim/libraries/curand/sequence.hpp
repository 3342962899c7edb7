// The numbers that cuRAND's generators give, in the order in which its host API stores them.
//
// A pseudorandom generator is many independent subsequences, here called lanes, which take turns.
// Which lane is next follows from a position that the host keeps. The lanes' states are on the
// device, so they advance when the work runs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace heddle::sim::libraries::curand {

enum class Engine : uint8_t { kXorwow, kMrg32k3a, kPhilox, kMtgp32, kSobol32, kSobol64 };

enum class Order : uint8_t { kDefault, kBest, kLegacy, kSeeded };

struct Seeding {
  Engine engine = Engine::kXorwow;
  Order order = Order::kDefault;
  uint64_t seed = 0;
  uint64_t offset = 0;  // The position at which the lanes begin.
  unsigned dimensions = 1;

  bool is_quasirandom() const { return engine == Engine::kSobol32 || engine == Engine::kSobol64; }
};

// The most dimensions that the table of direction numbers has.
inline constexpr unsigned kMostDimensions = 3667;
// A lane of Philox gives this many numbers in a turn.
inline constexpr uint64_t kPhiloxTurn = 4;

enum class Distribution : uint8_t { kBits, kUniform, kNormal, kLogNormal };

struct Request {
  Distribution distribution = Distribution::kBits;
  bool is_wide = false;  // Its numbers have 64 bits.
  uint64_t count = 0;
  double mean = 0;
  double deviation = 1;

  bool is_normal() const { return distribution >= Distribution::kNormal; }
  uint64_t number_bytes() const { return is_wide ? 8 : 4; }
};

// How many of the request's numbers one position stands for.
uint64_t numbers_per_position(const Seeding& seeding, const Request& request);

class Sequence {
 public:
  virtual ~Sequence() = default;
  virtual void generate(const Request& request, uint64_t position, std::byte* output) = 0;
};

std::unique_ptr<Sequence> make_sequence(const Seeding& seeding);

}  // namespace heddle::sim::libraries::curand
