// Uses of unmapped and protected pages, and what mmap and its kin return.
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

#include "tests/support/scenario.hpp"

namespace {

constexpr size_t kPage = 4096;
constexpr int kReadWrite = PROT_READ | PROT_WRITE;

char* map(size_t pages, int protection = kReadWrite, void* address = nullptr, int flags = 0) {
  return static_cast<char*>(
      mmap(address, pages * kPage, protection, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0));
}

char* remap(char* old, size_t old_pages, size_t pages, int flags) {
  return static_cast<char*>(mremap(old, old_pages * kPage, pages * kPage, flags));
}

}  // namespace

BUGGY(a_page_out_of_the_middle, "use-after-free", "unmapped") {
  char* pages = map(3);
  munmap(pages + kPage, kPage);
  pages[kPage - 1] = pages[2 * kPage];
  opaque(pages[bug ? kPage : 0]);
}

BUGGY(a_copy_into_an_unmapped_page, "use-after-free", "unmapped") {
  char* pages = map(2);
  munmap(pages + kPage, kPage);
  std::memset(pages, 1, opaque(kPage + (bug ? 1 : 0)));
}

BUGGY(unmapping_while_a_thread_reads, "use-after-free") {
  char* pages = map(1);
  pthread_t thread;
  const auto read = [](void* page) -> void* { return *static_cast<void**>(page); };
  pthread_create(&thread, nullptr, read, pages);
  if (!bug) pthread_join(thread, nullptr);
  munmap(pages, kPage);
  if (bug) pthread_join(thread, nullptr);
}

BUGGY(past_the_last_mapping, "out-of-bounds", "past the end") {
  map(1)[opaque(bug ? kPage : kPage - 1)] = 1;
}

BUGGY(a_guard_page, "crash", "inaccessible") {
  char* pages = map(2);
  REQUIRE(mprotect(pages + kPage, kPage, PROT_NONE) == 0);
  opaque(pages[bug ? kPage : kPage - 1]);
}

BUGGY(a_read_only_page_of_the_heap, "crash", "read-only") {
  auto* page = static_cast<char*>(aligned_alloc(kPage, kPage));
  page[0] = 1;
  REQUIRE(mprotect(page, kPage, PROT_READ) == 0 && page[0] == 1);
  if (!bug) mprotect(page, kPage, kReadWrite);
  *opaque(page) = 2;
}

BUGGY(reserved_and_not_committed, "crash", "inaccessible") {
  char* pages = map(1 << 20, PROT_NONE);
  mprotect(pages, kPage, kReadWrite);
  REQUIRE(map(1, kReadWrite, pages + kPage, MAP_FIXED) == pages + kPage);
  std::memset(pages, 1, opaque(2 * kPage + (bug ? 1 : 0)));
}

BUGGY(the_old_address_after_mremap, "use-after-free", "unmapped") {
  char* old = map(1);
  old[7] = 7;
  char* grown = remap(old, 1, 4, MREMAP_MAYMOVE);
  REQUIRE((bug ? old : grown)[7] == 7 && grown[3 * kPage] == 0);
}

CORRECT(mapping_the_same_pages_again, "") {
  char* pages = map(4);
  pages[0] = pages[3 * kPage] = 1;
  REQUIRE(map(1, kReadWrite, pages, MAP_FIXED) == pages && pages[0] == 0);
  REQUIRE(map(1, kReadWrite, pages, MAP_FIXED_NOREPLACE) == MAP_FAILED && errno == EEXIST);
  REQUIRE(remap(pages, 1, 2, 0) == MAP_FAILED && errno == ENOMEM);
  REQUIRE(remap(pages, 4, 2, 0) == pages);
  REQUIRE(mprotect(pages, 3 * kPage, kReadWrite) == -1 && errno == ENOMEM);
  REQUIRE(munmap(pages + 1, kPage) == -1 && errno == EINVAL);
  REQUIRE(remap(pages, 2, 3, 0) == pages && pages[2 * kPage] == 0);
  REQUIRE(map(1, kReadWrite, pages + 3 * kPage, MAP_FIXED_NOREPLACE) == pages + 3 * kPage);
  REQUIRE(pages[3 * kPage] == 0 && munmap(pages, 4 * kPage) == 0);
}

CORRECT(a_file_over_a_reservation, "") {
  char* pages = map(2, PROT_NONE);
  const int file = open("/proc/self/exe", O_RDONLY);
  REQUIRE(mmap(pages, kPage, PROT_READ, MAP_PRIVATE | MAP_FIXED, file, 0) == pages);
  REQUIRE(pages[1] == 'E' && munmap(pages, 2 * kPage) == 0);
  REQUIRE(map(2, kReadWrite, pages, MAP_FIXED) == pages && pages[1] == 0);
  pages[1] = 1;
}
