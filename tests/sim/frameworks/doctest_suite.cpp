// A doctest binary whose `main` always returns 0. Some of these are meant to fail.
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/sim/frameworks/counting.hpp"

TEST_CASE("sometimes fails") {
  WARN(count_carelessly() == 3);
  SUBCASE("first") {}
  SUBCASE("second") {
    CHECK(count_carelessly() == 2);
  }
}
TEST_CASE("races") {
  race();
}
TEST_CASE("checks in two threads") {
  in_two_threads(
      [](void* none) -> void* {
        INFO("context");
        CHECK(none == nullptr);
        MESSAGE("words");
        return nullptr;
      },
      nullptr);
}
TEST_CASE("a, [b] \"c\" <déjà>") {}
TEST_CASE("r*") {}
TEST_CASE("RACES") {}
TEST_CASE("twin" * doctest::test_suite("good")) {}
TEST_CASE("is skipped" * doctest::skip()) {}
TEST_CASE("twin" * doctest::test_suite("bad")) {
  throw std::runtime_error("on purpose");
}
TEST_CASE("may fail" * doctest::may_fail()) {
  CHECK(count_carelessly() == 2);
}
TEST_CASE("should fail" * doctest::should_fail()) {}
TEST_CASE("fails and leaves") {
  CHECK(count_carelessly() == 3);
  std::exit(0);
}
TEST_CASE("has a child that aborts") {
  if (fork() == 0) std::abort();
  int status = 0;
  wait(&status);
  CHECK(WIFSIGNALED(status));
}
TEST_CASE("leaves") {
  std::exit(0);
}

int main(int count, char** arguments) {
  doctest::Context(count, arguments).run();
}
