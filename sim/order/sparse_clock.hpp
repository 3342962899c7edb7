// A vector clock for millions of threads: an immutable map from keys to times.
//
// It is a Patricia tree whose versions share their nodes (Okasaki and Gill, "Fast Mergeable Integer
// Maps", 1998). A copy costs nothing, and a join costs what the two sides do not share.
#pragma once

#include <cstdint>
#include <utility>

namespace heddle::sim::order {

class SparseClock {
 public:
  SparseClock() = default;
  SparseClock(const SparseClock& other);
  SparseClock(SparseClock&& other) noexcept : root_(std::exchange(other.root_, nullptr)) {}
  SparseClock& operator=(SparseClock other) noexcept {
    std::swap(root_, other.root_);
    return *this;
  }
  ~SparseClock() {
    if (root_ != nullptr) drop();
  }

  bool empty() const { return root_ == nullptr; }
  // 0 if the clock has no time for `key`.
  uint32_t time_of(uint64_t key) const;

  // `raise` and `join` keep the later time of each key.
  void raise(uint64_t key, uint32_t time);
  void join(const SparseClock& other);

 private:
  struct Node;

  explicit SparseClock(Node* root) : root_(root) {}
  void drop();
  static SparseClock joined(const SparseClock& first, const SparseClock& second);

  Node* root_ = nullptr;
};

}  // namespace heddle::sim::order
