// A library for dlopen, with a kernel of its own.
__global__ void count_up(int* values) {
  values[threadIdx.x] = static_cast<int>(threadIdx.x);
}

extern "C" void plugin_count_up(int* values, int count) {
  count_up<<<1, count>>>(values);
}
