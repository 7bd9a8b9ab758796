#include "rules/explain.h"

#include <memory>

#include "base/text.h"
#include "cli/command.h"
#include "cli/console.h"
#include "model/finding_kinds.h"
#include "views/report_views.h"

namespace gpuward {
namespace {

int run_explain(const std::vector<std::string>& words, const CommonOptions& common) {
  if (words.empty()) {
    std::vector<std::string> ids;
    ids.reserve(kFindingKinds.size());
    for (const FindingKind& kind : kFindingKinds) ids.emplace_back(kind.id);
    return usage_error("give a code, such as 79 or sxid:12028, or a finding's id: " + join(ids, ", "));
  }
  const auto explanation = explain(join(words, " "));
  if (!explanation) return usage_error(explanation.error().message);
  return print_result(common.json ? render_json(*explanation) : render_text(*explanation, stdout_style()),
                      explanation->in_catalogue ? 0 : kExitUnknown);
}

}  // namespace

Command explain_command() {
  const auto words = std::make_shared<std::vector<std::string>>();
  return {
      .name = "explain",
      .summary = "Say what an Xid, an SXid or a finding means, and what to do",
      .examples = R"(  gpuward explain 79
  gpuward explain sxid:12028
  gpuward explain row-remap-failed)",
      .options = {{"CODE", words.get(), "79, xid:79, sxid:12028, or a finding's id"}},
      .run = [words](const CommonOptions& common) { return run_explain(*words, common); },
  };
}

}  // namespace gpuward
