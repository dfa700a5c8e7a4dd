#include "cuda/ptx/element_code.h"

#include <algorithm>

namespace kl::cuda {
namespace {

std::string under(const Register& predicate) { return predicate.empty() ? "" : text("@", predicate, " "); }

const Register& guard_of(const ElementCode::Guards& guards, size_t element) {
  return guards.each.empty() ? guards.all : guards.each[element];
}

}  // namespace

Register ElementCode::peel(Register& flat, int divisor, int bits) {
  const Register whole = flat;
  const Register extent = word(divisor, bits);
  if (bits == 64) {
    flat = ptx_.make(64, "div.u64", whole, extent);
  } else {
    const Register scaled = ptx_.make(32, "mad.hi.u32", whole, word(divisor + 8, 32), whole);
    flat = ptx_.make(32, "shr.u32", scaled, word(divisor + 12, 32));
  }
  return ptx_.make(bits, text("sub.s", bits), whole, ptx_.make(bits, text("mul.lo.s", bits), flat, extent));
}

void ElementCode::advance(Registers& offsets, int axis, const Register& index) {
  for (size_t a = 0; a < offsets.size(); ++a) {
    offsets[a] =
        ptx_.make(bits_, text("mad.lo.s", bits_), index, word(addressing_.stride_word(a, axis), bits_), offsets[a]);
  }
}

void ElementCode::locate(Register flat, int first, int end, Registers& offsets) {
  offsets.resize(addressing_.arrays.size(), "0");
  for (int axis = end - 1; axis >= first; --axis)
    advance(offsets, axis, axis > first ? peel(flat, Addressing::axis_word(axis), bits_) : flat);
}

Register ElementCode::address(size_t array, const Register& offset) {
  return ptx_.make(64, bits_ == 64 ? "mad.lo.s64" : "mad.wide.s32", offset, addressing_.arrays[array].bytes,
                   word(addressing_.address_word(array), 64));
}

void ElementCode::move_singly(bool loads, size_t array, const Register& offset, const Registers& elements,
                              const Guards& guards) {
  const Addressing::Array& about = addressing_.arrays[array];
  const Register first = address(array, offset);
  for (size_t k = 0; k < elements.size(); ++k) {
    const Register at = k == 0 ? first
                               : ptx_.make(64, bits_ == 64 ? "mad.lo.s64" : "mad.wide.s32",
                                           word(addressing_.step_word(array), bits_), k * about.bytes, first);
    const Register& guard = guard_of(guards, k);
    if (about.access == PackAccess::kCounted) {
      ptx_.put("mov.b64", elements[k], at);
    } else if (loads) {
      ptx_.put(text(under(guard), "ld.global.u", 8 * about.bytes), elements[k], text("[", at, "]"));
    } else {
      ptx_.put(text(under(guard), "st.global.u", 8 * about.bytes), text("[", at, "]"), elements[k]);
    }
  }
}

// In accesses of up to sixteen bytes. Elements of less than 32 bits share words.
void ElementCode::move_whole(bool loads, size_t array, const Register& offset, const Registers& elements,
                             const Guards& guards) {
  const int element_bits = 8 * addressing_.arrays[array].bytes;
  const int count = static_cast<int>(elements.size());
  const int in_word = std::clamp(32 / element_bits, 1, count);
  const int word_bits = in_word * element_bits;
  Registers words;
  for (int k = 0; k < count; k += in_word) {
    words.push_back(loads && in_word > 1 ? ptx_.make(32, "mov.b32", 0) : elements[k]);
    for (int part = 1; !loads && part < in_word; ++part)
      words.back() = ptx_.make(32, "bfi.b32", elements[k + part], words.back(), part * element_bits, element_bits);
  }
  const Register at = address(array, offset);
  const int in_access = std::min(static_cast<int>(words.size()), 128 / word_bits);
  for (int first = 0; first < std::ssize(words); first += in_access) {
    std::string list = words[first];
    for (int w = 1; w < in_access; ++w) list += text(", ", words[first + w]);
    if (in_access > 1) list = text("{", list, "}");
    const std::string place = text("[", at, "+", first * word_bits / 8, "]");
    ptx_.put(text(under(guards.all), loads ? "ld" : "st", ".global", in_access > 1 ? text(".v", in_access) : "", ".u",
                  word_bits),
             loads ? list : place, loads ? place : list);
  }
  for (int k = 0; loads && in_word > 1 && k < count; ++k)
    ptx_.put("bfe.u32", elements[k], words[k / in_word], k % in_word * element_bits, element_bits);
}

void ElementCode::load_array(size_t array, const Register& offset, Registers& elements, const Guards& guards) {
  const Addressing::Array& about = addressing_.arrays[array];
  const int bits = about.bytes == 8 || about.access == PackAccess::kCounted ? 64 : 32;
  const size_t count = elements.size();
  if (about.access == PackAccess::kRepeated) elements.resize(1);
  // A register that a guard may leave unset would seem to be live from the kernel's start.
  for (Register& element : elements)
    element = guards.all.empty() ? ptx_.fresh(bits) : ptx_.make(bits, text("mov.b", bits), 0);
  if (about.access == PackAccess::kWhole && count > 1) {
    move_whole(true, array, offset, elements, guards);
  } else {
    move_singly(true, array, offset, elements, guards);
  }
  elements.resize(count, Register(elements.front()));
}

std::vector<ElementCode::Registers> ElementCode::load(const Registers& offsets, int count, const Guards& guards) {
  std::vector<Registers> inputs(count);
  for (size_t array = 0; array < formula_.layout().reads.size(); ++array) {
    Registers elements(count);
    load_array(array, offsets[array], elements, guards);
    for (int k = 0; k < count; ++k) inputs[k].push_back(elements[k]);
  }
  return inputs;
}

std::vector<ElementCode::Registers> ElementCode::compute(const std::vector<Registers>& inputs, const Guards& guards) {
  const expr::Code& code = formula_.code();
  Registers scalars;
  for (const expr::Instruction& instruction : code.instructions) {
    if (instruction.opcode == expr::Opcode::kScalar)
      scalars.push_back(word(addressing_.scalar_word(scalars.size()), expr::width_of(instruction.type)));
  }
  std::vector<Registers> outputs;
  outputs.reserve(inputs.size());
  for (size_t k = 0; k < inputs.size(); ++k) {
    // A loop might never end for an element that does not exist.
    const bool skips = code.has_loops && !guard_of(guards, k).empty();
    const std::string next = ptx_.fresh_label();
    if (skips) ptx_.put(text("@!", guard_of(guards, k), " bra"), next);
    outputs.push_back(ptx_.put_code(code, inputs[k], scalars));
    if (skips) ptx_.mark(next);
  }
  return outputs;
}

void ElementCode::store(const Registers& offsets, const std::vector<Registers>& outputs, const Guards& guards) {
  for (size_t output = 0; output < outputs.front().size(); ++output) {
    const size_t array = formula_.layout().reads.size() + output;
    Registers elements;
    for (const Registers& of_element : outputs) elements.push_back(of_element[output]);
    store_array(array, offsets[array], elements, guards);
  }
}

void ElementCode::store_array(size_t array, const Register& offset, const Registers& elements, const Guards& guards) {
  if (addressing_.arrays[array].access == PackAccess::kWhole && elements.size() > 1) {
    move_whole(false, array, offset, elements, guards);
  } else {
    move_singly(false, array, offset, elements, guards);
  }
}

}  // namespace kl::cuda
