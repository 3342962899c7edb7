// A file of a probed program that is itself built without probes.
__managed__ int unprobed_variable = 1;

int read_managed_variable_without_probes() {
  return unprobed_variable;
}
