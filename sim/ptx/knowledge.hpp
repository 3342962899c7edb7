// A vector clock for millions of threads: an immutable map from keys to times.
//
// It is a Patricia tree whose versions share their nodes (Okasaki and Gill, "Fast Mergeable Integer
// Maps", 1998). A copy costs nothing, and a join costs what the two sides do not share.
#pragma once

#include <cstdint>
#include <utility>

namespace heddle::sim::ptx {

class Knowledge {
 public:
  struct Node;

  Knowledge() = default;
  Knowledge(const Knowledge& other);
  Knowledge(Knowledge&& other) noexcept : root_(std::exchange(other.root_, nullptr)) {}
  Knowledge& operator=(Knowledge other) noexcept {
    std::swap(root_, other.root_);
    return *this;
  }
  ~Knowledge() {
    if (root_ != nullptr) drop();
  }

  bool empty() const { return root_ == nullptr; }
  // 0 if there is none.
  uint32_t time_of(uint64_t key) const;

  // Both keep the later time of each key.
  void learn(uint64_t key, uint32_t time);
  void join(const Knowledge& other);

 private:
  explicit Knowledge(Node* root) : root_(root) {}
  void drop();
  static Knowledge joined(const Knowledge& first, const Knowledge& second);

  Node* root_ = nullptr;
};

}  // namespace heddle::sim::ptx
