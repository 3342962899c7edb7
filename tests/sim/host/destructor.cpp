// A function that the loader calls at exit. It fails, to show that it ran.
#include <cstdlib>

[[gnu::destructor]] static void last_words() {
  std::abort();
}

int main() {}
