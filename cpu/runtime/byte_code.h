// A formula over arrays of bytes, such as images and masks, rewritten so that no value needs more than a byte. A vector
// then holds four times as many, and nothing is widened on the way in or narrowed on the way out.
#pragma once

#include <optional>

#include "core/jit/expr/code.h"

namespace kl::cpu {

// For inputs and scalars below 256, and outputs of which only the low byte is kept. In the result kI32 stands for a
// signed byte and the other types for an unsigned one. There is none if a higher bit may decide something.
std::optional<expr::Code> in_bytes(const expr::Code& code);

}  // namespace kl::cpu
