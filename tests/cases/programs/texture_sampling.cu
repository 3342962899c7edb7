// A two-dimensional array sampled with linear filtering, clamped in x and with a border in y.
// The weights are multiples of 1/4, which the hardware's eight fractional bits hold exactly.
#include <cstdio>

__global__ void sample(cudaTextureObject_t texture, float* out) {
  const float2 at[] = {{0.5f, 0.5f}, {1.0f, 0.5f},  {1.75f, 2.0f},
                       {9.0f, 1.5f}, {1.5f, -3.0f}, {3.5f, 4.0f}};
  out[threadIdx.x] = tex2D<float>(texture, at[threadIdx.x].x, at[threadIdx.x].y);
}

int main() {
  float image[16], *out;
  for (int i = 0; i < 16; ++i) image[i] = i + 1;
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaResourceDesc resource = {};
  resource.resType = cudaResourceTypeArray;
  cudaMallocArray(&resource.res.array.array, &format, 4, 4);
  cudaMemcpy2DToArray(resource.res.array.array, 0, 0, image, 16, 16, 4, cudaMemcpyHostToDevice);
  cudaTextureDesc how = {};
  how.addressMode[0] = cudaAddressModeClamp;
  how.addressMode[1] = cudaAddressModeBorder;
  how.filterMode = cudaFilterModeLinear;
  cudaTextureObject_t texture;
  cudaCreateTextureObject(&texture, &resource, &how, nullptr);
  cudaMallocHost(&out, 6 * sizeof(float));
  sample<<<1, 6>>>(texture, out);
  if (cudaDeviceSynchronize() != cudaSuccess) return 1;
  for (int i = 0; i < 6; ++i) std::printf("%g%c", out[i], i < 5 ? ' ' : '\n');
  cudaDestroyTextureObject(texture);
  cudaFreeArray(resource.res.array.array);
  cudaFreeHost(out);
}
