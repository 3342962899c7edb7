#include "sim/libraries/curand/sequence.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <boost/random/detail/sobol_table.hpp>
#include <cmath>
#include <cstring>
#include <numbers>
#include <type_traits>
#include <vector>

// NVIDIA's device headers have the arithmetic, and compile for the host.
#define QUALIFIERS static inline
#include <cuda_runtime.h>
#include <curand_kernel.h>
#include <curand_mtgp32_host.h>

namespace heddle::sim::libraries::curand {
namespace {

template <typename T>
void put(std::byte* output, uint64_t index, T value) {
  std::memcpy(output + index * sizeof value, &value, sizeof value);
}

template <typename T>
void put_normal(const Request& request, std::byte* output, uint64_t index, T standard) {
  const T value = standard * static_cast<T>(request.deviation) + static_cast<T>(request.mean);
  put(output, index, request.distribution == Distribution::kLogNormal ? std::exp(value) : value);
}

// The standard normal value below which lies `share` of all, which is at most a half. It uses
// Newton's method on the logarithm.
double normal_quantile(double share) {
  constexpr int kSteps = 7;
  double value = -std::sqrt(-2 * std::log(share));
  for (int step = 0; step < kSteps; ++step) {
    const double below = std::erfc(-value / std::numbers::sqrt2) / 2;
    const double density = std::exp(-value * value / 2) / std::sqrt(2 * std::numbers::pi);
    value -= std::log(below / share) * below / density;
  }
  return value;
}

// For the generators that make each number from one word of bits.
template <typename Word>
void put_from_word(const Request& request, std::byte* output, uint64_t index, Word word) {
  if (request.distribution == Distribution::kBits) return put(output, index, word);
  if (!request.is_normal()) {
    return request.is_wide ? put(output, index, _curand_uniform_double(word))
                           : put(output, index, _curand_uniform(word));
  }
  // The middle of the interval that the word's leading bits stand for. The upper half is mirrored.
  constexpr int kWidth = 8 * sizeof word;
  const int bits = std::min(kWidth, request.is_wide ? 53 : 32);
  const bool is_upper = word >> (kWidth - 1) != 0;
  const auto interval = static_cast<double>((is_upper ? ~word : word) >> (kWidth - bits));
  const double value = normal_quantile(std::ldexp(interval + 0.5, -bits)) * (is_upper ? -1 : 1);
  request.is_wide ? put_normal(request, output, index, value)
                  : put_normal(request, output, index, static_cast<float>(value));
}

// XORWOW and MRG32k3a. A lane's turn gives one number, or a pair of normal ones.
template <typename State>
class TakingTurns final : public Sequence {
 public:
  TakingTurns(const Seeding& seeding, uint64_t lanes) : seeding_(seeding), lanes_(lanes) {
    curand_init(seeding.seed, 0, seeding.offset / lanes, &next_);
  }

  void generate(const Request& request, uint64_t position, std::byte* output) override {
    const uint64_t step = numbers_per_position(seeding_, request);
    for (uint64_t index = 0; index < request.count; index += step) {
      State* state = lane(position++ % lanes_);
      const auto put_pair = [&](auto pair) {
        put_normal(request, output, index, pair.x);
        put_normal(request, output, index + 1, pair.y);
      };
      if (request.is_normal()) {
        request.is_wide ? put_pair(curand_normal2_double(state)) : put_pair(curand_normal2(state));
      } else if (request.distribution == Distribution::kBits) {
        put(output, index, ::curand(state));
      } else {
        request.is_wide ? put(output, index, curand_uniform_double(state))
                        : put(output, index, curand_uniform(state));
      }
    }
  }

 private:
  // In the seeded order each lane has a seed of its own, this far from the one before.
  static constexpr uint64_t kSeedSpacing = 3'133'713;

  // Lanes are made as they are needed, since each costs a jump ahead.
  State* lane(uint64_t number) {
    while (states_.size() <= number) {
      State& state = states_.emplace_back(next_);
      if (states_.size() <= seeding_.offset % lanes_) ::curand(&state);
      if (seeding_.order == Order::kSeeded) {
        curand_init(seeding_.seed + states_.size() * kSeedSpacing, 0, seeding_.offset / lanes_,
                    &next_);
      } else if constexpr (std::is_same_v<State, curandStateXORWOW>) {
        skipahead_sequence(1, &next_);
      } else {
        skipahead_subsequence(1, &next_);
      }
    }
    return &states_[number];
  }

  Seeding seeding_;
  uint64_t lanes_;
  std::vector<State> states_;
  State next_{};  // The first state of the lane that is to be made next.
};

// A lane advances only when the last number of its turn has been taken.
class Philox final : public Sequence {
 public:
  explicit Philox(const Seeding& seeding) : seeding_(seeding) {}

  void generate(const Request& request, uint64_t position, std::byte* output) override {
    for (uint64_t index = 0; index < request.count;) {
      const uint64_t lane = position / kPhiloxTurn % kLanes;
      const uint64_t first = position % kPhiloxTurn;
      const uint64_t count = std::min(kPhiloxTurn - first, request.count - index);
      alignas(double) std::array<std::byte, kPhiloxTurn * sizeof(double)> turn{};
      fill_turn(request, lane, turn.data());
      const uint64_t size = request.number_bytes();
      std::memcpy(output + index * size, &turn[first * size], count * size);
      if (first + count == kPhiloxTurn) drawn_[lane] += request.is_wide ? 8 : 4;
      index += count;
      position += count;
    }
  }

 private:
  static constexpr uint64_t kLanes = 65'536;

  void fill_turn(const Request& request, uint64_t lane, std::byte* turn) {
    while (drawn_.size() <= lane) {
      const uint64_t turns = seeding_.offset / kPhiloxTurn;
      drawn_.push_back(kPhiloxTurn * (turns / kLanes + (drawn_.size() < turns % kLanes ? 1 : 0)));
    }
    curandStatePhilox4_32_10 state{};
    curand_init(seeding_.seed, lane, drawn_[lane], &state);
    for (uint64_t index = 0; index < kPhiloxTurn; index += 2) {
      const auto put_pair = [&](auto first, auto second) {
        request.is_normal() ? put_normal(request, turn, index, first) : put(turn, index, first);
        request.is_normal() ? put_normal(request, turn, index + 1, second)
                            : put(turn, index + 1, second);
      };
      if (request.is_wide) {
        const double2 pair =
            request.is_normal() ? curand_normal2_double(&state) : curand_uniform2_double(&state);
        put_pair(pair.x, pair.y);
      } else if (request.is_normal()) {
        const float2 pair = curand_normal2(&state);
        put_pair(pair.x, pair.y);
      } else {
        put_from_word(request, turn, index, ::curand(&state));
        put_from_word(request, turn, index + 1, ::curand(&state));
      }
    }
  }

  Seeding seeding_;
  std::vector<uint64_t> drawn_;  // How many words each lane has given.
};

// Each lane is a Mersenne Twister with parameters of its own.
class Mtgp32 final : public Sequence {
 public:
  explicit Mtgp32(const Seeding& seeding)
      : seed_(seeding.seed ^ seeding.seed >> 32),
        lanes_(seeding.order == Order::kLegacy ? 64 : 192) {}

  void generate(const Request& request, uint64_t position, std::byte* output) override {
    for (uint64_t index = 0; index < request.count; ++index, ++position) {
      put_from_word(request, output, index, next_of(position / kTurn % lanes_));
    }
  }

 private:
  static constexpr uint64_t kTurn = 256;

  void add_lane() {
    const int lane = static_cast<int>(states_.size());
    const mtgp32_params_fast_t& given = mtgp32dc_params_fast_11213[lane];
    tables_.mask[0] = given.mask;
    tables_.pos_tbl[lane] = given.pos;
    tables_.sh1_tbl[lane] = given.sh1;
    tables_.sh2_tbl[lane] = given.sh2;
    std::ranges::copy(given.tbl, tables_.param_tbl[lane]);
    std::ranges::copy(given.tmp_tbl, tables_.temper_tbl[lane]);
    curandStateMtgp32& state = states_.emplace_back();
    mtgp32_init_state(state.s, &given, seed_ + lane + 1);
    state.pIdx = lane;
    state.k = &tables_;
  }

  unsigned next_of(uint64_t lane) {
    while (states_.size() <= lane) add_lane();
    return curand_mtgp32_specific(&states_[lane], 0, 1);
  }

  uint32_t seed_;
  uint64_t lanes_;
  mtgp32_kernel_params_t tables_{};
  std::vector<curandStateMtgp32> states_;
};

// Joe and Kuo's numbers. Boost's own engine would bring iostream's constructor into the simulator.
using SobolTable = boost::random::detail::qrng_tables::sobol;
static_assert(kMostDimensions == SobolTable::max_dimension);

// It has no state: a position is the index of a point. Each dimension's coordinates lie together.
template <typename Word>
class Sobol final : public Sequence {
 public:
  explicit Sobol(const Seeding& seeding) : dimensions_(seeding.dimensions) {}

  void generate(const Request& request, uint64_t position, std::byte* output) override {
    const uint64_t points = request.count / dimensions_;
    for (uint64_t axis = 0; axis < dimensions_; ++axis) {
      const Directions directions = directions_of(axis);
      for (uint64_t point = 0; point < points; ++point) {
        const Word index = position + point;
        Word word = 0;
        for (Word gray = index ^ index >> 1; gray != 0; gray &= gray - 1) {
          word ^= directions[std::countr_zero(gray)];
        }
        put_from_word(request, output, axis * points + point, word);
      }
    }
  }

 private:
  static constexpr unsigned kBits = 8 * sizeof(Word);
  using Directions = std::array<Word, kBits>;

  static Directions directions_of(uint64_t axis) {
    const unsigned polynomial = axis == 0 ? 0 : SobolTable::polynomial(axis - 1);
    const unsigned degree = axis == 0 ? kBits : std::bit_width(polynomial) - 1;
    Directions directions{};
    for (unsigned bit = 0; bit < degree; ++bit) {
      const Word odd = axis == 0 ? 1 : SobolTable::minit(axis - 1, bit);
      directions[bit] = odd << (kBits - 1 - bit);
    }
    for (unsigned bit = degree; bit < kBits; ++bit) {
      directions[bit] = directions[bit - degree] >> degree;
      for (unsigned back = 1; back <= degree; ++back) {
        if ((polynomial >> (degree - back) & 1) != 0) directions[bit] ^= directions[bit - back];
      }
    }
    return directions;
  }

  unsigned dimensions_;
};

}  // namespace

uint64_t numbers_per_position(const Seeding& seeding, const Request& request) {
  if (seeding.is_quasirandom()) return seeding.dimensions;
  const bool has_pairs = seeding.engine == Engine::kXorwow || seeding.engine == Engine::kMrg32k3a;
  return has_pairs && request.is_normal() ? 2 : 1;
}

std::unique_ptr<Sequence> make_sequence(const Seeding& seeding) {
  switch (seeding.engine) {
    case Engine::kXorwow:
      return std::make_unique<TakingTurns<curandStateXORWOW>>(seeding, 4096);
    case Engine::kMrg32k3a:
      return std::make_unique<TakingTurns<curandStateMRG32k3a>>(
          seeding, seeding.order == Order::kLegacy ? 4096 : 81'920);
    case Engine::kPhilox:
      return std::make_unique<Philox>(seeding);
    case Engine::kMtgp32:
      return std::make_unique<Mtgp32>(seeding);
    case Engine::kSobol32:
      return std::make_unique<Sobol<unsigned>>(seeding);
    case Engine::kSobol64:
      break;
  }
  return std::make_unique<Sobol<unsigned long long>>(seeding);
}

}  // namespace heddle::sim::libraries::curand
