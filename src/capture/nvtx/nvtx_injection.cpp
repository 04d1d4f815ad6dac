// Turns NVTX's annotations into zones, ranges, instants and thread names.
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <exception>
#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "platform/process.hpp"
#include "record/writer.hpp"

namespace kernlap::nvtx_agent {
namespace {

/// The handle of a domain or a registered string is the address of its text, kept for good.
const std::string* keep(std::string text) {
  static auto& mutex = *[] {
    static std::mutex& made = *new std::mutex;
    platform::on_fork([] { made.lock(); }, [] { made.unlock(); }, [] { made.unlock(); });
    return &made;
  }();
  static auto& texts = *new std::set<std::string>;
  const std::lock_guard lock(mutex);
  return &*texts.insert(std::move(text)).first;
}

std::string_view text_of(const char* text) {
  return text != nullptr ? text : "";
}

/// As UTF-8, whatever the locale.
std::string text_of(const wchar_t* text) {
  std::string bytes;
  for (; text != nullptr && *text != 0; ++text) {
    const auto code = static_cast<std::uint32_t>(*text) & 0x1fffff;
    int following = code < 0x80 ? 0 : (code < 0x800 ? 1 : (code < 0x10000 ? 2 : 3));
    bytes +=
        static_cast<char>(following == 0 ? code : (0xff80U >> following) | code >> (6 * following));
    while (following-- > 0) {
      bytes += static_cast<char>(0x80 | (code >> (6 * following) & 0x3f));
    }
  }
  return bytes;
}

record::Id name_in(nvtxDomainHandle_t domain, std::string_view text) {
  text = text.empty() ? "(unnamed)" : text;
  return record::define_name(
      domain != nullptr ? (*reinterpret_cast<const std::string*>(domain) + ": ").append(text)
                        : text);
}

record::Id name_of(nvtxDomainHandle_t domain, const auto* text) {
  return name_in(domain, text_of(text));
}

record::Id name_of(nvtxDomainHandle_t domain, const nvtxEventAttributes_t* event) {
  const std::int32_t type = event != nullptr ? event->messageType : NVTX_MESSAGE_UNKNOWN;
  if (type == NVTX_MESSAGE_TYPE_ASCII || type == NVTX_MESSAGE_TYPE_UNICODE) {
    return type == NVTX_MESSAGE_TYPE_ASCII ? name_of(domain, event->message.ascii)
                                           : name_of(domain, event->message.unicode);
  }
  const bool is_registered =
      type == NVTX_MESSAGE_TYPE_REGISTERED && event->message.registered != nullptr;
  return name_in(domain, is_registered ? std::string_view(*reinterpret_cast<const std::string*>(
                                             event->message.registered))
                                       : "");
}

struct Pushed {
  nvtxDomainHandle_t domain;
  record::Id name;
  std::uint32_t depth;
};
KERNLAP_FAST_THREAD_LOCAL std::vector<Pushed>* thread_stack = nullptr;

std::vector<Pushed>& stack() {
  if (thread_stack == nullptr) {
    thread_stack = new std::vector<Pushed>;
    platform::call_at_thread_end([] { delete std::exchange(thread_stack, nullptr); });
  }
  return *thread_stack;
}

int level_in(nvtxDomainHandle_t domain) {
  return static_cast<int>(std::ranges::count(stack(), domain, &Pushed::domain));
}

template <class Message>
int push(nvtxDomainHandle_t domain, const Message* message) {
  const int level = level_in(domain);
  Pushed& pushed = stack().emplace_back(domain, name_of(domain, message), 0);
  pushed.depth = record::begin_zone(pushed.name);
  return level;
}

int pop(nvtxDomainHandle_t domain) {
  std::vector<Pushed>& open = stack();
  const auto found = std::find_if(open.rbegin(), open.rend(),
                                  [&](const Pushed& it) { return it.domain == domain; });
  if (found == open.rend()) {
    record::end_zone(record::this_writer().depth);  // which ends nothing, and gives a warning
    return -1;
  }
  record::end_zone(found->depth);
  // Each domain has a stack of its own, but zones nest: those of other domains go on as new ones.
  for (auto inner = open.erase(std::next(found).base()); inner != open.end(); ++inner) {
    inner->depth = record::begin_zone(inner->name);
  }
  return level_in(domain);
}

template <class Message>
nvtxRangeId_t start_range(nvtxDomainHandle_t domain, const Message* message) {
  return record::begin_range(name_of(domain, message));
}

void end_range(nvtxDomainHandle_t /*domain*/, nvtxRangeId_t range) {
  record::end_range(range);
}

template <class Message>
void mark(nvtxDomainHandle_t domain, const Message* message) {
  record::write_instant(name_of(domain, message));
}

template <class Character>
void name_os_thread(std::uint32_t tid, const Character* name) {
  record::write(record::Mark{record::header(record::Type::thread_name, sizeof(record::Mark),
                                            record::define_name(text_of(name))),
                             tid});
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
    try {
      return Function(first, rest...);
    } catch (const std::exception&) {
      return Result();
    }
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
  using Event = nvtxEventAttributes_t;
  callbacks.GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &size);
  set(NVTX_CBID_CORE_MarkEx, Entry<mark<Event>>::without_domain);
  set(NVTX_CBID_CORE_MarkA, Entry<mark<char>>::without_domain);
  set(NVTX_CBID_CORE_MarkW, Entry<mark<wchar_t>>::without_domain);
  set(NVTX_CBID_CORE_RangeStartEx, Entry<start_range<Event>>::without_domain);
  set(NVTX_CBID_CORE_RangeStartA, Entry<start_range<char>>::without_domain);
  set(NVTX_CBID_CORE_RangeStartW, Entry<start_range<wchar_t>>::without_domain);
  set(NVTX_CBID_CORE_RangeEnd, Entry<end_range>::without_domain);
  set(NVTX_CBID_CORE_RangePushEx, Entry<push<Event>>::without_domain);
  set(NVTX_CBID_CORE_RangePushA, Entry<push<char>>::without_domain);
  set(NVTX_CBID_CORE_RangePushW, Entry<push<wchar_t>>::without_domain);
  set(NVTX_CBID_CORE_RangePop, Entry<pop>::without_domain);
  set(NVTX_CBID_CORE_NameOsThreadA, Entry<name_os_thread<char>>::whole);
  set(NVTX_CBID_CORE_NameOsThreadW, Entry<name_os_thread<wchar_t>>::whole);
  size = 0;
  callbacks.GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &table, &size);
  set(NVTX_CBID_CORE2_DomainMarkEx, Entry<mark<Event>>::whole);
  set(NVTX_CBID_CORE2_DomainRangeStartEx, Entry<start_range<Event>>::whole);
  set(NVTX_CBID_CORE2_DomainRangeEnd, Entry<end_range>::whole);
  set(NVTX_CBID_CORE2_DomainRangePushEx, Entry<push<Event>>::whole);
  set(NVTX_CBID_CORE2_DomainRangePop, Entry<pop>::whole);
  set(NVTX_CBID_CORE2_DomainRegisterStringA, Entry<register_text<char>>::whole);
  set(NVTX_CBID_CORE2_DomainRegisterStringW, Entry<register_text<wchar_t>>::whole);
  set(NVTX_CBID_CORE2_DomainCreateA, Entry<register_text<char>>::without_domain);
  set(NVTX_CBID_CORE2_DomainCreateW, Entry<register_text<wchar_t>>::without_domain);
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
