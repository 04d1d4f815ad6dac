#include "base/process.hpp"

#include "base/windows/system.hpp"

namespace kernlap::base {

std::int64_t process_id() {
  return GetCurrentProcessId();
}

std::string process_name() {
  const std::string path = file_of(nullptr);
  return path.substr(path.find_last_of("\\/") + 1);
}

std::string host_name() {
  DWORD size = 256;
  std::wstring name(size, L'\0');
  return GetComputerNameExW(ComputerNameDnsHostname, name.data(), &size) != 0
             ? narrow({name.data(), size})
             : "";
}

std::string boot_id() {
  return "";
}

std::string variable(const char* name) {
  std::wstring value(max_text_units, L'\0');
  value.resize(GetEnvironmentVariableW(widen(name).c_str(), value.data(), max_text_units));
  return narrow(value);
}

void set_variable(const char* name, const std::string& value) {
  _wputenv_s(widen(name).c_str(), widen(value).c_str());
}

void on_fork(void (* /*before*/)(), void (* /*in_parent*/)(), void (* /*in_child*/)()) {}

}  // namespace kernlap::base
