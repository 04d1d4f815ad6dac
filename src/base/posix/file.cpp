#include "base/file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdio>
#include <cstring>

namespace kernlap::base {
namespace {

#if defined(__linux__)
constexpr int map_at_once = MAP_POPULATE;
#else
constexpr int map_at_once = 0;
#endif

int flags_of(File::Mode mode) {
  switch (mode) {
    case File::Mode::read:
      return O_RDONLY;
    case File::Mode::update:
      return O_RDWR | O_NOFOLLOW;
    case File::Mode::create_private:
      return O_RDWR | O_CREAT | O_EXCL;
    case File::Mode::create:
      return O_WRONLY | O_CREAT | O_EXCL;
    case File::Mode::overwrite:
      break;
  }
  return O_WRONLY | O_CREAT;
}

}  // namespace

std::string last_error() {
  return std::strerror(errno);
}

Mapping::Mapping(void* address, std::size_t bytes) {
  if (address != MAP_FAILED) {
#if defined(__linux__)
    madvise(address, bytes, MADV_DONTFORK);
#endif
    bytes_ = {static_cast<std::byte*>(address), bytes};
  }
}

Mapping::~Mapping() {
  if (!bytes_.empty()) {
    munmap(bytes_.data(), bytes_.size());
  }
}

void Mapping::share_with_children() const {
#if defined(__linux__)
  madvise(bytes_.data(), bytes_.size(), MADV_DOFORK);
#endif
}

Mapping Mapping::anonymous(std::size_t bytes) {
  return {mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), bytes};
}

File::File(const std::string& path, Mode mode)
    : descriptor_(open(path.c_str(), flags_of(mode) | O_CLOEXEC,
                       mode == Mode::create_private ? 0600 : 0666)) {
  // Where a standard stream is closed, what is printed to it must not land in this file.
  if (descriptor_ >= 0 && descriptor_ <= STDERR_FILENO) {
    close(std::exchange(descriptor_, fcntl(descriptor_, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)));
  }
  if (descriptor_ >= 0 && mode == Mode::create_private) {
    fchmod(descriptor_, 0600);  // whatever the umask
  }
}

File::~File() {
  if (descriptor_ >= 0) {
    const int cause = errno;
    close(descriptor_);
    errno = cause;
  }
}

std::FILE* File::into_stream() {
  std::FILE* stream = fdopen(descriptor_, "wb");
  descriptor_ = stream != nullptr ? -1 : descriptor_;
  return stream;
}

std::uint64_t File::size() const {
  struct stat status{};
  return fstat(descriptor_, &status) == 0 ? static_cast<std::uint64_t>(status.st_size) : 0;
}

std::string File::read_all() const {
  std::string text;
  std::array<char, 4096> buffer{};
  for (ssize_t count = 0; (count = read(descriptor_, buffer.data(), buffer.size())) > 0;) {
    text.append(buffer.data(), count);
  }
  return text;
}

bool File::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) {
      return false;
    }
    bytes.remove_prefix(count < 0 ? 0 : count);
  }
  return true;
}

void File::truncate() const {
  [[maybe_unused]] const int fails_on_pipes_and_devices = ftruncate(descriptor_, 0);
}

bool File::reserve(std::uint64_t offset, std::size_t bytes) const {
  // Passing the limit would raise SIGXFSZ, which ends the process.
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && offset + bytes > limit.rlim_cur) {
    errno = EFBIG;
    return false;
  }
#if defined(__linux__)
  do {
    errno = posix_fallocate(descriptor_, static_cast<off_t>(offset), static_cast<off_t>(bytes));
  } while (errno == EINTR);
  return errno == 0;
#else
  errno = ENOTSUP;
  return false;
#endif
}

Mapping File::map(std::uint64_t offset, std::size_t bytes, Paging paging) const {
  if (offset + bytes > size()) {
    errno = EINVAL;
    return {};
  }
  return {mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
               MAP_SHARED | (paging == Paging::at_once ? map_at_once : 0), descriptor_,
               static_cast<off_t>(offset)),
          bytes};
}

bool File::try_lock() const {
  return flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

bool File::is_locked_elsewhere() const {
  if (flock(descriptor_, LOCK_SH | LOCK_NB) != 0) {
    return errno == EWOULDBLOCK;
  }
  flock(descriptor_, LOCK_UN);
  return false;
}

std::size_t page_bytes() {
  return static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
}

bool exists(const std::string& path) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0;
}

bool rename_file(const std::string& from, const std::string& to) {
  return std::rename(from.c_str(), to.c_str()) == 0;
}

void remove_file(const std::string& path) {
  unlink(path.c_str());
}

void remove_on_signal(const std::string& path) {
  static std::array<char, PATH_MAX> doomed;
  doomed = {};
  path.copy(doomed.data(), doomed.size() - 1);
  const auto remove_and_end = [](int signal) {
    unlink(doomed.data());
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  };
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
    if (std::signal(signal, remove_and_end) == SIG_IGN) {
      std::signal(signal, SIG_IGN);
    }
  }
  std::signal(SIGXFSZ, SIG_IGN);  // the write then fails, with a message
}

}  // namespace kernlap::base
