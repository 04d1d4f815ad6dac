// Zones that do not nest: in coroutines, in fibers, across threads, and through the C interface.
// For each zone it prints the name, and the clock just inside and just outside each of its ends.
#include <kernlap/kernlap.h>
#include <ucontext.h>

#include <array>
#include <chrono>
#include <coroutine>
#include <cstdio>
#include <functional>
#include <kernlap/zone.hpp>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "opencl_device.hpp"

namespace {

using namespace std::chrono_literals;

long long now_ns() {
  return std::chrono::steady_clock::now().time_since_epoch() / 1ns;
}

/// Made just before a zone, so that it also ends just after it.
class Witness {
 public:
  explicit Witness(const char* name) : name_(name) {}
  Witness(const Witness&) = delete;
  Witness& operator=(const Witness&) = delete;
  ~Witness() {
    std::printf("%s %lld %lld %lld %lld\n", name_, before_, entered_, leaving_, now_ns());
  }

  void entered() { entered_ = now_ns(); }
  void leaving() { leaving_ = now_ns(); }

 private:
  const char* name_;
  long long before_ = now_ns();
  long long entered_ = 0;
  long long leaving_ = 0;
};

/// A coroutine that starts at once, and frees itself at its end.
struct Task {
  // NOLINTBEGIN(readability-identifier-naming, readability-convert-member-functions-to-static)
  struct promise_type {
    Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::terminate(); }
  };
  // NOLINTEND(readability-identifier-naming, readability-convert-member-functions-to-static)

  void resume() const {
    std::this_thread::sleep_for(2ms);
    handle.resume();
  }

  std::coroutine_handle<> handle;
};

Task constant_task() {
  Witness witness("constant");
  KERNLAP_ZONE("constant");
  witness.entered();
  co_await std::suspend_always();
  witness.leaving();
}

Task named_task(const char* name) {
  Witness witness(name);
  KERNLAP_ZONE_DYNAMIC(name);
  witness.entered();
  co_await std::suspend_always();
  witness.leaving();
}

void interleave_coroutines() {
  KERNLAP_ZONE("loop");
  const std::array tasks = {constant_task(), named_task("second"), named_task("third")};
  tasks[0].resume();
  const Task late = named_task("late");
  tasks[2].resume();
  tasks[1].resume();
  late.resume();
}

/// The thread that ends the task's zone has one of its own open, just as deep.
void move_coroutines_between_threads() {
  const Task moved = constant_task();
  Task orphan;
  std::thread([&] {
    Witness witness("bystander");
    KERNLAP_ZONE("bystander");
    witness.entered();
    moved.resume();
    std::this_thread::sleep_for(2ms);
    witness.leaving();
  }).join();
  std::thread([&] { orphan = named_task("orphan"); }).join();
  orphan.resume();
}

void run_many_coroutines() {
  std::vector<Task> tasks(3000);
  for (Task& task : tasks) {
    task = constant_task();
  }
  for (const Task& task : tasks) {
    task.handle.resume();
  }
}

ucontext_t scheduler;
std::array<ucontext_t, 2> fibers;

void run_fiber(int index) {
  const char* name = index == 0 ? "first" : "second";
  Witness witness(name);
  KERNLAP_ZONE_DYNAMIC(name);
  witness.entered();
  swapcontext(&fibers[index], &scheduler);
  witness.leaving();
}

void interleave_fibers() {
  std::vector<std::vector<char>> stacks(fibers.size(), std::vector<char>(1 << 20));
  for (int index = 0; index < std::ssize(fibers); ++index) {
    getcontext(&fibers[index]);
    fibers[index].uc_stack = {.ss_sp = stacks[index].data(), .ss_size = stacks[index].size()};
    fibers[index].uc_link = &scheduler;
    makecontext(&fibers[index], reinterpret_cast<void (*)()>(run_fiber), 1, index);
  }
  for (const int index : {0, 1, 0, 1}) {
    swapcontext(&scheduler, &fibers[index]);
    std::this_thread::sleep_for(2ms);
  }
}

void end_inner_zones_from_c() {
  Witness witness("inner");
  const kernlap_zone outer = kernlap_zone_begin("outer");
  kernlap_zone_begin("inner");
  witness.entered();
  std::this_thread::sleep_for(2ms);
  witness.leaving();
  kernlap_zone_end(outer);
}

void launch_between_coroutines() {
  const example::Device device;
  cl_command_queue queue = device.queue();
  const std::array tasks = {named_task("first"), named_task("second")};
  example::launch(queue, device.kernel(example::spin_source, "spin"), 1);
  tasks[0].resume();
  tasks[1].resume();
  clFinish(queue);
}

}  // namespace

int main(int /*count*/, char** arguments) {
  const std::map<std::string, std::function<void()>> scenes = {
      {"coroutines", interleave_coroutines}, {"threads", move_coroutines_between_threads},
      {"many", run_many_coroutines},         {"fibers", interleave_fibers},
      {"c", end_inner_zones_from_c},         {"launch", launch_between_coroutines}};
  scenes.at(arguments[1])();
}
