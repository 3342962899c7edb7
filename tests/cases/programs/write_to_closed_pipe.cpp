// Writing to a pipe whose reader has gone raises SIGPIPE, which ends a program that does not ignore
// it.
// expect: crash
// options:
#include <unistd.h>
#include <csignal>
#include <string>
#include <thread>

int main(int argc, char** argv) {
  const bool bug = argc > 1 && std::string(argv[1]) == "bug";
  if (!bug) std::signal(SIGPIPE, SIG_IGN);
  int ends[2];
  if (pipe(ends) != 0) return 1;
  std::thread([&] { close(ends[0]); }).join();
  const bool sent = write(ends[1], "x", 1) == 1;
  close(ends[1]);
  return sent;
}
