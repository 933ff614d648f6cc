# A project outside rulecov that links the installed client.
cmake_minimum_required(VERSION 4.4)
project(consumer LANGUAGES CXX)

find_package(rulecov 0.1 CONFIG REQUIRED)
add_executable(consumer main.cc)
target_link_libraries(consumer PRIVATE rulecov::client)
