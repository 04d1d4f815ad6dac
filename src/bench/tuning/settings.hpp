// What the user asked `kernlap bench` to do, as it was typed: in flags, or in a tuning file.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace kernlap::bench::tuning {

/// A piece of the user's text, and where it stands, so that an error can point at it.
struct Setting {
  std::string text;
  std::string place;  ///< "--global", or "gemm.toml:4"
};

/// The settings that describe the space. A flag and a key of the file have the same name.
struct SpaceSettings {
  std::string source;
  std::optional<Setting> kernel;
  std::optional<Setting> build_options;
  std::vector<Setting> problems;  ///< each is NAME=VALUES
  std::vector<Setting> defines;   ///< each is NAME=VALUES
  std::vector<Setting> global;
  std::vector<Setting> local;
  std::vector<Setting> restrictions;
  std::vector<Setting> arguments;   ///< each is NAME=VALUE, or a bare VALUE
  std::vector<Setting> references;  ///< each is NAME=VALUE
  std::optional<Setting> shared;
  std::optional<Setting> bytes;
  std::optional<Setting> flops;
  std::optional<Setting> tolerance;
  std::optional<Setting> absolute_tolerance;
};

/// A name of a setting, and the member that it fills. Exactly one of the two pointers is set.
struct SettingName {
  const char* name;
  const char* flags;
  const char* value_name;
  const char* help;
  std::optional<Setting> SpaceSettings::* single = nullptr;
  std::vector<Setting> SpaceSettings::* list = nullptr;
  bool has_named_items = false;  ///< then it is a table in the file
};

/// The flags and the keys of the tuning file both come from this table.
const std::vector<SettingName>& setting_names();

/// Lays `flags` over `settings`. An item with a name replaces the item of that name, restrictions
/// add up, and anything else replaces what was there.
void override_settings(SpaceSettings& settings, const SpaceSettings& flags);

/// Reads a tuning file, which is TOML. Paths in it are relative to its folder. Throws an Error that
/// names the line.
SpaceSettings read_tuning_file(const std::string& path);

/// Throws Error if the file cannot be read.
std::string read_whole_file(const std::string& path);

}  // namespace kernlap::bench::tuning
