#include "backends/cuda/cupti_places.hpp"

#include <link.h>
#include <sys/auxv.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <string_view>

#include "base/file.hpp"
#include "base/process.hpp"

// The process has this function if it is a Python interpreter. It needs no lock.
extern "C" [[gnu::weak, gnu::visibility("default")]] const char* Py_GetVersion();

namespace kernlap::cuda_agent {
namespace {

using Folders = std::vector<std::string>;

std::string folder_of(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  return slash != std::string::npos ? path.substr(0, slash) : ".";
}

void append(Folders& folders, const Folders& more) {
  folders.insert(folders.end(), more.begin(), more.end());
}

/// The entries of a list such as PATH, without the empty ones.
Folders split_path_list(std::string_view list) {
  Folders folders;
  while (!list.empty()) {
    const std::size_t length = std::min(list.find(':'), list.size());
    if (length != 0) {
      folders.emplace_back(list.substr(0, length));
    }
    list.remove_prefix(std::min(length + 1, list.size()));
  }
  return folders;
}

/// The program, or one of its libraries.
struct LoadedModule {
  std::string path;
  std::string soname;
  std::string rpath;    ///< the loader searches this list before LD_LIBRARY_PATH
  std::string runpath;  ///< and this one after it
};

void read_dynamic_section(const dl_phdr_info& info, const ElfW(Dyn) * entries,
                          LoadedModule& module) {
  ElfW(Addr) strings = 0;
  for (const ElfW(Dyn)* entry = entries; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_STRTAB) {
      strings = entry->d_un.d_ptr;
    }
  }
  // The loader relocates this address in place, unless the section is read-only.
  if (strings < info.dlpi_addr) {
    strings += info.dlpi_addr;
  }
  for (const ElfW(Dyn)* entry = entries; entry->d_tag != DT_NULL; ++entry) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): ELF gives addresses as numbers
    const auto* text = reinterpret_cast<const char*>(strings + entry->d_un.d_val);
    if (entry->d_tag == DT_SONAME) {
      module.soname = text;
    } else if (entry->d_tag == DT_RPATH) {
      module.rpath = text;
    } else if (entry->d_tag == DT_RUNPATH) {
      module.runpath = text;
    }
  }
}

std::vector<LoadedModule> loaded_modules() {
  std::vector<LoadedModule> modules;
  const auto visit = [](dl_phdr_info* info, std::size_t /*bytes*/, void* list) {
    LoadedModule& module = static_cast<std::vector<LoadedModule>*>(list)->emplace_back();
    module.path = *info->dlpi_name != '\0' ? info->dlpi_name : base::executable_path();
    for (int index = 0; index < info->dlpi_phnum; ++index) {
      if (const auto& segment = info->dlpi_phdr[index]; segment.p_type == PT_DYNAMIC) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): ELF gives addresses as numbers
        const auto* entries = reinterpret_cast<const ElfW(Dyn)*>(info->dlpi_addr + segment.p_vaddr);
        read_dynamic_section(*info, entries, module);
      }
    }
    return 0;
  };
  dl_iterate_phdr(visit, &modules);
  return modules;
}

/// The folders of one of the modules' two search lists.
Folders search_folders(const std::vector<LoadedModule>& modules, std::string LoadedModule::* list) {
  Folders folders;
  for (const LoadedModule& module : modules) {
    for (std::string folder : split_path_list(module.*list)) {
      for (const std::string_view origin : {"$ORIGIN", "${ORIGIN}"}) {
        if (folder.starts_with(origin)) {
          folder.replace(0, origin.size(), folder_of(module.path));
        }
      }
      folders.push_back(std::move(folder));
    }
  }
  return folders;
}

/// The folders of packages from which the process has loaded a library.
Folders package_folders_in_use(const std::vector<LoadedModule>& modules) {
  Folders folders;
  for (const LoadedModule& module : modules) {
    for (const std::string_view name : {"/site-packages/", "/dist-packages/"}) {
      if (const std::size_t at = module.path.rfind(name); at != std::string::npos) {
        folders.push_back(module.path.substr(0, at + name.size() - 1));
      }
    }
  }
  return folders;
}

/// The root of the virtual environment that this interpreter runs in; empty if there is none.
std::string virtual_environment() {
  // The interpreter there is a link to the system's, so only the name that it was started by tells.
  // That is argv[0] for a script, and the path that was executed after a search of PATH.
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives this address as a number
  const auto* executed = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
  for (const char* name : {static_cast<const char*>(program_invocation_name), executed}) {
    if (name == nullptr || std::strchr(name, '/') == nullptr) {
      continue;
    }
    if (std::string root = folder_of(name) + "/.."; base::exists(root + "/pyvenv.cfg")) {
      return root;
    }
  }
  // A relative name leads nowhere once the program has changed its folder.
  return executed != nullptr && *executed == '/' ? "" : base::variable("VIRTUAL_ENV");
}

/// Where this interpreter would import a package from. sys.path would be exact, but reading it
/// takes Python's lock, whose holder may be waiting for the driver to start.
Folders python_package_folders() {
  if (Py_GetVersion == nullptr) {
    return {};
  }
  const std::string_view version = Py_GetVersion();  // such as "3.12.4 (main, ...)"
  const bool is_free_threaded = version.find("free-threading") != std::string_view::npos;
  const std::string lib = "/lib/python" + std::string(version.substr(0, version.find('.', 2))) +
                          (is_free_threaded ? "t" : "");
  Folders folders = split_path_list(base::variable("PYTHONPATH"));
  if (const std::string root = virtual_environment(); !root.empty()) {
    folders.push_back(root + lib + "/site-packages");
    const std::string settings = root + "/pyvenv.cfg";
    if (base::exists(settings) &&
        base::File(settings, base::File::Mode::read)
                .read_all()
                .find("include-system-site-packages = true") == std::string::npos) {
      return folders;
    }
  }
  const std::string user_base = base::variable("PYTHONUSERBASE");
  const std::string prefix = folder_of(folder_of(base::executable_path()));
  append(folders, {(user_base.empty() ? base::variable("HOME") + "/.local" : user_base) + lib +
                       "/site-packages",
                   prefix + "/local" + lib + "/dist-packages",
                   prefix + "/local" + lib + "/site-packages", prefix + lib + "/site-packages"});
  return folders;
}

/// NVIDIA's wheels for CUDA 13 share one folder. Those for CUDA 12 have a folder each.
Folders wheel_folders(const Folders& package_folders) {
  Folders folders;
  for (const std::string& packages : package_folders) {
    append(folders, {packages + "/nvidia/cu13/lib", packages + "/nvidia/cuda_cupti/lib"});
  }
  return folders;
}

Folders toolkit_folders() {
  Folders folders;
  for (const std::string& root : {base::variable("CONDA_PREFIX"), base::variable("CUDA_HOME"),
                                  base::variable("CUDA_PATH"), std::string("/usr/local/cuda")}) {
    if (!root.empty()) {
      append(folders, {root + "/lib64", root + "/lib", root + "/extras/CUPTI/lib64"});
    }
  }
#ifdef KERNLAP_CUPTI_FOLDER
  folders.emplace_back(KERNLAP_CUPTI_FOLDER);
#endif
  return folders;
}

}  // namespace

std::vector<std::string> loaded_libraries_named(const std::string& prefix) {
  std::vector<std::string> paths;
  for (const LoadedModule& module : loaded_modules()) {
    if (module.path.substr(module.path.rfind('/') + 1).starts_with(prefix)) {
      paths.push_back(module.path);
    }
  }
  return paths;
}

std::string soname_of(const std::string& path) {
  const std::vector<LoadedModule> modules = loaded_modules();
  const auto found = std::ranges::find(modules, path, &LoadedModule::path);
  return found != modules.end() ? found->soname : "";
}

std::vector<std::string> cupti_folders() {
  const std::vector<LoadedModule> modules = loaded_modules();
  Folders folders = wheel_folders(python_package_folders());
  append(folders, wheel_folders(package_folders_in_use(modules)));
  for (const std::string& runtime : loaded_libraries_named("libcudart.so")) {
    const std::string folder = folder_of(runtime);
    append(folders, {folder, folder + "/../extras/CUPTI/lib64", folder + "/../../cuda_cupti/lib"});
  }
  // A conda environment's programs name its lib folder in one of these lists.
  append(folders, search_folders(modules, &LoadedModule::rpath));
  append(folders, split_path_list(base::variable("LD_LIBRARY_PATH")));
  append(folders, search_folders(modules, &LoadedModule::runpath));
  append(folders, toolkit_folders());
  return folders;
}

}  // namespace kernlap::cuda_agent
