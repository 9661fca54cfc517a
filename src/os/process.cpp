#include "os/process.hpp"

#include <malloc.h>
#include <pwd.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>

namespace imf {

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string setting(std::initializer_list<const char*> variables, std::string fallback) {
  for (const char* variable : variables) {
    if (std::string value = environment(variable); !value.empty()) return value;
  }
  return fallback;
}

std::string home_of(const std::string& user) {
  if (user.empty()) return environment("HOME");
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> strings{};
  ::getpwnam_r(user.c_str(), &entry, strings.data(), strings.size(), &found);
  return found != nullptr ? found->pw_dir : "";
}

long process_id() { return ::getpid(); }

int usable_cpus() {
  cpu_set_t cpus;
  int count = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
  // A container's CPU quota does not show in the affinity mask.
  long quota = 0;
  long period = 0;
  if (std::ifstream limit("/sys/fs/cgroup/cpu.max"); limit >> quota >> period && period > 0) {
    count = static_cast<int>(std::min<long>(count, (quota + period - 1) / period));
  }
  return std::max(count, 1);
}

void trim_heap() { ::malloc_trim(0); }

void prefer_huge_pages(void* start, std::size_t bytes) { ::madvise(start, bytes, MADV_HUGEPAGE); }

}  // namespace imf
