#include "support/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "support/error.h"

namespace graphferry::support {

bool is_gzip(std::string_view bytes) { return bytes.starts_with("\x1F\x8B"); }

uint64_t verify_gzip(std::string_view bytes, uint64_t max_size) {
  constexpr int kGzipHeader = 16;
  constexpr uInt kChunkBytes = 256 << 10;
  z_stream stream = {};
  if (inflateInit2(&stream, MAX_WBITS + kGzipHeader) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> cleanup(&stream, inflateEnd);
  std::vector<Bytef> chunk(kChunkBytes);
  uint64_t size = 0;
  while (size <= max_size) {
    const auto offered = static_cast<uInt>(std::min<size_t>(bytes.size(), kChunkBytes));
    stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    stream.avail_in = offered;
    stream.next_out = chunk.data();
    stream.avail_out = kChunkBytes;
    const int status = inflate(&stream, Z_NO_FLUSH);
    require(status == Z_OK || status == Z_STREAM_END, "the archive is {}; download it again",
            status == Z_BUF_ERROR ? "cut short" : "damaged");
    bytes.remove_prefix(offered - stream.avail_in);
    size += kChunkBytes - stream.avail_out;
    if (status != Z_STREAM_END) continue;
    if (!is_gzip(bytes)) break;
    inflateReset(&stream);  // A file may hold several streams in a row.
  }
  return size;
}

}  // namespace graphferry::support
