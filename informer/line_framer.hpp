#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace informer {

/// Cuts a byte stream into lines, wherever the pieces happen to end.
class LineFramer {
 public:
  enum class Found { Line, NeedMore, TooLong };

  explicit LineFramer(std::size_t max_line_size) : max_line_size_(max_line_size) {}

  /// Consumes `bytes` up to the end of the next line that is not empty. After `TooLong`, the stream is lost.
  Found next(std::string_view& bytes);
  /// The line just found, without its newline.
  std::string& line() { return line_; }

 private:
  std::size_t max_line_size_;
  std::string line_;
  bool complete_ = false;
};

}  // namespace informer
