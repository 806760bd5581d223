#include "tools/OptCommand.h"

int main(int argc, char **argv) { return lockstep::runOptCommand(argc, argv); }
