// A stripped binary of either version of Catch2. Some of these are meant to fail.
#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_macros.hpp>
#else
#include <catch2/catch.hpp>
#endif
#include <csignal>
#include <iostream>

#include "tests/sim/frameworks/counting.hpp"

const int kBanner = std::puts("not the name of a test");

TEST_CASE("sometimes fails", "[bad]") {
  SECTION("first") {
    CHECK_NOFAIL(kBanner < 0);
  }
  SECTION("second") {
    CHECK(count_carelessly() == 2);
  }
}
TEST_CASE("races", "[bad]") {
  race();
}
TEST_CASE("raises", "[bad]") {
  std::raise(SIGSEGV);
}
TEST_CASE("prints in two threads") {
  in_two_threads(
      [](void* /*unused*/) -> void* {
        std::cout << "Failed 1 test case, failed 1 assertion." << std::endl;
        return nullptr;
      },
      nullptr);
}
TEST_CASE("a, [b] \"c\" \\ <déjà>") {}
TEST_CASE("-r") {}
TEST_CASE("~races") {}
TEST_CASE("#1") {}
TEST_CASE("exclude:races") {}
TEST_CASE("r*") {}
TEST_CASE("r* throws") {
  throw std::runtime_error("on purpose");
}
TEST_CASE("is hidden", "[.]") {
  FAIL("found");
}
TEST_CASE("may fail", "[!mayfail]") {
  CHECK(count_carelessly() == 2);
}
TEST_CASE("should fail", "[!shouldfail]") {}
TEST_CASE("fails and leaves") {
  CHECK(count_carelessly() == 3);
  std::exit(0);
}
TEST_CASE("leaves") {
  std::exit(0);
}
