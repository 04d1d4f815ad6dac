// A user's program, for package_checks.py. It shows whether it shares one C++ runtime with the
// library.
#include <exception>
#include <iostream>
#include <kernlap/error.hpp>
#include <kernlap/scoped_timer.hpp>
#include <stdexcept>

int main() {
  kernlap::ScopedTimer timer("load", kernlap::defer_start);
  try {
    timer.stop();
  } catch (const kernlap::Error&) {
    std::cout << "caught an Error\n";
  }
  // With two runtimes, one counts the throw and the other the catch, and this becomes -1.
  std::cout << "uncaught: " << std::uncaught_exceptions() << '\n';
  std::cout << timer << '\n';

  kernlap::set_timer_sink([](const std::string& label, kernlap::Duration /*elapsed*/) {
    std::cout << "the sink of " << label << " throws\n";
    throw std::logic_error("the library drops this");
  });
  {
    const kernlap::ScopedTimer reported("store");
  }
  std::cout << "uncaught: " << std::uncaught_exceptions() << '\n';
}
