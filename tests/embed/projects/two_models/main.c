// Calls two models in one arena. One has its weights linked in, and the other maps them.
#include <fcntl.h>
#include <stdalign.h>
#include <stdio.h>
#include <sys/mman.h>

#include "digits.h"
#include "gestures_self_test.h"

alignas(DIGITS_ARENA_ALIGNMENT) static unsigned char arena[DIGITS_ARENA_BYTES + GESTURES_SELF_TEST_BYTES];

static int classify_first(const char* path) {
  FILE* file = fopen(path, "r");
  float image[DIGITS_IN_IMAGE_ELEMENTS], probabilities[DIGITS_OUT_PROBABILITIES_ELEMENTS];
  int label = 0, guess = 0;
  if (file == NULL || fscanf(file, "%d", &label) != 1) return 1;
  for (int k = 0; k < DIGITS_IN_IMAGE_ELEMENTS; ++k) {
    if (fscanf(file, "%f", &image[k]) != 1) return 1;
  }
  if (digits_run(arena, image, probabilities) != DIGITS_OK) return 1;
  for (int k = 0; k < DIGITS_OUT_PROBABILITIES_ELEMENTS; ++k) {
    if (probabilities[k] > probabilities[guess]) guess = k;
  }
  printf("label %d, guess %d\n", label, guess);
  return fclose(file);
}

int main(int argc, char** argv) {
  const size_t bytes = GESTURES_WEIGHT_FILE_BYTES;
  const void* file = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE, open(WEIGHTS_FILE, O_RDONLY), 0);
  const gestures_weights* loaded = NULL;
  if (argc != 2 || file == MAP_FAILED || gestures_load(&loaded, file, bytes) != GESTURES_OK) return 1;
  // Neither of these may change `loaded`.
  const int short_file = gestures_load(&loaded, file, bytes - 1), other = gestures_load(&loaded, arena, sizeof arena);
  if (classify_first(argv[1]) != 0) return 1;
  printf("self-test %d\nshort %d, other %d\n", gestures_self_test(loaded, arena), short_file, other);
  return 0;
}
