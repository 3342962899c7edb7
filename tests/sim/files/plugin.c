/* A plug-in that changes files, for loading with RTLD_DEEPBIND. */
#include <stdio.h>
#include <unistd.h>

/* The C library has one of that name too. With RTLD_DEEPBIND the plug-in must get its own. */
int rpmatch(const char* text) {
  return text[0];
}

int save(void) {
  FILE* out = fopen("kept", "w");
  return out != NULL && fputs("new", out) >= 0 && fclose(out) == 0 && unlink("doomed") == 0 &&
         rpmatch("*") == '*';
}
