// NVTX's payloads, through the real NVTX. A range's or mark's name says how it was given.
#include <nvtx3/nvToolsExtPayload.h>

#include <array>
#include <cstdint>
#include <vector>

#include "opencl_device.hpp"

namespace {

constexpr std::uint64_t message = NVTX_PAYLOAD_ENTRY_FLAG_EVENT_MESSAGE;

nvtxDomainHandle_t domain = nullptr;

/// Offsets are left for the tool to work out, unless an entry gives one.
std::uint64_t schema_of(const std::vector<nvtxPayloadSchemaEntry_t>& entries,
                        nvtxPayloadSchemaAttr_t schema = {}) {
  schema.fieldMask |= NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_TYPE | NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_ENTRIES |
                      NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_NUM_ENTRIES;
  schema.type = NVTX_PAYLOAD_SCHEMA_TYPE_STATIC;
  schema.entries = entries.data();
  schema.numEntries = entries.size();
  return nvtxPayloadSchemaRegister(domain, &schema);
}

template <class Content>
void mark(std::uint64_t schema, const Content& content, std::size_t bytes = sizeof(Content)) {
  const nvtxPayloadData_t payload{schema, bytes, &content};
  nvtxMarkPayload(domain, &payload, 1);
}

nvtxEventAttributes_t event_named(const char* name) {
  return {.version = NVTX_VERSION,
          .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
          .messageType = NVTX_MESSAGE_TYPE_ASCII,
          .message = {.ascii = name}};
}

void mark_with_each_layout() {
  const struct {
    std::uint32_t colour = 1;
    const char* name = "pointer";
    std::int16_t number = -7;
  } padded;
  const std::uint64_t padded_schema = schema_of({{0, NVTX_PAYLOAD_ENTRY_TYPE_COLOR_ARGB},
                                                 {message, NVTX_PAYLOAD_ENTRY_TYPE_CSTRING},
                                                 {0, NVTX_PAYLOAD_ENTRY_TYPE_INT16}});
  mark(padded_schema, padded);
  mark(padded_schema, padded, sizeof(std::uint32_t));  // too short for its name and its number

  const struct [[gnu::packed]] {
    std::array<char, 5> name = {'f', 'i', 'x', 'e', 'd'};
    double number = 2.5;
  } packed;
  mark(schema_of({{message, NVTX_PAYLOAD_ENTRY_TYPE_CSTRING, "name", nullptr, 5},
                  {0, NVTX_PAYLOAD_ENTRY_TYPE_DOUBLE}},
                 {.fieldMask = NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_ALIGNMENT, .packAlign = 1}),
       packed);

  const nvtxPayloadEnumAttr_t enumeration{.fieldMask = NVTX_PAYLOAD_ENUM_ATTR_FIELD_SIZE,
                                          .sizeOfEnum = 4};
  const struct {
    std::uint32_t choice = 3;
    float number = 0.25;
    const char16_t* name = u"wide €😀";
  } with_enum;
  mark(schema_of({{0, nvtxPayloadEnumRegister(domain, &enumeration)},
                  {0, NVTX_PAYLOAD_ENTRY_TYPE_FLOAT},
                  {message, NVTX_PAYLOAD_ENTRY_TYPE_CSTRING_UTF16}}),
       with_enum);

  constexpr std::uint64_t own_id = NVTX_PAYLOAD_SCHEMA_ID_STATIC_START + 5;
  schema_of(
      {{0, NVTX_PAYLOAD_ENTRY_TYPE_UINT64, "second", nullptr, 0, 8}},
      {.fieldMask = NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_NAME | NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_SCHEMA_ID,
       .name = "schema",
       .schemaId = own_id});
  mark(own_id, std::array<std::uint64_t, 2>{1, 4096});

  mark(NVTX_PAYLOAD_ENTRY_TYPE_CSTRING, "bare", SIZE_MAX);

  const int number = 12;
  nvtxEventAttributes_t event = event_named("event");
  nvtxPayloadMark(domain, &event, NVTX_PAYLOAD_ENTRY_TYPE_INT, &number, sizeof number);
}

}  // namespace

int main() {
  const example::Device device;
  cl_command_queue queue = device.queue();
  cl_kernel kernel = device.kernel(example::spin_source, "spin");
  domain = nvtxDomainCreateA("lib");
  const std::uint64_t schema =
      schema_of({{message, NVTX_PAYLOAD_ENTRY_TYPE_NVTX_REGISTERED_STRING_HANDLE}});
  nvtxStringHandle_t name = nvtxDomainRegisterStringA(domain, "pushed");
  const nvtxPayloadData_t payload{schema, sizeof(nvtxStringHandle_t), static_cast<void*>(&name)};

  const nvtxEventAttributes_t outer = event_named("outer");
  nvtxDomainRangePushEx(domain, &outer);
  std::printf("%d ", nvtxRangePushPayload(domain, &payload, 1));
  example::launch(queue, kernel, 1);
  std::printf("%d ", nvtxDomainRangePop(domain));
  example::launch(queue, kernel, 1);
  std::printf("%d ", nvtxRangePopPayload(domain, &payload, 1));
  example::launch(queue, kernel, 1);

  name = nvtxDomainRegisterStringA(domain, "started");
  const nvtxRangeId_t range = nvtxRangeStartPayload(domain, &payload, 1);
  example::launch(queue, kernel, 1);
  nvtxRangeEndPayload(domain, range, &payload, 1);
  example::launch(queue, kernel, 1);
  std::printf("%d\n", nvtxDomainIsEnabled(domain));
  clFinish(queue);

  mark_with_each_layout();
}
