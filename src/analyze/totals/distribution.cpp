#include "analyze/totals/distribution.hpp"

#include <cmath>

namespace kernlap::analyze {
namespace {

/// The sum of the samples' distances from `origin_ns`.
double sum_around(const Distribution& samples, std::int64_t origin_ns) {
  return static_cast<double>(
      static_cast<long double>(samples.total_ns) -
      (static_cast<long double>(origin_ns) * static_cast<long double>(samples.count)));
}

}  // namespace

void Distribution::add_page(unsigned page) {
  pages.resize(std::max<std::size_t>(pages.size(), page + 1));
  if (pages[page] == 0) {
    bins.reserve(bins.size() + bins_per_page);
    bins.resize(bins.size() + bins_per_page);
    pages[page] = static_cast<std::uint32_t>(bins.size() / bins_per_page);
  }
}

void Distribution::merge(const Distribution& other) {
  if (other.count == 0) {
    return;
  }
  shift_ns = count == 0 ? other.shift_ns : shift_ns;
  const auto apart = static_cast<double>(other.shift_ns - shift_ns);
  squares += other.squares + (2 * apart * sum_around(other, other.shift_ns)) +
             (apart * apart * static_cast<double>(other.count));
  count += other.count;
  add_to(total_ns, other.total_ns);
  least_ns = std::min(least_ns, other.least_ns);
  most_ns = std::max(most_ns, other.most_ns);
  for (unsigned page = 0; page < other.pages.size(); ++page) {
    if (other.pages[page] != 0) {
      add_page(page);
      for (unsigned bin = 0; bin < bins_per_page; ++bin) {
        bins[((pages[page] - 1) * bins_per_page) + bin] +=
            other.bins[((other.pages[page] - 1) * bins_per_page) + bin];
      }
    }
  }
}

std::vector<Distribution::Bin> Distribution::histogram() const {
  std::vector<Bin> used;
  for (unsigned page = 0; page < pages.size(); ++page) {
    for (std::uint64_t bin = 0; pages[page] != 0 && bin < bins_per_page; ++bin) {
      if (const std::uint64_t samples = bins[((pages[page] - 1) * bins_per_page) + bin]) {
        const std::uint64_t width = page > 0 ? std::uint64_t{1} << (page - 1) : 0;
        const std::uint64_t middle = page > 0 ? ((bins_per_page + bin) * width) + (width / 2) : bin;
        used.push_back({std::clamp(static_cast<std::int64_t>(middle), least_ns, most_ns), samples});
      }
    }
  }
  return used;
}

std::int64_t Distribution::at_rank(std::uint64_t rank) const {
  if (rank <= 1) {
    return least_ns;
  }
  std::uint64_t seen = 0;
  for (const Bin& bin : rank < count ? histogram() : std::vector<Bin>()) {
    seen += bin.count;
    if (seen >= rank) {
      return bin.ns;
    }
  }
  return most_ns;
}

std::optional<double> Distribution::mean() const {
  return count != 0 ? std::optional(static_cast<double>(total_ns) / static_cast<double>(count))
                    : std::nullopt;
}

std::optional<std::int64_t> Distribution::median() const {
  const std::int64_t lower = at_rank((count + 1) / 2);
  return if_any(lower + ((at_rank((count / 2) + 1) - lower) / 2));
}

std::optional<std::int64_t> Distribution::percentile(double share) const {
  const double rank = std::ceil((share * static_cast<double>(count)) - 1e-9);
  return if_any(at_rank(static_cast<std::uint64_t>(std::clamp(rank, 0.0, 0x1p63))));
}

std::optional<double> Distribution::relative_stddev() const {
  const std::optional<double> deviation = stddev();
  return deviation && total_ns > 0 ? std::optional(*deviation / *mean()) : std::nullopt;
}

std::optional<double> Distribution::stddev() const {
  if (count < 2) {
    return std::nullopt;
  }
  const auto samples = static_cast<double>(count);
  const double sum = sum_around(*this, shift_ns);
  return std::sqrt(std::max(0.0, (squares - (sum * sum / samples)) / (samples - 1)));
}

bool Distribution::is_consistent() const {
  constexpr std::size_t max_pages = 58;
  const auto has_bins = [&](std::uint32_t page) { return page <= bins.size() / bins_per_page; };
  return pages.size() <= max_pages && std::ranges::all_of(pages, has_bins) && total_ns >= 0 &&
         shift_ns >= 0 && least_ns >= 0 && most_ns >= 0 && std::isfinite(squares) &&
         bins.size() % bins_per_page == 0 && (count == 0 ? bins.empty() : least_ns <= most_ns);
}

}  // namespace kernlap::analyze
