#include "informer/line_framer.hpp"

namespace informer {

LineFramer::Found LineFramer::next(std::string_view& bytes) {
  if (complete_) line_.clear();
  complete_ = false;
  while (!bytes.empty()) {
    const std::string_view piece = bytes.substr(0, bytes.find('\n'));
    if (line_.size() + piece.size() > max_line_size_) return Found::TooLong;
    line_ += piece;
    bytes.remove_prefix(piece.size());
    if (bytes.empty()) break;
    bytes.remove_prefix(1);
    complete_ = !line_.empty();
    if (complete_) return Found::Line;
  }
  return Found::NeedMore;
}

}  // namespace informer
