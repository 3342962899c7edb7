__device__ int base = 1;

__device__ int twice(int value) {
  return 2 * value;
}

__device__ int (*chosen)(int) = twice;
