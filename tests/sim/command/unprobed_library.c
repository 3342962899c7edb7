// A library of `partly_probed` that is built without probes.
static int misses;

int count_miss(void) {
  return ++misses;
}
