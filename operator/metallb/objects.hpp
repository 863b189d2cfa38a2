#pragma once

#include <string>
#include <vector>

#include <boost/json/object.hpp>
#include <boost/json/value.hpp>

#include "operator/api/field.hpp"

/// Turns MetalLB's objects into ours.
namespace lbo::metallb {

/// MetalLB's objects, each whole.
struct Objects {
  using List = std::vector<boost::json::value>;

  List pools;
  List l2_advertisements;
  List bgp_advertisements;
  List peers;
  List bfd_profiles;
  List communities;
};

struct Translation {
  std::vector<boost::json::object> manifests;
  /// What is left out or differs, each with what to do about it.
  std::vector<std::string> notes;
};

/// One of MetalLB's objects while it is translated. A field of the wrong type becomes a note.
class Source {
 public:
  /// The arguments outlive it.
  Source(const boost::json::value& object, std::string_view kind, std::vector<std::string>& notes);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] api::Field metadata() const { return root_["metadata"]; }
  [[nodiscard]] api::Field operator[](std::string_view field) const { return root_["spec"][field]; }
  /// The strings in a list of the spec.
  [[nodiscard]] std::vector<std::string> texts(std::string_view field) const;
  void note(std::string_view field, std::string_view text) const;

 private:
  std::string name_;
  std::string title_;
  api::Field root_;
  std::vector<std::string>* notes_;
};

[[nodiscard]] std::vector<Source> sources_in(const Objects::List& objects, std::string_view kind,
                                             std::vector<std::string>& notes);

}  // namespace lbo::metallb
