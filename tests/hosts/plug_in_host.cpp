// Loads the plug-in that its argument names, and never looks up a symbol.
#include <dlfcn.h>

int main(int count, char** words) {
  return count == 2 && dlopen(words[1], RTLD_NOW) != nullptr ? 0 : 1;
}
