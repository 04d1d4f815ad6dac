#include "record/stack_taker.hpp"

#include <pthread.h>

#include <limits>

#include "base/process.hpp"
#include "base/stacks/process_memory.hpp"
#include "record/writer.hpp"

namespace kernlap::record {
namespace {

/// Memory that is known to be there: this thread's stack, and what its Python frames keep alive.
struct OwnMemory {
  template <class Value>
  [[gnu::no_sanitize_address, gnu::no_sanitize_thread]] static Value load(std::uint64_t address) {
    Value value;
    __builtin_memcpy(&value, reinterpret_cast<const void*>(address), sizeof value);
    return value;
  }
  static std::string_view view(std::uint64_t address, std::size_t bytes) {
    return {reinterpret_cast<const char*>(address), bytes};
  }
};

[[gnu::always_inline]] inline base::Registers own_registers() {
  base::Registers registers;
  // The frame pointer is read first, as the compiler may choose its register for another result.
#if defined(__x86_64__)
  asm volatile("mov %%rbp, %0\n\tmov %%rsp, %1\n\tlea 0(%%rip), %2"
               : "=r"(registers.frame_pointer), "=r"(registers.stack_pointer),
                 "=r"(registers.program_counter));
#elif defined(__aarch64__)
  asm volatile("mov %0, x29\n\tmov %1, sp\n\tadr %2, ."
               : "=r"(registers.frame_pointer), "=r"(registers.stack_pointer),
                 "=r"(registers.program_counter));
#endif
  return registers;
}

}  // namespace

StackTaker::StackTaker() : schedule(static_cast<std::uint64_t>(now()), base::monotonic_ns()) {
  if (pthread_attr_t attributes; pthread_getattr_np(pthread_self(), &attributes) == 0) {
    void* begin = nullptr;
    std::size_t bytes = 0;
    pthread_attr_getstack(&attributes, &begin, &bytes);
    pthread_attr_destroy(&attributes);
    stack_begin_ = reinterpret_cast<std::uint64_t>(begin);
    stack_end_ = stack_begin_ + bytes;
  }
}

void StackTaker::add_native_frames(base::Registers registers, std::uint64_t interpreter,
                                   auto load) {
  const LoadedModule* verified = nullptr;
  std::size_t count = 0;
  for (std::size_t steps = 0; steps < max_frames_of_a_language; ++steps) {
    const std::uint64_t address = registers.program_counter - 1;
    CachedRule& cached = rules_[(address ^ (address >> 9)) % rules_.size()];
    if (cached.address != address || cached.module == nullptr ||
        (cached.module != verified && !cached.module->is_still_at(address))) [[unlikely]] {
      const LoadedModule* module = module_at(address);
      if (module == nullptr) {
        frames_[count++] = {};
        break;
      }
      cached = {address, module,
                base::find_unwind_entry(module->image, address - module->bias).rule};
    }
    verified = cached.module;
    if (interpreter != 0 && verified->contains(interpreter)) {
      break;
    }
    const std::uint64_t offset = address - verified->bias;
    if (count != 0 || !verified->is_kernlap) {
      frames_[count++] = offset <= std::numeric_limits<std::uint32_t>::max()
                             ? StackFrame{verified->id, static_cast<std::uint32_t>(offset)}
                             : StackFrame{};
    }
    if (!base::step_to_caller(cached.rule, registers, load)) {
      break;
    }
  }
  frame_count_ = count;
}

void StackTaker::add_python_frames(const PythonInterpreter& python,
                                   std::span<const base::PythonPosition> positions) {
  OwnMemory memory;
  base::PythonFrames reader(*python.layout, python.code_type, memory);
  for (const base::PythonPosition& position : positions) {
    const std::uint64_t fingerprint = reader.fingerprint(position);
    CachedPythonFrame& cached = python_frames_[fingerprint % python_frames_.size()];
    if (cached.fingerprint != fingerprint) [[unlikely]] {
      const base::PythonPlace place = reader.place(position);
      const Id function =
          define(PythonFunction{define_label(place.function), define_label(place.file)});
      cached = {fingerprint, {function, place.line}};
    }
    frames_[frame_count_++] = cached.frame;
  }
}

[[gnu::noinline]] Id StackTaker::take() {
  // Python's frames stand for all that lies beyond the innermost frame of the interpreter.
  const PythonInterpreter* python = python_interpreter();
  std::span<const base::PythonPosition> positions;
  if (python != nullptr && python->is_initialized() != 0) {
    if (const auto thread = reinterpret_cast<std::uint64_t>(python->state_of_this_thread())) {
      OwnMemory memory;
      positions = base::PythonFrames(*python->layout, python->code_type, memory)
                      .positions(thread, python_positions_);
    }
  }
  const std::uint64_t interpreter =
      positions.empty() ? 0 : reinterpret_cast<std::uint64_t>(python->state_of_this_thread);

  const base::Registers registers = own_registers();
  const std::uint64_t lowest = registers.stack_pointer;
  if (stack_begin_ <= lowest && lowest < stack_end_) [[likely]] {
    const std::uint64_t last = stack_end_ - sizeof(std::uint64_t) - lowest;
    add_native_frames(registers, interpreter, [lowest, last](std::uint64_t address) {
      return address - lowest <= last ? OwnMemory::load<std::uint64_t>(address) : 0;
    });
  } else {
    // Nobody knows where the stack of a coroutine ends, so the kernel has to do the reading.
    base::ProcessMemory memory(base::process_id());
    add_native_frames(registers, interpreter,
                      [&](std::uint64_t address) { return memory.load<std::uint64_t>(address); });
  }
  if (!positions.empty()) {
    add_python_frames(*python, positions);
  }
  return frame_count_ != 0 ? runtime->define(DefinitionType::stack, frames_.data(),
                                             frame_count_ * sizeof(StackFrame))
                           : 0;
}

}  // namespace kernlap::record
