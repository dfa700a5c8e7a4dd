/* A dot product over MPI, with the same bits for any number of ranks.
 *
 *   mpicc mpi_dot.c $(pkg-config --cflags --libs kernlet) -o mpi_dot && mpirun -n 3 ./mpi_dot
 */
#include <kernlet.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { kTerms = 1000003 };

static kl_error* error;

static void check(kl_status status) {
  if (status == KL_OK) return;
  fprintf(stderr, "%s: %s\n", kl_error_operation(error), kl_error_message(error));
  MPI_Abort(MPI_COMM_WORLD, 1);
}

/* Elements [first, first + count) of a made-up vector, whose magnitudes lie far apart. Free its `host`. */
static kl_view share_of(uint32_t seed, int64_t first, int64_t count) {
  float* data = malloc((size_t)(count + 1) * sizeof *data);
  if (data == NULL) MPI_Abort(MPI_COMM_WORLD, 1);
  for (int64_t i = 0; data != NULL && i < count; ++i) {
    const uint32_t hash = (uint32_t)(first + i) * seed;
    data[i] = ((float)(hash >> 8) - 0x1p23f) / (float)(1 << (hash % 23));
  }
  return (kl_view){sizeof(kl_view), KL_VIEW_CONTIGUOUS, .host = data, .dtype = KL_F32, .ndim = 1, .shape = {count}};
}

/* Every rank passes its share, and gets the dot product of the whole. */
static float dot_of_all(const kl_view* x, const kl_view* y) {
  int64_t words[KL_PARTIAL_LENGTH];
  const kl_view partial = {sizeof partial,  KL_VIEW_CONTIGUOUS, .host = words,
                           .dtype = KL_I64, .ndim = 1,          .shape = {KL_PARTIAL_LENGTH}};
  float dot = 0;
  check(kl_partial_dot(0, x, y, &partial, NULL, &error));
  MPI_Allreduce(MPI_IN_PLACE, words, KL_PARTIAL_LENGTH, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
  check(kl_round_partial(words, KL_PARTIAL_LENGTH, KL_F32, &dot, &error));
  return dot;
}

int main(int argc, char** argv) {
  const uint32_t x_seed = 2654435761U, y_seed = 2246822519U;
  int rank = 0, ranks = 1;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  const int64_t first = (int64_t)kTerms * rank / ranks, end = (int64_t)kTerms * (rank + 1) / ranks;
  kl_view x = share_of(x_seed, first, end - first), y = share_of(y_seed, first, end - first);
  const float dot = dot_of_all(&x, &y);
  free(x.host);
  free(y.host);

  float alone = dot;
  if (rank == 0) {
    x = share_of(x_seed, 0, kTerms);
    y = share_of(y_seed, 0, kTerms);
    check(kl_dot_f32(x.host, y.host, kTerms, &alone, &error));
    printf("%d ranks: %a; one call: %a\n", ranks, dot, alone);
    free(x.host);
    free(y.host);
  }
  MPI_Finalize();
  return dot == alone ? 0 : 1;
}
