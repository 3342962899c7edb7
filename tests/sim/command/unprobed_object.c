// A file of `partly_probed` that is built without probes.
static int hits;

int count_hit(void) {
  return ++hits;
}
