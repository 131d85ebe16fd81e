#include "sandbox/guest/program/services.hpp"

#include <zstd.h>

#include <memory>

namespace wfcore {
namespace {

/// Turns a Zstandard stream of frames into files.
class PackReader {
public:
  explicit PackReader(const std::string& target) : files_(target + "/") {}

  void feed(std::string_view bytes) {
    ZSTD_inBuffer input{bytes.data(), bytes.size(), 0};
    for (bool full = false; input.pos < input.size || (full && !whole_);) {
      ZSTD_outBuffer output{room_.data(), room_.size(), 0};
      const std::size_t left = ::ZSTD_decompressStream(context_.get(), &output, &input);
      if (::ZSTD_isError(left) != 0) {
        throw ProtocolError(std::string("the upload arrived changed: ") +
                            ::ZSTD_getErrorName(left));
      }
      whole_ = left == 0;
      full = output.pos == output.size;
      decoder_.feed({room_.data(), output.pos});
      while (const auto frame = decoder_.next()) {
        files_.take(*frame);
      }
    }
  }

  void feed_file(const std::string& path) {
    const Fd file(checked(::open(path.c_str(), O_RDONLY | O_CLOEXEC), path.c_str()));
    ::unlink(path.c_str());
    for (ReadBuffer buffer; !buffer.ended();) {
      feed(buffer.read(file.get()));
    }
  }

  bool whole() const { return whole_; }

private:
  std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> context_{::ZSTD_createDCtx(),
                                                                   ::ZSTD_freeDCtx};
  std::string room_ = std::string(::ZSTD_DStreamOutSize(), '\0');
  FrameDecoder decoder_;
  FileReceiver files_;
  bool whole_ = false;
};

} // namespace

void unpack(FrameStream& stream, const std::string& target) {
  auto reader = std::make_unique<PackReader>(target);
  while (const auto frame = stream.receive()) {
    if (frame->type == FrameType::data) {
      reader->feed(frame->payload);
    } else if (frame->type == FrameType::part) {
      reader->feed_file(frame->payload);
    } else if (reader->whole()) {
      reader.reset(); // closes the last file, which may be a program
      stream.send(FrameType::done);
      return;
    } else {
      throw ProtocolError("the upload arrived cut short");
    }
  }
}

} // namespace wfcore
