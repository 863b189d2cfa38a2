#include "operator/api/host_inventory.hpp"

#include <algorithm>
#include <cctype>
#include <format>

#include "informer/http/origin.hpp"
#include "informer/kube/labels.hpp"

namespace lbo::api {
namespace {

KeyRef read_key_ref(const Field& field) {
  KeyRef ref{field["name"].text(), field["key"].text()};
  field["name"].check(ref.name, kube::object_name_problem(ref.name));
  if (ref.key.empty()) field["key"].reject("name the key that holds the value");
  return ref;
}

std::optional<KeyRef> read_optional_key_ref(const Field& field) {
  return field.present() ? std::optional(read_key_ref(field)) : std::nullopt;
}

/// Never quotes the URL, which may hold a credential.
std::string read_inventory_url(const Field& field) {
  std::string text = field.text();
  if (const auto origin = http::parse_origin(text); !origin) {
    field.reject(origin.error());
  } else if (!origin->credentials.empty()) {
    field.reject("must not hold a user or a password; put a token in tokenSecretRef");
  }
  return text;
}

std::string read_auth_scheme(const Field& field, std::string_view format) {
  std::string scheme = field.text();
  const auto is_word_character = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_'; };
  if (!std::ranges::all_of(scheme, is_word_character))
    field.reject("must be one word, such as Bearer or Token");
  return scheme.empty() && format != "netbox" ? "Bearer" : scheme;
}

std::variant<KeyRef, HttpSource> read_inventory_source(const Field& source, std::string_view format) {
  const Field web = source["http"];
  const Field config_map = source["configMap"];
  if (web.present() == config_map.present()) {
    source.reject("give exactly one of http and configMap");
    return {};
  }
  if (config_map.present()) return read_key_ref(config_map);
  return HttpSource{read_inventory_url(web["url"]), read_optional_key_ref(web["tokenSecretRef"]),
                    read_optional_key_ref(web["caConfigMapRef"]),
                    read_auth_scheme(web["authScheme"], format)};
}

std::vector<std::string> read_allowed_prefixes(const Field& list) {
  std::vector<std::string> prefixes;
  for (const Field& item : list.items()) {
    const std::string& prefix = prefixes.emplace_back(item.text());
    if (prefix.empty()) item.reject("must not be empty; leave allowedPrefixes out to allow every key");
    if (is_reserved(prefix)) item.check(prefix, "the prefix is reserved for the operator; use another");
  }
  return prefixes;
}

InventoryFields::Label read_mapped_label(const std::string& key, const Field& path) {
  InventoryFields::Label label{key, path.text()};
  std::string sample = key;
  if (const std::size_t star = key.rfind('*'); star != std::string::npos && !key.substr(star).contains('/')) {
    sample[star] = 'x';
  }
  if (sample.contains('*')) {
    path.check(key, "may have one *, after any /, as example.com/tag-* has");
  } else {
    path.check(key, kube::label_key_problem(sample).or_else([&] { return reserved_key_problem(key); }));
  }
  if (label.path.empty()) path.reject("name a column heading, or a path such as rack.name");
  return label;
}

InventoryFields read_inventory_fields(const Field& field, std::string_view format) {
  InventoryFields fields;
  if (format == "netbox") {
    fields = {.hostname = "name",
              .items = "results",
              .next = "next",
              .total = "count",
              .id = "id",
              .next_is_query = true,
              .has_choices = true};
  }
  for (const auto& [name, place] : {std::pair("hostname", &fields.hostname),
                                    std::pair("items", &fields.items), std::pair("next", &fields.next)}) {
    if (std::string given = field[name].text(); !given.empty()) *place = std::move(given);
  }
  for (const auto& [key, path] : field["labels"].entries())
    fields.labels.push_back(read_mapped_label(key, path));
  fields.slugify = field["slugify"].flag();

  if (format == "netbox" && fields.labels.empty()) {
    field["labels"].reject(
        "is required for netbox; map label keys to paths, as in {example.com/rack: rack.name}");
  }
  if (format == "csv" && !(fields.items.empty() && fields.next.empty())) {
    field.reject("items and next are only for JSON and YAML; remove them, or correct spec.format");
  } else if (fields.items.empty() && !fields.next.empty()) {
    field["next"].reject("needs spec.fields.items, the path of the list on each page");
  }
  return fields;
}

bool is_kubernetes_domain(std::string_view domain) {
  return domain == "kubernetes.io" || domain.ends_with(".kubernetes.io") || domain == "k8s.io" ||
         domain.ends_with(".k8s.io");
}

}  // namespace

std::string HttpSource::authorization(std::string_view secret) const {
  // NetBox's version 2 tokens, since its release 4.5, start with nbt_.
  const std::string_view netbox_scheme = secret.starts_with("nbt_") ? "Bearer" : "Token";
  return std::format("{} {}", auth_scheme.empty() ? netbox_scheme : std::string_view(auth_scheme), secret);
}

HostInventory HostInventory::decode(kube::JsonValue json) {
  HostInventory inventory;
  inventory.read(json, [&](const Field& spec, const boost::json::object& /*annotations*/) {
    inventory.format = spec["format"].choice({"json", "yaml", "csv", "rancher", "netbox"}, inventory.format);
    inventory.source = read_inventory_source(spec["source"], inventory.format);
    inventory.fields = read_inventory_fields(spec["fields"], inventory.format);
    inventory.adopt = spec["adopt"].flag();
    inventory.interval = spec["interval"].duration(inventory.interval);
    if (inventory.interval.count() == 0) spec["interval"].reject("must be above zero, such as 30s");
    inventory.match_short_names = spec["matchBy"].choice({"name", "shortName"}) == "shortName";
    inventory.allowed_prefixes = read_allowed_prefixes(spec["allowedPrefixes"]);
    inventory.max_removals = spec["maxRemovals"].amount(inventory.max_removals);
  });
  return inventory;
}

std::optional<std::string> HostInventory::forbids(std::string_view label_key) const {
  if (is_reserved(label_key)) return "the prefix is reserved for the operator; use another";
  const std::string_view domain = kube::key_prefix(label_key);
  const bool guarded = is_kubernetes_domain(domain);
  // The prefix `node` is not a listing of node-role.kubernetes.io.
  const auto lists_key = [&](const std::string& prefix) {
    return label_key.starts_with(prefix) && (!guarded || prefix.size() >= domain.size());
  };
  if (std::ranges::any_of(allowed_prefixes, lists_key)) return std::nullopt;
  // The guard is against keys that a document chooses. This one the spec names in full.
  if (allowed_prefixes.empty() &&
      std::ranges::contains(fields.labels, label_key, &InventoryFields::Label::key)) {
    return std::nullopt;
  }
  if (guarded) {
    return std::format("the key is Kubernetes's; to set it, add {}/ to spec.allowedPrefixes", domain);
  }
  if (allowed_prefixes.empty()) return std::nullopt;
  return "the key starts with none of spec.allowedPrefixes; add a prefix, or remove the key";
}

}  // namespace lbo::api
