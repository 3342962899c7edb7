// A library whose constructor takes steps and may block.
#include <pthread.h>
#include <sched.h>

extern pthread_mutex_t plugin_registry;
int plugin_is_ready = 0;

[[gnu::constructor]] static void enrol() {
  pthread_mutex_lock(&plugin_registry);
  pthread_mutex_unlock(&plugin_registry);
  sched_yield();
  plugin_is_ready = 1;
}
