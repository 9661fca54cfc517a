// Usage: translate ZIP TEXT
#include <imf/imf.hpp>
#include <iostream>

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  try {
    const imf::Model model(argv[1]);
    std::cout << model.translate(argv[2]).output << '\n';
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
  }
}
