// A library whose thread-local variables lie at a fixed offset in every thread's block.

static __thread int budget __attribute__((tls_model("initial-exec"))) = 42;
int budget_in_constructor;

__attribute__((constructor)) static void note_budget(void) {
  budget_in_constructor = budget;
}

int take(void) {
  return budget--;
}
