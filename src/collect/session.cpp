#include "collect/session.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <new>

#include "base/folder.hpp"
#include "base/process.hpp"
#include "kernlap/error.hpp"

namespace kernlap::collect {
namespace {

using base::File;

class SegmentFile final : public SegmentSource {
 public:
  SegmentFile(File file, std::string path, std::shared_ptr<std::set<std::string>> open)
      : file_(std::move(file)), path_(std::move(path)), open_(std::move(open)) {
    open_->insert(path_);
  }
  ~SegmentFile() override {
    base::remove_file(path_);
    open_->erase(path_);
  }

  std::span<std::byte> next_block(std::size_t bytes) override {
    bytes = bytes == 0 ? base::page_bytes() : bytes;
    base::Mapping mapping = file_.map(offset_, bytes);
    if (!mapping) {
      const std::string cause = base::last_error();
      mapping_error_ = offset_ + bytes <= file_.size() ? cause : "";
      return {};
    }
    offset_ += bytes;
    return blocks_.emplace_back(std::move(mapping)).bytes();
  }

  [[nodiscard]] std::string mapping_error() const override { return mapping_error_; }
  [[nodiscard]] bool is_alive() const override { return file_.is_locked_elsewhere(); }

 private:
  File file_;
  std::string path_;
  std::shared_ptr<std::set<std::string>> open_;
  std::uint64_t offset_ = 0;
  std::string mapping_error_;
  std::vector<base::Mapping> blocks_;
};

/// Where sessions may live, best first.
std::vector<std::string> roots() {
  if (std::string chosen = base::variable("KERNLAP_SESSION_ROOT"); !chosen.empty()) {
    // The program may change its working folder.
    return {std::filesystem::absolute(chosen).string()};
  }
  std::vector<std::string> found{"/dev/shm", "/tmp"};
  if (const std::string temporary = base::variable("TMPDIR");
      temporary.starts_with('/') && temporary != "/tmp") {
    found.insert(found.begin() + 1, temporary);
  }
  return found;
}

std::string folder_prefix() {
  return fmt::format("kernlap-{}-", base::user_id());
}

std::vector<std::string> all_sessions() {
  std::vector<std::string> sessions;
  const std::string prefix = folder_prefix();
  for (const std::string& root : roots()) {
    for (const std::string& name : base::list_folder(root)) {
      if (name.starts_with(prefix) && name.size() == prefix.size() + 6) {
        sessions.push_back(fmt::format("{}/{}", root, name));
      }
    }
  }
  std::erase_if(sessions, [](const std::string& path) { return !base::is_own_folder(path); });
  return sessions;
}

void clear_dead_sessions() {
  for (const std::string& session : all_sessions()) {
    // One without a control file may be a collector that is starting this instant.
    const File control(session + std::string(record::control_file), File::Mode::update);
    if (control ? !control.is_locked_elsewhere() : base::seconds_since_change(session) > 10) {
      base::remove_folder(session);
    }
  }
}

}  // namespace

Session::Session() {
  clear_dead_sessions();
  constexpr std::uint64_t enough_bytes = 32 << 20;
  const std::vector<std::string> candidates = roots();
  for (const std::uint64_t wanted_bytes : {enough_bytes, std::uint64_t{0}}) {
    for (const std::string& root : candidates) {
      if (base::free_bytes(root) >= wanted_bytes && create_in(root)) {
        return;
      }
    }
  }
  throw Error(fmt::format(
      "cannot make a folder for shared memory in {}: {}; name another in KERNLAP_SESSION_ROOT",
      candidates.back(), base::last_error()));
}

bool Session::create_in(const std::string& root) {
  path_ = base::make_private_folder(root + '/' + folder_prefix());
  if (path_.empty()) {
    return false;
  }
  const std::string draft = path_ + "/draft";
  const File file(draft, File::Mode::create_private);
  if (file && file.try_lock() && file.reserve(0, sizeof(record::Control))) {
    control_ = file.map(0, sizeof(record::Control));
  }
  if (!control_) {
    base::remove_folder(path_);
    return false;
  }
  new (control_.bytes().data()) record::Control{.version = record::layout_version,
                                                .tick_source = base::best_tick_source(),
                                                .collector_pid = base::process_id()};
  mailbox_.emplace(record::mailbox_name(path_));
  return base::rename_file(draft, path_ + std::string(record::control_file));
}

Session::~Session() {
  control().has_ended = 1;
  base::remove_folder(path_);
}

record::Control& Session::control() const {
  return *reinterpret_cast<record::Control*>(control_.bytes().data());
}

std::vector<std::unique_ptr<SegmentSource>> Session::new_segments() {
  std::vector<std::unique_ptr<SegmentSource>> segments;
  segments_counted_ = control().segment_count;
  for (const std::string& name : base::list_folder(path_)) {
    const std::string path = fmt::format("{}/{}", path_, name);
    if (name.ends_with(record::segment_suffix) && !open_segments_->contains(path)) {
      if (File file(path, File::Mode::update); file) {
        segments.push_back(std::make_unique<SegmentFile>(std::move(file), path, open_segments_));
      }
    }
  }
  segments_opened_ += static_cast<std::uint32_t>(segments.size());
  return segments;
}

std::vector<model::Notice> Session::take_warnings(bool is_final) {
  constexpr const char* code = "session_out_of_reach";
  constexpr std::size_t most_at_once = 64;
  std::vector<model::Notice> warnings;
  while (warnings.size() < most_at_once) {
    const std::optional<base::Mailbox::Message> message =
        mailbox_ ? mailbox_->take() : std::nullopt;
    if (!message) {
      break;
    }
    warnings.push_back(
        {code, fmt::format("Nothing of process {} ({}) was recorded or counted: it could not open "
                           "{}. It may run as another user, in a sandbox or with another release "
                           "of kernlap, or the folder was removed.",
                           message->sender_pid, message->text, path_)});
  }
  if (is_final && segments_counted_ > segments_opened_) {
    warnings.push_back(
        {code, fmt::format("The records of {} of the program's processes are missing, and counts "
                           "are too low: their files in {} were removed, or kernlap could not open "
                           "any more files.",
                           segments_counted_ - segments_opened_, path_)});
  }
  return warnings;
}

std::vector<std::string> live_sessions() {
  std::vector<std::string> sessions = all_sessions();
  std::erase_if(sessions, [](const std::string& path) {
    return !record::map_control(path) || record::collector_is_gone(path);
  });
  return sessions;
}

}  // namespace kernlap::collect
