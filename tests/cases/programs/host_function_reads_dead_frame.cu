// A host function is given a pointer into a frame that may have returned when it runs
// ([basic.stc.auto]).
// expect: use-after-free|race|crash
// options:
#include <cstring>

struct Note {
  int batch;
  int* seen;
};
void CUDART_CB on_done(void* data) {
  auto* note = static_cast<Note*>(data);
  [[maybe_unused]] static volatile int sink;
  sink = note->batch;
}

__attribute__((noinline)) void submit(bool bug, cudaStream_t stream) {
  Note note = {7, nullptr};
  cudaLaunchHostFunc(stream, on_done, &note);
  if (!bug) cudaStreamSynchronize(stream);
}

int main(int argc, char** argv) {
  const bool bug = argc > 1 && std::strcmp(argv[1], "bug") == 0;
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  submit(bug, stream);
  cudaStreamSynchronize(stream);
  cudaStreamDestroy(stream);
}
