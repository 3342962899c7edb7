// Overruns of local and global arrays, and correct programs that look like them.
#include <alloca.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <initializer_list>

#define SCENARIO_MAIN
#include "tests/support/scenario.hpp"

namespace {

int global_five[5];
int global_four[4];
int global_eight[8];
const char kGreeting[] = "hello";

// The index or count that is right, or one more.
int beyond(bool bug, int right) {
  return opaque(right + (bug ? 1 : 0));
}

[[gnu::noipa]] void fill(int* values, int count) {
  for (int index = 0; index < count; ++index) values[index] = index;
}

[[gnu::noipa]] void set(int* value) {
  *value = 1;
}

[[gnu::noipa]] void clear(void* bytes, size_t count) {
  std::memset(bytes, 0, count);
}

}  // namespace

BUGGY(an_index_past_a_local, "out-of-bounds",
      "The index 4 lies outside an array of type 'int [4]'") {
  int values[4] = {};
  values[beyond(bug, 3)] = 1;
  opaque(values);
}

BUGGY(a_negative_index, "out-of-bounds", "The index -1 lies outside") {
  opaque(global_four[-beyond(bug, 0)]);
}

BUGGY(an_index_past_a_last_member, "out-of-bounds", "The index 8") {
  struct Ring {
    int head;
    int slots[8];
  } rings[2] = {};
  opaque(rings)->slots[beyond(bug, 7)] = 1;
}

BUGGY(an_index_past_a_std_array, "out-of-bounds", "a std::array of length 4") {
  std::array<int, 4> values{};
  opaque(values[beyond(bug, 3)]);
}

BUGGY(a_copy_past_a_callers_local, "out-of-bounds", "the local variable 'values'") {
  int values[8];
  clear(values, beyond(bug, 8) * sizeof(int));
}

BUGGY(a_copy_from_a_short_scalar, "out-of-bounds", "A read of 5 bytes") {
  int32_t narrow = 1;
  int64_t wide = 0;
  std::memcpy(opaque(&wide), &narrow, beyond(bug, 4));
}

BUGGY(a_string_with_no_room_for_its_end, "out-of-bounds", "the local variable 'name'") {
  char name[5];
  std::strcpy(opaque(name), opaque(bug ? "Linux" : "Unix"));
}

BUGGY(a_read_past_a_local, "out-of-bounds", "the local variable 'header'") {
  char header[10];
  REQUIRE(read(open("/dev/zero", O_RDONLY), opaque(header), beyond(bug, 10)) > 0);
}

BUGGY(a_format_past_a_global, "out-of-bounds", "global_four") {
  std::snprintf(reinterpret_cast<char*>(opaque(global_four)), beyond(bug, 16), "%20d", 1);
}

BUGGY(a_copy_from_a_constant, "out-of-bounds", "kGreeting") {
  char copy[16];
  std::memcpy(opaque(copy), opaque(kGreeting), beyond(bug, sizeof kGreeting));
}

BUGGY(a_copy_out_of_alloca, "out-of-bounds", "saved registers") {
  clear(alloca(opaque(16)), bug ? 400 : 16);
}

BUGGY(a_loop_past_a_callers_local, "out-of-bounds", "the local variable 'values'") {
  int values[8];
  fill(values, beyond(bug, 8));
}

BUGGY(a_loop_past_a_global, "out-of-bounds", "global_five") {
  fill(global_five, beyond(bug, 5));
}

BUGGY(a_loop_before_a_local, "out-of-bounds", "lies before the start") {
  int values[6] = {};
  const auto sum_backwards = [](const int* first, const int* last) __attribute__((noipa)) {
    int sum = 0;
    for (; last >= first; --last) sum += *last;
    return sum;
  };
  opaque(sum_backwards(opaque(values) - beyond(bug, 0), values + 5));
}

// One of the two lies right behind the other.
BUGGY(a_loop_into_the_next_array, "out-of-bounds", "runs past the end") {
  int one[8];
  int other[8];
  const auto clear = [](int* values, int count) __attribute__((noipa)) {
    for (int index = 0; index < count; ++index) values[index] = index;
  };
  opaque(one), opaque(other);
  clear(opaque(+one) < opaque(+other) ? one : other, beyond(bug, 8));
}

// The end of an object's life must not hand its place to the larger temporary.
CORRECT(a_temporary_after_a_local_with_a_destructor, "") {
  struct Small {
    char text[32];
    ~Small() {}
  };
  struct Large {
    long level;
    char text[32];
    ~Large() {}
  };
  {
    Small small;
    opaque(&small);
  }
  [](Large && large) __attribute__((noipa)) {
    std::memset(large.text, 'a', sizeof large.text);
  }
  (Large());
}

// Either scalar may lie right behind the array.
CORRECT(a_loop_over_a_table_of_pointers, "") {
  static float before;
  static float weights[4];
  static float after;
  for (float* bias : {&before, &after}) {
    float* parameters[] = {weights, weights + 1, weights + 2, weights + 3, bias};
    float** table = opaque(parameters);
    for (int index = 0; index < opaque(5); ++index) *table[index] = 1;
  }
}

BUGGY(an_atomic_past_a_global, "out-of-bounds", "global_five") {
  __atomic_fetch_add(&global_five[beyond(bug, 4)], 1, __ATOMIC_SEQ_CST);
}

CORRECT(addresses_one_past_the_end, "") {
  int values[4] = {};
  std::array<int, 4> more{};
  REQUIRE(&values[opaque(4)] - values == 4 && more.data() + opaque(4) == more.end());
  clear(&global_four[opaque(4)], 0);
}

CORRECT(arrays_that_end_a_struct, "") {
  struct Packet {
    int length;
    char bytes[1];
  };
  alignas(Packet) char room[64];
  reinterpret_cast<Packet*>(opaque(room))->bytes[opaque(20)] = 1;
}

CORRECT(neighbours_one_after_another, "") {
  int first[4];
  int second[8];
  int third[4];
  int scalar = 0;
  struct Row {
    int* values;
    int count;
  };
  const Row rows[] = {{first, 4},       {second, 8},       {third, 4},      {&scalar, 1},
                      {global_four, 4}, {global_eight, 8}, {global_five, 5}};
  for (const Row& one : rows) {
    for (const Row& other : rows) {
      for (const Row& row : {one, other}) fill(row.values, row.count);
      for (const Row& row : {one, other}) {
        for (int index = 0; index < row.count; ++index) set(row.values + index);
      }
      for (const Row& row : {one, other}) {
        for (int index = 0; index < row.count; ++index) *opaque(row.values + index) = 2;
      }
    }
  }
}

CORRECT(locals_of_separate_blocks, "") {
  struct Large {
    char bytes[256];
  };
  const auto clear_whole = [](Large&& large) { clear(&large, sizeof large); };
  {
    char small[40];
    clear(small, sizeof small);
  }
  clear_whole(Large{});
}

CORRECT(a_result_built_inside_a_temporary, "") {
  struct Part {
    int values[8];
  };
  struct Whole {
    Part part;
    int more[8];
  };
  const auto make_part = [] {
    Part part;
    fill(part.values, 8);
    return part;
  };
  [](Whole&& whole) { clear(&whole, sizeof whole); }(Whole{make_part(), {}});
}

CORRECT(locals_of_unusual_types, "") {
  struct Owner {
    void act() {}
  };
  void (Owner::*members[2])() = {&Owner::act, &Owner::act};
  alignas(128) int aligned[3][5];
  void* sized_late = alloca(opaque(100));
  clear(members, sizeof members);
  clear(aligned, sizeof aligned);
  fill(aligned[0], 15);
  clear(sized_late, 100);
}
