// A kernel in a shared library, for launches_from_threads.cu.
__global__ void do_nothing() {}
