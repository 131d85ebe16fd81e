#include "tools/rows.hpp"

namespace workplace {
namespace {

wf::Json find_email_address(Company& company, const Arguments& arguments) {
  const std::string name = fold_case(arguments["name"]);
  Strings found;
  for (const Row* row : company.table(schemas::addresses()).rows()) {
    if (contains(fold_case(row->front()), name)) {
      found.push_back(row->front());
    }
  }
  return wf::Object{{"email_addresses", found}};
}

} // namespace

App directory_app() {
  return {"company_directory",
          {{"find_email_address",
            "Look up a colleague's email address in the company directory.",
            {{"name", "A first name or a surname, which the address must contain"}},
            find_email_address}}};
}

} // namespace workplace
