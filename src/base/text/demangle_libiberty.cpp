// Demangling with libiberty. It is the code behind libstdc++'s __cxa_demangle, and writes the same
// names. But that function refuses a symbol of over 1,024 characters, which cuDNN and CUTLASS have.
//
// The refusal protects the stack, so this file does that instead. It also bounds the work: a symbol
// can refer to its own earlier parts, so that a short one stands for an exponentially long name.
#include <pthread.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <stdexcept>
#include <unordered_map>

// Without this, libiberty declares basename in a way that clashes with the C library.
#define HAVE_DECL_BASENAME 1
#include <demangle.h>

#include "base/text/names.hpp"
#include "base/text/type_names.hpp"

namespace kernlap::base {
namespace {

/// No trace holds a longer name.
constexpr std::size_t max_name_bytes = std::size_t{1} << 20;

constexpr int demangler_options = DMGL_PARAMS | DMGL_TYPES | DMGL_NO_RECURSE_LIMIT;

/// Measures a parsed symbol, whose parts may be shared, without expanding it.
class SymbolSize {
 public:
  /// The parser has taken all parts from one array, which has two for each character.
  SymbolSize(const void* parts, std::size_t symbol_length)
      : first_(static_cast<const demangle_component*>(parts)), end_(first_ + (2 * symbol_length)) {}

  /// How many parts it has when each shared one is written out. Counting stops at the limit.
  std::size_t expanded_parts(const demangle_component* part) {
    if (std::less()(part, first_) || !std::less()(part, end_)) {
      return 0;
    }
    if (const auto [known, is_new] = counts_.try_emplace(part, 1); !is_new) {
      return known->second;
    }
    std::size_t count = 1;
    switch (part->type) {
      case DEMANGLE_COMPONENT_LAMBDA:
      case DEMANGLE_COMPONENT_DEFAULT_ARG:
        count += expanded_parts(part->u.s_unary_num.sub);
        break;
      case DEMANGLE_COMPONENT_CTOR:
      case DEMANGLE_COMPONENT_DTOR:
      case DEMANGLE_COMPONENT_NAME:
      case DEMANGLE_COMPONENT_SUB_STD:
      case DEMANGLE_COMPONENT_OPERATOR:
      case DEMANGLE_COMPONENT_EXTENDED_OPERATOR:
      case DEMANGLE_COMPONENT_BUILTIN_TYPE:
      case DEMANGLE_COMPONENT_FIXED_TYPE:
      case DEMANGLE_COMPONENT_CHARACTER:
      case DEMANGLE_COMPONENT_NUMBER:
      case DEMANGLE_COMPONENT_TEMPLATE_PARAM:
      case DEMANGLE_COMPONENT_FUNCTION_PARAM:
      case DEMANGLE_COMPONENT_UNNAMED_TYPE:
        break;
      default:
        note_scope(*part);
        count += expanded_parts(part->u.s_binary.left) + expanded_parts(part->u.s_binary.right);
    }
    return counts_[part] = std::min(count, max_name_bytes);
  }

  /// The printer reserves up to 64 bytes of stack for each such pair.
  [[nodiscard]] std::size_t pairs_of_template_and_reference() const {
    return templates_ * references_;
  }

 private:
  void note_scope(const demangle_component& part) {
    if (part.type == DEMANGLE_COMPONENT_TEMPLATE) {
      ++templates_;
    } else if ((part.type == DEMANGLE_COMPONENT_REFERENCE ||
                part.type == DEMANGLE_COMPONENT_RVALUE_REFERENCE) &&
               part.u.s_binary.left->type == DEMANGLE_COMPONENT_TEMPLATE_PARAM) {
      ++references_;
    }
  }

  const demangle_component* first_;
  const demangle_component* end_;
  std::unordered_map<const demangle_component*, std::size_t> counts_;
  std::size_t templates_ = 0;
  std::size_t references_ = 0;
};

constexpr std::size_t max_template_reference_pairs = std::size_t{1} << 18;

/// The printer also walks parts that it does not print, so a limit on its output is not enough.
bool is_too_large_to_print(const std::string& symbol) {
  void* parts = nullptr;
  const demangle_component* root =
      cplus_demangle_v3_components(symbol.c_str(), demangler_options, &parts);
  if (root == nullptr) {
    return false;
  }
  const std::unique_ptr<void, void (*)(void*)> owner(parts, std::free);
  SymbolSize size(parts, symbol.size());
  return size.expanded_parts(root) >= max_name_bytes ||
         size.pairs_of_template_and_reference() > max_template_reference_pairs;
}

std::string demangle_on_this_stack(const std::string& symbol) {
  // This form of the demangler holds nothing on the heap, so an exception can end it.
  const auto append = [](const char* text, std::size_t length, void* output) {
    if (static_cast<std::string*>(output)->append(text, length).size() > max_name_bytes) {
      throw std::length_error("the name is too long");
    }
  };
  try {
    std::string name;
    const bool succeeded =
        !is_too_large_to_print(symbol) &&
        cplus_demangle_v3_callback(symbol.c_str(), demangler_options, append, &name) != 0;
    return succeeded ? name : symbol;
  } catch (const std::length_error&) {
    return symbol;
  }
}

/// The parser may recurse once for each character. Only the pages that it touches cost memory.
std::string demangle_on_a_large_stack(const std::string& symbol) {
  constexpr std::size_t stack_bytes_per_character = 1024;
  constexpr std::size_t printer_stack_bytes = (4 << 20) + (64 * max_template_reference_pairs);
  std::string name = symbol;
  const auto run = [](void* text) -> void* {
    *static_cast<std::string*>(text) = demangle_on_this_stack(*static_cast<std::string*>(text));
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes,
                            printer_stack_bytes + (symbol.size() * stack_bytes_per_character));
  if (pthread_t thread{}; pthread_create(&thread, &attributes, run, &name) == 0) {
    pthread_join(thread, nullptr);
  }
  pthread_attr_destroy(&attributes);
  return name;
}

}  // namespace

std::string demangle(const std::string& symbol) {
  constexpr std::size_t longest_for_any_stack = 1024;
  if (!symbol.starts_with("_Z") || symbol.size() > max_name_bytes) {
    return symbol;
  }
  return without_type_name_words(symbol.size() <= longest_for_any_stack
                                     ? demangle_on_this_stack(symbol)
                                     : demangle_on_a_large_stack(symbol));
}

}  // namespace kernlap::base
