// Files and shared memory. Nothing here throws: after a failure, last_error() gives the cause.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace kernlap::base {

/// The cause of this thread's latest failure, in words.
std::string last_error();

/// Zeroed or file-backed memory, aligned to a page. A forked child does not inherit it.
class Mapping {
 public:
  Mapping() = default;
  Mapping(Mapping&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
  Mapping& operator=(Mapping&& other) noexcept {
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~Mapping();

  static Mapping anonymous(std::size_t bytes);

  explicit operator bool() const { return !bytes_.empty(); }
  [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }
  /// Leaves the memory mapped for good.
  std::span<std::byte> release() { return std::exchange(bytes_, {}); }
  /// Lets forked children inherit it after all.
  void share_with_children() const;

 private:
  friend class File;
  Mapping(void* address, std::size_t bytes);

  std::span<std::byte> bytes_;
};

/// An open file that programs started later do not inherit.
class File {
 public:
  enum class Mode {
    read,
    update,          ///< read and write what exists; never through a symbolic link
    create_private,  ///< read and write a new file that only its owner can open
    create,          ///< write a new file
    overwrite,       ///< write, and create if need be; the old content stays until truncate()
  };

  File() = default;
  File(const std::string& path, Mode mode);
  File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  File& operator=(File&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~File();

  explicit operator bool() const { return descriptor_ >= 0; }
  [[nodiscard]] std::uint64_t size() const;
  [[nodiscard]] std::string read_all() const;
  [[nodiscard]] bool write(std::string_view bytes) const;
  void truncate() const;
  /// Hands the file over to a buffered stream for writing. Null if that fails.
  std::FILE* into_stream();

  // Only Linux has rings in files; elsewhere these two may fail.

  /// Takes the space now, so that touching it later cannot raise SIGBUS on a full file system.
  [[nodiscard]] bool reserve(std::uint64_t offset, std::size_t bytes) const;
  enum class Paging {
    on_use,   ///< takes no memory for what is never touched
    at_once,  ///< so that no later use faults
  };
  /// `offset` is a multiple of page_bytes().
  [[nodiscard]] Mapping map(std::uint64_t offset, std::size_t bytes,
                            Paging paging = Paging::on_use) const;

  /// The lock lasts until the file is closed and unmapped, so at most until the process image
  /// ends, however it ends. False if another holds it.
  [[nodiscard]] bool try_lock() const;
  [[nodiscard]] bool is_locked_elsewhere() const;

 private:
  friend class LoopbackServer;

  int descriptor_ = -1;
};

std::size_t page_bytes();

/// The first line of a file, without its end; empty if it cannot be read.
std::string read_line(const std::string& path);
bool exists(const std::string& path);
/// Replaces what is at `to`.
bool rename_file(const std::string& from, const std::string& to);
void remove_file(const std::string& path);
/// If a signal ends the process from now on, the file is removed first. It replaces any file named
/// before. Only for kernlap's own program: it installs signal handlers.
void remove_on_signal(const std::string& path);

}  // namespace kernlap::base
