#include "model/kubectl_plan.h"

#include "base/phrases.h"
#include "base/text.h"

namespace gpuward {

std::string KubectlStep::command() const {
  std::string line = "kubectl";
  for (const std::string& argument : arguments) line += ' ' + printable(shell_word(argument));
  return line;
}

}  // namespace gpuward
