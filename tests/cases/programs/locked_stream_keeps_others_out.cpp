// Every stdio call takes the stream's lock, so a record written under flockfile cannot be split by
// another thread.
// expect: crash
// options:
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>

int main(int argc, char** argv) {
  const bool bug = argc > 1 && std::string(argv[1]) == "bug";
  char text[8] = {};
  FILE* log = fmemopen(text, sizeof text, "w");
  std::thread other([&] { std::fputc('-', log); });
  if (!bug) flockfile(log);
  std::fputc('a', log);
  std::this_thread::yield();
  std::fputc('b', log);
  if (!bug) funlockfile(log);
  other.join();
  std::fclose(log);
  if (std::string(text) == "a-b") std::abort();
}
