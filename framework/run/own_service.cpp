#include "run/own_service.hpp"

#include "base/digest.hpp"
#include "base/process.hpp"
#include "base/random.hpp"

namespace wfcore {
namespace {

struct DescribedService {
  Strings argv{};
  StringMap env{};
  StringMap files{};
  std::string ready_file{};
};
BOOST_DESCRIBE_STRUCT(DescribedService, (), (argv, env, files, ready_file))

} // namespace

fs::path service_dir_of(const PluginSpec& environment) {
  static const std::string salt = random_hex(32);
  return fs::absolute(host_variable("TMPDIR").value_or("/tmp")) /
         ("wfcore-service-" + sha256_hex(salt + environment.name).substr(0, 16));
}

Service own_service(const PluginSpec& environment, const json::value& described) {
  auto given = decode<DescribedService>(described);
  if (given.argv.empty() || given.ready_file.empty()) {
    throw Error::broken("its service needs `argv` and `ready_file`");
  }
  // Now, since the service has a PATH of its own.
  given.argv.front() = find_program(given.argv.front()).value_or(given.argv.front());
  const fs::path folder = service_dir_of(environment);
  Service service{
      .name = environment.name,
      .command = {.argv = given.argv, .env = given.env, .cwd = folder, .only_env = true},
      .ready_command = {.argv = {"test", "-e", folder / given.ready_file}},
      .ready_timeout = 5min,
      .stop_grace = 10s};
  service.scope.patterns.at(environment_axis) = {environment.name};
  service.folder = folder;
  service.files = given.files;
  return service;
}

} // namespace wfcore
