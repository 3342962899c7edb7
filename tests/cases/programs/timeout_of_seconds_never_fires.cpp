// The caller gives up after five seconds and frees the request, which the worker still fills in.
// Nothing bounds how long a thread is held up, so the path of the time-out can be taken.
// expect: use-after-free|race
// options:
#include <chrono>
#include <cstring>
#include <future>
#include <memory>
#include <thread>

struct Request {
  int answer = 0;
};

int main(int argc, char** argv) {
  const bool bug = argc > 1 && std::strcmp(argv[1], "bug") == 0;
  auto request = std::make_unique<Request>();
  std::promise<void> done;
  std::future<void> finished = done.get_future();
  std::thread worker([&done, raw = request.get()] {
    raw->answer = 42;
    done.set_value();
  });
  if (finished.wait_for(std::chrono::seconds(5)) == std::future_status::timeout && bug)
    request.reset();
  worker.join();
}
