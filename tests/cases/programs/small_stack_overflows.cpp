// A thread asks for a stack of 64 KiB and recurses through a megabyte.
// expect: crash
// options:
#include <pthread.h>
#include <string>

static int descend(int depth) {
  volatile char frame[1024];
  frame[0] = 1;
  return depth == 0 ? 0 : descend(depth - 1) + frame[0];
}

int main(int argc, char** argv) {
  const bool bug = argc > 1 && std::string(argv[1]) == "bug";
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, bug ? 64 << 10 : 4 << 20);
  pthread_t thread;
  pthread_create(
      &thread, &attributes, [](void*) { return descend(1000), static_cast<void*>(nullptr); },
      nullptr);
  pthread_join(thread, nullptr);
}
