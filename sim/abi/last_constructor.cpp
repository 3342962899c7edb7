// Starts the simulator, once every other constructor in its library has run.
//
// This file is linked last. It must include nothing and define nothing else, because a file's own
// globals are initialised after its constructor functions.

extern "C" void heddle_load(int count, char** arguments, char** environment);

extern "C" [[gnu::constructor]] void heddle_last_constructor(int count, char** arguments,
                                                             char** environment) {
  heddle_load(count, arguments, environment);
}
