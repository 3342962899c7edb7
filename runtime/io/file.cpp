#include "runtime/io/file.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

namespace heddle::runtime {
namespace {

using namespace std::string_view_literals;

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using OpenFile = std::unique_ptr<std::FILE, CloseFile>;

struct Signature {
  std::string_view start;
  std::string_view kind;
};

constexpr Signature kSignatures[] = {
    {"version https://git-lfs", "a Git LFS pointer; fetch the real file with `git lfs pull`"},
    {"PK\3\4", "a zip archive, as PyTorch and NumPy's .npz files are"},
    {"\x80\2", "a Python pickle, as old PyTorch files are"},
    {"\x80\3", "a Python pickle"},
    {"\x80\4", "a Python pickle"},
    {"\x80\5", "a Python pickle"},
    {"\x1f\x8b", "compressed with gzip; unpack it first"},
    {"\x89HDF", "an HDF5 file, as Keras saves"},
    {"\x93NUMPY", "a NumPy .npy file"},
    {"\x12\1\0\0\0\0\0\0"sv, "an MXNet .params file"},
    {"\xff\xfe", "text in UTF-16; save it as UTF-8"},
    {"\xfe\xff", "text in UTF-16; save it as UTF-8"},
    {"<", "HTML or XML, perhaps the page of a failed download"},
    {"{", "JSON"},
};

}  // namespace

std::string read_file(const std::string& path, size_t limit) {
  const OpenFile file(std::fopen(path.c_str(), "rb"));
  struct stat status {};
  if (!file || fstat(fileno(file.get()), &status) != 0) {
    reject("cannot open ", path, ": ", std::strerror(errno));
  }
  if (S_ISCHR(status.st_mode)) reject(path, " is a device, not a file");
  std::string contents;
  // One byte more than is expected shows where the file ends. A pipe has no size.
  for (size_t room = status.st_size + 1; !std::feof(file.get()); room *= 2) {
    const size_t size = contents.size();
    if (size > limit || static_cast<size_t>(status.st_size) > limit) {
      reject(path, " is larger than the limit of ", format_bytes(limit));
    }
    contents.resize(room);
    contents.resize(size + std::fread(contents.data() + size, 1, room - size, file.get()));
    if (std::ferror(file.get())) reject("cannot read ", path, ": ", std::strerror(errno));
  }
  return contents;
}

void write_file(const std::string& path, std::string_view contents) {
  // A pipe, a device or a link must be written through, and not replaced.
  struct stat status {};
  const bool in_place = lstat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode);
  const std::string draft = in_place ? path : path + ".partial";
  OpenFile file(std::fopen(draft.c_str(), "wb"));
  if (file && std::fwrite(contents.data(), 1, contents.size(), file.get()) == contents.size() &&
      std::fclose(file.release()) == 0 &&
      (in_place || std::rename(draft.c_str(), path.c_str()) == 0)) {
    return;
  }
  const int error = errno;
  if (!in_place) std::remove(draft.c_str());
  reject("cannot write ", path, ": ", std::strerror(error));
}

void reject_foreign(std::string_view contents, std::string_view expected) {
  if (contents.empty()) reject("this is not ", expected, ": the file is empty");
  for (const auto& [start, kind] : kSignatures) {
    if (contents.starts_with(start)) reject("this is not ", expected, ": at offset 0 it is ", kind);
  }
  reject("this is not ", expected, ": at offset 0 it has \"", printable(contents.substr(0, 16)),
         "\"");
}

std::string printable(std::string_view text) {
  constexpr size_t kLongest = 160;
  std::string shown(text.substr(0, kLongest));
  constexpr unsigned char kDelete = 127;
  const auto is_control = [](unsigned char byte) { return byte < ' ' || byte == kDelete; };
  const auto is_not_ascii = [](unsigned char byte) { return byte < ' ' || byte >= kDelete; };
  // With no control character it is taken for UTF-8, and kept.
  if (std::ranges::any_of(shown, is_control)) std::ranges::replace_if(shown, is_not_ascii, '?');
  return text.size() > kLongest ? shown + "..." : shown;
}

}  // namespace heddle::runtime
