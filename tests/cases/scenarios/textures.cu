// Mistakes with arrays, textures and surfaces.
#include <array>

#include "tests/cases/scenarios/cuda_helpers.hpp"

#define FOOTPRINT "--kernels footprint"

namespace {

constexpr int kSide = 8;
constexpr size_t kRowBytes = kSide * sizeof(float);
static_assert(kSide * kSide == kCount);

cudaArray_t new_array() {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaArray_t array = nullptr;
  CHECK(cudaMallocArray(&array, &format, kSide, kSide, cudaArraySurfaceLoadStore));
  return array;
}

cudaResourceDesc resource_of(cudaArray_t array) {
  cudaResourceDesc resource{};
  resource.res.array.array = array;
  return resource;
}

cudaResourceDesc resource_of(int* memory, size_t bytes) {
  cudaResourceDesc resource{cudaResourceTypeLinear};
  resource.res.linear = {memory, cudaCreateChannelDesc<int>(), bytes};
  return resource;
}

cudaTextureObject_t new_texture(const cudaResourceDesc& resource) {
  cudaTextureDesc description{{cudaAddressModeClamp, cudaAddressModeClamp}};
  if (resource.resType == cudaResourceTypeArray) description.filterMode = cudaFilterModeLinear;
  cudaTextureObject_t texture = 0;
  CHECK(cudaCreateTextureObject(&texture, &resource, &description, nullptr));
  return texture;
}

void upload(cudaArray_t array, size_t rows = kSide, cudaStream_t stream = nullptr) {
  static const std::array<float, kCount + kSide> kZeros{};
  cudaMemcpy2DToArrayAsync(array, 0, 0, kZeros.data(), kRowBytes, kRowBytes, rows,
                           cudaMemcpyHostToDevice, stream);
}

// A square array with a texture and a surface over it.
struct Image {
  explicit Image(size_t written_rows = kSide) {
    const cudaResourceDesc resource = resource_of(array);
    texture = new_texture(resource);
    CHECK(cudaCreateSurfaceObject(&surface, &resource));
    upload(array, written_rows);
    CHECK(cudaDeviceSynchronize());
  }
  Image(const Image&) = delete;
  Image& operator=(const Image&) = delete;
  ~Image() {
    cudaDeviceSynchronize();
    cudaDestroyTextureObject(texture);
    cudaDestroySurfaceObject(surface);
    cudaFreeArray(array);
  }

  cudaArray_t array = new_array();
  cudaTextureObject_t texture = 0;
  cudaSurfaceObject_t surface = 0;
};

__global__ void sample_row(cudaTextureObject_t texture, float y, int* out) {
  out[threadIdx.x] = 2 * tex2D<float>(texture, threadIdx.x + 0.5F, y);
}

__global__ void fetch_next(cudaTextureObject_t texture, int* out) {
  out[threadIdx.x] = tex1Dfetch<int>(texture, threadIdx.x + 1) + 1;
}

__global__ void paint_row(cudaSurfaceObject_t surface, int stride, int y) {
  surf2Dwrite<float>(threadIdx.x, surface, threadIdx.x * stride, y);
}

__global__ void paint_then_sample(cudaSurfaceObject_t surface, cudaTextureObject_t texture,
                                  int* out) {
  surf2Dwrite(1.0F, surface, threadIdx.x * sizeof(float), 0);
  __syncthreads();
  out[threadIdx.x] = tex2D<float>(texture, threadIdx.x + 0.5F, 0.5F);
}

__global__ void blur_row(cudaSurfaceObject_t to, cudaSurfaceObject_t from, int reach) {
  const int x = threadIdx.x * sizeof(float);
  surf2Dwrite(surf2Dread<float>(from, x + reach, 0, cudaBoundaryModeClamp) + 1, to, x, 0);
}

__global__ void blur_twice(cudaSurfaceObject_t to, cudaSurfaceObject_t from) {
  const int x = threadIdx.x * sizeof(float);
  surf2Dwrite(1.0F, to, x, 0);
  __syncthreads();
  surf2Dwrite(surf2Dread<float>(from, x + sizeof(float), 0, cudaBoundaryModeZero), to, x, 1);
}

void sample(cudaTextureObject_t texture, int* out, cudaStream_t stream = nullptr, float y = 0.5F) {
  sample_row<<<1, kSide, 0, stream>>>(texture, y, out);
}

void upload_beside_sampling(bool bug) {
  const Stream copies, compute;
  const Image image;
  const Buffer out(Buffer::kDevice);
  sample(image.texture, out, compute);
  if (!bug) order_after(copies, compute);
  upload(image.array, 1, copies);
}

void paint_beside_sampling(bool bug) {
  const Stream first, second;
  const Image image;
  const Buffer out(Buffer::kDevice);
  paint_row<<<1, kSide, 0, first>>>(image.surface, sizeof(float), bug ? 0 : 1);
  sample(image.texture, out, second);
}

void destroy_under_kernel(bool bug) {
  const Image image;
  const Buffer out;
  const cudaTextureObject_t texture = new_texture(resource_of(image.array));
  sample(texture, out);
  if (!bug) CHECK(cudaDeviceSynchronize());
  CHECK(cudaDestroyTextureObject(texture));
}

void launch_graph_and_destroy(bool bug) {
  const Stream stream;
  const Image image;
  const Buffer out(Buffer::kDevice);
  const cudaTextureObject_t texture = new_texture(resource_of(image.array));
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  sample(texture, out, stream);
  CHECK(cudaStreamEndCapture(stream, &graph));
  CHECK(cudaGraphInstantiate(&executable, graph));
  if (bug) CHECK(cudaDestroyTextureObject(texture));
  CHECK(cudaGraphLaunch(executable, stream));
  if (!bug) CHECK(cudaDestroyTextureObject(texture));
}

[[gnu::noinline]] cudaTextureObject_t texture_with_own_array() {
  return new_texture(resource_of(new_array()));
}

}  // namespace

BUGGY(array_refilled_while_it_is_sampled, "race", "CUDA array") {
  upload_beside_sampling(bug);
}

BUGGY(footprint_follows_a_texture, "race", "CUDA array", FOOTPRINT) {
  upload_beside_sampling(bug);
}

BUGGY(surface_written_beside_a_fetch, "race", "CUDA array") {
  paint_beside_sampling(bug);
}

BUGGY(footprint_follows_a_surface, "race", "CUDA array", FOOTPRINT) {
  paint_beside_sampling(bug);
}

BUGGY(texture_object_destroyed_under_its_kernel, "use-after-free", "texture object",
      "--cuda-rules documented") {
  destroy_under_kernel(bug);
}

CORRECT(a_driver_keeps_a_destroyed_object_for_its_kernel, "") {
  destroy_under_kernel(true);
}

BUGGY(graph_launched_after_its_texture_is_destroyed, "use-after-free", "has been destroyed") {
  launch_graph_and_destroy(bug);
}

BUGGY(footprint_sees_a_destroyed_texture, "use-after-free", "has been destroyed", FOOTPRINT) {
  launch_graph_and_destroy(bug);
}

BUGGY(linear_texture_is_sampled, "api-misuse", "only tex1Dfetch") {
  const Image image;
  const Buffer data, out;
  const cudaTextureObject_t linear = new_texture(resource_of(data, kBytes));
  sample(bug ? linear : image.texture, out);
  CHECK(cudaDestroyTextureObject(linear));
}

BUGGY(surface_reads_what_its_kernel_wrote, "race", "read-only cache", "--cuda-rules documented") {
  const Image image, other;
  blur_twice<<<1, kSide>>>(image.surface, bug ? image.surface : other.surface);
}

CORRECT(a_gpu_lets_a_surface_read_what_its_kernel_wrote, "") {
  const Image image;
  blur_twice<<<1, kSide>>>(image.surface, image.surface);
}

BUGGY(texture_reads_what_its_kernel_wrote, "race", "read-only cache") {
  const Image image, other;
  const Buffer out;
  paint_then_sample<<<1, kSide>>>(image.surface, bug ? image.texture : other.texture, out);
}

BUGGY(linear_texture_is_updated_in_place, "race") {
  const Buffer data, other;
  const cudaTextureObject_t texture = new_texture(resource_of(data, kBytes));
  fetch_next<<<1, kCount>>>(texture, bug ? data : other);
  CHECK(cudaDeviceSynchronize());
  CHECK(cudaDestroyTextureObject(texture));
}

BUGGY(surface_is_blurred_in_place, "race") {
  const Image image;
  blur_row<<<1, kSide>>>(image.surface, image.surface, bug ? sizeof(float) : 0);
}

// At the centre of a row, the next one has no weight.
BUGGY(filter_reaches_an_unwritten_row, "uninitialized", "CUDA array") {
  const Image image(kSide - 1);
  const Buffer out;
  sample(image.texture, out, nullptr, bug ? kSide - 1.25F : kSide - 1.5F);
}

BUGGY(array_freed_before_its_texture_is_used, "use-after-free", "CUDA array") {
  const Buffer out;
  cudaArray_t array = new_array();
  const cudaTextureObject_t texture = new_texture(resource_of(array));
  upload(array);
  if (bug) CHECK(cudaFreeArray(array));
  sample(texture, out);
  if (!bug) CHECK(cudaFreeArray(array));
  CHECK(cudaDestroyTextureObject(texture));
}

// A fetch past the texture's own end gives 0.
BUGGY(linear_texture_larger_than_its_memory, "out-of-bounds", "past the end") {
  const Buffer data, out;
  const cudaTextureObject_t texture = new_texture(resource_of(data, kBytes + (bug ? 4 : 0)));
  fetch_next<<<1, kCount>>>(texture, out);
  CHECK(cudaDeviceSynchronize());
  CHECK(cudaDestroyTextureObject(texture));
}

BUGGY(surface_row_past_the_end, "out-of-bounds", "outside a 2D surface") {
  const Image image;
  paint_row<<<1, kSide>>>(image.surface, sizeof(float), bug ? kSide : kSide - 1);
}

BUGGY(surface_coordinate_counts_elements, "misaligned") {
  const Image image;
  paint_row<<<1, kSide>>>(image.surface, bug ? 1 : sizeof(float), 0);
}

BUGGY(texture_object_never_created, "api-misuse", "no such object") {
  const Image image;
  const Buffer out;
  sample(bug ? 0 : image.texture, out);
}

BUGGY(texture_object_of_another_device, "api-misuse", "another device", "--devices 2") {
  const Image image;
  const Buffer out(Buffer::kPinned);
  CHECK(cudaSetDevice(bug ? 1 : 0));
  sample(image.texture, out);
  CHECK(cudaDeviceSynchronize());
}

// While the object lives, the program can still ask it for the array.
BUGGY(array_outlives_its_texture_object, "leak", "CUDA array") {
  static volatile cudaTextureObject_t texture = texture_with_own_array();
  if (bug) CHECK(cudaDestroyTextureObject(texture));
}
