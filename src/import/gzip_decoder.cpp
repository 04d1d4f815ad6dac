#include "import/gzip_decoder.hpp"

#include <zlib.h>

#include <new>
#include <utility>

namespace kernlap::imports {
namespace {

constexpr std::string_view gzip_signature = "\x1f\x8b";

}  // namespace

bool starts_as_gzip(std::string_view head) {
  return head.starts_with(gzip_signature);
}

GzipDecoder::GzipDecoder(std::string first_bytes, Source source)
    : packed_(std::move(first_bytes)),
      source_(std::move(source)),
      stream_(std::make_unique<z_stream>()) {
  constexpr int expects_gzip_header = 16;
  if (inflateInit2(stream_.get(), MAX_WBITS + expects_gzip_header) != Z_OK) {
    throw std::bad_alloc();
  }
  stream_->next_in = reinterpret_cast<Bytef*>(packed_.data());
  stream_->avail_in = static_cast<uInt>(packed_.size());
}

GzipDecoder::~GzipDecoder() {
  inflateEnd(stream_.get());
}

bool GzipDecoder::has_input() {
  if (stream_->avail_in == 0) {
    source_(packed_);
    stream_->next_in = reinterpret_cast<Bytef*>(packed_.data());
    stream_->avail_in = static_cast<uInt>(packed_.size());
  }
  return stream_->avail_in != 0;
}

void GzipDecoder::unpack_into(std::string& buffer, std::size_t bytes) {
  buffer.resize(bytes);
  stream_->next_out = reinterpret_cast<Bytef*>(buffer.data());
  stream_->avail_out = static_cast<uInt>(bytes);
  while (stream_->avail_out != 0 && !has_ended_) {
    has_input();  // Without input, zlib may still have output, and then reports that it is stuck.
    const int result = inflate(stream_.get(), Z_NO_FLUSH);
    if (result == Z_STREAM_END) {
      // Parallel packers write several members, one after the other. Anything else is padding.
      has_ended_ = !has_input() || *stream_->next_in != gzip_signature.front();
      inflateReset(stream_.get());
    } else if (result != Z_OK) {
      has_ended_ = true;
      is_damaged_ = true;
    }
  }
  buffer.resize(bytes - stream_->avail_out);
}

}  // namespace kernlap::imports
