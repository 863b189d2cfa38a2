#include "informer/http/tls.hpp"

#include <array>
#include <ranges>

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include "informer/http/text.hpp"

namespace informer::http {

namespace {

template <auto Free>
struct FreeWith {
  void operator()(auto* object) const { Free(object); }
};
template <class T, auto Free>
using Owned = std::unique_ptr<T, FreeWith<Free>>;
using Certificate = Owned<X509, X509_free>;
using Loaded = std::expected<void, std::string>;

// Several records for each system call. The buffer is released whenever it is empty.
constexpr std::size_t kReadAhead = std::size_t{64} << 10;

constexpr std::array kSystemBundles = {
    "/etc/ssl/certs/ca-certificates.crt",                 // Debian, Ubuntu, Arch
    "/etc/pki/tls/certs/ca-bundle.crt",                   // Fedora, RHEL
    "/etc/ssl/ca-bundle.pem",                             // SUSE
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // CentOS
    "/etc/ssl/cert.pem",                                  // Alpine
};

// Without it, OpenSSL asks for a pass phrase on the terminal.
int no_pass_phrase(char*, int, int, void*) {
  return -1;
}

Owned<BIO, BIO_free> reader_of(const std::string& pem) {
  return Owned<BIO, BIO_free>(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())));
}

std::vector<Certificate> read_certificates(const std::string& pem) {
  const auto reader = reader_of(pem);
  std::vector<Certificate> certificates;
  while (X509* next = PEM_read_bio_X509(reader.get(), nullptr, no_pass_phrase, nullptr)) {
    certificates.emplace_back(next);
  }
  return certificates;
}

Loaded trust_given(SSL_CTX* context, const std::string& pem) {
  const auto certificates = read_certificates(pem);
  if (certificates.empty()) return std::unexpected("the certificate authority holds no PEM certificate");
  for (const auto& each : certificates) X509_STORE_add_cert(SSL_CTX_get_cert_store(context), each.get());
  return {};
}

// OpenSSL's own default is a path under the prefix that it was built for, which need not exist here.
Loaded trust_system(SSL_CTX* context) {
  const std::string directories = environment_variable("SSL_CERT_DIR");
  for (const auto part : std::views::split(directories, ':')) {
    SSL_CTX_load_verify_dir(context, std::string(part.begin(), part.end()).c_str());
  }
  if (const std::string file = environment_variable("SSL_CERT_FILE"); !file.empty()) {
    if (SSL_CTX_load_verify_file(context, file.c_str()) == 1) return {};
    return std::unexpected("SSL_CERT_FILE names " + file + ", which is not a readable PEM file");
  }
  if (directories.empty()) SSL_CTX_load_verify_dir(context, "/etc/ssl/certs");
  for (const char* bundle : kSystemBundles) {
    if (SSL_CTX_load_verify_file(context, bundle) == 1) break;
  }
  return {};
}

Loaded present_identity(SSL_CTX* context, const TlsOptions& options) {
  if (options.client_certificate_pem.empty() && options.client_key_pem.empty()) return {};
  const auto chain = read_certificates(options.client_certificate_pem);
  if (chain.empty()) return std::unexpected("the client certificate holds no PEM certificate");
  const Owned<EVP_PKEY, EVP_PKEY_free> key(
      PEM_read_bio_PrivateKey(reader_of(options.client_key_pem).get(), nullptr, no_pass_phrase, nullptr));
  if (!key) return std::unexpected("the client key is not an unencrypted PEM private key");
  if (X509_check_private_key(chain.front().get(), key.get()) != 1) {
    return std::unexpected("the client key does not belong to the client certificate");
  }
  ERR_clear_error();
  if (SSL_CTX_use_certificate(context, chain.front().get()) != 1 ||
      SSL_CTX_use_PrivateKey(context, key.get()) != 1) {
    return std::unexpected("the client certificate cannot be used: " + take_tls_error());
  }
  for (const auto& issuer : chain | std::views::drop(1)) SSL_CTX_add1_chain_cert(context, issuer.get());
  return {};
}

Loaded trust(SSL_CTX* context, const TlsOptions& options) {
  if (options.insecure) return {};
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  // As in Go, a trusted certificate need not be a root, and a Common Name is no host name.
  X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), X509_V_FLAG_PARTIAL_CHAIN);
  X509_VERIFY_PARAM_set_hostflags(SSL_CTX_get0_param(context),
                                  X509_CHECK_FLAG_NEVER_CHECK_SUBJECT | X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
  return options.ca_pem.empty() ? trust_system(context) : trust_given(context, options.ca_pem);
}

}  // namespace

std::expected<TlsContext, std::string> TlsContext::create(const TlsOptions& options,
                                                          const std::string& host) {
  TlsContext tls;
  tls.context_.reset(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  SSL_CTX* context = tls.context_.get();
  if (context == nullptr) return std::unexpected("cannot set up TLS: " + take_tls_error());
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_read_ahead(context, 1);
  SSL_CTX_set_default_read_buffer_len(context, kReadAhead);

  std::string name = options.server_name.empty() ? host : options.server_name;
  if (name.ends_with('.')) name.pop_back();
  X509_VERIFY_PARAM* expected = SSL_CTX_get0_param(context);
  if (X509_VERIFY_PARAM_set1_ip_asc(expected, name.c_str()) != 1) {
    // An empty name would turn the check off.
    if (name.empty() || name.contains('\0') || X509_VERIFY_PARAM_set1_host(expected, name.c_str(), 0) != 1) {
      return std::unexpected("the TLS server name is not a host name");
    }
    tls.announced_name_ = name;
  }
  const auto loaded = trust(context, options).and_then([&] { return present_identity(context, options); });
  ERR_clear_error();
  if (!loaded) return std::unexpected(loaded.error());
  return tls;
}

BIO* TlsContext::new_filter() const {
  BIO* filter = BIO_new_ssl(context_.get(), 1);
  if (SSL* session = nullptr; filter != nullptr && !announced_name_.empty()) {
    BIO_get_ssl(filter, &session);
    SSL_set_tlsext_host_name(session, announced_name_.c_str());
  }
  return filter;
}

std::string handshake_problem(BIO* filter, std::string cause) {
  SSL* session = nullptr;
  BIO_get_ssl(filter, &session);
  const long verdict = SSL_get_verify_result(session);
  if (verdict == X509_V_OK || SSL_get_verify_mode(session) == SSL_VERIFY_NONE) return cause;
  const bool wrong_name =
      verdict == X509_V_ERR_HOSTNAME_MISMATCH || verdict == X509_V_ERR_IP_ADDRESS_MISMATCH;
  return std::string("its certificate is not trusted: ") + X509_verify_cert_error_string(verdict) +
         (wrong_name ? "; use a name that the certificate lists" : "; check the certificate authority");
}

std::string take_tls_error() {
  const char* reason = ERR_reason_error_string(ERR_peek_error());
  ERR_clear_error();
  return reason == nullptr ? "" : reason;
}

}  // namespace informer::http
