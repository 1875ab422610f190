cmake_minimum_required(VERSION 3.16)
project(classify LANGUAGES CXX)

find_package(graphferry 0.1 REQUIRED)
add_executable(classify classify.cpp)
target_link_libraries(classify PRIVATE graphferry::graphferry)
