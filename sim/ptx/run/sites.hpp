// Places in the source together with the calls that led there, for one launch.
//
// Under -G even atomicAdd is a function, so the line of an instruction alone would seldom be one
// that the user wrote. Here a call is spelled like an inlining, in `SourceLine::inlined_at`.
#pragma once

#include <map>
#include <vector>

#include "sim/ptx/decode/code.hpp"

namespace heddle::sim::ptx {

struct Frame;

// An instruction that touches memory, as one chain of calls reaches it.
struct Site {
  const Instruction* instruction = nullptr;
  const SourceLine* source = nullptr;
};

class Sites {
 public:
  static constexpr int kNumberBits = 20;

  explicit Sites(const Code& code) : code_(code) {}

  // The instruction's line, followed by the calls that led to `frame`.
  const SourceLine* source_of(const Instruction& instruction, Frame& frame);
  // A number of at most kNumberBits for the access and those calls, which operator[] looks up.
  uint32_t number_of(const Instruction& access, Frame& frame);
  Site operator[](uint32_t number) const;

 private:
  const SourceLine* call_of(Frame& frame);
  const SourceLine* join(const SourceLine* inner, const SourceLine* call);

  const Code& code_;
  std::map<std::pair<const SourceLine*, const SourceLine*>, std::vector<SourceLine>> chains_;
  std::map<std::pair<uint32_t, const SourceLine*>, uint32_t> numbers_;
  std::vector<Site> called_;  // Their numbers follow those of the code's own sites.
};

}  // namespace heddle::sim::ptx
