# A program that uses an installed Lockstep.
cmake_minimum_required(VERSION 3.25)
project(CheckCase LANGUAGES CXX)

find_package(Lockstep 0.1 REQUIRED)

add_executable(check-case CheckCase.cpp)
target_link_libraries(check-case PRIVATE Lockstep::lockstep)
