#include "codec/lab_codec.h"

#include "codec/json_fields.h"
#include "codec/json_writer.h"
#include "codec/lab_message_fields.h"

namespace gpuward::lab {

template <class T>
std::string to_text(const T& value) {
  return json_writer::write(value);
}

template <class T>
Result<T> from_text(std::string_view text) {
  return json_fields::decode_text<T>(text, "the record");
}

template std::string to_text(const Group&);
template std::string to_text(const Claim&);
template std::string to_text(const Request&);
template std::string to_text(const Answer&);
template std::string to_text(const Opening&);
template std::string to_text(const TerminalSize&);

template Result<Group> from_text(std::string_view);
template Result<Claim> from_text(std::string_view);
template Result<Request> from_text(std::string_view);
template Result<Answer> from_text(std::string_view);
template Result<Opening> from_text(std::string_view);
template Result<TerminalSize> from_text(std::string_view);

}  // namespace gpuward::lab
