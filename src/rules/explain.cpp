#include "rules/explain.h"

#include "base/text.h"
#include "rules/advice.h"
#include "rules/assessment.h"
#include "rules/sxid_catalogue.h"
#include "rules/xid_catalogue.h"

namespace gpuward {
namespace {

Text note_on_xid(int code) {
  if (code >= 144 && code <= 150)
    return "The line's unit and status are decoded: many combinations are harmless, and do not drain.";
  switch (code) {
    case 13:
      return "Three separate runs that all fault in the same GPC and TPC raise a warning about the GPU.";
    case 45:
      return "After another Xid it is part of that incident.";
    case 63:
      return "Where NVML or nvidia-smi shows the repair as pending, the node is drained for the reset.";
    case 74:
      return "It is only a warning when its status bits are all harmless ones.";
    case 94:
      return "It drains when the line says RST: Yes, or an Xid 154 asks for a reset.";
    case 109:
      return "It drains when separate workloads meet it on one GPU, or an Xid 154 asks for a reset.";
    case 154:
      return "The new action decides: a reset or a reboot drains, and None is a recovery.";
    case 155:
      return "Links are also taken down on purpose, so it drains only when an Xid 154 asks for a reset.";
    default:
      return std::nullopt;
  }
}

Explanation explain_code(EventKind kind, int code) {
  const Signature signature{.kind = kind, .code = code};
  const Handling handling = assess(signature).handling;
  Explanation explanation{.id = handling.id,
                          .code = signature.code_name(),
                          .meaning = std::string(find_kind(handling.id)->meaning),
                          .severity = handling.severity,
                          .action = handling.action,
                          .fix = fix_for(handling.id, handling.action, "GPU"),
                          .clears_when = clears_when_for(handling.id, handling.action)};
  if (const XidEntry* xid = kind == EventKind::xid ? find_xid(code) : nullptr) {
    explanation.name = xid->name;
    explanation.nvidia_advice = name_of(xid->advice);
    explanation.note = note_on_xid(code);
  } else if (const SxidEntry* sxid = kind == EventKind::sxid ? find_sxid(code) : nullptr) {
    explanation.name = sxid->name;
    explanation.nvidia_advice = name_of(sxid->kind);
    if (sxid->kind == SxidEntry::Kind::fatal || sxid->kind == SxidEntry::Kind::non_fatal) {
      explanation.note = "The word Fatal or Non-fatal in the log line overrules this.";
    }
  } else {
    explanation.in_catalogue = false;
  }
  return explanation;
}

Explanation explain_kind(const FindingKind& kind) {
  Explanation explanation{.id = kind.id, .meaning = std::string(kind.meaning)};
  for (const XidEntry& xid : xid_catalogue()) {
    if (std::string_view(xid.handling.id) != kind.id) continue;
    explanation.codes.push_back(fmt::format("xid:{}", xid.code));
    if (explanation.severity) continue;
    explanation.severity = xid.handling.severity;
    explanation.action = xid.handling.action;
  }
  if (explanation.action) {
    explanation.fix = fix_for(kind.id, *explanation.action, "GPU");
    explanation.clears_when = clears_when_for(kind.id, *explanation.action);
  } else {
    if (!kind.advice.empty()) explanation.fix = kind.advice;
    if (!kind.clears_when.empty()) explanation.clears_when = kind.clears_when;
  }
  return explanation;
}

}  // namespace

Result<Explanation> explain(std::string_view query) {
  constexpr std::int64_t kFirstSxid = 10'000;
  constexpr std::int64_t kLargestCode = 99'999;
  const std::string lower = to_lower(trim(query));
  if (const FindingKind* kind = find_kind(lower)) return explain_kind(*kind);

  std::string_view text = lower;
  const bool says_sxid = take(text, "sxid");
  const bool says_xid = !says_sxid && take(text, "xid");
  if (says_sxid || says_xid) static_cast<void>(take(text, ":") || take(text, "-"));
  if (const Number code = parse_integer(text); code >= 0 && code <= kLargestCode) {
    return explain_code(says_sxid || (!says_xid && *code >= kFirstSxid) ? EventKind::sxid : EventKind::xid,
                        static_cast<int>(*code));
  }
  return fail("'{}' is neither a code, such as 79 or sxid:12028, nor a finding's id; the nearest id is '{}'", query,
              nearest_finding_id(lower));
}

}  // namespace gpuward
