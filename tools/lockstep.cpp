#include "tools/CommandLine.h"

int main(int argc, char **argv) { return lockstep::runCommandLine(argc, argv); }
