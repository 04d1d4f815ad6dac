// Student's t has a unit of its own, because the headers of Boost.Math are slow to compile.
#include <algorithm>
#include <boost/math/distributions/students_t.hpp>

#include "compare/statistics.hpp"

namespace kernlap::compare {

double t_bound(double probability, double degrees_of_freedom) {
  // Doubles are precise enough. Working in long doubles would only be slower to build and to run.
  using Policy = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  // Callers say "very many" by 1000, and an estimate of the degrees may fall below 1.
  const boost::math::students_t_distribution<double, Policy> distribution(
      std::clamp(degrees_of_freedom, 1.0, 1000.0));
  return boost::math::quantile(boost::math::complement(distribution, probability / 2));
}

}  // namespace kernlap::compare
