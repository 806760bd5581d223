# Packages an RTL kernel for the Vitis linker. From the project's folder:
#   vivado -mode batch -source vitis/package.tcl -tclargs KERNEL OUTPUT.xo
lassign $argv kernel object
set description vitis/$kernel.xml
set work [file rootname $object].package

proc contents {path} {
  set file [open $path]
  set text [read $file]
  close $file
  return $text
}

# An IP's files lie side by side, and Vivado knows a memory's contents by the suffix .mem.
file delete -force $work $object
file mkdir $work/sources
foreach rom [glob -nocomplain rtl/*.hex] {
  file copy $rom $work/sources/[file rootname [file tail $rom]].mem
}
foreach source [glob rtl/*.sv vitis/*.sv vitis/$kernel.v] {
  set copy [open $work/sources/[file tail $source] w]
  puts -nonewline $copy [regsub -all {"rtl/(\w+)\.hex"} [contents $source] {"\1.mem"}]
  close $copy
}

create_project -force $kernel $work/project
add_files -norecurse [glob -directory $work/sources *]
set_property top $kernel [current_fileset]
update_compile_order -fileset sources_1
ipx::package_project -root_dir $work/ip -vendor lockstep -library kernel -taxonomy /KernelIP \
  -import_files -set_current true

set core [ipx::current_core]
set_property sdx_kernel true $core
set_property sdx_kernel_type rtl $core
set_property vitis_drc {ctrl_protocol ap_ctrl_hs} $core
# The linker chooses the clock and the part.
set_property ipi_drc {ignore_freq_hz true} $core
set_property supported_families {} $core
set_property auto_family_support_level level_2 $core
foreach {tag bus} [regexp -all -inline {<port name="(\w+)"} [contents $description]] {
  ipx::associate_bus_interfaces -busif $bus -clock ap_clk $core
}
ipx::create_xgui_files $core
ipx::update_checksums $core
ipx::save_core $core
close_project

package_xo -xo_path $object -kernel_name $kernel -ip_directory $work/ip -kernel_xml $description
