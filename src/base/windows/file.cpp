#include "base/file.hpp"

#include <fcntl.h>
#include <io.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "base/windows/system.hpp"

namespace kernlap::base {

namespace {

HANDLE handle_of(int descriptor) {
  return descriptor >= 0 ? reinterpret_cast<HANDLE>(_get_osfhandle(descriptor))
                         : INVALID_HANDLE_VALUE;
}

/// Whether a call of the system's worked. If not, its cause goes to errno, where callers look.
bool worked(BOOL result) {
  if (result == 0) {
    const std::error_condition cause =
        std::system_category().default_error_condition(static_cast<int>(GetLastError()));
    errno = cause.category() == std::generic_category() ? cause.value() : EIO;
  }
  return result != 0;
}

int open_file(const std::string& path, File::Mode mode) {
  using enum File::Mode;
  const DWORD access =
      (mode == create || mode == overwrite ? 0 : GENERIC_READ) | (mode == read ? 0 : GENERIC_WRITE);
  const DWORD creation = mode == create || mode == create_private
                             ? CREATE_NEW
                             : (mode == overwrite ? OPEN_ALWAYS : OPEN_EXISTING);
  HANDLE handle = CreateFileW(widen(path).c_str(), access,
                              FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                              creation, FILE_ATTRIBUTE_NORMAL, nullptr);
  return worked(handle != INVALID_HANDLE_VALUE)
             ? _open_osfhandle(reinterpret_cast<std::intptr_t>(handle), _O_BINARY)
             : -1;
}

/// A lock keeps readers from the bytes that it covers, so it covers one that no file reaches.
OVERLAPPED far_byte() {
  OVERLAPPED place{};
  place.OffsetHigh = 1U << 30;
  return place;
}

/// False only if another holds the lock.
bool lock_far_byte(int descriptor, DWORD sort) {
  OVERLAPPED place = far_byte();
  return LockFileEx(handle_of(descriptor), sort | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, &place) !=
             0 ||
         GetLastError() != ERROR_LOCK_VIOLATION;
}

}  // namespace

std::string last_error() {
  return std::strerror(errno);
}

Mapping::Mapping(void* address, std::size_t bytes) {
  if (worked(address != nullptr)) {
    bytes_ = {static_cast<std::byte*>(address), bytes};
  }
}

Mapping::~Mapping() {
  if (!bytes_.empty()) {
    VirtualFree(bytes_.data(), 0, MEM_RELEASE);
  }
}

void Mapping::share_with_children() const {}

Mapping Mapping::anonymous(std::size_t bytes) {
  return {VirtualAlloc(nullptr, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE), bytes};
}

File::File(const std::string& path, Mode mode) : descriptor_(open_file(path, mode)) {}

File::~File() {
  if (descriptor_ >= 0) {
    const int cause = errno;
    _close(descriptor_);
    errno = cause;
  }
}

std::FILE* File::into_stream() {
  std::FILE* stream = descriptor_ >= 0 ? _fdopen(descriptor_, "wb") : nullptr;
  descriptor_ = stream != nullptr ? -1 : descriptor_;
  return stream;
}

std::uint64_t File::size() const {
  LARGE_INTEGER size{};
  return worked(GetFileSizeEx(handle_of(descriptor_), &size)) ? size.QuadPart : 0;
}

std::string File::read_all() const {
  std::string text;
  std::array<char, 4096> buffer{};
  for (DWORD count = 0; ReadFile(handle_of(descriptor_), buffer.data(), DWORD{buffer.size()},
                                 &count, nullptr) != 0 &&
                        count > 0;) {
    text.append(buffer.data(), count);
  }
  return text;
}

bool File::write(std::string_view bytes) const {
  for (DWORD count = 0; !bytes.empty(); bytes.remove_prefix(count)) {
    const auto wanted = static_cast<DWORD>(std::min<std::size_t>(bytes.size(), 1 << 30));
    if (!worked(WriteFile(handle_of(descriptor_), bytes.data(), wanted, &count, nullptr))) {
      return false;
    }
  }
  return true;
}

void File::truncate() const {
  FILE_END_OF_FILE_INFO end{};
  SetFileInformationByHandle(handle_of(descriptor_), FileEndOfFileInfo, &end, sizeof end);
}

bool File::reserve(std::uint64_t /*offset*/, std::size_t /*bytes*/) const {
  errno = ENOSYS;
  return false;
}

Mapping File::map(std::uint64_t /*offset*/, std::size_t /*bytes*/, Paging /*paging*/) const {
  errno = ENOSYS;
  return {};
}

bool File::try_lock() const {
  return lock_far_byte(descriptor_, LOCKFILE_EXCLUSIVE_LOCK);
}

bool File::is_locked_elsewhere() const {
  if (!lock_far_byte(descriptor_, 0)) {
    return true;
  }
  OVERLAPPED place = far_byte();
  UnlockFileEx(handle_of(descriptor_), 0, 1, 0, &place);
  return false;
}

std::size_t page_bytes() {
  SYSTEM_INFO system{};
  GetSystemInfo(&system);
  return system.dwPageSize;
}

bool exists(const std::string& path) {
  return GetFileAttributesW(widen(path).c_str()) != INVALID_FILE_ATTRIBUTES;
}

bool rename_file(const std::string& from, const std::string& to) {
  return worked(MoveFileExW(widen(from).c_str(), widen(to).c_str(), MOVEFILE_REPLACE_EXISTING));
}

void remove_file(const std::string& path) {
  DeleteFileW(widen(path).c_str());
}

void remove_on_signal(const std::string& path) {
  static std::array<wchar_t, max_text_units> doomed;
  doomed = {};
  widen(path).copy(doomed.data(), doomed.size() - 1);
  [[maybe_unused]] static const BOOL is_installed = SetConsoleCtrlHandler(
      [](DWORD /*event*/) -> BOOL {
        DeleteFileW(doomed.data());
        return FALSE;  // on to the handler that ends the process
      },
      TRUE);
}

}  // namespace kernlap::base
