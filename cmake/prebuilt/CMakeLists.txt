# Stands in for the project when pip is to make a wheel of the finished build in LOCKSTEP_BUILD.
cmake_minimum_required(VERSION 3.25)
project(LockstepPrebuilt LANGUAGES NONE)

add_custom_target(lockstep-python)
install(SCRIPT ${LOCKSTEP_BUILD}/cmake_install.cmake COMPONENT wheel)
