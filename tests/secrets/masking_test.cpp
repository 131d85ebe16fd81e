#include "kit/kit.hpp"

#include "base/cipher.hpp"
#include "base/masking.hpp"
#include "run/secret_settings.hpp"

using namespace wfcore;
using namespace wfcore::test;

namespace {

void know_only(const std::vector<Secret>& secrets) {
  set_known_secrets({});
  std::ranges::for_each(secrets, add_secret);
}

} // namespace

TEST_CASE("a secret is masked however it is escaped, encoded or cut") {
  know_only({{"A", "open \"sesame\"/é+it's\\now😀", true}});
  for (const char* spelling :
       {"open \"sesame\"/é+it's\\now😀", R"(open \"sesame\"\/\u00e9+it\u0027s\\now\ud83d\ude00)",
        R"(open \\\"sesame\\\"/\\u00e9+it's\\\\now\\ud83d\\ude00)",
        "open+%22sesame%22%2f%C3%A9%2Bit%27s%5Cnow%F0%9F%98%80",
        R"(open "sesame"/é+it'\''s\now😀)"}) {
    CHECK(masked(fmt::format("<{}>", spelling)) == "<${A}>");
  }
  know_only({{"A", "open-sesame", true}});
  CHECK(masked("b3Blbi1zZXNhbWU=") == "${A}U=");
  CHECK(masked("dTpvcGVuLXNlc2FtZQ==") == "dTp${A}Q==");
  CHECK(masked("no: open-ses... …-sesame") == "no: ${A}... …${A}");
  CHECK(excerpt("no: open-sesame", 8) == "no: ${A}");
  CHECK(last_words("open-sesame!", 5) == "${A}!");
  CHECK(masked("open-session") == "open-session");
}

TEST_CASE("the telling parts of a value are masked alone") {
  know_only({{"URL", "postgres://me:swordfish@localhost:5432/db"},
             {"Authorization", "Bearer opensesame"},
             {"PEM", "-----BEGIN-----\nfirstlineofit\nsecondlineofit"},
             {"API_KEY", "sk-4f9a1c77e2b04d5e8a63"}});
  CHECK(masked("swordfish at localhost:5432") == "[value of URL] at localhost:5432");
  CHECK(masked("opensesame, secondlineofit") == "[value of Authorization], [value of PEM]");
  CHECK(masked("sk-4f9a1c77e2|b04d5e8a63 9a1c77e2b04d5e8a") ==
        "[value of API_KEY]|b04d5e8a63 [value of API_KEY]");
}

TEST_CASE("ordinary values leave text alone, and short credentials count as whole words") {
  know_only({{"DEBUG", "1"},
             {"FAST", "true"},
             {"LEVEL", "pass", true},
             {"OPENAI_API_KEY", "none"},
             {"MAX_TOKENS", "4096"},
             {"HOME", "/usr/bin:/nowhere", true},
             {"BASE", "{model_url}/chat/completions"},
             {"DOCKER_HOST", "ssh://me@builder"},
             {"PIN", "4711"},
             {"PW", "xy"}});
  const std::string ordinary = "DEBUG=1 true pass none 4096 /usr/bin:/nowhere {model_url} "
                               "/v1/chat/completions ssh://me@builder 147110 xy";
  CHECK(masked(ordinary) == ordinary);
  CHECK(masked("it is 4711. PW=xy") == "it is [value of PIN]. PW=[value of PW]");
  CHECK(masked_document(R"({"env":{"DEBUG":"1"},"DEBUG":"1","n":4711})") ==
        R"({"env":{"DEBUG":"[value of DEBUG]"},"DEBUG":"1","n":4711})");
}

TEST_CASE("names stay readable, and the agent's text loses only credentials") {
  know_only({{"MODE", "workplace"}, {"TEAM", "engineering"}, {"A_KEY", "sales-team"}});
  CHECK(without_credentials("engineering sales-team") == "engineering [value of A_KEY]");
  keep_readable("environment workplace", true);
  keep_readable("engineering sales-team", false);
  CHECK(masked("workplace engineering sales-team") == "workplace engineering [value of A_KEY]");
}

TEST_CASE("a host variable is filled in where a secret may stand, but not in a script") {
  ::setenv("WF_TEST_KEY", "${KEY}", 1);
  const auto filled = [](const char* settings) {
    return json::value(with_host_variables(parse_json(settings).as_object()));
  };
  CHECK(filled(R"({"env": {"A": "a ${WF_TEST_KEY} $${WF_TEST_KEY} ${token} ${ $X"},
                   "argv": ["--key=${WF_TEST_KEY}", "${A}", "sh", "-ec", "echo ${HOME}"],
                   "url": "http://h/${WF_TEST_KEY}", "files": {"f": "${WF_TEST_KEY}"}})") ==
        parse_json(R"({"env": {"A": "a ${KEY} ${WF_TEST_KEY} ${token} ${ $X"},
                       "argv": ["--key=${KEY}", "${A}", "sh", "-ec", "echo ${HOME}"],
                       "url": "http://h/${KEY}", "files": {"f": "${WF_TEST_KEY}"}})"));
  CHECK_CONTAINS(error_of([&] { filled(R"({"headers": {"A": "${WF_TEST_UNSET}"}})"); }).what(),
                 "the variable WF_TEST_UNSET is not set");
}

TEST_CASE("a digest is scrypt, and only the key's file decrypts") {
  // hashlib.scrypt(b"hunter2", salt=b"wfcore KEY", n=16384, r=8, p=1, dklen=4).hex()
  CHECK(secret_digest("KEY", "hunter2") == "scrypt:01cb6279");
  const TempDir folder;
  const std::string stored = encrypted("hunter2", folder / "key");
  CHECK(stored != encrypted("hunter2", folder / "key"));
  CHECK(decrypted(stored, folder / "key") == "hunter2");
  CHECK(fs::status(folder / "key").permissions() == fs::perms{0600});
  encrypted("", folder / "other");
  CHECK_CONTAINS(error_of([&] { decrypted(stored, folder / "other"); }).what(), "does not decrypt");
  CHECK_CONTAINS(error_of([&] { decrypted("zz", folder / "key"); }).what(), "does not decrypt");
}
