# Run it from the project's folder:
#   make -f bench/Makefile                     objects/simulate, the SystemC model
#   make -f bench/Makefile objects/testbench   the C test bench, which needs no SystemC
# For the test bench, VENDOR_INCLUDE=FOLDER takes the headers in that folder before Lockstep's.
# Remove objects/ after changing a variable.

CXXFLAGS ?= -O1 -Wall -Wextra
SYSTEMC_LIBS ?= -lsystemc

# The vendor's pragmas mean nothing here, and a multiply and an add must stay two roundings.
flags := $(CXXFLAGS) -Wno-unknown-pragmas -ffp-contract=off \
  $(addprefix -isystem ,$(VENDOR_INCLUDE)) $(if $(VENDOR_INCLUDE),-idirafter,-I) bench/include
sources := $(wildcard kernels/*.cpp)
headers := $(wildcard bench/include/*.h bench/runtime/*.h)
kernels := $(sources:kernels/%.cpp=objects/kernels/%.o) objects/kernels.o
shared := objects/runtime/Json.o objects/runtime/Tensors.o
model := $(addprefix objects/runtime/,Pragmas.o Replay.o RunAhead.o simulate.o)

objects/simulate: $(kernels) objects/texts.o objects/model.a
	$(CXX) $(CXXFLAGS) $^ $(LDFLAGS) $(SYSTEMC_LIBS) -o $@

objects/testbench: objects/testbench.o $(kernels) $(shared)
	$(CXX) $(CXXFLAGS) $^ $(LDFLAGS) -o $@

# It is the same for every design.
objects/model.a: $(model) $(shared)
	$(AR) rcs $@ $^

# Vitis HLS takes C++14.
objects/kernels/%.o: kernels/%.cpp $(wildcard kernels/*.h kernels/*.inc) $(headers)
	@mkdir -p $(@D)
	$(CXX) -std=c++14 $(flags) -c $< -o $@

objects/runtime/%.o: bench/runtime/%.cc $(headers)
	@mkdir -p $(@D)
	$(CXX) -std=c++17 $(flags) -c $< -o $@

objects/%.o: bench/%.cc $(wildcard kernels/*.h) $(headers)
	@mkdir -p $(@D)
	$(CXX) -std=c++14 $(flags) -c $< -o $@

objects/texts.o: bench/texts.S manifest.json $(sources)
	@mkdir -p $(@D)
	$(CXX) -c $< -o $@
