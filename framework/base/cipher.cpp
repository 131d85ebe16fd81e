#include "base/cipher.hpp"

#include "base/error.hpp"
#include "base/random.hpp"
#include "support/fd.hpp"

#include <boost/algorithm/hex.hpp>
#include <openssl/evp.h>

#include <map>
#include <memory>
#include <mutex>

namespace wfcore {
namespace {

constexpr std::string_view digest_prefix = "scrypt:";
/// Enough to notice a change, and few enough that many long values share each digest.
constexpr std::size_t digest_bytes = 4;
constexpr std::size_t cipher_key_bytes = 32;
constexpr std::size_t nonce_bytes = 12;
constexpr std::size_t tag_bytes = 16;

unsigned char* raw_bytes(std::string& text) {
  return reinterpret_cast<unsigned char*>(text.data());
}

std::string random_bytes(std::size_t count) {
  return boost::algorithm::unhex(random_hex(2 * count));
}

/// If several processes make one at once, all go on with the first.
void make_key_file(const fs::path& file) {
  const fs::path partial = file.string() + "." + random_hex(8);
  const Fd out(::open(partial.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  const bool made = out && write_all(out.get(), random_bytes(cipher_key_bytes)) &&
                    ::fsync(out.get()) == 0 &&
                    (::link(partial.c_str(), file.c_str()) == 0 || errno == EEXIST);
  const int cause = errno;
  ::unlink(partial.c_str());
  if (!made) {
    throw system_failure("cannot write " + file.string(), cause);
  }
}

/// Turns `text` in place. Encrypting fills in `tag`, and decrypting checks it.
bool apply_gcm(bool encrypt, std::string key, std::string nonce, std::string& text,
               std::string& tag) {
  const std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> owner(EVP_CIPHER_CTX_new(),
                                                                              EVP_CIPHER_CTX_free);
  EVP_CIPHER_CTX* context = owner.get();
  int size = 0;
  return key.size() == cipher_key_bytes &&
         EVP_CipherInit_ex(context, EVP_aes_256_gcm(), nullptr, raw_bytes(key), raw_bytes(nonce),
                           encrypt ? 1 : 0) == 1 &&
         EVP_CipherUpdate(context, raw_bytes(text), &size, raw_bytes(text),
                          static_cast<int>(text.size())) == 1 &&
         (encrypt ||
          EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_GCM_SET_TAG, tag_bytes, tag.data()) == 1) &&
         EVP_CipherFinal_ex(context, raw_bytes(text), &size) == 1 &&
         (!encrypt ||
          EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_GCM_GET_TAG, tag_bytes, tag.data()) == 1);
}

} // namespace

std::string secret_digest(const std::string& name, const std::string& value) {
  static std::mutex mutex;
  static std::map<std::pair<std::string, std::string>, std::string> known;
  const std::lock_guard lock(mutex);
  std::string& digest = known[{name, value}];
  if (digest.empty()) {
    std::string salt = "wfcore " + name;
    std::string bytes(digest_bytes, '\0');
    if (EVP_PBE_scrypt(value.data(), value.size(), raw_bytes(salt), salt.size(), 16384, 8, 1, 0,
                       raw_bytes(bytes), bytes.size()) != 1) {
      throw Error::broken("OpenSSL cannot compute scrypt, which stored settings need");
    }
    digest = std::string(digest_prefix) + boost::algorithm::hex_lower(bytes);
  }
  return digest;
}

bool is_secret_digest(std::string_view text) {
  return text.starts_with(digest_prefix) && text.size() == digest_prefix.size() + 2 * digest_bytes;
}

std::string encrypted(std::string_view plain, const fs::path& key_file) {
  if (std::error_code absent; !fs::exists(key_file, absent)) {
    make_key_file(key_file);
  }
  const std::string nonce = random_bytes(nonce_bytes);
  std::string text(plain);
  std::string tag(tag_bytes, '\0');
  if (!apply_gcm(true, read_file(key_file), nonce, text, tag)) {
    throw Error::broken(key_file.string() + " holds no usable key", "delete that file");
  }
  return boost::algorithm::hex_lower(nonce + tag + text);
}

std::string decrypted(std::string_view hex, const fs::path& key_file) {
  const bool whole = hex.size() % 2 == 0 && hex.size() >= 2 * (nonce_bytes + tag_bytes) &&
                     hex.find_first_not_of("0123456789abcdef") == std::string_view::npos;
  if (whole) {
    const std::string bytes = boost::algorithm::unhex(std::string(hex));
    std::string tag = bytes.substr(nonce_bytes, tag_bytes);
    std::string text = bytes.substr(nonce_bytes + tag_bytes);
    if (apply_gcm(false, read_file(key_file), bytes.substr(0, nonce_bytes), text, tag)) {
      return text;
    }
  }
  throw Error::broken(fmt::format("the key in {} does not decrypt it", key_file.string()));
}

} // namespace wfcore
