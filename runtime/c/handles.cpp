#include "c/handles.hpp"

#include <pthread.h>

#include <cstdint>
#include <map>
#include <mutex>

namespace imf {
namespace {

struct HandleTable {
  std::mutex mutex;
  std::map<std::uintptr_t, Handled> objects;
  std::uintptr_t last = 0;
};

// The table is never destroyed, since other threads may still be running when the process exits.
HandleTable& handle_table() {
  static auto* const table = new HandleTable;
  return *table;
}

// A child would find the mutex locked for ever, if another thread held it during the fork.
[[gnu::constructor]] void guard_forks() {
  const auto unlock = [] { handle_table().mutex.unlock(); };
  ::pthread_atfork([] { handle_table().mutex.lock(); }, unlock, unlock);
}

}  // namespace

void* add_handle(Handled object) {
  HandleTable& table = handle_table();
  const std::scoped_lock lock(table.mutex);
  table.objects.emplace(++table.last, std::move(object));
  return reinterpret_cast<void*>(table.last);  // NOLINT(performance-no-int-to-ptr)
}

Handled find_handle(const void* handle) {
  HandleTable& table = handle_table();
  const std::scoped_lock lock(table.mutex);
  const auto found = table.objects.find(reinterpret_cast<std::uintptr_t>(handle));
  return found != table.objects.end() ? found->second : Handled();
}

void remove_handle(const void* handle) {
  // Freeing a model takes a while, so `held` keeps it alive until the mutex is released.
  const Handled held = find_handle(handle);
  HandleTable& table = handle_table();
  const std::scoped_lock lock(table.mutex);
  table.objects.erase(reinterpret_cast<std::uintptr_t>(handle));
}

}  // namespace imf
