#include "informer/http/base64.hpp"

#include <memory>

#include <openssl/evp.h>

// OpenSSL's codec, because Beast's is a private detail of that library.
namespace informer::http {

std::string base64_encode(std::string_view bytes) {
  std::string text(EVP_ENCODE_LENGTH(bytes.size()), '\0');
  text.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                              reinterpret_cast<const unsigned char*>(bytes.data()),
                              static_cast<int>(bytes.size())));
  return text;
}

std::optional<std::string> base64_decode(std::string_view text) {
  const std::unique_ptr<EVP_ENCODE_CTX, decltype(&EVP_ENCODE_CTX_free)> decoder(EVP_ENCODE_CTX_new(),
                                                                                EVP_ENCODE_CTX_free);
  // OpenSSL takes a hyphen for the end of a PEM block, and ignores the rest.
  if (!decoder || text.contains('-')) return std::nullopt;
  EVP_DecodeInit(decoder.get());
  std::string bytes(EVP_DECODE_LENGTH(text.size()), '\0');
  auto* const output = reinterpret_cast<unsigned char*>(bytes.data());
  int size = 0;
  int last = 0;
  if (EVP_DecodeUpdate(decoder.get(), output, &size, reinterpret_cast<const unsigned char*>(text.data()),
                       static_cast<int>(text.size())) < 0 ||
      EVP_DecodeFinal(decoder.get(), output + size, &last) < 0) {
    return std::nullopt;
  }
  bytes.resize(size + last);
  return bytes;
}

}  // namespace informer::http
