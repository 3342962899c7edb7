// Kernels, and the same sums as scalar host loops. Usage: ptx_speed WORK device|host REPEATS.
// `./dev bench` times it.
#include <algorithm>
#include <cstdlib>
#include <string>
#include <vector>

namespace {

constexpr int kLength = 1 << 22;
constexpr int kSide = 256;
constexpr int kTile = 16;

__global__ void saxpy(int count, float factor, const float* x, float* y) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < count) y[index] += factor * x[index];
}

__global__ void multiply(const float* a, const float* b, float* c, int side) {
  __shared__ float left[kTile][kTile];
  __shared__ float right[kTile][kTile];
  const int row = blockIdx.y * kTile + threadIdx.y;
  const int column = blockIdx.x * kTile + threadIdx.x;
  float sum = 0;
  for (int start = 0; start < side; start += kTile) {
    left[threadIdx.y][threadIdx.x] = a[row * side + start + threadIdx.x];
    right[threadIdx.y][threadIdx.x] = b[(start + threadIdx.y) * side + column];
    __syncthreads();
    for (int k = 0; k < kTile; ++k) sum += left[threadIdx.y][k] * right[k][threadIdx.x];
    __syncthreads();
  }
  c[row * side + column] = sum;
}

[[gnu::noipa]] void saxpy_on_host(int count, float factor, const float* x, float* y) {
  for (int index = 0; index < count; ++index) y[index] += factor * x[index];
}

[[gnu::noipa]] void multiply_on_host(const float* a, const float* b, float* c, int side) {
  for (int row = 0; row < side; ++row) {
    for (int column = 0; column < side; ++column) {
      float sum = 0;
      for (int k = 0; k < side; ++k) sum += a[row * side + k] * b[k * side + column];
      c[row * side + column] = sum;
    }
  }
}

float* to_device(const std::vector<float>& values) {
  float* result = nullptr;
  cudaMalloc(&result, values.size() * sizeof(float));
  cudaMemcpy(result, values.data(), values.size() * sizeof(float), cudaMemcpyDefault);
  return result;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const std::string work = argv[1];
  const int repeats = std::atoi(argv[3]);
  const int count = work == "saxpy" ? kLength : work == "product" ? kSide * kSide : 32;
  const std::vector<float> x(count, 1);
  std::vector<float> y(count, 0);
  if (std::string(argv[2]) == "host") {
    for (int repeat = 0; repeat < repeats; ++repeat) {
      work == "product" ? multiply_on_host(x.data(), x.data(), y.data(), kSide)
                        : saxpy_on_host(count, 1, x.data(), y.data());
    }
  } else {
    float* input = to_device(x);
    float* output = to_device(y);
    for (int repeat = 0; repeat < repeats; ++repeat) {
      if (work == "product") {
        const dim3 grid(kSide / kTile, kSide / kTile);
        multiply<<<grid, dim3(kTile, kTile)>>>(input, input, output, kSide);
      } else {
        saxpy<<<(count + 255) / 256, std::min(count, 256)>>>(count, 1, input, output);
      }
    }
    cudaMemcpy(y.data(), output, count * sizeof(float), cudaMemcpyDefault);
    cudaFree(input);
    cudaFree(output);
  }
  return repeats == 0 || y.back() == (work == "product" ? kSide : repeats) ? 0 : 1;
}
