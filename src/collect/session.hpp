// The folder in which `kernlap run` meets the processes that it records.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "base/mailbox.hpp"
#include "collect/source.hpp"

namespace kernlap::collect {

/// The private folder through which the processes of one `kernlap run` reach it.
class Session final : public Source {
 public:
  /// Also clears away the folders of collectors that were killed. Throws Error.
  Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() override;

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] record::Control& control() const override;
  [[nodiscard]] record::ReaderSlot reader() const override { return record::parent_reader; }
  std::vector<std::unique_ptr<SegmentSource>> new_segments() override;
  std::vector<model::Notice> take_warnings(bool is_final) override;

 private:
  bool create_in(const std::string& root);

  std::string path_;
  base::Mapping control_;
  std::optional<base::Mailbox> mailbox_;
  std::uint32_t segments_opened_ = 0;
  std::uint32_t segments_counted_ = 0;  ///< by the processes, just before the latest listing
  std::shared_ptr<std::set<std::string>> open_segments_ = std::make_shared<std::set<std::string>>();
};

/// The folders of this user's sessions whose collector runs.
std::vector<std::string> live_sessions();

}  // namespace kernlap::collect
