// Turns NVTX's annotations into zones, ranges, instants and thread names.
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <bit>
#include <exception>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "backends/nvtx/agent/payloads.hpp"
#include "backends/nvtx/agent/texts.hpp"
#include "capture/shield.hpp"
#include "record/writer.hpp"

namespace kernlap::nvtx_agent {
namespace {

// An annotation is described by a text, by an Event, or by Payloads.
using Event = nvtxEventAttributes_t;
using Payloads = std::span<const abi::Payload>;

Payloads payloads_of(const abi::Payload* first, std::size_t count) {
  return {first, first != nullptr ? count : 0};
}

Payloads payloads_of(const Event* event) {
  if (event == nullptr || event->payloadType != abi::extended_payload) {
    return {};
  }
  return payloads_of(std::bit_cast<const abi::Payload*>(event->payload.ullValue),
                     std::max(event->reserved0, 0));
}

record::Id name_in(nvtxDomainHandle_t domain, std::string_view text) {
  text = text.empty() ? "(unnamed)" : text;
  if (domain == nullptr) {
    return record::define_label(text);
  }
  return record::define_label(std::string(text_of_handle(domain)).append(": ").append(text));
}

record::Id name_of(nvtxDomainHandle_t domain, const auto* text) {
  return name_in(domain, text_of(text));
}

record::Id name_of(nvtxDomainHandle_t domain, Payloads payloads) {
  return name_in(domain, message_in(domain, payloads));
}

record::Id name_of(nvtxDomainHandle_t domain, const Event* event) {
  switch (event != nullptr ? event->messageType : NVTX_MESSAGE_UNKNOWN) {
    case NVTX_MESSAGE_TYPE_ASCII:
      return name_of(domain, event->message.ascii);
    case NVTX_MESSAGE_TYPE_UNICODE:
      return name_of(domain, event->message.unicode);
    case NVTX_MESSAGE_TYPE_REGISTERED:
      return name_in(domain, text_of_handle(event->message.registered));
    default:
      return name_of(domain, payloads_of(event));
  }
}

std::optional<double> value_of(nvtxDomainHandle_t /*domain*/, const auto* /*text*/) {
  return std::nullopt;
}

std::optional<double> value_of(nvtxDomainHandle_t domain, Payloads payloads) {
  return number_in(domain, payloads);
}

std::optional<double> value_of(nvtxDomainHandle_t domain, const Event* event) {
  switch (event != nullptr ? event->payloadType : NVTX_PAYLOAD_UNKNOWN) {
    case NVTX_PAYLOAD_TYPE_UNSIGNED_INT64:
      return static_cast<double>(event->payload.ullValue);
    case NVTX_PAYLOAD_TYPE_INT64:
      return static_cast<double>(event->payload.llValue);
    case NVTX_PAYLOAD_TYPE_DOUBLE:
      return event->payload.dValue;
    case NVTX_PAYLOAD_TYPE_UNSIGNED_INT32:
      return event->payload.uiValue;
    case NVTX_PAYLOAD_TYPE_INT32:
      return event->payload.iValue;
    case NVTX_PAYLOAD_TYPE_FLOAT:
      return event->payload.fValue;
    default:
      return value_of(domain, payloads_of(event));
  }
}

/// A range that this thread has pushed. Each domain has a stack of its own; they share one list.
struct Pushed {
  nvtxDomainHandle_t domain;
  std::uint32_t token;
};
KERNLAP_FAST_THREAD_LOCAL std::vector<Pushed>* thread_stack = nullptr;

std::vector<Pushed>& stack() {
  if (thread_stack == nullptr) {
    thread_stack = new std::vector<Pushed>;
    base::call_at_thread_end([] { delete std::exchange(thread_stack, nullptr); });
  }
  return *thread_stack;
}

int level_in(nvtxDomainHandle_t domain) {
  return static_cast<int>(std::ranges::count(stack(), domain, &Pushed::domain));
}

template <class Description>
int push(nvtxDomainHandle_t domain, Description description) {
  const int level = level_in(domain);
  Pushed& pushed = stack().emplace_back(domain, record::no_zone);
  pushed.token = record::begin_zone(name_of(domain, description), record::ZoneStyle::pushed);
  return level;
}

int pop(nvtxDomainHandle_t domain) {
  std::vector<Pushed>& open = stack();
  const auto found = std::find_if(open.rbegin(), open.rend(),
                                  [&](const Pushed& it) { return it.domain == domain; });
  if (found == open.rend()) {
    record::end_zone(record::no_zone);  // which ends nothing, and gives a warning
    return -1;
  }
  if (found->token != record::no_zone) {
    record::end_zone(found->token);
  }
  open.erase(std::next(found).base());
  return level_in(domain);
}

template <class Description>
nvtxRangeId_t start_range(nvtxDomainHandle_t domain, Description description) {
  return record::begin_range(name_of(domain, description));
}

void end_range(nvtxDomainHandle_t /*domain*/, nvtxRangeId_t range) {
  record::end_range(range);
}

template <class Description>
void mark(nvtxDomainHandle_t domain, Description description) {
  const record::Id name = name_of(domain, description);
  if (const std::optional<double> value = value_of(domain, description)) {
    record::write_instant(name, *value);
  } else {
    record::write_instant(name);
  }
}

/// `Function` as the payload extension calls it.
template <auto Function>
auto with_payloads(nvtxDomainHandle_t domain, const abi::Payload* first, std::size_t count) {
  return Function(domain, payloads_of(first, count));
}

// A range has its name before it ends, so the payloads of an end are not read.

int pop_with_payloads(nvtxDomainHandle_t domain, const abi::Payload* /*first*/,
                      std::size_t /*count*/) {
  return pop(domain);
}

void end_with_payloads(nvtxDomainHandle_t domain, nvtxRangeId_t range,
                       const abi::Payload* /*first*/, std::size_t /*count*/) {
  end_range(domain, range);
}

void warn_of_unrecorded_annotations() noexcept {
  record::warn(
      "nvtx_unsupported",
      "The program uses NVTX's counters or deferred events, which kernlap does not record. "
      "Its ranges and marks are whole. To keep a number, give it to a mark.");
}

template <class... Arguments>
void submit_deferred(Arguments... /*arguments*/) noexcept {
  warn_of_unrecorded_annotations();
}

template <class Character>
void name_os_thread(std::uint32_t tid, const Character* name) {
  record::name_other_thread(tid, record::define_label(text_of(name)));
}

template <class Character>
const std::string* register_text(nvtxDomainHandle_t /*domain*/, const Character* text) {
  return keep(std::string(text_of(text)));
}

/// `Function` as NVTX calls it: no exception may leave, and the default domain is not passed.
template <auto Function>
struct Entry;
template <class Result, class First, class... Rest, Result (*Function)(First, Rest...)>
struct Entry<Function> {
  static Result whole(First first, Rest... rest) noexcept {
    return capture::without_throwing([&] { return Function(first, rest...); });
  }
  static Result without_domain(Rest... rest) noexcept { return whole(nullptr, rest...); }
};

/// Fills the tables of one library. Each that uses NVTX has its own.
void fill_tables(const NvtxExportTableCallbacks& callbacks) {
  NvtxFunctionTable table = nullptr;
  unsigned size = 0;
  const auto set = [&](unsigned id, auto* function) {
    if (id < size && table[id] != nullptr) {
      *table[id] = reinterpret_cast<NvtxFunctionPointer>(function);
    }
  };
  callbacks.GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &size);
  set(NVTX_CBID_CORE_MarkEx, Entry<mark<const Event*>>::without_domain);
  set(NVTX_CBID_CORE_MarkA, Entry<mark<const char*>>::without_domain);
  set(NVTX_CBID_CORE_MarkW, Entry<mark<const wchar_t*>>::without_domain);
  set(NVTX_CBID_CORE_RangeStartEx, Entry<start_range<const Event*>>::without_domain);
  set(NVTX_CBID_CORE_RangeStartA, Entry<start_range<const char*>>::without_domain);
  set(NVTX_CBID_CORE_RangeStartW, Entry<start_range<const wchar_t*>>::without_domain);
  set(NVTX_CBID_CORE_RangeEnd, Entry<end_range>::without_domain);
  set(NVTX_CBID_CORE_RangePushEx, Entry<push<const Event*>>::without_domain);
  set(NVTX_CBID_CORE_RangePushA, Entry<push<const char*>>::without_domain);
  set(NVTX_CBID_CORE_RangePushW, Entry<push<const wchar_t*>>::without_domain);
  set(NVTX_CBID_CORE_RangePop, Entry<pop>::without_domain);
  set(NVTX_CBID_CORE_NameOsThreadA, Entry<name_os_thread<char>>::whole);
  set(NVTX_CBID_CORE_NameOsThreadW, Entry<name_os_thread<wchar_t>>::whole);
  size = 0;
  callbacks.GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &table, &size);
  set(NVTX_CBID_CORE2_DomainMarkEx, Entry<mark<const Event*>>::whole);
  set(NVTX_CBID_CORE2_DomainRangeStartEx, Entry<start_range<const Event*>>::whole);
  set(NVTX_CBID_CORE2_DomainRangeEnd, Entry<end_range>::whole);
  set(NVTX_CBID_CORE2_DomainRangePushEx, Entry<push<const Event*>>::whole);
  set(NVTX_CBID_CORE2_DomainRangePop, Entry<pop>::whole);
  set(NVTX_CBID_CORE2_DomainRegisterStringA, Entry<register_text<char>>::whole);
  set(NVTX_CBID_CORE2_DomainRegisterStringW, Entry<register_text<wchar_t>>::whole);
  set(NVTX_CBID_CORE2_DomainCreateA, Entry<register_text<char>>::without_domain);
  set(NVTX_CBID_CORE2_DomainCreateW, Entry<register_text<wchar_t>>::without_domain);
}

/// Likewise, for the extension whose functions take payloads in place of an Event.
void fill_payload_table(const abi::Segment& table) {
  using abi::Slot;
  const auto set = [&](Slot slot, auto* function) {
    if (const auto index = static_cast<std::size_t>(slot); index < table.slot_count) {
      table.slots[index] = reinterpret_cast<std::intptr_t>(function);
    }
  };
  set(Slot::register_schema, Entry<register_schema>::whole);
  set(Slot::register_enum, Entry<register_enum>::whole);
  set(Slot::mark, Entry<with_payloads<mark<Payloads>>>::whole);
  set(Slot::push, Entry<with_payloads<push<Payloads>>>::whole);
  set(Slot::pop, Entry<pop_with_payloads>::whole);
  set(Slot::start, Entry<with_payloads<start_range<Payloads>>>::whole);
  set(Slot::end, Entry<end_with_payloads>::whole);
  set(Slot::submit_event, submit_deferred<nvtxDomainHandle_t, const abi::Payload*, std::size_t>);
  set(Slot::submit_events, submit_deferred<nvtxDomainHandle_t, const void*>);
}

/// NVTX turns the functions that this leaves alone into ones that do nothing.
void attach_to_extension(const abi::Module& module) {
  const bool is_known_version = module.compatibility >> 8 == 1 && module.segment_count != 0;
  if (module.id == abi::Module::payloads && is_known_version) {
    fill_payload_table(module.segments[0]);
  } else if (module.id == abi::Module::payloads) {
    record::warn("nvtx_unsupported",
                 "The program's NVTX has payloads of a version that kernlap does not know. Ranges "
                 "with payloads are missing, and those around them may end early. Update kernlap.");
  } else if (module.id == abi::Module::counters) {
    warn_of_unrecorded_annotations();
  }
}

}  // namespace
}  // namespace kernlap::nvtx_agent

/// On 0, NVTX turns all its functions into ones that do nothing.
extern "C" [[gnu::visibility("default")]] int InitializeInjectionNvtx2(
    NvtxGetExportTableFunc_t get_table) {
  const auto* callbacks =
      static_cast<const NvtxExportTableCallbacks*>(get_table(NVTX_ETID_CALLBACKS));
  if (callbacks == nullptr || !kernlap::record::connect() || !kernlap::record::is_recording()) {
    return 0;
  }
  kernlap::nvtx_agent::fill_tables(*callbacks);
  return 1;
}

/// NVTX calls this when a library first uses one of its extensions.
extern "C" [[gnu::visibility("default")]] int InitializeInjectionNvtxExtension(
    const kernlap::nvtx_agent::abi::Module* module) {
  if (module == nullptr || !kernlap::record::connect() || !kernlap::record::is_recording()) {
    return 0;
  }
  kernlap::nvtx_agent::attach_to_extension(*module);
  return 1;
}
