#include "cuda/ptx/splice.h"

#include <algorithm>
#include <string_view>

#include "core/base/errors.h"
#include "cuda/ptx/element_code.h"

namespace kl::cuda {
namespace {

constexpr std::string_view kEntry = ".visible .entry ";
constexpr std::string_view kMarker = "// kl_splice ";

// A driver refuses PTX that is marked as newer than itself. For sm_60, nvcc needs nothing that driver 525 lacks.
std::string preamble_of(std::string_view ptx) {
  std::string preamble(ptx.substr(0, ptx.find(kEntry)));
  const size_t version = preamble.find(".version 8.");
  if (version != std::string::npos) preamble.replace(version, preamble.find('\n', version) - version, ".version 8.0");
  return preamble;
}

std::string_view entry_of(std::string_view ptx, const std::string& kernel) {
  const size_t start = ptx.find(text(kEntry, kernel, "("));
  if (start == std::string_view::npos) fail(KL_INTERNAL_ERROR, "internal error: there is no kernel ", kernel);
  return ptx.substr(start, ptx.find(kEntry, start + 1) - start);
}

// The marker's words are "terms" or "place", the row, the place in the row, and the registers to set.
std::string code_for(std::string_view marker, const TermRows& terms, const Addressing& addressing) {
  std::vector<Register> words;
  for (size_t end = 0; !marker.empty(); marker.remove_prefix(std::min(end + 1, marker.size())))
    words.emplace_back(marker.substr(0, end = std::min(marker.find(' '), marker.size())));
  PtxWriter ptx;
  ElementCode code(ptx, *terms.formula, addressing);
  const auto index = [&](const Register& wide) {
    return ptx.make(addressing.index_bits, text("cvt.u", addressing.index_bits, ".u64"), wide);
  };
  ElementCode::Registers offsets;
  code.locate(index(words[1]), 0, terms.kept_axes, offsets);
  code.locate(index(words[2]), terms.kept_axes, addressing.axes, offsets);
  if (words[0] == "place") {
    ptx.put("mov.b64", words[3], code.address(offsets.size() - 1, offsets.back()));
    return ptx.block();
  }
  const auto outputs = code.compute(code.load(offsets, static_cast<int>(words.size()) - 3, {}), {});
  const std::string move = text("mov.b", expr::width_of(terms.formula->output_type(0)));
  for (size_t k = 0; k < outputs.size(); ++k) ptx.put(move, words[3 + k], outputs[k][0]);
  return ptx.block();
}

std::string spliced_entry(std::string_view entry, const TermRows& terms, const Addressing& addressing) {
  const size_t end_of_parameters = entry.find(')');
  std::string result =
      text(entry.substr(0, end_of_parameters), ", .param .align 8 .b8 kl_words[", addressing.size(), "]");
  entry.remove_prefix(end_of_parameters);
  for (size_t at = 0; (at = entry.find(kMarker)) != std::string_view::npos;) {
    result += entry.substr(0, at);
    entry.remove_prefix(at + kMarker.size());
    const std::string_view marker = entry.substr(0, entry.find_first_of("\r\n"));
    result += code_for(marker, terms, addressing);
    entry.remove_prefix(marker.size());
  }
  result += entry;
  // This hint is later than the version that the preamble claims.
  constexpr std::string_view kLateHint = ".pragma \"used_bytes_mask";
  for (size_t at = 0; (at = result.find(kLateHint, at)) != std::string::npos;) result.replace(at, 2, "//");
  return result;
}

}  // namespace

Program& spliced_program(const char* ptx, std::span<const std::string> kernels, const TermRows& terms,
                         const Addressing& addressing) {
  return generated_program(*terms.formula, text(kernels.front(), " ", terms.kept_axes, addressing.form()), [&] {
    std::string program = preamble_of(ptx);
    for (const std::string& kernel : kernels) program += spliced_entry(entry_of(ptx, kernel), terms, addressing);
    return program;
  });
}

}  // namespace kl::cuda
