// What the three file readers share: whole files, and bounded reading with offsets in its errors.
// Internal.
//
// A file is read before it is parsed, and every count in it is checked against the bytes that are
// left. So no file can make a reader allocate more than a few times its own size.
#pragma once

#include <cstring>
#include <memory>
#include <string>
#include <string_view>

#include "runtime/base/error.hpp"

namespace heddle::runtime {

// Shared, because arrays point into it until they have reached their device.
using FileContents = std::shared_ptr<const std::string>;

// Throws InvalidArgument if it cannot be read, or is longer than `limit`. It may be a pipe.
std::string read_file(const std::string& path, size_t limit);
// Whatever was at `path` stays until the new file is complete.
void write_file(const std::string& path, std::string_view contents);

// Gives `parse` the contents, and puts the path before its errors.
template <typename Parse>
auto parse_file(const std::string& path, size_t limit, const Parse& parse) {
  std::string contents = read_file(path, limit);
  try {
    return parse(std::move(contents));
  } catch (const InvalidArgument& error) {
    reject(path, ": ", error.what());
  }
}

// Throws InvalidArgument, saying what the file is instead of `expected` if that can be told.
[[noreturn]] void reject_foreign(std::string_view contents, std::string_view expected);

// Text from a file, made short and safe for a message.
std::string printable(std::string_view text);

class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : bytes_(bytes) {}

  size_t offset() const { return offset_; }
  size_t left() const { return bytes_.size() - offset_; }

  // `what` names the field, for errors.
  std::string_view take(uint64_t count, std::string_view what) {
    last_offset_ = offset_;
    if (count > left()) {
      fail("the file is cut short: ", what, " takes ", count, " bytes, and ", left(), " are left");
    }
    offset_ += count;
    return bytes_.substr(last_offset_, count);
  }

  // Little-endian, like every machine that CUDA runs on.
  template <typename Number>
  Number number(std::string_view what) {
    Number value;
    std::memcpy(&value, take(sizeof value, what).data(), sizeof value);
    return value;
  }

  // Blames the field that was read last.
  template <typename... Parts>
  [[noreturn]] void fail(const Parts&... parts) const {
    reject("at offset ", last_offset_, ", ", parts...);
  }

 private:
  std::string_view bytes_;
  size_t offset_ = 0;
  size_t last_offset_ = 0;
};

}  // namespace heddle::runtime
