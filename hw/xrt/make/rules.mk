# The rules of a Lockstep project. The Makefile sets what they build.
#
#   make                       a device binary for each kernel, and the host, in build/hw
#   make host, make binaries   either alone; make xo stops before the linker
#   make run ARGS='...'        runs the host on a board; with TARGET=hw_emu, in Vitis's emulation
#   make simulate ARGS='...'   runs the host on Lockstep's simulation, with no vendor tool

TARGET ?= hw
OUT := build/$(TARGET)
WORK := build/work-$(TARGET)
SIMULATED := build/simulated

.PHONY: all binaries xo host run simulate simulated clean
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:

all: binaries host
binaries: $(KERNELS:%=$(OUT)/%.xclbin)
xo: $(KERNELS:%=$(WORK)/%.xo) $(MOVERS:%=$(WORK)/%.xo)
host: $(OUT)/host $(WEIGHTS:%=$(OUT)/%)
clean:
	rm -rf build objects

# ---- The kernels

VPP ?= v++
VIVADO ?= vivado
platform = $(or $(PLATFORM),$(error the board file names no platform; run make PLATFORM=NAME))
vpp = $(VPP) --target $(TARGET) --platform '$(platform)' --temp_dir $(WORK)/$*.temp \
  --log_dir $(WORK)/logs --report_dir $(WORK)/reports $(VPPFLAGS)
compile = $(vpp) --compile --kernel $* --hls.clock $(CLOCK_HZ):$* --output $@ $<

$(WORK)/%.xo: kernels/%.cpp $(wildcard kernels/*.h kernels/*.inc) | $(WORK)
	$(compile) --include kernels

$(WORK)/%.xo: vitis/%.cpp | $(WORK)
	$(compile)

$(WORK)/%.xo: vitis/%.xml vitis/%.v $(wildcard rtl/* vitis/*.sv vitis/package.tcl) | $(WORK)
	$(VIVADO) -mode batch -nojournal -log $(WORK)/$*.log -source vitis/package.tcl -tclargs $* $@

$(OUT)/%.xclbin: $(WORK)/%.xo vitis/%.cfg | $(OUT)
	$(vpp) --link --config vitis/$*.cfg --output $@ $(filter %.xo,$^)

# ---- The host

ifeq ($(HOST_ARCH),$(shell uname -m))
  HOST_CXX ?= $(CXX)
  XRT ?= $(or $(XILINX_XRT),/usr)
else
  HOST_CXX ?= $(HOST_ARCH)-linux-gnu-g++
  XRT ?= $(SYSROOT)/usr
  EMULATOR ?= qemu-$(HOST_ARCH)
endif
CXXFLAGS ?= -O2 -Wall -Wextra
CCACHE ?= $(shell command -v ccache)
HOST_WORK := build/work-$(HOST_ARCH)
cxx = $(HOST_CXX) -std=c++17 $(CXXFLAGS) $(SYSROOT:%=--sysroot=%)
# AMD's package has the headers in include, and Debian's in include/xrt.
xrt_headers = -isystem $(XRT)/include/xrt -idirafter $(XRT)/include
objects_of = $(patsubst %.cc,$(HOST_WORK)/%.o,$(wildcard $(1)))
host_objects = $(call objects_of,xrt/*.cc) $(HOST_STEPS)

$(HOST_WORK)/%.o: %.cc $(wildcard xrt/*.h xrt/stand_in/*.h) $(HOST_STEPS:.o=.h)
	@mkdir -p $(@D)
	$(CCACHE) $(cxx) -I . $(xrt_headers) -c $< -o $@

$(OUT)/host: $(host_objects) | $(OUT)
	$(cxx) $^ $(LDFLAGS) -L $(XRT)/lib -lxrt_coreutil -luuid -pthread -o $@

$(OUT)/weights.bin $(SIMULATED)/weights.bin: weights.bin
	@mkdir -p $(@D)
	cp $< $@

$(OUT)/emconfig.json: | $(OUT)
	emconfigutil --platform '$(platform)' --od $(OUT)

emulation = $(filter-out hw,$(TARGET))
run: all $(if $(emulation),$(OUT)/emconfig.json)
	$(emulation:%=XCL_EMULATION_MODE=%) $(OUT)/host $(ARGS)

# ---- The host on the simulation

$(SIMULATED)/host: $(host_objects) $(call objects_of,xrt/stand_in/*.cc) | $(SIMULATED)
	$(cxx) $^ $(LDFLAGS) $(if $(EMULATOR),-static) -o $@

$(SIMULATED)/%.xclbin: vitis/%.cfg xrt/stand_in/%.cfg | $(SIMULATED)
	cat $^ > $@

# The host's flags are not for the simulator's own build.
MAKEOVERRIDES :=
unexport CXXFLAGS LDFLAGS
SIMULATOR_OPT ?= -O1

ifeq ($(wildcard bench/Makefile),)
VERILATOR ?= verilator
# It compiles Verilator's long functions several times faster than g++ does.
VERILATOR_CXX ?= $(if $(shell command -v clang++-22),clang++-22,g++)
# Verilator's make refuses a CURDIR with a space in it, though every path here is relative.
objects/simulate: $(wildcard rtl/*.sv bench/*.sv bench/*.cc)
	$(VERILATOR) --cc --exe --build --top-module lockstep_bench --Mdir objects -o simulate \
	  -Wno-fatal --unroll-stmts 1000 rtl/*.sv bench/*.sv ../bench/main.cc \
	  -MAKEFLAGS '-s CXX=$(VERILATOR_CXX) OBJCACHE=$(CCACHE) VM_PARALLEL_BUILDS=0' \
	  -MAKEFLAGS 'OPT_GLOBAL=-O1 OPT_FAST=$(SIMULATOR_OPT) CURDIR=.'
else
.PHONY: objects/simulate
objects/simulate:
	$(MAKE) -f bench/Makefile CXX='$(CCACHE) $(CXX)' CXXFLAGS='$(SIMULATOR_OPT)'
endif

simulated: objects/simulate $(addprefix $(SIMULATED)/,host $(KERNELS:=.xclbin) $(WEIGHTS))
simulate: simulated
	$(EMULATOR) $(SIMULATED)/host $(ARGS)

$(OUT) $(WORK) $(SIMULATED):
	mkdir -p $@
