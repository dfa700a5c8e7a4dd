// Every op of the library. The backends' dispatch, and the tests that cover all ops, follow from this list.
#pragma once

// OP(name) is the export kl_NAME or its family, with code in the folders ops/NAME. The WORK(Struct) entries after it
// are the pieces of work that it gives to a queue, each of which both backends run. An op with none is made of others'.
// clang-format off
#define KL_OP_LIST(OP, WORK)                          \
  OP(add)            WORK(AddOp)                      \
  OP(compress)       WORK(CountOp) WORK(CompactOp)    \
  OP(copy)           WORK(CopyOp)                     \
  OP(cumulative_sum) WORK(CumulativeSumOp)            \
  OP(dot)            WORK(DotOp) WORK(DotPartOp)      \
  OP(histogram)      WORK(HistogramOp)                \
  OP(index)          WORK(FrameOp) WORK(SketchOp)     \
                     WORK(MoveRowsOp) WORK(NearestOp) \
  OP(launch)         WORK(LaunchOp)                   \
  OP(mandelbrot)     WORK(MandelbrotOp)               \
  OP(map)            WORK(MapOp)                      \
  OP(matmul)         WORK(MatmulOp)                   \
  OP(partial)        WORK(PartialOp) WORK(SumPartOp)  \
  OP(reduce)         WORK(ReduceOp)                   \
  OP(scatter_add)    WORK(ScatterAddOp)               \
  OP(search)                                          \
  OP(sort)           WORK(SortOp)                     \
  OP(take)           WORK(OutsideOp) WORK(TakeOp)     \
  OP(top_k)          WORK(TopKOp)                     \
  OP(transpose)      WORK(TransposeInPlaceOp)
// clang-format on

#define KL_IGNORE(entry)
#define KL_FOR_EACH_OP(OP) KL_OP_LIST(OP, KL_IGNORE)
#define KL_FOR_EACH_WORK(WORK) KL_OP_LIST(KL_IGNORE, WORK)
