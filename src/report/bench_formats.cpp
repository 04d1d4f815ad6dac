#include "report/bench_formats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/text/units.hpp"
#include "compare/statistics.hpp"
#include "report/cells.hpp"
#include "report/json.hpp"

namespace kernlap::report {
namespace {

using base::format_time;
using compare::BenchResult;

/// What follows from a result's samples.
struct Figures {
  explicit Figures(const BenchResult& result) {
    if (result.samples_ns.empty()) {
      return;
    }
    median = compare::median_of(result.samples_ns);
    mean = std::accumulate(result.samples_ns.begin(), result.samples_ns.end(), 0.0) /
           static_cast<double>(result.samples_ns.size());
    least = std::ranges::min(result.samples_ns);
    most = std::ranges::max(result.samples_ns);
    noise = compare::relative_noise(result.samples_ns);
    if (const auto interval = compare::median_interval(result.samples_ns)) {
      low = interval->low;
      high = interval->high;
    }
  }

  [[nodiscard]] std::optional<double> per_second(std::optional<double> amount) const {
    return amount && median > 0 ? std::optional(*amount * 1e9 / *median) : std::nullopt;
  }

  std::optional<double> median;
  std::optional<double> low;
  std::optional<double> high;
  std::optional<double> mean;
  std::optional<double> least;
  std::optional<double> most;
  std::optional<double> noise;
};

/// Follows the count of samples, and is explained below the table.
const char* stop_mark(const BenchResult& result) {
  if (result.stopped_by == "slower") {
    return "†";
  }
  return result.stopped_by == "time limit" ? "*" : "";
}

std::vector<Cell> bench_cells(const BenchResult& result) {
  const Figures figures(result);
  const auto [amount, unit] = result.flops ? std::pair(result.flops, "FLOP/s")
                                           : (result.bytes ? std::pair(result.bytes, "B/s")
                                                           : std::pair(result.items, " items/s"));
  const double margin =
      figures.low ? std::max(*figures.high - *figures.median, *figures.median - *figures.low) : 0;
  Cell interval = share_cell(margin, figures.low ? *figures.median : 0);
  interval.text.insert(0, interval.value ? "±" : "");
  Cell samples = count_cell(result.samples_ns.size());
  samples.text += stop_mark(result);
  return {result.kernel.empty() ? result.name : indented(result.kernel, 1),
          time_cell(figures.median),
          interval,
          time_cell(figures.mean),
          time_cell(figures.least),
          share_cell(figures.noise.value_or(0), figures.noise ? 1 : 0),
          samples,
          time_cell(result.host_ns),
          time_cell(result.first_call_ns),
          rate_cell(figures.per_second(amount), unit)};
}

Json size_json(const std::vector<std::uint64_t>& size) {
  return size.empty() ? Json() : Json(size);
}

Json result_json(const BenchResult& result) {
  const Figures figures(result);
  Json json{{"name", text_json(result.name)},
            {"run_name", text_json(result.name)},
            {"run_type", "iteration"},
            {"repetitions", 1},
            {"repetition_index", 0},
            {"threads", 1},
            {"family", text_json(result.family)},
            {"axes", Json::object()},
            {"kernel", result.kernel.empty() ? Json() : text_json(result.kernel)},
            {"backend", result.backend},
            {"device", text_json(result.device)},
            {"driver", text_json(result.driver)},
            {"device_is_cpu", result.device_is_cpu}};
  for (const auto& [axis, value] : result.axes) {
    json["axes"][base::valid_utf8(axis)] = text_json(value);
  }
  if (!result.global_size.empty()) {
    json["global_size"] = result.global_size;
    json["local_size"] = size_json(result.local_size);
  }
  if (!result.cause.empty()) {
    json["cause"] = result.cause;
  }
  if (!result.build_log.empty()) {
    json["build_log"] = text_json(result.build_log);
  }
  if (!figures.median) {
    json[result.error.empty() ? "skipped" : "error_occurred"] = true;
    json[result.error.empty() ? "skip_message" : "error_message"] =
        text_json(result.error.empty() ? result.skipped : result.error);
    return json;
  }
  json.update({{"iterations", result.samples_ns.size() * result.batch},
               {"real_time", *figures.median},
               {"cpu_time", result.host_ns.value_or(*figures.median)},
               {"time_unit", "ns"},
               {"low_ns", or_null(figures.low)},
               {"high_ns", or_null(figures.high)},
               {"min_ns", or_null(figures.least)},
               {"max_ns", or_null(figures.most)},
               {"mean_ns", or_null(figures.mean)},
               {"noise", or_null(figures.noise)},
               {"host_ns", or_null(result.host_ns)},
               {"first_call_ns", or_null(result.first_call_ns)},
               {"batch", result.batch},
               {"cold", result.is_cold},
               {"stopped_by", result.stopped_by},
               {"notes", texts_json(result.notes)}});
  for (const auto& [key, amount] : {std::pair("items_per_second", result.items),
                                    {"bytes_per_second", result.bytes},
                                    {"flops_per_second", result.flops}}) {
    if (const auto rate = figures.per_second(amount)) {
      json[key] = *rate;
    }
  }
  json["samples_ns"] = result.samples_ns;
  return json;
}

/// As a shell and a compiler take them: "-DTILE=16 '-DT=unsigned int'".
std::string define_options(const compare::Pairs& defines) {
  std::vector<std::string> options;
  for (const auto& [name, value] : defines) {
    const std::string option = fmt::format("-D{}={}", name, value);
    if (option.find_first_of(" \t\"'\\$&|;<>(){}[]*?!#`~") == std::string::npos) {
      options.push_back(option);
      continue;
    }
    std::string quoted;
    for (const char character : option) {
      quoted += character == '\'' ? R"('\'')" : std::string(1, character);
    }
    options.push_back(fmt::format("'{}'", quoted));
  }
  return fmt::to_string(fmt::join(options, " "));
}

Json outcome_json(const compare::TuningOutcome& outcome) {
  const bool has_winner = !outcome.winner.empty();
  Json json{{"winner", has_winner ? text_json(outcome.winner) : Json()},
            {"median_ns", has_winner ? Json(outcome.median_ns) : Json()},
            {"defines", Json::object()},
            {"options", text_json(define_options(outcome.defines))},
            {"global_size", size_json(outcome.global_size)},
            {"local_size", size_json(outcome.local_size)},
            {"ties", texts_json(outcome.ties)},
            {"reference", outcome.reference.empty() ? Json() : text_json(outcome.reference)},
            {"tried", outcome.tried},
            {"variants", or_null(outcome.variants)},
            {"notes", texts_json(outcome.notes)}};
  for (const auto& [name, value] : outcome.defines) {
    json["defines"][base::valid_utf8(name)] = text_json(value);
  }
  return json;
}

void add_outcome(const compare::TuningOutcome& outcome, Document& document) {
  const auto say = [&](const char* label, std::string text, bool is_alert = false) {
    document.emplace_back(Paragraph{std::move(text), label, is_alert, "outcome"});
  };
  for (const std::string& note : outcome.notes) {
    say("note:", note);
  }
  if (outcome.winner.empty()) {
    say("No winner:",
        base::counted(outcome.tried, "variant was", "variants were") +
            " tried, and none was measured",
        true);
    return;
  }
  say("Fastest:", outcome.winner + ", " + format_time(outcome.median_ns));
  if (!outcome.ties.empty()) {
    say("Tied:", fmt::to_string(fmt::join(outcome.ties, ", ")));
  }
  if (!outcome.reference.empty()) {
    say("Checked:", "against " + outcome.reference);
  }
  if (!outcome.defines.empty()) {
    say("Defines:", define_options(outcome.defines));
  }
}

/// Explains the marks of stop_mark().
std::string why_sampling_stopped(const std::vector<BenchResult>& results) {
  const auto any_by = [&](const char* cause) {
    return std::ranges::count(results, cause, &BenchResult::stopped_by) != 0;
  };
  std::vector<std::string_view> sentences;
  if (any_by("time limit")) {
    sentences.emplace_back("* The time limit ended these.");
  }
  if (any_by("slower")) {
    sentences.emplace_back("† These were dropped early, as others were faster.");
  }
  if (any_by("precision")) {
    sentences.emplace_back(sentences.empty() ? "All reached the precision asked for."
                                             : "The others reached the precision asked for.");
  }
  return fmt::to_string(fmt::join(sentences, " "));
}

}  // namespace

Document outcome_document(const compare::TuningOutcome& outcome) {
  Document document;
  add_outcome(outcome, document);
  return document;
}

Document bench_document(const compare::BenchReport& report) {
  Document document;
  Document remarks;
  std::vector<std::string> devices;
  for (const BenchResult& result : report.results) {
    if (std::ranges::count(devices, result.device) == 0) {
      devices.push_back(result.device);
    }
    if (!result.error.empty() || !result.skipped.empty()) {
      remarks.emplace_back(Paragraph{
          result.name + ": " + result.error + result.skipped,
          result.error.empty() ? "skipped:" : "failed:", !result.error.empty(), "remark"});
    }
    for (const std::string& note : result.notes) {
      remarks.emplace_back(Paragraph{result.name + ": " + note, "note:", false, "remark"});
    }
  }
  for (const std::string& device : devices) {
    Table table{.header = {"benchmark", "median", "95%", "mean", "min", "noise", "samples", "host",
                           "first", "throughput"},
                .topic = "benchmarks"};
    for (const BenchResult& result : report.results) {
      if (result.device == device && !result.samples_ns.empty()) {
        table.rows.push_back(bench_cells(result));
      }
    }
    if (!table.rows.empty()) {
      document.insert(document.end(), {Heading{device, "benchmarks"}, std::move(table)});
    }
  }
  if (!document.empty()) {
    document.emplace_back(
        Paragraph{.text = why_sampling_stopped(report.results), .topic = "benchmarks"});
  }
  document.insert(document.end(), remarks.begin(), remarks.end());
  for (const compare::TuningOutcome& outcome : report.outcomes) {
    add_outcome(outcome, document);
  }
  return document;
}

std::string bench_csv(const compare::BenchReport& report) {
  std::string out =
      "name,device,median_ns,low_ns,high_ns,min_ns,noise,host_ns,first_call_ns,items_per_second,"
      "bytes_per_second,"
      "flops_per_second,samples,stopped_by,error,skipped,mean_ns\n";
  for (const BenchResult& result : report.results) {
    const Figures figures(result);
    out += base::csv_field(result.name) + ',' + base::csv_field(result.device);
    for (const std::optional<double>& figure :
         {figures.median, figures.low, figures.high, figures.least, figures.noise, result.host_ns,
          result.first_call_ns, figures.per_second(result.items), figures.per_second(result.bytes),
          figures.per_second(result.flops)}) {
      out += figure ? fmt::format(",{}", *figure) : ",";
    }
    out += fmt::format(",{},{},{},{},{}\n", result.samples_ns.size(), result.stopped_by,
                       base::csv_field(result.error), base::csv_field(result.skipped),
                       figures.mean ? fmt::to_string(*figures.mean) : "");
  }
  return out;
}

std::string bench_json(const compare::BenchReport& report) {
  Json json{{"context", {{"json_schema_version", 1}, {"kernlap_schema", 1}}},
            {"benchmarks", Json::array()}};
  for (const auto& [key, value] : report.context) {
    json["context"][key] = text_json(value);
  }
  for (const BenchResult& result : report.results) {
    json["benchmarks"].push_back(result_json(result));
  }
  for (const compare::TuningOutcome& outcome : report.outcomes) {
    json["tuning"].push_back(outcome_json(outcome));
  }
  return to_text(json);
}

}  // namespace kernlap::report
