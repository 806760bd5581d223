#include "Json.h"

#include "Fault.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

namespace bench {

static bool take(const char *&at, char wanted) {
  at += std::strspn(at, " \t\r\n");
  if (*at != wanted)
    return false;
  ++at;
  return true;
}

static void require(bool holds) {
  if (!holds)
    throw Fault("manifest.json is not JSON");
}

Json Json::read(const char *&at) {
  Json value;
  const bool isObject = take(at, '{');
  if (isObject || take(at, '[')) {
    while (!take(at, isObject ? '}' : ']')) {
      require(value.values.empty() || take(at, ','));
      if (isObject) {
        value.keys.push_back(read(at).spelling);
        require(take(at, ':'));
      }
      value.values.push_back(read(at));
    }
  } else if (take(at, '"')) {
    const char *first = at;
    for (; *at != '"'; ++at) {
      at += *at == '\\' ? 1 : 0;
      require(*at != '\0');
    }
    value.spelling.assign(first, at++);
  } else {
    value.spelling.assign(at, std::strcspn(at, ",]} \t\r\n"));
    require(!value.spelling.empty());
    at += value.spelling.size();
  }
  return value;
}

Json Json::parse(const std::string &text) {
  const char *at = text.c_str();
  return read(at);
}

bool Json::has(const std::string &key) const {
  return std::count(keys.begin(), keys.end(), key) != 0;
}

const Json &Json::operator[](const std::string &key) const {
  if (!has(key))
    throw Fault("manifest.json lacks the field " + quoted(key));
  return values[std::find(keys.begin(), keys.end(), key) - keys.begin()];
}

int64_t Json::integer() const {
  char *end = nullptr;
  const int64_t number = std::strtoll(spelling.c_str(), &end, 10);
  if (spelling.empty() || *end != '\0' || number < 0)
    throw Fault("manifest.json has " + quoted(spelling) + " where a count belongs");
  return number;
}

std::vector<int64_t> Json::integers() const {
  std::vector<int64_t> numbers;
  for (const Json &value : values)
    numbers.push_back(value.integer());
  return numbers;
}

} // namespace bench
