#include "eval_archive.hpp"

#include "records/record.hpp"

#include <zstd.h>

EvalArchive::EvalArchive(std::string file) : file_(std::move(file)) {
  int failure = 0;
  zip_.reset(zip_open(file_.c_str(), ZIP_RDONLY, &failure));
  if (!zip_) {
    zip_error_t error;
    zip_error_init_with_code(&error, failure);
    const std::string cause = zip_error_strerror(&error);
    zip_error_fini(&error);
    throw wf::Error::bad_input(file_ + ": " + cause);
  }
  const auto count = static_cast<zip_uint64_t>(zip_get_num_entries(zip_.get(), 0));
  for (zip_uint64_t place = 0; place < count; ++place) {
    if (const char* name = zip_get_name(zip_.get(), place, 0)) {
      members_[name] = place;
    }
  }
}

wf::Json EvalArchive::read(const std::string& name) const {
  const auto refusal = [&](const std::string& cause) {
    return wf::Error::bad_input(file_ + ": " + name + ": " + cause);
  };
  zip_stat_t member;
  if (!members_.contains(name) || zip_stat_index(zip_.get(), members_.at(name), 0, &member) != 0) {
    throw refusal("it is missing");
  }
  if (std::max(member.size, member.comp_size) > records::limit_mib << 20) {
    throw refusal("it has more than " + std::to_string(records::limit_mib) + " MiB");
  }
  // Inspect packs with Zstandard, which Debian's libzip cannot unpack.
  constexpr zip_uint16_t zstandard = 93;
  const bool is_zstandard = member.comp_method == zstandard;
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> source(
      zip_fopen_index(zip_.get(), member.index, is_zstandard ? ZIP_FL_COMPRESSED : 0), zip_fclose);
  std::string bytes(is_zstandard ? member.comp_size : member.size, '\0');
  if (!source || zip_fread(source.get(), bytes.data(), bytes.size()) != std::ssize(bytes)) {
    throw refusal(source ? "it is damaged" : zip_strerror(zip_.get()));
  }
  if (is_zstandard) {
    const std::string packed = std::exchange(bytes, std::string(member.size, '\0'));
    if (ZSTD_decompress(bytes.data(), bytes.size(), packed.data(), packed.size()) != member.size) {
      throw refusal("it is damaged");
    }
  }
  try {
    return wf::parse_json(bytes);
  } catch (const wf::Error& error) {
    throw refusal(error.what());
  }
}
