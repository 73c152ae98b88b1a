// Keeps the standard library's templates busy for SECONDS. Nearly all of it is inlined.
#include <algorithm>
#include <chrono>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <numeric>
#include <random>
#include <regex>
#include <set>
#include <sstream>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

namespace
{
using Value = std::variant<long, double, std::string>;

std::string make_text(std::mt19937 &random)
{
	std::ostringstream text;
	std::uniform_int_distribution<int> letter('a', 'h'), number(0, 9999);

	for (int word = 0; word < 2000; word++) {
		for (int i = 0; i < 4; i++)
			text << char(letter(random));
		text << '=' << number(random) << ' ';
	}
	return text.str();
}

template <typename Map> size_t tally(const std::string &text)
{
	static const std::regex pair("([a-z]+)=([0-9]+)");
	Map values;

	for (std::sregex_iterator at(text.begin(), text.end(), pair), end; at != end; ++at) {
		long number = std::stol((*at)[2]);
		Value value = number % 3 ? Value(number) : Value(std::to_string(number * 0.5));

		values[(*at)[1]].push_back(std::make_shared<Value>(std::move(value)));
	}

	std::deque<std::pair<Value, std::string>> flat;
	std::set<std::string> names;

	for (const auto &[name, list] : values)
		for (const auto &value : list)
			flat.emplace_back(*value, name);
	std::stable_sort(flat.begin(), flat.end(), std::greater<>());
	std::transform(flat.begin(), flat.end(), std::inserter(names, names.end()),
		       [](const auto &item) { return item.second; });
	return std::accumulate(names.begin(), names.end(), size_t(0),
			       [](size_t sum, const auto &name) { return sum + name.size(); });
}
} // namespace

int main(int, char **arguments)
{
	using List = std::vector<std::shared_ptr<Value>>;
	auto end = std::chrono::steady_clock::now() + std::chrono::seconds(std::stoi(arguments[1]));
	const std::function<size_t(const std::string &)> tallies[] = {
		tally<std::map<std::string, List>>, tally<std::unordered_map<std::string, List>>
	};
	std::mt19937 random;
	size_t sum = 0;

	do {
		for (const auto &count : tallies)
			sum += count(make_text(random));
	} while (std::chrono::steady_clock::now() < end);
	return sum == 0;
}
