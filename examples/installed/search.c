/* The two rows of a matrix that have the largest dots with a query. */
#include <kernlet.h>
#include <stdio.h>

static kl_view on_host(void* data, kl_dtype dtype, int32_t ndim, int64_t first, int64_t second) {
  return (kl_view){sizeof(kl_view), KL_VIEW_CONTIGUOUS, .host = data,
                   .dtype = dtype,  .ndim = ndim,       .shape = {first, second}};
}

int main(void) {
  float rows[3][2] = {{1, 0}, {0, 1}, {3, 4}}, query[2] = {1, 2}, scores[2];
  int64_t best[2];
  const kl_view matrix = on_host(rows, KL_F32, 2, 3, 2), wanted = on_host(query, KL_F32, 1, 2, 0);
  const kl_view values = on_host(scores, KL_F32, 1, 2, 0), indices = on_host(best, KL_I64, 1, 2, 0);

  kl_error* error = NULL;
  if (kl_search(0, &matrix, &wanted, NULL, &values, &indices, NULL, &error)) {
    fprintf(stderr, "%s: %s\n", kl_error_operation(error), kl_error_message(error));
    kl_error_free(error);
    return 1;
  }

  printf("Row %d has %g, and row %d has %g\n", (int)best[0], scores[0], (int)best[1], scores[1]);
  return best[0] == 2 && scores[0] == 11 && best[1] == 1 && scores[1] == 2 ? 0 : 1;
}
