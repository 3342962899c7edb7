/* Fails if the file that its argument names, or else its standard input, begins with "bad". */
#include <stdio.h>
#include <string.h>

int main(int count, char** arguments) {
  FILE* file = count > 1 ? fopen(arguments[1], "r") : stdin;
  char word[4] = "";
  return file != NULL && fgets(word, sizeof(word), file) != NULL && strcmp(word, "bad") == 0;
}
