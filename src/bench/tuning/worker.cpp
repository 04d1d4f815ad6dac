#include "bench/tuning/worker.hpp"

#include <fmt/format.h>

#include "base/text/units.hpp"
#include "bench/tuning/messages.hpp"

namespace kernlap::bench::tuning {

DeviceFacts Worker::describe() {
  send({.action = Request::Action::describe});
  return parse_message(receive_reply(std::chrono::minutes(2), "the driver"));
}

void Worker::request_build(const Point& point) {
  send({.action = Request::Action::build, .point = point});
}

BuiltVariant Worker::await_build(Limit limit) {
  return parse_message(receive_reply(limit, "its build"));
}

void Worker::request_first_call(const Point& point) {
  send({.action = Request::Action::first_call, .point = point});
  ++first_calls_;
}

FirstCall Worker::await_first_call(Limit limit) {
  const FirstCallReply reply = parse_message(receive_reply(limit, "it"));
  FirstCall call{.host_ns = reply.host_ns};
  for (const OutputHeader& header : reply.outputs) {
    call.outputs.push_back({header.name,
                            {element_type_named(header.type), receive(limit, "it")},
                            header.changed_elements});
  }
  return call;
}

Sample Worker::sample(const Point& point, std::uint64_t calls, Limit limit) {
  send({.action = Request::Action::sample, .point = point, .calls = calls});
  return parse_message(receive_reply(limit, "it"));
}

void Worker::forget() {
  if (process_) {
    send_json(process_->channel(), Request{.action = Request::Action::forget});
  }
}

void Worker::stop() {
  process_.reset();
}

void Worker::send(const Request& request) {
  if (!process_) {
    process_ = std::make_unique<base::WorkerProcess>(
        [this](const base::Channel& parent) { serve_requests(setup_, parent); });
    unanswered_ = 0;
    first_calls_ = 0;
  }
  send_json(process_->channel(), request);
  ++unanswered_;
}

std::vector<std::byte> Worker::receive(Limit limit, const char* activity) {
  std::vector<std::byte> message;
  const base::Channel::Status status = process_->channel().receive(message, limit);
  if (status == base::Channel::Status::received) {
    return message;
  }
  const std::string ending = process_->end();
  stop();
  if (status == base::Channel::Status::timed_out) {
    throw Fault{Fault::Cause::hang,
                fmt::format("{} hung: it had not ended after {}, which --timeout can raise",
                            activity, base::format_time(limit.count()))};
  }
  throw Fault{Fault::Cause::crash, fmt::format("{} crashed ({})", activity, ending)};
}

std::vector<std::byte> Worker::receive_reply(Limit limit, const char* activity) {
  const Fault fault = parse_message(receive(limit, activity));
  --unanswered_;
  if (!fault) {
    return receive(limit, activity);
  }
  if (fault.cause == Fault::Cause::build || fault.cause == Fault::Cause::arguments ||
      fault.cause == Fault::Cause::limit) {
    // The requests that follow are for the same variant, so each is answered by a fault alone.
    for (; unanswered_ > 0; --unanswered_) {
      receive(limit, activity);
    }
  } else {
    stop();
  }
  throw Fault(fault);
}

}  // namespace kernlap::bench::tuning
