// Finds what an agent knows of a driver's handle, quickly enough for the path of a launch.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace kernlap::capture {

/// Maps a vendor's handles to small values. Any thread may look up without a lock, while one
/// stores. Nothing is removed: an address that is used again is overwritten when its new object is
/// created, so the table only grows with the addresses that the driver's allocator ever gave out.
template <class Value>
class HandleTable {
 public:
  /// Value{} where the handle is unknown.
  Value find(const void* handle) const {
    const Table* table = table_.load(std::memory_order_acquire);
    if (table == nullptr) {
      return {};
    }
    for (std::size_t index = first_index_of(handle);; ++index) {
      const Slot& slot = table->slots[index & table->mask];
      const void* found = slot.handle.load(std::memory_order_acquire);
      if (found == nullptr) [[unlikely]] {
        return {};
      }
      if (found == handle) [[likely]] {
        return slot.value.load(std::memory_order_acquire);
      }
    }
  }

  /// The caller keeps threads apart.
  void store(const void* handle, Value value) {
    Table* table = table_.load(std::memory_order_relaxed);
    if (table == nullptr || 2 * table->used >= table->slots.size()) {
      auto larger = std::make_unique<Table>(table == nullptr ? 64 : 2 * table->slots.size());
      for (std::size_t index = 0; table != nullptr && index < table->slots.size(); ++index) {
        larger->put(table->slots[index].handle, table->slots[index].value);
      }
      larger->smaller.reset(table);
      table_.store(table = larger.release(), std::memory_order_release);
    }
    table->put(handle, value);
  }

 private:
  static std::size_t first_index_of(const void* handle) {
    return reinterpret_cast<std::uintptr_t>(handle) * 0x9e3779b97f4a7c15 >> 32;
  }

  struct Slot {
    std::atomic<const void*> handle{};
    std::atomic<Value> value{};
  };
  struct Table {
    explicit Table(std::size_t size) : slots(size), mask(size - 1) {}

    Slot& slot_for(const void* handle) {
      for (std::size_t index = first_index_of(handle);; ++index) {
        Slot& slot = slots[index & mask];
        const void* found = slot.handle.load(std::memory_order_acquire);
        if (found == handle || found == nullptr) {
          return slot;
        }
      }
    }
    void put(const void* handle, Value value) {
      if (handle != nullptr) {
        Slot& slot = slot_for(handle);
        used += slot.handle == nullptr ? 1 : 0;
        slot.value = value;
        slot.handle = handle;
      }
    }

    std::vector<Slot> slots;
    std::size_t mask;
    std::size_t used = 0;
    std::unique_ptr<Table> smaller;  ///< a reader may still be in it
  };

  std::atomic<Table*> table_{};
};

}  // namespace kernlap::capture
