#pragma once

#include "kit/background.hpp"
#include "kit/project.hpp"

namespace wfcore::test {

inline const std::string mock_key = "sk-mock-4be1d07a93c65f28e7b0";

/// Fails the test if wfcore printed `key`, or wrote it anywhere in the project.
inline void check_no_key(const Project& project, const Ran& ran, const std::string& key) {
  CHECK(!contains(ran.out + ran.err, key));
  for (const auto& entry : fs::recursive_directory_iterator(project.path())) {
    if (entry.is_regular_file()) {
      CHECK_MESSAGE(!contains(read_file(entry.path()), key), entry.path().string());
    }
  }
}

/// A file in `folder` with a key, and a certificate for `name`, such as "DNS:host".
inline std::string self_signed_pem(const TempDir& folder, const std::string& name) {
  std::string pem = folder / "mock.pem";
  REQUIRE(
      run_process({{"openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=mock",
                    "-addext", "subjectAltName=" + name, "-keyout", pem, "-out", pem}})
          .ok());
  return pem;
}

/// A project whose model `real` is mock_upstream.py, with the key in MOCK_KEY.
class LiveProject : public Project {
public:
  /// With a certificate and its key in `pem`, the mock speaks https: on its port, or with `tunnel`
  /// only inside the tunnels that it opens as a proxy.
  explicit LiveProject(const std::string& pem = "", bool tunnel = false) {
    Strings argv{"python3", source_dir() / "tests/live/mock_upstream.py", mock.path(), mock_key};
    if (!pem.empty()) {
      argv.push_back(pem);
    }
    if (tunnel) {
      argv.emplace_back("tunnel");
    }
    server_.emplace(Command{.argv = argv, .cwd = mock.path()});
    wait_until([this] { return fs::exists(mock / "port"); });
    url = fmt::format("{}://127.0.0.1:{}/v1", pem.empty() ? "http" : "https",
                      read_file(mock / "port"));
    wrapper = {"env", "MOCK_KEY=" + mock_key};
  }

  /// `mode` is what the mock does, and `more` goes on in the model's table.
  void use(std::string_view mode, std::string_view more = "") const {
    matrix(providers, harnesses, environments,
           fmt::format("exposures = [{}]\nmodels = ['real']\n[model.real]\nkind = 'live'\n"
                       "url = '{}'\nmodel = '{}'\napis = [{}]\nkey_env = 'MOCK_KEY'\n{}",
                       exposures, url, mode, apis, more));
  }

  std::vector<json::value> requests() const {
    return parse_lines(fs::exists(mock / "requests") ? read_file(mock / "requests") : "");
  }

  void stop_mock() { server_.reset(); }

  TempDir mock;
  std::string url;
  std::string providers = "'bubblewrap'";
  std::string harnesses = "'reference'";
  std::string environments = "'toy'";
  std::string exposures = "'tools'";
  std::string apis = "'openai-chat', 'openai-responses', 'anthropic-messages', 'gemini'";

private:
  std::optional<Background> server_;
};

} // namespace wfcore::test
