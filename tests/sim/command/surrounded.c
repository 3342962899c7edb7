// Prints all that it can learn of where it runs, and the address of a block that it allocates after
// that. It fails if it can read the file that its argument names, by that file's whole path.
#define _GNU_SOURCE
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int count, char** arguments) {
  if (count < 2) return 0;
  char link[PATH_MAX] = "";
  char path[2 * PATH_MAX];
  const char* directory = getcwd(NULL, 0);
  const char* executable = realpath(arguments[0], NULL);
  const char* mode = getenv("SURROUNDED_MODE");
  if (readlink("/proc/self/exe", link, sizeof link - 1) < 0 || executable == NULL) return 0;
  if (getenv("SURROUNDED_TOKEN") != NULL) fflush(stdout);
  printf("<%s %s %s %s %s %p>\n", arguments[0], directory, executable, link, mode ? mode : "unset",
         malloc(1));
  snprintf(path, sizeof path, "%s/%s", directory, arguments[1]);
  return fopen(path, "r") != NULL;
}
