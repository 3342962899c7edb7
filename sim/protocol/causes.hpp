// What can be wrong with an execution: the kinds that users see, and the causes within each kind.
//
// Code decides by a finding's cause or kind, never by its text. The rows are in causes.def.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace heddle::sim {

enum class Kind : uint8_t {
#define HEDDLE_KIND(enumerator, name, is_obstacle, remedy) enumerator,
#include "sim/protocol/causes.def"
};

struct KindRow {
  Kind kind;
  std::string_view name;
  // A finding is the program's fault. An obstacle means that Heddle cannot tell: it makes the
  // verdict inconclusive, and cannot be ignored.
  bool is_obstacle;
  std::string_view remedy;  // The usual cure, which the terminal shows under each finding.
};

inline constexpr std::array kKinds = {
#define HEDDLE_KIND(enumerator, ...) KindRow{Kind::enumerator, __VA_ARGS__},
#include "sim/protocol/causes.def"
};

enum class Cause : uint16_t {
#define HEDDLE_CAUSE(enumerator, kind, name, remedy) enumerator,
#include "sim/protocol/causes.def"
};

struct CauseRow {
  Cause cause;
  Kind kind;
  std::string_view name;
  // What to do about it, which ends the finding's message. It is empty where the advice depends on
  // the particulars, so that the detector gives it.
  std::string_view remedy;
};

inline constexpr CauseRow kCauses[] = {
#define HEDDLE_CAUSE(enumerator, kind, name, remedy) {Cause::enumerator, Kind::kind, name, remedy},
#include "sim/protocol/causes.def"
};

constexpr std::string_view name_of(Kind kind) {
  return kKinds[static_cast<size_t>(kind)].name;
}

constexpr bool is_obstacle(Kind kind) {
  return kKinds[static_cast<size_t>(kind)].is_obstacle;
}

constexpr std::optional<Kind> kind_named(std::string_view name) {
  for (const KindRow& row : kKinds) {
    if (row.name == name) return row.kind;
  }
  return std::nullopt;
}

constexpr const CauseRow& row_of(Cause cause) {
  return kCauses[static_cast<size_t>(cause)];
}

constexpr Kind kind_of(Cause cause) {
  return row_of(cause).kind;
}

constexpr std::string_view name_of(Cause cause) {
  return row_of(cause).name;
}

// Nothing for a report of release 0.1, which has no causes, or for one of a later release.
constexpr std::optional<Cause> cause_named(std::string_view name) {
  for (const CauseRow& row : kCauses) {
    if (row.name == name) return row.cause;
  }
  return std::nullopt;
}

}  // namespace heddle::sim
