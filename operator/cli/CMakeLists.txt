add_executable(lb-operator main.cpp)
